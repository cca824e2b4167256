// Package pane is the contract between the root model and the parts of the screen: the Pane interface, the messages
// that pass between them, and the few styles that several parts share. Each part is a package under this one.
//
// A part owns its state and has no pointer to the root model or to another pane. It calls the node only from a command,
// and asks for anything outside itself by returning a message.
package pane

import (
	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/ui/internal/widget"
)

// Content is what fills a pane, or a tab of one.
type Content interface {
	// Arrange is called after every change, before Draw, with the area that Draw will get.
	Arrange(widget.Area)
	Draw(widget.Area) []widget.Line
	// Position says where the cursor is. It shows in the bottom border.
	Position() string
	// Press handles a key, and returns a message or nil. The message is handled before the next key.
	Press(tea.KeyMsg) tea.Msg
	// Hints returns the keys that are worth showing in the footer.
	Hints() []key.Binding
}

// Pane is one box of the screen.
type Pane interface {
	Content
	Title(widget.Area) widget.Line
	// Filterable returns nil if what shows cannot be filtered.
	Filterable() Filter
	// Update is given the node's news and the results of every pane's commands. It ignores those of other panes.
	Update(tea.Msg)
	// Load is called after every change. It returns a command that reads what the pane lacks, or nil.
	Load() tea.Cmd
}

// Occasional is a pane that covers the other panes of its region while it is open.
type Occasional interface{ IsOpen() bool }

// Filter is content that the / key narrows, or searches.
type Filter interface {
	Filter() string
	SetFilter(string)
}

// Query returns the text that a pane is filtered by, if any.
func Query(p Pane) string {
	if f := p.Filterable(); f != nil {
		return f.Filter()
	}
	return ""
}

// Shown describes the version that the detail pane shows, for the footer and for the keys that act on it.
type Shown struct {
	Version api.Source // It is zero if there is no version to show.
	Label   string     // It is empty until the version is open.
	Past    int        // The number of the version if it is not the slot's latest, and otherwise 0.
	Marked  bool       // At least one version, of any slot, is marked for comparison.
	Hidden  bool       // A filter has left no row, so there is no version for a key to act on.
	Locked  bool       // The save needs a password.
}
