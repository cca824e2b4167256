package widget

import (
	"fmt"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/themes"
)

// Dialog is text over the panes, which may ask a question.
type Dialog struct {
	Title     string
	Body      func(Area) []Line
	Choices   []Choice                  // A dialog with none only informs.
	StaysOpen bool                      // Its choices answer no question, and do not close it.
	OnPaste   func(text string) tea.Msg // If nil, a paste is ignored.

	// Input, if set, is a line to type under the body. It takes all keys, and its end is the dialog's.
	Input *Prompt

	// Menu, if set, returns rows to pick from, which show above the body. Both are then made again for each frame.
	Menu func(Area) []Line

	List
	area        Area
	rows, lines []Line
}

// Choice is a key that a dialog offers. Do returns the message that pressing it sends.
type Choice struct {
	Key key.Binding
	Do  func() tea.Msg
}

// Offer adds a choice.
func (d *Dialog) Offer(k key.Binding, do func() tea.Msg) {
	d.Choices = append(d.Choices, Choice{Key: k, Do: do})
}

// Arrange fits the dialog into an area, of which it may use only some rows.
func (d *Dialog) Arrange(a Area) {
	if d.Input != nil {
		input := d.Input.line(fmt.Sprintf("%-*s", LabelWidth, d.Input.label), a.Width)
		d.lines = append(AtMost(a.Height-2, d.Body(a), a.Width), nil, input)
	} else if d.Menu != nil {
		d.rows = d.Menu(a)
		d.Fit(len(d.rows), d.Height) // The body may be about the row under the cursor.
		d.lines = AtMost(a.Height-min(len(d.rows), a.Height/2), d.Body(a), a.Width)
	} else if d.lines == nil || a.Width != d.area.Width {
		d.lines = d.Body(a)
	}
	// A dialog that nearly fills the area takes all of it, or only a stray border of the panes would show.
	if all := len(d.rows) + len(d.lines); all+Borders < a.Height {
		a.Height = all
	}
	d.area = a
	if d.Menu != nil {
		d.Fit(len(d.rows), a.Height-len(d.lines))
	} else {
		d.Fit(len(d.lines), a.Height)
	}
}

// Area returns the room inside the dialog's box, as last arranged.
func (d *Dialog) Area() Area { return d.area }

// Draw returns the dialog in its box.
func (d *Dialog) Draw() []Line {
	title := Styled(themes.Strong, d.Title)
	if d.Menu != nil {
		rows := d.DrawRows(d.area, func(i int) Line { return d.rows[i] })
		return Box(d.area, title, d.Position(), append(rows, d.lines...))
	}
	from, to := d.Window()
	return Box(d.area, title, d.scrollNote(), d.lines[from:to])
}

// Press handles a key. It returns the message that results, if any, and whether the dialog is finished.
func (d *Dialog) Press(msg tea.KeyMsg) (result tea.Msg, done bool) {
	switch {
	case d.Input != nil:
		return d.Input.Press(msg)
	case msg.Paste && d.OnPaste != nil:
		return d.OnPaste(string(msg.Runes)), false
	case msg.Paste:
		return Notify(themes.Plain, "the pasted text was ignored; this takes a key"), false
	}
	for _, c := range d.Choices {
		if key.Matches(msg, c.Key) {
			return c.Do(), d.isQuestion()
		}
	}
	switch {
	case !key.Matches(msg, d.closeKey()):
		d.step(msg)
		return nil, false
	case d.isQuestion():
		return Notify(themes.Plain, "nothing was changed"), true
	}
	return nil, true
}

// Mouse scrolls, or picks a row of the menu. It never answers a question. The dialog's box starts at row top.
func (d *Dialog) Mouse(msg tea.MouseMsg, top int) {
	arrow, turned := WheelKey(msg)
	switch {
	case turned && d.Menu != nil:
		d.step(arrow)
	case turned:
		for range WheelRows {
			d.step(arrow)
		}
	default:
		if rows, y := d.Draw(), msg.Y-top; y >= 0 && y < len(rows) {
			rows[y].Click(1)
		}
	}
}

// Hints returns the keys of the choices, then the key that closes the dialog, then the arrows if they do anything.
func (d *Dialog) Hints() (keys []key.Binding) {
	if d.Input != nil {
		return []key.Binding{Relabel(KeyOpen, "go on"), Bind("ctrl+u", "clear"), Relabel(KeyBack, "cancel")}
	}
	for _, c := range d.Choices {
		keys = append(keys, c.Key)
	}
	keys = append(keys, d.closeKey())
	if d.scrollNote() != "" || len(d.rows) > 1 {
		keys = append(keys, KeyDown, KeyUp)
	}
	return keys
}

func (d *Dialog) isQuestion() bool { return len(d.Choices) > 0 && !d.StaysOpen }

func (d *Dialog) step(msg tea.KeyMsg) {
	if d.Menu != nil {
		d.Move(msg)
	} else {
		d.scroll(msg)
	}
}

func (d *Dialog) closeKey() key.Binding {
	switch {
	case !d.isQuestion():
		return KeyClose
	case len(d.Choices) > 2:
		return Relabel(KeyNo, "none (default)")
	case len(d.Choices) > 1:
		return Relabel(KeyNo, "neither (default)")
	}
	return KeyNo
}
