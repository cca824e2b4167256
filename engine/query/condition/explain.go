package condition

import "savescope/engine/tree"

// explainer collects the fields that decided a condition. It is a second pass, so that the first spells no path.
type explainer struct {
	*run
	samples  int  // how many elements to give of a list that decided something as a whole
	together bool // it is giving those
	values   []Value
	places   map[string]int // in values, by path
}

func (e *explainer) isFull() bool { return len(e.values) >= maxValues || e.work > maxWork }

func (e *explainer) explain(t *term) {
	switch {
	case e.isFull():
	case t.op == opField:
		e.note(t)
	case t.op == opAnd, t.op == opOr:
		outcome := e.holds(t)
		for _, arg := range t.args {
			if e.holds(arg) == outcome {
				e.explain(arg)
			}
		}
	case len(t.bindings) == 0:
		for _, arg := range t.args {
			e.explain(arg)
		}
	case !e.memos[t.slot].explained:
		e.memos[t.slot].explained = t.constant
		e.explainElements(t)
	}
}

// explainElements gives the elements that stand out, or else some that stand for the rest.
func (e *explainer) explainElements(t *term) {
	body, outcome := t.args[0], e.eval(t)
	var standsOut func() bool
	switch {
	case outcome.node == trueNode && t.op != opAll, t.op == opCount && outcome.number.magnitude > 0:
		standsOut = func() bool { return e.holds(body) }
	case outcome.node == falseNode && t.op == opAll && e.hasList(t):
		standsOut = func() bool { return !e.holds(body) }
	case outcome.number.valid && (t.op == opMin || t.op == opMax):
		standsOut = func() bool {
			v := e.eval(body)
			return !v.isMissing() && e.has(v, outcome)
		}
	default:
		e.sample(t)
		return
	}
	e.each(t, t.bindings, func() bool {
		if standsOut() {
			e.explain(body)
		}
		return !e.isFull()
	})
}

func (e *explainer) sample(t *term) {
	if e.samples == 0 {
		return
	}
	outer, taken := e.together, 0
	e.together = true
	e.each(t, t.bindings, func() bool {
		e.explain(t.args[0])
		taken++
		return taken < e.samples
	})
	if taken == 0 {
		for _, arg := range fieldsIn(t, true) {
			if len(arg.field.loops) > 0 {
				e.add(Value{Path: arg.field.Path, Together: true})
			}
		}
	}
	e.together = outer
}

func (e *explainer) note(t *term) {
	last := t.field.lastLoop()
	leg, element := &t.field.legs[len(t.field.loops)], e.elementOf(last)
	v := Value{Path: leg.Spell(e.pathOf(last)), Node: e.reach(leg, element.New), Together: e.together}
	if t.previous {
		v.Was = e.reach(leg, element.Old)
	}
	e.add(v)
}

func (e *explainer) add(v Value) {
	const stepsToSpell = 16
	e.spend(stepsToSpell)
	if i, known := e.places[v.Path]; known {
		if v.Was != nil {
			e.values[i].Was = v.Was
		}
		e.values[i].Together = e.values[i].Together && v.Together
		return
	}
	if e.places == nil {
		e.places = map[string]int{}
	}
	e.places[v.Path] = len(e.values)
	e.values = append(e.values, v)
}

// pathOf spells the element that a loop is at.
func (e *explainer) pathOf(l *loop) string {
	if l == nil {
		return ""
	}
	f := &e.frames[l.index]
	if !f.named {
		f.named = true
		e.spend(f.elements.Len())
	}
	return tree.Join(l.legs[0].Spell(e.pathOf(l.parent)), f.elements.Step(f.at))
}
