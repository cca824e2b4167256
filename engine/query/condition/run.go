package condition

import "savescope/engine/tree"

// What one step of work pays for.
const (
	childrenPerStep = 8  // passed on the way to a field
	bytesPerStep    = 64 // of text
)

// run is one evaluation of a condition.
type run struct {
	saves  tree.Element // Old is the previous version
	frames []frame      // by loop
	memos  []memo       // by a term's slot
	work   int
	err    *SyntaxError
}

// frame is where a loop is.
type frame struct {
	elements tree.Elements
	at       tree.Element
	named    bool // the work of naming the elements has been paid
}

// memo is a term's last value, which spares an inner loop from working it out again.
type memo struct {
	from      *tree.Node // for a field, the value from which it was reached
	value     value
	known     bool
	explained bool
}

func newRun(c *Condition, now, previous *tree.Node) *run {
	saves := tree.Element{Old: previous, New: now}
	return &run{saves: saves, frames: make([]frame, len(c.loops)), memos: make([]memo, c.slots)}
}

// spend counts work, and reports whether the run may go on.
func (r *run) spend(steps int) bool {
	r.work += steps
	return r.work <= maxWork
}

func (r *run) spendOn(text string) bool { return r.spend(len(text) / bytesPerStep) }

func (r *run) failure() *SyntaxError {
	if r.err == nil && r.work > maxWork {
		const format = "the condition takes more than %d million steps on this save; " +
			"wildcards of different lists in one comparison multiply the work"
		return faultAt(1, format, maxWork/1_000_000)
	}
	return r.err
}

func (r *run) holds(t *term) bool {
	r.work++
	switch {
	case t.op == opCompare:
		return r.compare(t)
	case t.op == opMatch && len(t.bindings) == 0:
		return r.holds(t.args[0])
	}
	return r.eval(t).node == trueNode
}

func (r *run) eval(t *term) value {
	r.work++
	switch t.op {
	case opValue:
		return t.value
	case opField:
		return *r.read(t)
	case opCompare:
		return truth(r.compare(t))
	case opApply:
		if len(t.args) == 1 {
			return t.apply(r, r.eval(t.args[0]), value{})
		}
		return t.apply(r, r.eval(t.args[0]), r.eval(t.args[1]))
	case opTruth:
		return r.truthOf(t.args[0])
	case opPrev:
		if r.saves.Old == nil {
			return value{}
		}
		return r.eval(t.args[0])
	case opNot:
		return truth(!r.holds(t.args[0]))
	case opAnd:
		return truth(r.holds(t.args[0]) && r.holds(t.args[1]))
	case opOr:
		return truth(r.holds(t.args[0]) || r.holds(t.args[1]))
	}
	if !t.constant {
		return r.overElements(t)
	}
	m := &r.memos[t.slot]
	if !m.known {
		m.value, m.known = r.overElements(t), true
	}
	return m.value
}

// elementOf returns the element that a loop is at, or the saves themselves for no loop.
func (r *run) elementOf(l *loop) *tree.Element {
	if l == nil {
		return &r.saves
	}
	return &r.frames[l.index].at
}

func (f *field) lastLoop() *loop {
	if len(f.loops) == 0 {
		return nil
	}
	return f.loops[len(f.loops)-1]
}

func (r *run) read(t *term) *value {
	element := r.elementOf(t.field.lastLoop())
	from := element.New
	if t.previous {
		from = element.Old
	}
	m := &r.memos[t.slot]
	if m.from != from {
		m.from, m.value.node = from, r.reach(&t.field.legs[len(t.field.loops)], from)
	}
	return &m.value
}

func (r *run) reach(leg *tree.Leg, from *tree.Node) *tree.Node {
	to, passed, ambiguous := leg.Follow(from)
	r.work += passed / childrenPerStep
	if ambiguous != nil {
		r.fault(1, "on the way to %s, the save %v", leg.Spell(""), ambiguous)
	}
	return to
}

