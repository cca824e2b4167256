package pane

import (
	"errors"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/format"
	"savescope/engine/pipeline"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/widget"
)

// EventsKept is the number of events that the screen remembers.
const EventsKept = 2000

// The root model gives these messages to every pane's Update. A pane may keep their contents, but not change them.
type (
	// NodeChanged has the node's latest status and settings.
	NodeChanged struct {
		Status api.Status
		Config config.Config
	}
	// EventsArrived has the node's latest events, which may be none.
	EventsArrived struct {
		Events   []api.Event
		NodeDown bool // The last request to the node failed.
	}
	// EventsRestarted says that the node's events will arrive again from the oldest.
	EventsRestarted struct{ Heartbeats bool }
	// Reopen says that the settings or the password have changed, so saves may read differently.
	Reopen struct{}
	// GameReport is what a game in this process has measured of itself.
	GameReport struct {
		Pipelines []pipeline.Metrics
		Frames    []time.Duration // The work of each recent frame.
		Budget    time.Duration   // The time that one frame may take.
		// The longest frame with a save in it, the longest with a load, and the one that waited for its save.
		Saving, Loading, Blocking time.Duration
	}
)

// Panes and actions return these messages to the root model. They may also return a widget.Notice, a *widget.Dialog
// or a *widget.Prompt to have it shown, or a tea.Cmd to have it run.
type (
	// Several are messages to handle in order.
	Several []tea.Msg
	// Task is work that calls the node or does other I/O. The screen shows Doing, runs Do in a command, and then
	// handles the message that it returns, or shows its error.
	Task struct {
		Doing string
		Do    func() (tea.Msg, error)
	}
	// Prepare opens a dialog at once, and replaces it with the one that Build returns from a command.
	// If Build returns no dialog, only its notice shows. A dialog that was closed meanwhile stays closed.
	Prepare struct {
		Title string
		Build func() (*widget.Dialog, widget.Notice)
	}
	// FocusDetail moves the focus to the detail pane.
	FocusDetail struct{}
	// SelectSlot moves the cursor to a slot, and opens its set.
	SelectSlot struct{ Name string }
	// ShowField selects a slot, and shows a field of one of its versions in the Tree tab.
	ShowField struct {
		Slot    string
		Version int
		Path    string
	}
	// TraceField shows a field of the selected slot in the Trace tab.
	TraceField struct{ Path string }
	// Restored says that a slot or a set was restored or edited. Undo names no slot if nothing undoes it.
	Restored struct{ Undo api.RestoreRequest }
	// CopyText asks to put a text on the clipboard.
	CopyText struct{ Text string }
	// CopyValue asks to put the value of a field on the clipboard.
	CopyValue struct{ Value *tree.Node }
	// ToggleMute asks to hide the changes to a field, or to show them again.
	ToggleMute struct{ Path string }
	// TogglePin asks to pin a field, or to unpin it.
	TogglePin struct{ Slot, Path string }
	// EditAlerts asks for the dialog of a field's alerts.
	EditAlerts struct{ Slot, Path string }
	// EditField asks to change a field of a slot's latest save, to remove it, or to add to it.
	EditField struct {
		Op         format.Op
		Slot, Path string
		Value      *tree.Node // The field as it shows. To add, it is the object or list.
		Position   int        // Where in a list to add.
	}
)

// NodeStopped is the notice for a call to a node that is not running.
var NodeStopped = widget.Notify(themes.Bad, "the node has stopped; try again when it is back")

// Failure returns the notice for an error.
func Failure(err error) widget.Notice {
	if errors.Is(err, api.ErrClosed) {
		return NodeStopped
	}
	return widget.Notify(themes.Bad, err.Error())
}
