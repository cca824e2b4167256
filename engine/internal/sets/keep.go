package sets

import (
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
)

// keeper finds the saves that pruning may not drop.
type keeper struct {
	Stored
	line Timeline
	kept []bool
	// before has, for each save, the place of the last earlier one that was in the slots, or -1.
	before []int
	places map[version]int // The save of each version that one shows.
}

// version names one version of a slot.
type version struct {
	slot   string
	number int
}

// droppable returns the places of the saves that may be dropped, oldest first.
func droppable(stored Stored, line Timeline) (places []int) {
	k := keeper{Stored: stored, line: line, kept: make([]bool, len(line)), places: map[version]int{}}
	inSlots := -1
	for i, s := range line {
		k.before = append(k.before, inSlots)
		if s.InSlots {
			inSlots = i
		}
		for _, f := range s.Changes {
			k.places[version{f.Slot, f.Number}] = i
		}
	}
	k.keep(inSlots, len(line)-1, k.lastGood()) // The very last has the highest number, which must not be used again.
	k.keepHeads()
	k.keepBases()
	for i := range line {
		changes := line[i].Changes
		if slices.ContainsFunc(changes, k.needsPrevious) || k.losesFiles(i) {
			k.keep(i, k.before[i])
		} else if slices.ContainsFunc(changes, func(f File) bool { return f.Marks.Keeps() }) {
			k.keep(i)
		}
	}
	for slot := range stored.Records {
		k.keepConflict(slot)
	}
	for i := range line {
		if !k.kept[i] {
			places = append(places, i)
		}
	}
	return places
}

// keep takes -1 for no save.
func (k keeper) keep(places ...int) {
	for _, i := range places {
		if i >= 0 {
			k.kept[i] = true
		}
	}
}

// lastGood returns the last save that was in the slots, and that has some files and no damaged one.
func (k keeper) lastGood() int {
	place, present, damaged := -1, map[string]bool{}, map[string]bool{}
	note := func(names map[string]bool, name string, has bool) {
		if has {
			names[name] = true
		} else {
			delete(names, name)
		}
	}
	for i, s := range k.line {
		if !s.InSlots {
			continue
		}
		for _, f := range s.Changes {
			note(present, f.Slot, !f.Version.Deleted)
			note(damaged, f.Slot, f.Version.Damage != "")
		}
		if len(present) > 0 && len(damaged) == 0 {
			place = i
		}
	}
	return place
}

// keepHeads keeps the save that peers are offered.
func (k keeper) keepHeads() {
	for i, s := range slices.Backward(k.line) {
		if s.InSlots && s.HasAncestry() {
			k.keep(i)
			return
		}
	}
}

// keepBases keeps what other saves rest on, for as long as those are there. One that was never in the slots takes its
// other files from the save before it. One that is damaged or held does not travel whole, so if the good save before
// it were merged into it, a collector would be sent half of that.
func (k keeper) keepBases() {
	offered := -1
	for i, s := range k.line {
		switch {
		case !s.InSlots:
			k.keep(k.before[i])
		case s.HasAncestry():
			offered = i
		default:
			k.keep(offered)
		}
	}
}

// needsPrevious reports whether a version keeps the save before its own too: an alert is about the change from that,
// and a check or an upload goes on from it.
func (k keeper) needsPrevious(f File) bool {
	fresh := k.Fresh[f.Slot]
	return fresh > 0 && f.Number >= fresh || len(f.Marks.Alerts) > 0 || f.Marks.Overwrote > 0
}

// losesFiles reports whether a save only deletes files, of which one is still gone. That may be a person's mistake, so
// the file keeps its last content as a slot in no set does. A database deletes files all the time.
func (k keeper) losesFiles(place int) bool {
	s := k.line[place]
	writes := func(f File) bool { return !f.Version.Deleted }
	stillGone := func(f File) bool { return k.Records[f.Slot].Disk.Number == f.Number }
	return s.InSlots && !k.Database && !slices.ContainsFunc(s.Changes, writes) &&
		slices.ContainsFunc(s.Changes, stillGone)
}

// keepConflict keeps the sides of a slot's open conflict and their ancestors, and a collector's save that waits.
func (k keeper) keepConflict(slot string) {
	entries, record := k.Entries[slot], k.Records[slot]
	numbers := history.Ancestors(entries, record)
	sides := record.State.Rivals
	if waiting := record.State.Overtaken; !waiting.IsZero() {
		sides = append(slices.Clip(sides), replica.Version{Hash: waiting})
	}
	for _, side := range sides {
		// A save that the game saved over is a side that has been in the slots.
		for _, role := range []history.Role{history.NotInSlot, history.InSlot} {
			numbers = append(numbers, newest(entries, role, side.Hash))
		}
	}
	for _, number := range numbers {
		if place, shown := k.places[version{slot, number}]; shown {
			k.keep(place)
		}
	}
}

// newest returns the number of the last version that has a role and a content, or 0.
func newest(entries []history.Entry, role history.Role, hash envelope.Hash) int {
	for _, e := range slices.Backward(entries) {
		if e.Role == role && e.Version.Hash == hash {
			return e.Number
		}
	}
	return 0
}

// HasAncestry reports whether each of the save's versions has a vector. One that is damaged or held has none, nor has a
// change that may not be sent.
func (s Save) HasAncestry() bool {
	return !slices.ContainsFunc(s.Changes, func(f File) bool { return !f.Version.Exists() })
}
