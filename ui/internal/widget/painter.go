package widget

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"savescope/themes"
)

// Painter turns lines into the terminal's codes.
type Painter struct {
	codes    [themes.Roles]string // The code that starts each role.
	selected string
	charset  themes.Charset
}

// NewPainter returns a painter for a theme.
func NewPainter(theme themes.Theme) *Painter {
	p := &Painter{selected: ansi.Style{}.Reverse(true).String(), charset: theme.Charset}
	for role, s := range theme.Styles {
		p.codes[role] = codeFor(themes.Role(role), s)
	}
	return p
}

// codeFor leaves only the colour to Lip Gloss, which under NO_COLOR would drop bold and reverse too.
func codeFor(role themes.Role, s themes.Style) (code string) {
	if s.Color != "" {
		color := lipgloss.CompleteColor{TrueColor: s.Color, ANSI256: s.Color, ANSI: cmp.Or(s.Basic, s.Color)}
		if code, _, _ = strings.Cut(lipgloss.NewStyle().Foreground(color).Render("x"), "x"); code == "" {
			s.Bold = s.Bold || role == themes.Accent || role == themes.Warn || role == themes.Bad
			s.Faint = s.Faint || role == themes.Faint
		}
	}
	var style ansi.Style
	if s.Bold {
		style = style.Bold()
	}
	if s.Faint {
		style = style.Faint()
	}
	if s.Underline {
		style = style.Underline(true)
	}
	if s.Reverse {
		style = style.Reverse(true)
	}
	if len(style) > 0 {
		code += style.String()
	}
	return code
}

// Paint returns the lines as one frame.
func (p *Painter) Paint(lines []Line) string {
	var out strings.Builder
	for i, l := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		current := ""
		change := func(code string) {
			if code != current && current != "" {
				out.WriteString(ansi.ResetStyle)
			}
			if code != current {
				out.WriteString(code)
			}
			current = code
		}
		for _, s := range l {
			if s.Selected {
				change(p.selected)
			} else if s.Text != "" {
				change(p.codes[s.Role])
			}
			out.WriteString(p.inCharset(s.Text))
		}
		change("")
	}
	return out.String()
}

// inCharset replaces the characters that the charset lacks, and keeps the width of the text.
func (p *Painter) inCharset(text string) string {
	if p.charset == themes.Unicode {
		return text
	}
	text = strings.Map(themes.StandIn, text)
	if p.charset != themes.OnlyASCII {
		return text
	}
	var out strings.Builder
	for text != "" {
		cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		text = text[len(cluster):]
		if strings.ContainsFunc(cluster, func(r rune) bool { return r > unicode.MaxASCII }) {
			cluster = strings.Repeat("?", width)
		}
		out.WriteString(cluster)
	}
	return out.String()
}
