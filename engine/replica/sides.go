package replica

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"savescope/engine/envelope"
)

// A set has no vector of its own. One save of it follows another if each of its files does, so two saves that have
// changed different files are concurrent. Another side of a set's conflict is kept in the states of its slots: each
// slot in which the side differs from the head has a rival with that side's number, even if the head is the later.

// SetSlot is one slot of a set.
type SetSlot struct {
	Slot  string
	State State
	With  []string // Slots that it is linked to.
	Apart bool     // This node keeps it out of every set.
	// LeftOut says that this node does not sync the name.
	LeftOut bool
	// Held says that its file has a change which is no head yet, since another file of the set is damaged.
	Held bool
	// NoFile says that the last save which was in the slots had no file here, whatever the head is.
	NoFile bool
}

// inSlot returns what the slot's file is. On a node whose changes may not be sent, that need not be the head.
func (m SetSlot) inSlot() Version {
	switch {
	case m.NoFile && !m.State.Head.absent():
		return Version{Deleted: true}
	case !m.State.Unsent.Hash.IsZero():
		return m.State.Unsent.Version
	}
	return m.State.Head
}

// differsFrom reports whether the slot's file or its head may be another than v.
func (m SetSlot) differsFrom(v Version) bool {
	return m.Held || v.Hash != m.inSlot().Hash || v.Hash != m.State.Head.Hash
}

// HasOnlyHeads reports whether a set's files, as far as they are there, are the save that its heads are.
// Otherwise one head that is put back would be a file of another save. It is true of a slot by itself.
func HasOnlyHeads(set []SetSlot) bool {
	return len(set) == 1 ||
		!slices.ContainsFunc(set, func(m SetSlot) bool { return m.Held || m.inSlot().Hash != m.State.Head.Hash })
}

// side is a whole save. A slot that it has never had has a version with no vector.
type side struct {
	number   int
	versions map[string]Version
}

// absent reports whether v stands for no file.
func (v Version) absent() bool { return v.Hash.IsZero() }

// newsTo reports whether v has a change that a head lacks.
func (v Version) newsTo(head Version) bool {
	return v.Hash != head.Hash && !head.Vector.Covers(v.Vector)
}

func headsOf(set []SetSlot) map[string]Version {
	heads := make(map[string]Version, len(set))
	for _, m := range set {
		heads[m.Slot] = m.State.Head
	}
	return heads
}

// sidesOf returns the other sides of a set's conflict, the latest last.
func sidesOf(set []SetSlot) (sides []side) {
	for _, m := range set {
		for _, rival := range m.State.Rivals {
			if rival.Side == 0 {
				continue
			}
			i := slices.IndexFunc(sides, func(s side) bool { return s.number == rival.Side })
			if i < 0 {
				i, sides = len(sides), append(sides, side{rival.Side, headsOf(set)})
			}
			rival.Side = 0
			sides[i].versions[m.Slot] = rival
		}
	}
	slices.SortFunc(sides, func(a, b side) int { return cmp.Compare(a.number, b.number) })
	return sides
}

func withSide(sides []side, versions map[string]Version) []side {
	number := 1
	if len(sides) > 0 {
		number = sides[len(sides)-1].number + 1
	}
	return append(slices.Clip(sides), side{number, versions})
}

// latestChange returns the newest of the side's versions that the heads lack.
func (s side) latestChange(heads map[string]Version) (latest Version, found bool) {
	for slot, v := range s.versions {
		if v.newsTo(heads[slot]) && (!found || byAge(v, latest) > 0) {
			latest, found = v, true
		}
	}
	return latest, found
}

// includes reports whether the side has every change of another that the heads lack.
func (s side) includes(other side, heads map[string]Version) bool {
	for slot, v := range other.versions {
		if v.newsTo(heads[slot]) && !s.versions[slot].Vector.Covers(v.Vector) {
			return false
		}
	}
	return true
}

