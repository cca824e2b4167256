package detail

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/pane/keys"
)

// tab is one view of the selected slot or set.
type tab struct {
	name string
	pane.Content
}

// changesIndex is the place of the Changes tab, for a slot and for a set.
const changesIndex = 0

// newTabs returns the tabs of a slot and of a set, in the order of the title. A tab reads the subject, and never
// changes it.
func newTabs(s *subject, asker inquiry.Asker) (ofSlot, ofSet []tab) {
	history := tab{"History", &historyTab{subject: s, asker: asker}}
	ofSet = []tab{{"Changes", &setChangesTab{subject: s}}, {"Files", &filesTab{subject: s}}, history}
	return []tab{
		{"Changes", &changesTab{subject: s}},
		{"Tree", &treeTab{subject: s}},
		history,
		{"Trace", &traceTab{subject: s, asker: asker}},
		{"Sync", &syncTab{subject: s}},
		{"Hex", &hexTab{subject: s}},
		{"Pipeline", &pipelineTab{subject: s}},
	}, ofSet
}

// A tab implements those of these interfaces that it needs, and pane.Filter if it can be filtered or searched.
type (
	// loader is a tab that reads more from the node than the subject has. Only the tab that shows is asked.
	loader interface {
		// load returns nil if there is nothing to read now.
		load(inspect.Reader) tea.Cmd
	}
	// updater is a tab that is given the pane's messages, whether or not it shows.
	updater interface{ update(tea.Msg) }
)

// A tab's Press returns these messages to the pane. The pane passes any other on to the root model.
type (
	// chooseVersion has every tab show a version, or the slot's latest if it is 0.
	chooseVersion struct{ version int }
	// showChanges chooses a version and turns to the Changes tab.
	showChanges struct{ version int }
	// showFieldChange is like showChanges, but also ends a comparison and moves to one field.
	showFieldChange struct {
		version int
		path    string
	}
	// showInTree turns to the Tree tab, and moves to a value.
	showInTree struct{ value *tree.Node }
)

// releaseSaves tells the tabs to drop what refers to a save, so that its memory can be used for another.
type releaseSaves struct{}

// turnTo makes the tab of this type the one that shows, and returns it.
func turnTo[T pane.Content](p *Pane) T {
	p.current = slices.IndexFunc(p.tabs, func(t tab) bool {
		_, ok := t.Content.(T)
		return ok
	})
	return p.tabs[p.current].Content.(T)
}

// pressOnField returns the message for a key that acts on a field, or nil for any other key.
func pressOnField(msg tea.KeyMsg, slot, path string, value *tree.Node) tea.Msg {
	if key.Matches(msg, keys.CopyValue) {
		return pane.CopyValue{Value: value}
	}
	return pressOnPath(msg, slot, path)
}

// pressOnPath is like pressOnField, for a field whose value is not at hand.
func pressOnPath(msg tea.KeyMsg, slot, path string) tea.Msg {
	switch {
	case key.Matches(msg, keys.CopyPath):
		return pane.CopyText{Text: path}
	case key.Matches(msg, keys.Mute):
		return pane.ToggleMute{Path: path}
	case key.Matches(msg, keys.Trace):
		return pane.TraceField{Path: path}
	case key.Matches(msg, keys.Pin):
		return pane.TogglePin{Slot: slot, Path: path}
	case key.Matches(msg, keys.Alert):
		return pane.EditAlerts{Slot: slot, Path: path}
	}
	return nil
}
