package condition

import (
	"slices"

	"savescope/engine/tree"
)

// op is a kind of term.
type op uint8

const (
	opValue op = iota
	opField
	opApply // a function of one or two values
	opCompare
	opTruth // a field that stands alone as a condition
	opPrev
	opNot
	opAnd
	opOr
	// The rest run their one argument for each element.
	opMatch // the "any" that a comparison means by itself
	opAny
	opAll
	opCount
	opSum
	opMin
	opMax
)

// kind is what a term gives, as far as the EXPR shows.
type kind uint8

const (
	anyKind kind = iota
	truthKind
	numberKind
	textKind
	listKind
)

// term is a node of a compiled condition.
type term struct {
	op       op
	kind     kind
	column   int
	args     []*term
	previous bool // it is inside prev

	value value
	field *field
	apply operation
	test  test

	bindings []binding // the wildcards that it runs through, the outermost first
	constant bool      // it gives the same for every element that a term around it runs through
	slot     int       // where a run keeps its last value
}

// field is a FIELD, cut at its wildcards.
type field struct {
	Field
	legs      []tree.Leg
	loops     []*loop // one for each leg but the last
	readNow   bool    // it is used outside prev
	optional  bool    // exists tests it
	mayBeText bool    // it is one word, where text in quotes is usual
}

// loop is a wildcard. Fields that are the same up to it share it.
type loop struct {
	index  int
	parent *loop
	legs   []tree.Leg // from the parent's element to the wildcard, in each of those fields
}

// binding is a loop, and the versions in which a term reads its elements.
type binding struct {
	*loop
	now, previous bool
}

// fieldsIn lists the field terms in a term. Unless deep is true, it leaves out those in a call that runs through
// elements by itself.
func fieldsIn(t *term, deep bool) (fields []*term) {
	for _, arg := range t.args {
		if arg.op == opField {
			fields = append(fields, arg)
		} else if deep || arg.op <= opMatch {
			fields = append(fields, fieldsIn(arg, deep)...)
		}
	}
	return fields
}

// freeLoops lists the loops of some fields that are not bound, each after its parent.
func freeLoops(fields []*term, bound []*loop) (free []*loop) {
	for _, t := range fields {
		for _, l := range t.field.loops {
			if !slices.Contains(bound, l) && !slices.Contains(free, l) {
				free = append(free, l)
			}
		}
	}
	return free
}

// bind decides which term runs through each wildcard: the outermost any, all or other such call that it is directly
// in, or else its comparison.
func bind(t *term, bound []*loop) {
	if t.op >= opMatch {
		direct, all := fieldsIn(t, false), fieldsIn(t, true)
		own := freeLoops(direct, bound)
		if len(own) == 0 && t.op != opMatch {
			// In "npcs[*].hp == max(npcs[*].hp)", max runs through the list afresh.
			bound = slices.DeleteFunc(slices.Clone(bound), func(l *loop) bool { return l.isWithinLast(direct) })
			own = freeLoops(direct, bound)
		}
		if inner := freeLoops(all, bound); len(own) == 0 && t.op != opMatch && len(inner) > 1 {
			// In "all(sum(npcs[*].items[*].weight) < 50)", all takes the NPCs and leaves the items to sum.
			own = inner[:1]
		}
		t.constant = len(freeLoops(all, bound)) == len(freeLoops(all, nil))
		for _, l := range own {
			t.bindings = append(t.bindings, bindingOf(l, all))
		}
		bound = slices.Concat(bound, own)
	}
	for _, arg := range t.args {
		bind(arg, bound)
	}
}

// isWithinLast reports whether the loop is the last wildcard of one of some fields, or lies inside that.
func (l *loop) isWithinLast(fields []*term) bool {
	isLast := func(t *term) bool { return len(t.field.loops) > 0 && t.field.loops[len(t.field.loops)-1] == l }
	return l != nil && (slices.ContainsFunc(fields, isLast) || l.parent.isWithinLast(fields))
}

func bindingOf(l *loop, fields []*term) binding {
	b := binding{loop: l}
	for _, t := range fields {
		if slices.Contains(t.field.loops, l) {
			b.now, b.previous = b.now || !t.previous, b.previous || t.previous
		}
	}
	return b
}

// holdsForOne reports whether one element can make the term give the wanted outcome through a comparison's own "any".
func (t *term) holdsForOne(wanted bool) bool {
	switch t.op {
	case opNot:
		return t.args[0].holdsForOne(!wanted)
	case opAnd, opOr:
		return t.args[0].holdsForOne(wanted) || t.args[1].holdsForOne(wanted)
	}
	return wanted && t.op == opMatch && len(t.bindings) > 0
}
