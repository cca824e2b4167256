package tree

import "strconv"

// Elements is what one wildcard stands for in two saves. It spells no path until it is asked for one.
type Elements struct {
	before, after group
	required      string // the key of [id=*], which an element must have
	identity      string // the key that names the elements, once identified is true
	identified    bool
}

// Element is one of Elements, with its counterpart.
type Element struct {
	Old, New *Node // nil where a save lacks it
	index    int   // in the later save if that has it
}

// NewElements takes the values that some legs have reached in two saves, either of which may be nil. The legs all end
// in the same wildcard; what follows it in any of them can show that an object is meant as a list of one.
func NewElements(before, after *Node, legs []Leg) Elements {
	return Elements{before: before.elements(legs), after: after.elements(legs), required: legs[0].rest[0].identity}
}

// Len is how many values the two saves have there together.
func (e *Elements) Len() int { return len(e.before.nodes) + len(e.after.nodes) }

// key returns the key that names the elements, or "". Finding it reads every element.
func (e *Elements) key() string {
	if !e.identified {
		e.identity, e.identified = e.required, true
		if e.required == "" && !e.before.keyed && !e.after.keyed {
			e.identity = identityKey(e.before.nodes, e.after.nodes)
		}
	}
	return e.identity
}

// Step spells the step of a path that leads to an element.
func (e *Elements) Step(element Element) string {
	g := e.after
	if element.New == nil {
		g = e.before
	}
	name, _ := e.name(g, element.index)
	switch {
	case e.key() != "":
		return step{identity: e.key(), key: name}.String()
	case g.keyed:
		return quoteOdd(name)
	}
	return name
}

// name returns what an element is paired by. It returns false for one that the wildcard does not stand for.
func (e *Elements) name(g group, i int) (string, bool) {
	switch {
	case e.key() != "":
		if id := g.nodes[i].identity(e.key()); id != nil {
			return id.Text, true
		}
		return "", false
	case g.keyed:
		return g.nodes[i].Key, true
	}
	return "[" + strconv.Itoa(g.first+i) + "]", true
}

// All yields the later save's elements in order, and then those that only the earlier one has.
func (e *Elements) All(yield func(Element) bool) {
	switch {
	case len(e.before.nodes) == 0:
		for i := range e.after.nodes {
			n := &e.after.nodes[i]
			if (e.required == "" || n.identity(e.required) != nil) && !yield(Element{New: n, index: i}) {
				return
			}
		}
	case e.key() == "" && !e.before.keyed && !e.after.keyed:
		pairByPosition(e.before.nodes, e.after.nodes, yield)
	default:
		e.pairByName(yield)
	}
}

// pairByName needs no map as long as the names are in the same order.
func (e *Elements) pairByName(yield func(Element) bool) {
	before, after := e.before.nodes, e.after.nodes
	head := 0
	for ; head < min(len(before), len(after)); head++ {
		if !e.sameName(head) {
			break
		}
		if !yield(Element{&before[head], &after[head], head}) {
			return
		}
	}
	unpaired := make(map[string][]int, len(before)-head) // a name can occur more than once
	for i := head; i < len(before); i++ {
		if name, ok := e.name(e.before, i); ok {
			unpaired[name] = append(unpaired[name], i)
		}
	}
	paired := make([]bool, len(before)-head)
	for i := head; i < len(after); i++ {
		name, ok := e.name(e.after, i)
		element := Element{New: &after[i], index: i}
		if same := unpaired[name]; ok && len(same) > 0 {
			element.Old, paired[same[0]-head], unpaired[name] = &before[same[0]], true, same[1:]
		}
		if ok && !yield(element) {
			return
		}
	}
	for i := head; i < len(before); i++ {
		if _, ok := e.name(e.before, i); ok && !paired[i-head] && !yield(Element{Old: &before[i], index: i}) {
			return
		}
	}
}

// sameName reports whether the elements at one position are each other's counterparts.
func (e *Elements) sameName(i int) bool {
	if e.required == "" && e.key() != "" && sharesChildren(&e.before.nodes[i], &e.after.nodes[i]) {
		return true
	}
	was, had := e.name(e.before, i)
	is, has := e.name(e.after, i)
	return had && has && was == is
}

// pairByPosition pairs the elements at the end that have not changed with each other, so that taking one out of the
// middle, or putting one in, does not make all after it look changed.
func pairByPosition(before, after []Node, yield func(Element) bool) {
	tail := 0
	for len(before) != len(after) && tail < min(len(before), len(after)) {
		if !sameValue(&before[len(before)-1-tail], &after[len(after)-1-tail]) {
			break
		}
		tail++
	}
	for i := range after {
		element := Element{New: &after[i], index: i}
		if i >= len(after)-tail {
			element.Old = &before[i+len(before)-len(after)]
		} else if i < len(before)-tail {
			element.Old = &before[i]
		}
		if !yield(element) {
			return
		}
	}
	for i := len(after) - tail; i < len(before)-tail; i++ {
		if !yield(Element{Old: &before[i], index: i}) {
			return
		}
	}
}

func sameValue(a, b *Node) bool {
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Children) != len(b.Children) {
		return false
	}
	for i := range a.Children {
		if a.Children[i].Key != b.Children[i].Key || !sameValue(&a.Children[i], &b.Children[i]) {
			return false
		}
	}
	return true
}