// fault notes why the condition has no answer for this save.
func (r *run) fault(column int, format string, args ...any) {
	if r.err == nil {
		r.err = faultAt(column, format, args...)
	}
}

// namesOneValue reports whether a term is a field whose last step is no wildcard, so that its type was chosen.
func (t *term) namesOneValue() bool {
	return t.op == opField && t.field.legs[len(t.field.loops)].Spell("") != ""
}

func (r *run) truthOf(t *term) value {
	v := r.eval(t)
	is, known := v.truth()
	if !known && v.node != nil && !v.is(tree.Null) {
		const format = "this field is %s, which is neither true nor false; compare it with something, or use exists"
		r.fault(t.column, format, v.node.Summary(valueWidth))
	}
	return truth(is)
}

// each calls visit with the term's loops at each of their elements, until it returns false.
func (r *run) each(t *term, bindings []binding, visit func() bool) bool {
	if len(bindings) == 0 {
		return r.work <= maxWork && visit()
	}
	return r.eachOfFirst(t, bindings, visit)
}

func (r *run) eachOfFirst(t *term, bindings []binding, visit func() bool) bool {
	b := bindings[0]
	f := &r.frames[b.index]
	outer := *f // A term around this one may be running through the same list.
	r.enter(b, f)
	// "All" is about the elements of its own version. Otherwise an element counts if it is in a version that is read.
	inNow, inPrevious := b.now, b.previous
	if t.op == opAll && b.now {
		inPrevious = false
	}
	more := true
	f.elements.All(func(e tree.Element) bool {
		r.work++
		if inNow && e.New != nil || inPrevious && e.Old != nil {
			f.at = e
			more = r.each(t, bindings[1:], visit)
		}
		return more
	})
	*f = outer
	return more
}

func (r *run) enter(b binding, f *frame) {
	parent := r.elementOf(b.parent)
	var before *tree.Node
	if b.previous {
		before = r.reach(&b.legs[0], parent.Old)
	}
	*f = frame{elements: tree.NewElements(before, r.reach(&b.legs[0], parent.New), b.legs), named: b.previous}
	if b.previous { // Pairing reads every element.
		r.spend(f.elements.Len())
	}
}

// hasList reports whether the save has the outermost list that a term runs through, if only an empty one.
func (r *run) hasList(t *term) bool {
	if len(t.bindings) == 0 || t.bindings[0].parent != nil {
		return true
	}
	if t.bindings[0].now {
		return r.reach(&t.bindings[0].legs[0], r.saves.New) != nil
	}
	return r.reach(&t.bindings[0].legs[0], r.saves.Old) != nil
}

func (r *run) overElements(t *term) value {
	body := t.args[0]
	switch t.op {
	case opMatch, opAny:
		return truth(!r.each(t, t.bindings, func() bool { return !r.holds(body) }))
	case opAll:
		return truth(r.hasList(t) && r.each(t, t.bindings, func() bool { return r.holds(body) }))
	case opCount:
		if !r.hasList(t) {
			return value{}
		}
		count := 0
		r.each(t, t.bindings, func() bool {
			if r.holds(body) {
				count++
			}
			return true
		})
		return value{number: integer(count)}
	}
	return value{number: r.total(t)}
}

// total works out sum, min or max over the numbers that there are. The sum of an empty list is 0.
func (r *run) total(t *term) (total number) {
	combine, empty := combinerOf(t.op), true
	take := func(v value) {
		empty = false
		if n := r.numberIn(&v); n.valid && total.valid {
			total = combine(total, n)
		} else if n.valid {
			total = n
		}
	}
	r.each(t, t.bindings, func() bool {
		v := r.eval(t.args[0])
		if !v.is(tree.List) && !v.is(tree.Object) {
			take(v)
			return true
		}
		for i := 0; i < len(v.node.Children) && r.spend(1); i++ {
			take(v.child(i))
		}
		return true
	})
	if empty && t.op == opSum && r.hasList(t) {
		return integer(0)
	}
	return total
}
