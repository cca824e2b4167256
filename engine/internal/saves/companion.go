package saves

import (
	"cmp"
	"path"
	"strings"

	"savescope/engine/history"
	"savescope/engine/slot"
)

// preparesSave reports whether a companion is one in which games prepare a save, and is no older than the slot's last.
func preparesSave(r history.Record, companion slot.Entry) bool {
	_, suffix, _ := slot.Companion(companion.Name)
	age := func(s slot.Stamp) int64 { return cmp.Or(s.Changed, s.Modified) }
	return (strings.EqualFold(suffix, ".tmp") || suffix == "_") && !r.State.Head.Deleted &&
		age(companion.Stamp) >= age(r.Disk.Stamp)
}

// isNextSave reports whether a file is the one in which the game prepares this slot's next save.
func (v *View) isNextSave(e slot.Entry) bool {
	owner, _, _ := slot.Companion(e.Name)
	return slot.Fold(owner) == slot.Fold(v.Name) && preparesSave(v.Record, e)
}

// Pending is what a slot's companions have that its own file lacks.
type Pending struct {
	NextSave string // The name of a save that was to take the file's place.
}

// Pending looks through the slot's companions.
func (v *View) Pending(companions []slot.Entry) (p Pending) {
	for _, c := range companions {
		if preparesSave(v.Record, c) {
			p.NextSave = path.Base(c.Name)
		}
	}
	return p
}
