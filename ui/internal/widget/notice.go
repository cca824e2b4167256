package widget

import (
	"savescope/themes"
)

// NoticeLines is the most lines that a notice fills.
const NoticeLines = 3

// Notice is the outcome of an action, in a sentence. The zero value says nothing.
type Notice struct {
	Role themes.Role
	Text string
}

// Notify returns a notice.
func Notify(role themes.Role, text string) Notice { return Notice{Role: role, Text: text} }

// Draw wraps the notice to the terminal's width, in at most maxLines lines.
func (n Notice) Draw(width, maxLines int) []Line {
	if n.Text == "" {
		return nil
	}
	return AtMost(maxLines, Indent(Wrap(n.Role, n.Text, width-2)), width)
}
