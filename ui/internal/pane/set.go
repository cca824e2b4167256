package pane

import (
	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/themes"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// SetAsSlot describes a set as one slot, for its row and for the keys that act on it. It has no version, since only
// the set's history knows that.
func SetAsSlot(set api.SetStatus) api.SlotStatus {
	s := api.SlotStatus{
		Name: set.Name, Set: set.Name, State: set.State, Detail: set.Detail, Size: set.Size, Modified: set.Modified,
	}
	for _, side := range set.Rivals {
		s.Rivals = append(s.Rivals, api.Rival{Origin: side.Origin, OriginID: side.OriginID, Saved: side.Saved})
	}
	return s
}

// IsSet reports whether SetAsSlot made a status.
func IsSet(s api.SlotStatus) bool { return s.Set != "" && s.Set == s.Name }

var fileRoles = map[api.FileOp]themes.Role{
	api.FileAdded: themes.Good, api.FileRemoved: themes.Bad, api.FileChanged: themes.Warn,
}

// FileLine draws one file of a set that has changed.
func FileLine(set string, c inspect.FileChange, width int) widget.Line {
	l := widget.Styled(fileRoles[c.Op], words.FileSign(c.Op)+" ")
	l = l.Add(themes.Strong, widget.Tail(words.InSet(set, c.Name), width*2/3))
	return l.Add(themes.Faint, "  "+c.Summary())
}
