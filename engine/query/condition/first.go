package condition

import (
	"slices"

	"savescope/engine/tree"
)

// HoldsAlone reports whether the condition holds for a save whatever the version before it may have had. That is true
// of "gold < 0 or gold < prev(gold)" if gold is -1, and never of "not (gold >= prev(gold))".
func (c *Condition) HoldsAlone(now *tree.Node) bool {
	r := newRun(c, now, nil)
	return r.surely(c.root, true) && r.failure() == nil
}

// surely reports whether a term gives an outcome, and needs nothing that prev reads to do so.
func (r *run) surely(t *term, outcome bool) bool {
	r.work++
	switch {
	case !t.readsPrevious():
		return r.holds(t) == outcome
	case t.op == opNot:
		return r.surely(t.args[0], !outcome)
	case t.op == opAnd && outcome, t.op == opOr && !outcome:
		return r.surely(t.args[0], outcome) && r.surely(t.args[1], outcome)
	case t.op == opAnd, t.op == opOr:
		return r.surely(t.args[0], outcome) || r.surely(t.args[1], outcome)
	case t.op == opAny && outcome, t.op == opAll && !outcome: // One element decides it.
		return !r.each(t, t.bindings, func() bool { return !r.surely(t.args[0], outcome) })
	case t.op == opAll && len(t.bindings) > 0 && t.bindings[0].now:
		return r.hasList(t) && r.each(t, t.bindings, func() bool { return r.surely(t.args[0], true) })
	}
	return false
}

func (t *term) readsPrevious() bool {
	return t.op == opPrev || slices.ContainsFunc(t.args, (*term).readsPrevious)
}