// keepSides gives each step's state the rivals that these sides need, and drops the sides that have nothing new.
// A step that had no action gets one if its state changes. There is a step for each slot of the set.
func keepSides(set []SetSlot, steps []Step, sides []side) {
	heads := map[string]Version{}
	for _, step := range steps {
		heads[step.Slot] = step.State.Head
	}
	for i := range steps {
		steps[i].State.Rivals = slices.DeleteFunc(slices.Clone(steps[i].State.Rivals), Version.inSide)
	}
	for _, s := range sides {
		latest, open := s.latestChange(heads)
		for i := range steps {
			state, v := &steps[i].State, s.versions[steps[i].Slot]
			switch {
			case v.Hash == state.Head.Hash && state.Head.Exists():
				state.Head.Vector = state.Head.Vector.Join(v.Vector)
			case v.Hash != state.Head.Hash && open:
				if !v.newsTo(state.Head) { // Whoever made this version, it is that node's choice to keep it.
					v.Origin = latest.Origin
				}
				v.Side, v.Deleted = s.number, v.absent()
				state.Rivals = append(uncovered(state.Rivals, v.Vector), v)
			}
		}
	}
	for i, m := range set {
		if steps[i].Action == None && !sameVersions(m.State, steps[i].State) {
			steps[i].Action = Adopt
		}
	}
}

func (v Version) inSide() bool { return v.Side != 0 }

func sameVersions(a, b State) bool {
	same := func(v, w Version) bool { return v.Hash == w.Hash && v.Side == w.Side && v.Vector.Equal(w.Vector) }
	return same(a.Head, b.Head) && slices.EqualFunc(a.Rivals, b.Rivals, same)
}

// WithoutSides returns the state of a slot that has left its set. Its rivals are then its own.
func (s State) WithoutSides() State {
	unchanged := func(v Version) bool { return v.inSide() && !v.newsTo(s.Head) }
	s.Rivals = slices.DeleteFunc(slices.Clone(s.Rivals), unchanged)
	for i := range s.Rivals {
		s.Rivals[i].Side = 0
	}
	return s
}

// HasSides reports whether the slot has a part of its set's conflict.
func (s State) HasSides() bool { return slices.ContainsFunc(s.Rivals, Version.inSide) }

// inSideNote is in the Ack of a version that came by itself, and is here a part of a set's conflict.
// Its sender may have split that set, which only a file list can say.
const inSideNote = "it is a side of its set's conflict here"

func (s State) hasInSide(hash envelope.Hash) bool {
	return slices.ContainsFunc(s.Rivals, func(rival Version) bool { return rival.inSide() && rival.Hash == hash })
}

// Difference is a slot in which another side of a set's conflict differs from this node's.
type Difference struct {
	Slot                       string
	Ours, Theirs               Version
	OursChanged, TheirsChanged bool
}

// SetRival is another side of a set's conflict.
type SetRival struct {
	Origin      envelope.Origin
	Saved       time.Time
	Differences []Difference // In the order of the set's slots.

	side side
}

// RivalsOf returns the other sides of a set's conflict. The rivals that slots have from before they were a set join the
// side of the node that made them, or are one.
func RivalsOf(set []SetSlot) (rivals []SetRival) {
	heads, sides := headsOf(set), sidesOf(set)
	for _, m := range set {
		for _, v := range m.State.Rivals {
			if !v.inSide() {
				sides = withLoneRival(sides, heads, m.Slot, v)
			}
		}
	}
	for _, s := range sides {
		latest, _ := s.latestChange(heads)
		rival := SetRival{Origin: latest.Origin, Saved: time.UnixMicro(latest.Saved), side: s}
		for _, m := range set {
			if d, differs := m.differenceFrom(s.versions[m.Slot]); differs {
				rival.Differences = append(rival.Differences, d)
			}
		}
		rivals = append(rivals, rival)
	}
	return rivals
}

func withLoneRival(sides []side, heads map[string]Version, slot string, v Version) []side {
	for _, s := range slices.Backward(sides) {
		latest, _ := s.latestChange(heads)
		if latest.Origin.ID == v.Origin.ID && !s.versions[slot].newsTo(heads[slot]) {
			s.versions[slot] = v
			return sides
		}
	}
	versions := maps.Clone(heads)
	versions[slot] = v
	return append(sides, side{versions: versions})
}

func (m SetSlot) differenceFrom(theirs Version) (Difference, bool) {
	head, ours := m.State.Head, m.inSlot()
	oursChanged := m.Held || ours.Hash != head.Hash || head.newsTo(theirs)
	return Difference{m.Slot, ours, theirs, oursChanged, theirs.newsTo(head)}, m.Held || ours.Hash != theirs.Hash
}
