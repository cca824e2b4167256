package sets

import (
	"cmp"
	"maps"
	"slices"

	"savescope/engine/history"
)

// NoSave is the history.Entry.Save of a version that pruning has left out of its set's saves.
const NoSave = -1

// File is one version of one of a set's slots.
type File struct {
	Slot string
	history.Entry
}

// Save is one version of a set.
type Save struct {
	Number int
	// InSlots is false for a save that never reached the slots here, such as the other side of a conflict.
	// Such a save is its own files, and those that the slots had when it came.
	InSlots bool
	Changes []File // In order of name, each slot once.
	Order   int64  // Its history.Entry.Save, or for files that were recorded one by one, the time of the last.

	// Together says that its files were recorded as one save. Otherwise only their times group them.
	Together bool

	shadowed []File // Versions that pruning has merged into it, and that later ones in Changes replace.
}

// Timeline is a set's saves, oldest first.
type Timeline []Save

// ordered is a version with its place in the timeline.
type ordered struct {
	File
	order int64
}

// NewTimeline puts the versions of a set's slots together. Each slot's come oldest first.
//
// A version that was recorded by itself, before the set was known, is one save with the others that were written or
// recorded at that moment.
func NewTimeline(versions map[string][]history.Entry) (line Timeline) {
	var all []*ordered // Pointers sort much sooner.
	for _, slot := range slices.Sorted(maps.Keys(versions)) {
		last := int64(0)
		for _, e := range versions[slot] {
			if e.Save > 0 {
				all, last = append(all, &ordered{File{slot, e}, e.Save}), max(last, e.Save)
			} else if e.Save == 0 && e.Role == history.InSlot {
				last = max(last+1, e.Time)
				all = append(all, &ordered{File{slot, e}, last})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *ordered) int { return cmp.Compare(a.order, b.order) })
	for len(all) > 0 {
		count := 1
		for count < len(all) && all[0].Save > 0 && all[count].Save == all[0].Save {
			count++
		}
		line, all = line.with(saveOf(all[:count])), all[count:]
	}
	number := 0
	for i, s := range line {
		number++
		for _, f := range s.Changes {
			number = max(number, f.SaveNumber)
		}
		line[i].Number = number
		slices.SortFunc(s.Changes, func(a, b File) int { return cmp.Compare(a.Slot, b.Slot) })
	}
	return line
}

// saveOf takes versions that are in order of slot. Of two of one slot, the later counts.
func saveOf(versions []*ordered) Save {
	s := Save{InSlots: versions[0].Role == history.InSlot, Order: versions[0].order, Together: versions[0].Save > 0}
	for i, v := range versions {
		if i+1 == len(versions) || versions[i+1].Slot != v.Slot {
			s.Changes = append(s.Changes, v.File)
		} else {
			s.shadowed = append(s.shadowed, v.File)
		}
	}
	return s
}

// with adds a save, or makes it one with the last.
func (t Timeline) with(next Save) Timeline {
	if len(t) == 0 {
		return Timeline{next}
	}
	last := &t[len(t)-1]
	if last.Together || !next.InSlots {
		return append(t, next)
	}
	previous, near := last.Changes[len(last.Changes)-1], false
	for _, f := range next.Changes {
		if slices.ContainsFunc(last.Changes, func(other File) bool { return other.Slot == f.Slot }) {
			return append(t, next)
		}
		near = near || Near(f.Version.Saved, previous.Version.Saved) || Near(f.Time, previous.Time)
	}
	if !near {
		return append(t, next)
	}
	last.Changes, last.Order, last.Together = append(last.Changes, next.Changes...), next.Order, next.Together
	last.shadowed = next.shadowed
	return t
}

// Near reports whether two times, in microseconds, are close enough for one save.
func Near(a, b int64) bool { return max(a-b, b-a) < Quiet.Microseconds() }

// Index returns the place of the save that made a version of a slot, or -1.
func (t Timeline) Index(slot string, number int) int {
	return slices.IndexFunc(t, func(s Save) bool {
		return slices.ContainsFunc(s.Changes, func(f File) bool { return f.Slot == slot && f.Number == number })
	})
}

// Files returns what each slot had at a save. A removed file has a version that is a delete.
func (t Timeline) Files(index int) map[string]File {
	files := map[string]File{}
	for i, s := range t[:index+1] {
		for _, f := range s.Changes {
			if s.InSlots || i == index {
				files[f.Slot] = f
			}
		}
	}
	return files
}

// Added returns the slots that a save of several files brought into being. Any other may be a save in its own right, or
// be older than its history, so its absence from an earlier save says nothing.
func (t Timeline) Added() map[string]bool {
	added := map[string]bool{}
	for _, s := range t {
		for _, f := range s.Changes {
			if _, seen := added[f.Slot]; !seen && s.InSlots {
				added[f.Slot] = !f.BeganAlone && (f.Save > 0 || f.Number == 1 && len(s.Changes) > 1)
			}
		}
	}
	return added
}
