package replica

import (
	"errors"
	"maps"
	"slices"
)

// SetStep is the Reconciler's decision on a whole set. Its steps are carried out all or none.
//
// A step has no Data, since its content is in the Store. Write and Refill both mean that the slot's file is to become
// the version, if it is not.
type SetStep struct {
	Steps   []Step // One for each slot of the set, in the same order.
	Outcome string
	// Reoffer has the slots whose versions the peer has to be shown again.
	Reoffer []string
	// Overtaken says that a collector's save is kept out of the slots.
	Overtaken bool
}

var errTooManySides = errors.New("too many nodes have changed this save at once")

// IdleSteps returns a step for each slot that changes nothing.
func IdleSteps(set []SetSlot) []Step {
	steps := make([]Step, len(set))
	for i, m := range set {
		steps[i] = Step{Slot: m.Slot, State: m.State, Stored: true}
	}
	return steps
}

// KeepSides amends the steps for changes that were made on this node, one for each slot of the set, so that the other
// sides of its conflict stay what they were.
func KeepSides(set []SetSlot, steps []Step) {
	sides := sidesOf(set)
	// If the game never loaded one file of a peer's save, it loaded none.
	if slices.ContainsFunc(steps, func(s Step) bool { return s.savedOver }) {
		sides = withSide(sides, headsOf(set))
	}
	keepSides(set, steps, sides)
}

// relation is how a peer's version of one slot stands to this node's.
type relation struct{ oursChanged, theirsChanged bool }

// comparison is a peer's save beside a set.
type comparison struct {
	ancestry
	settings Settings
	from     Mode
	set      []SetSlot
	theirs   map[string]Version
	steps    []Step

	ahead []string // The slots that this node has changed.
	relation
}

// placeSet decides what a peer's whole save is to a set.
func (a ancestry) placeSet(settings Settings, from Mode, set []SetSlot, theirs map[string]Version) (SetStep, error) {
	c := comparison{ancestry: a, settings: settings, from: from, set: set, theirs: theirs, steps: IdleSteps(set)}
	for i := range set {
		c.compare(i)
	}
	var result SetStep
	sides := sidesOf(set)
	switch {
	case !c.theirsChanged:
		result.Outcome, result.Reoffer = "already have it", c.ahead
		if c.oursChanged {
			result.Outcome = "already have a later one"
		}
	case !c.oursChanged:
		result.Outcome = "applied"
		c.take()
	default:
		result.Outcome = c.settle()
		if result.Outcome == "" {
			sides, result = c.conflict(sides)
		}
	}
	keepSides(set, c.steps, sides)
	for _, step := range c.steps {
		if len(step.State.Rivals) > maxRivals || step.State.Head.Vector.Validate() != nil {
			return SetStep{}, errTooManySides
		}
	}
	result.Steps = c.steps
	return result, nil
}

// compare notes which end has changed a slot, and joins the vectors of equal content.
func (c *comparison) compare(i int) {
	m, step := c.set[i], &c.steps[i]
	v := c.theirs[m.Slot]
	if !c.settings.Mode.Passive() && v.Exists() && step.State.contradictedBy(v) {
		step.State = c.makeConcurrent(m.Slot, step.State)
	}
	r := relate(step.State, v, c.from, c.settings.Mode)
	if head := step.State.Head; v.Hash == head.Hash && !head.Vector.Covers(v.Vector) {
		joined := head.Vector.Join(v.Vector)
		step.State.Taken = v.Made
		if head.Exists() && byAge(v, head) >= 0 && v.FoldersGone <= head.FoldersGone {
			v = head
		}
		step.State = step.State.withHead(v.with(joined))
	}
	unsent := step.State.Unsent
	if r.oursChanged {
		c.ahead = append(c.ahead, m.Slot)
	}
	c.oursChanged = c.oursChanged || r.oursChanged || m.Held || unsent.Unrelated && unsent.Hash != v.Hash
	c.theirsChanged = c.theirsChanged || r.theirsChanged
}

// relate follows the rules for a slot by itself, except that a delete is a change like any other.
func relate(s State, v Version, from, mode Mode) relation {
	head, oneWay := s.Head, !twoWay(from, mode)
	switch {
	case v.Hash == head.Hash:
		return relation{}
	case from == Receive && v.Vector.Equal(head.Vector) && outranks(v, head):
		return relation{theirsChanged: true}
	case head.Vector.Covers(v.Vector):
		return relation{oursChanged: true}
	case v.Vector.Covers(head.Vector):
		return relation{theirsChanged: true}
	case oneWay && head.follows(v):
		return relation{oursChanged: true}
	case oneWay && s.carriedOnBy(v):
		return relation{theirsChanged: true}
	}
	return relation{true, true}
}

// take makes every slot what the peer has. That also fills a missing file, and undoes a change that may not be sent.
func (c *comparison) take() {
	for i := range c.steps {
		step := &c.steps[i]
		if v, head := c.theirs[step.Slot], step.State.Head; v.Hash != head.Hash {
			step.State = step.State.withHead(v.with(head.Vector.Join(v.Vector)))
			step.State.Taken, step.Action = v.Made, Write
		}
		step.fill()
	}
}

// fill has the step put the head in the slot, or leave the slot empty if there is none.
func (step *Step) fill() {
	if !step.State.Unsent.Hash.IsZero() {
		step.Action, step.State.Unsent = Write, Unsent{}
	} else if step.Action != Write {
		step.Action = Refill
	}
	step.Version = step.State.Head
	step.Version.Deleted = step.Version.absent()
}

// conflict makes the peer's save a side, in place of those whose changes it has.
func (c *comparison) conflict(sides []side) ([]side, SetStep) {
	heads := map[string]Version{}
	for _, step := range c.steps {
		heads[step.Slot] = step.State.Head
	}
	theirs := side{versions: c.theirs}
	if slices.ContainsFunc(sides, func(s side) bool { return s.includes(theirs, heads) }) {
		return sides, SetStep{Outcome: "already have it, in a conflict"}
	}
	result := SetStep{Outcome: "conflict: both are kept"}
	others := slices.DeleteFunc(slices.Clone(sides), func(s side) bool { return theirs.includes(s, heads) })
	if len(others) == len(sides) { // The peer may have lost its ancestry, and with it what it knew of ours.
		result.Reoffer = slices.Sorted(maps.Keys(heads))
	}
	c.recordTheirs()
	return withSide(others, c.theirs), result
}

// recordTheirs keeps the peer's save in history, as the files in which it differs from the slots.
func (c *comparison) recordTheirs() {
	for i, m := range c.set {
		v := c.theirs[m.Slot]
		if m.differsFrom(v) {
			v.Deleted = v.absent()
			c.steps[i].Action, c.steps[i].Version = Record, v
		}
	}
}
