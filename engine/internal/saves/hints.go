package saves

import "time"

// Hints is how a scan tells the index what it has found. Each method takes a slot's Name, and leaves its record alone.
type Hints struct{ index *Index }

// Hints returns those of the index.
func (x *Index) Hints() Hints { return Hints{x} }

func (h Hints) update(name string, edit func(*View)) {
	h.index.mu.RLock()
	e := h.index.slots[name]
	h.index.mu.RUnlock()
	h.index.update(e, edit)
}

// SetRenamedTo sets View.RenamedTo.
func (h Hints) SetRenamedTo(name, file string) { h.update(name, func(v *View) { v.RenamedTo = file }) }

// SetCaseCollision sets View.CaseCollision, unless the slot has just taken that file as its own.
func (h Hints) SetCaseCollision(name, file string) {
	h.update(name, func(v *View) {
		if file != v.File {
			v.CaseCollision = file
		}
	})
}

// SetChecked sets View.Checked.
func (h Hints) SetChecked(name string, checked bool) {
	h.update(name, func(v *View) { v.Checked = checked })
}

// SetGoneAtStart sets View.GoneAtStart.
func (h Hints) SetGoneAtStart(name string, gone bool) {
	h.update(name, func(v *View) { v.GoneAtStart = gone })
}

// NoteTemp takes an event for a file in which the game prepares a save. It takes that file's own name.
func (h Hints) NoteTemp(name string, exists bool) { h.index.temps.Note(name, exists, time.Now()) }
