package widget

import (
	"slices"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
)

// Prompt is a line being typed, in the footer or in a dialog.
type Prompt struct {
	Secret bool              // Stars show in place of the text.
	Typed  func(text string) // If set, it is called after each change, and with "" on Esc.

	label  string
	accept func(text string) tea.Msg
	input  textinput.Model
}

// NewPrompt returns a prompt that starts with some text. On Enter it calls accept, which may be nil.
func NewPrompt(label, text string, accept func(text string) tea.Msg) *Prompt {
	p := &Prompt{label: label, accept: accept, input: textinput.New()}
	p.input.KeyMap.Paste.SetEnabled(false) // The terminal's own paste is enough, and works over SSH too.
	p.input.Cursor.SetMode(cursor.CursorStatic)
	p.input.SetValue(text)
	p.input.Focus()
	return p
}

// Text returns what has been typed.
func (p *Prompt) Text() string { return p.input.Value() }

// Press handles a key. It returns the message that results, if any, and whether the prompt is finished.
func (p *Prompt) Press(msg tea.KeyMsg) (result tea.Msg, done bool) {
	switch {
	case key.Matches(msg, KeyBack):
		p.report("")
		return nil, true
	case key.Matches(msg, KeyOpen):
		if p.accept != nil {
			result = p.accept(p.Text())
		}
		return result, true
	}
	// With a static cursor and no paste key, the input has no command to return.
	p.input, _ = p.input.Update(msg)
	p.report(p.Text())
	return nil, false
}

func (p *Prompt) report(text string) {
	if p.Typed != nil {
		p.Typed(text)
	}
}

// edits reports whether a key with Alt is one of the prompt's own.
func (p *Prompt) edits(msg tea.KeyMsg) bool {
	k := p.input.KeyMap
	return key.Matches(msg, k.WordForward, k.WordBackward, k.DeleteWordForward, k.DeleteWordBackward)
}

// Draw returns the footer line with the prompt in it.
func (p *Prompt) Draw(width int) Line {
	keys := KeyHints(Relabel(KeyOpen, "done"), Relabel(KeyBack, "cancel"))
	return p.line(p.label, width).Spread(keys, width).Clip(width)
}

// line returns a label, and as much of the text as fits around the cursor.
func (p *Prompt) line(label string, width int) Line {
	text, at := []rune(p.input.Value()), p.input.Position()
	if p.Secret {
		text = slices.Repeat([]rune{'*'}, len(text))
	}
	text = append(text, ' ')
	l := Styled(themes.Accent, " "+label+" ")
	l = l.Add(themes.Plain, Tail(string(text[:at]), width-l.Width()-2))
	l = l.Join(Styled(themes.Plain, string(text[at])).Highlighted()).Add(themes.Plain, string(text[at+1:]))
	return l.Clip(width)
}
