package engine

import (
	"cmp"
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/slot"
)

// isNextSave reports whether a companion is one in which games prepare a save, and is no older than the slot's last.
func isNextSave(r history.Record, companion slot.Entry) bool {
	_, suffix, _ := slot.Companion(companion.Name)
	age := func(s slot.Stamp) int64 { return cmp.Or(s.Changed, s.Modified) }
	return (strings.EqualFold(suffix, ".tmp") || suffix == "_") && !r.State.Head.Deleted && age(companion.Stamp) >= age(r.Disk.Stamp)
}

func (h *held) isItsNextSave(e slot.Entry) bool {
	owner, _, _ := slot.Companion(e.Name)
	return slot.Fold(owner) == slot.Fold(h.name) && isNextSave(h.record, e)
}

// nextSaveStamp returns the stamp of the file in which the game prepares the slot's next save, or a zero one.
func (h *held) nextSaveStamp() slot.Stamp {
	h.n.mu.Lock()
	companions := slices.Clone(h.n.roster.companionsOf(h.name))
	h.n.mu.Unlock()
	for _, known := range companions {
		if now, err := h.folder.Stat(known.Name); err == nil && h.isItsNextSave(now) {
			return now.Stamp
		}
	}
	return slot.Stamp{}
}

// movedAside reports whether a slot is absent without having been deleted: the game died before it could rename
// its next save.
func (h *held) movedAside() bool {
	entries, err := h.folder.List(path.Dir(h.path))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return slices.ContainsFunc(entries, h.isItsNextSave)
}

// interruptedSave returns the undamaged save that a game meant to rename into a slot that is now absent.
func (h *held) interruptedSave() (api.Source, bool) {
	if h.file != nil || h.unreadable != nil {
		return api.Source{}, false
	}
	entries, _ := h.folder.List(path.Dir(h.path)) // what cannot be listed cannot be offered
	for _, e := range entries {
		if h.isItsNextSave(e) {
			_, suffix, _ := slot.Companion(e.Name)
			next := api.Source{Slot: h.path, Companion: suffix}
			if _, _, err := h.fetch(next, nil); err == nil {
				return next, true
			}
		}
	}
	return api.Source{}, false
}

// companionFile returns the name of a slot's companion, which keeps its spelling when the slot is renamed by case.
// It needs Node.mu held.
func (r *roster) companionFile(name, suffix string) string {
	file := r.spellings.of(r.slotOf(name)) + suffix
	found := file
	for _, c := range r.companionsOf(name) {
		if c.Name == file {
			return file
		}
		if _, its, _ := slot.Companion(c.Name); its == suffix {
			found = c.Name
		}
	}
	return found
}

// loneCompanions returns the names that look like companions, and have no slot. It needs Node.mu held.
func (r *roster) loneCompanions() (names []string) {
	for owner, companions := range r.companions {
		if r.folded[owner] != nil {
			continue
		}
		for _, c := range companions {
			names = append(names, c.Name)
		}
	}
	return names
}

// aside is what a slot's companions hold that its own file lacks.
type aside struct {
	next   string // the name of a save that was to take its place
	logged bool   // transactions in a SQLite database's log
}

func companionsSay(r history.Record, companions []slot.Entry) (a aside) {
	for _, c := range companions {
		if isNextSave(r, c) {
			a.next = path.Base(c.Name)
		}
		if strings.HasSuffix(c.Name, slot.LogSuffix) && c.Stamp.Size > 0 {
			a.logged = r.Good.Start == hex.EncodeToString([]byte(slot.SQLiteSignature))
		}
	}
	return a
}

// amend corrects a state that was judged by the slot's own file.
func (a aside) amend(state api.State, detail string) (api.State, string) {
	switch {
	case state == api.Missing && a.next != "":
		return state, detail + "; the game left " + a.next + ", which restore offers if it is whole"
	case a.logged && (state == api.Synced || state == api.Local && detail == ""):
		return api.Writing, "SQLite may have changes in its -wal, which sync once the game closes the database"
	}
	return state, detail
}
