package action

import (
	"encoding/hex"
	"errors"
	"fmt"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// MaxCopied is about the most bytes that terminals accept for the clipboard in one request.
const MaxCopied = 70_000

// Clipboard puts a text on the user's clipboard.
type Clipboard func(text string) error

// CopyText also shows the text, since a terminal does not say whether it accepted it.
func CopyText(clipboard Clipboard, text string) tea.Msg {
	if len(text) > MaxCopied {
		return tooMuchToCopy(words.Size(len(text)))
	}
	return pane.Task{Doing: "copying", Do: func() (tea.Msg, error) {
		return widget.Notify(themes.Plain, fmt.Sprintf("copied %.400s", text)), clipboard(text)
	}}
}

// CopyValue copies a plain value as it is written, bytes as hex digits, and an object or a list as JSON.
func CopyValue(clipboard Clipboard, n *tree.Node) tea.Msg {
	switch {
	case n.Kind == tree.Bytes:
		return CopyText(clipboard, hex.EncodeToString([]byte(n.Text)))
	case !n.Branch():
		return CopyText(clipboard, n.Text)
	}
	return tea.Cmd(func() tea.Msg {
		text, err := inspect.JSON(n, MaxCopied)
		if errors.Is(err, inspect.ErrTooLong) {
			return tooMuchToCopy("more than " + words.Size(MaxCopied))
		} else if err != nil {
			return pane.Failure(err)
		}
		return CopyText(clipboard, text)
	})
}

func tooMuchToCopy(size string) widget.Notice {
	const advice = `"savescope inspect --path" prints it`
	return widget.Notify(themes.Warn, size+" is too much for a terminal's clipboard; "+advice)
}
