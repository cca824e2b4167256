package replica

import (
	"maps"
	"path"
	"slices"

	"savescope/engine/envelope"
)

// settle ends a conflict at once where a rule does that, in the same way on every node. Otherwise it returns "".
func (c *comparison) settle() (outcome string) {
	if slices.ContainsFunc(c.set, func(m SetSlot) bool { return m.Held }) {
		return ""
	}
	ours := map[string]Version{}
	for _, step := range c.steps {
		ours[step.Slot] = step.State.Ours()
	}
	theirLatest, _ := side{versions: c.theirs}.latestChange(ours)
	var ourLatest Version
	for _, step := range c.steps {
		v := ours[step.Slot]
		if changed := step.State.Unsent.Unrelated || v.newsTo(c.theirs[step.Slot]); changed && byAge(v, ourLatest) > 0 {
			ourLatest = v
		}
	}
	oursWins, why := byPrecedence(theirLatest, ourLatest) < 0, whyItLoses(theirLatest, ourLatest)
	switch {
	case hasNoFile(c.theirs):
		oursWins, why = true, "the delete loses to an edit here"
	case hasNoFile(ours):
		oursWins = false
	case c.settings.OnConflict != Newest, oursWins && wouldLoseAnother(c.theirs, ours),
		!oursWins && wouldLoseAnother(ours, c.theirs):
		return ""
	}
	if oursWins {
		c.recordTheirs()
		keep := c.keeper(c.set)
		if hasNoFile(c.theirs) { // As the heads, a delete that has lost would be passed on, and would hide a conflict.
			keep = c.keepHead
		}
		for i, m := range c.set {
			m.State = c.steps[i].State
			c.steps[i].State = keep(m, c.theirs[m.Slot], theirLatest.Saved)
		}
		return why
	}
	for i := range c.steps {
		step := &c.steps[i]
		if v := c.theirs[step.Slot]; v.Hash != step.State.Head.Hash {
			step.State, step.Action = c.choose(step.Slot, step.State, v, theirLatest.Saved, v), Write
		}
		step.fill()
	}
	return "applied"
}

func hasNoFile(save map[string]Version) bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(save)), func(v Version) bool { return !v.absent() })
}

// wouldLoseAnother reports whether the loser has a file that the winner has never seen, and that may be another save:
// it is in no subfolder of the winner's. The two may be one set by a wrong guess, so a person has to decide.
func wouldLoseAnother(loser, winner map[string]Version) bool {
	dirs := map[string]bool{}
	for slot, v := range winner {
		if dir := path.Dir(slot); !v.absent() && dir != "." {
			dirs[dir] = true
		}
	}
	for slot, v := range loser {
		if won := winner[slot]; !v.absent() && won.absent() && !won.Exists() && !dirs[path.Dir(slot)] {
			return true
		}
	}
	return false
}

// keeper returns what gives each slot's state once this node's save has beaten another. The heads are always one whole
// save, since they may be passed on.
func (a ancestry) keeper(set []SetSlot) func(m SetSlot, other Version, now int64) State {
	if slices.ContainsFunc(set, func(m SetSlot) bool { return m.State.Unsent.Unrelated }) {
		return a.keepUnsent
	}
	return a.keepHead
}

func (a ancestry) keepHead(m SetSlot, other Version, now int64) State {
	s := m.State
	if other.newsTo(s.Head) {
		s = a.choose(m.Slot, s, s.Head, now, other)
	}
	s.Unsent = m.State.Unsent
	return s
}

// keepUnsent is for a save that may not be sent. It stays in the slots, and the other save becomes the heads.
func (a ancestry) keepUnsent(m SetSlot, other Version, now int64) State {
	s, ours := m.State, m.inSlot()
	if other.Hash != s.Head.Hash {
		s = a.choose(m.Slot, s, other, now, other)
	}
	s.Unsent = Unsent{}
	if !ours.absent() && ours.Hash != s.Head.Hash {
		ours.Vector, ours.Made = nil, envelope.Counter{}
		s.Unsent.Version = ours
	}
	return s
}

// choose makes v the head, as a successor to the present one and to others.
func (a ancestry) choose(slot string, s State, v Version, now int64, others ...Version) State {
	for _, other := range others {
		s.Head.Vector = s.Head.Vector.Join(other.Vector)
	}
	if v.Hash != s.Head.Hash {
		s.Taken = v.Made
	}
	v.Side, v.Deleted = 0, v.absent()
	if v.Saved == 0 {
		v.Saved = now
	}
	return a.onTop(slot, s, v)
}
