package sets

import (
	"math"
	"slices"

	"savescope/engine/history"
)

// Pruning drops a save in two steps. First one commit merges it into the next save: its versions take that save's
// history.Entry.Save, so every other save has the files that it had. A version that the next save replaces is then
// shadowed. No save shows it, so it can be removed from its slot at any later time, even after a crash.

// Stored is all that history has of a set, by slot.
type Stored struct {
	Entries map[string][]history.Entry
	Records map[string]history.Record
	// Fresh has the first version that awaits an alert check or an upload, or 0.
	Fresh    map[string]int
	Database bool
}

// Thinning is one pass of pruning over a set.
type Thinning struct {
	stored     Stored
	line       Timeline
	candidates []int // Places in line.
}

// NewThinning works out which saves may go.
func NewThinning(stored Stored) Thinning {
	line := NewTimeline(stored.Entries)
	return Thinning{stored, line, droppable(stored, line)}
}

// Drops returns how many saves Merge drops.
func (t Thinning) Drops() int { return len(history.Thinned(t.candidates)) }

// EndsTogether reports whether the last save was recorded as one. Otherwise more files may yet turn out to be in it.
func (t Thinning) EndsTogether() bool { return len(t.line) > 0 && t.line[len(t.line)-1].Together }

// Merge returns the entries that have to be rewritten, all or none, to drop every other one of the oldest saves.
//
// Saves that only their times had grouped get a history.Entry.Save too, since they would fall into other groups once
// some of their neighbours had gone.
func (t Thinning) Merge() map[string][]history.Entry {
	dropped := history.Thinned(t.candidates)
	if len(dropped) == 0 {
		return nil
	}
	rewritten, added := map[string][]history.Entry{}, t.line.Added()
	rewrite := func(files []File, save int64, number int) {
		for _, f := range files {
			e := f.Entry
			e.Save, e.SaveNumber, e.BeganAlone = save, number, e.Role == history.InSlot && !added[f.Slot]
			if e.Save != f.Save || e.SaveNumber != f.SaveNumber || e.BeganAlone != f.BeganAlone {
				rewritten[f.Slot] = append(rewritten[f.Slot], e)
			}
		}
	}
	var merging []File
	tag, gap := int64(0), false
	for i, s := range t.line {
		tag = max(tag+1, s.Order)
		files := slices.Concat(s.shadowed, s.Changes)
		retagged := slices.ContainsFunc(files, func(f File) bool { return f.Save != tag })
		_, drops := slices.BinarySearch(dropped, i)
		switch {
		case drops && s.InSlots:
			merging = append(merging, files...)
		case drops:
			rewrite(files, NoSave, 0)
		case s.InSlots && len(merging) > 0:
			rewrite(append(merging, files...), tag, s.Number)
			merging = nil
		case gap || retagged:
			rewrite(files, tag, s.Number)
		}
		gap = drops
	}
	return rewritten
}

// Unused returns, by slot, the versions that no save shows and that their slot does not need. One that was never in a
// save, such as a .bak, stays for as long as the saves of its time do.
func (t Thinning) Unused() map[string][]int {
	oldest := int64(math.MaxInt64)
	if len(t.candidates) > 0 {
		oldest = t.line[t.candidates[0]].Order
	}
	shadowed := map[version]bool{}
	for _, s := range t.line {
		for _, f := range s.shadowed {
			shadowed[version{f.Slot, f.Number}] = true
		}
	}
	unused := map[string][]int{}
	for slot, entries := range t.stored.Entries {
		inNoSave := map[int]bool{}
		for _, e := range entries {
			loose := e.Save == 0 && e.Role != history.InSlot && e.Time < oldest
			if loose || e.Save == NoSave || shadowed[version{slot, e.Number}] {
				inNoSave[e.Number] = true
			}
		}
		if len(inNoSave) == 0 {
			continue
		}
		for _, number := range history.PrunableInSet(entries, t.stored.Records[slot], t.stored.Fresh[slot]) {
			if inNoSave[number] {
				unused[slot] = append(unused[slot], number)
			}
		}
	}
	return unused
}
