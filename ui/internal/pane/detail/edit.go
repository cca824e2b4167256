package detail

import (
	"fmt"

	"github.com/charmbracelet/bubbles/key"
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/format"
	"savescope/engine/tree"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/keys"
	"savescope/ui/internal/widget"
)

// whyNoEdit says why no field of the save that shows can be edited, or returns "".
func (s *subject) whyNoEdit() string {
	save, instead := s.openSave()
	switch {
	case save == nil:
		return instead
	case s.comparing():
		return "two marked versions show; Esc goes back to the latest, which can be edited"
	case s.past() > 0:
		return fmt.Sprintf("@%d is an earlier version; Esc goes to the latest, or b restores this one first", s.past())
	}
	if err := save.NotEditable(); err != nil {
		return fmt.Sprintf("cannot edit %s: %v", s.slot.Name, err)
	}
	return ""
}

// refuseEdit returns a notice if a key asks for an edit that cannot be made, and otherwise nil.
func (s *subject) refuseEdit(msg tea.KeyMsg) tea.Msg {
	if key.Matches(msg, keys.Edit, keys.AddField, keys.RemoveField) && s.whyNoEdit() != "" {
		return widget.Notify(themes.Warn, s.whyNoEdit())
	}
	return nil
}

// editOnRow returns the message for a key that changes the save, or nil for any other key. The path and the value are
// the row's, or those of a part of its vector.
func editOnRow(msg tea.KeyMsg, slot string, row outlineRow, path string, value *tree.Node) tea.Msg {
	isEmpty := row.node.Branch() && len(row.node.Children) == 0
	switch {
	case key.Matches(msg, keys.Edit):
		return pane.EditField{Op: format.Set, Slot: slot, Path: path, Value: value}
	case key.Matches(msg, keys.RemoveField):
		return pane.EditField{Op: format.Remove, Slot: slot, Path: row.path, Value: row.node}
	case !key.Matches(msg, keys.AddField):
		return nil
	case isEmpty, row.isUnfolded(), row.parent == nil:
		end := len(row.node.Children)
		return pane.EditField{Op: format.Add, Slot: slot, Path: row.path, Value: row.node, Position: end}
	}
	parent := row.parent
	return pane.EditField{Op: format.Add, Slot: slot, Path: parent.path, Value: parent.node, Position: row.index + 1}
}
