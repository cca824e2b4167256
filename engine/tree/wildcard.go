package tree

import (
	"slices"
	"strings"
)

// HasWildcard reports whether a field has a step that stands for every element, as npcs[*].hp has.
func HasWildcard(path string) bool {
	f, err := ParseField(path)
	return err == nil && slices.ContainsFunc(f.steps, isWild)
}

func isWild(s step) bool { return s.wild }

// Match is one of the fields that a path stands for, in two saves.
type Match struct {
	Path      string // it has no wildcard
	Old, New  *Node  // nil where a save lacks the field
	Removed   bool   // the later save lacks the whole element that a wildcard stood for
	Ambiguous error  // New is nil because the later save has a key more than once
}

// Compare visits each field that a path stands for in two saves, either of which may be nil. A * or a [*] stands for
// every element of a list or member of an object, and [id=*] for every element with that key. Elements are paired by
// identity where they have one, and else by position.
func Compare(before, after *Node, f Field, visit func(Match)) {
	expand(Match{Old: before, New: after}, f.Legs(), false, visit)
}

// CompareChanged is Compare, but passes over the elements in which the field has the very same value.
func CompareChanged(before, after *Node, f Field, visit func(Match)) {
	expand(Match{Old: before, New: after}, f.Legs(), true, visit)
}

// isUnchanged is a quick test, which spells no path. It may miss that the rest of a field is the same in an element.
func isUnchanged(e Element, rest []Leg) bool {
	if e.Old == nil || e.New == nil {
		return false
	}
	if sharesChildren(e.Old, e.New) {
		return true
	}
	before := rest[0].Reach(e.Old)
	after := rest[0].Reach(e.New)
	return before == after || before != nil && after != nil && sameValue(before, after)
}

func expand(m Match, legs []Leg, onlyChanged bool, visit func(Match)) {
	leg := &legs[0]
	m.Old = leg.Reach(m.Old)
	m.New, _, m.Ambiguous = leg.Follow(m.New)
	m.Path = leg.Spell(m.Path)
	if len(legs) == 1 {
		visit(m)
		return
	}
	elements := NewElements(m.Old, m.New, legs[:1])
	for e := range elements.All {
		if !onlyChanged || !isUnchanged(e, legs[1:]) {
			element := Match{Path: Join(m.Path, elements.Step(e)), Old: e.Old, New: e.New, Removed: e.New == nil}
			expand(element, legs[1:], onlyChanged, visit)
		}
	}
}

// Leg is a part of a Field: the steps up to a wildcard, or the steps after the last one.
type Leg struct {
	plain  []step
	rest   []step // the wildcard, and all that follows it
	isRoot bool
}

// Legs cuts a field at its wildcards. There is one more leg than there are wildcards.
func (f Field) Legs() (legs []Leg) {
	for steps := f.steps; ; {
		wild := slices.IndexFunc(steps, isWild)
		isRoot := legs == nil && wild != 0
		if wild < 0 {
			return append(legs, Leg{plain: steps, isRoot: isRoot})
		}
		legs = append(legs, Leg{steps[:wild], steps[wild:], isRoot})
		steps = steps[wild+1:]
	}
}

// Reach returns the value that the leg leads to before its wildcard, or nil. from may be nil.
func (l *Leg) Reach(from *Node) *Node {
	to, _, _ := l.Follow(from) // A key that is there twice leads nowhere.
	return to
}

// Follow is Reach, but says so if a key on the way is there more than once. As a measure of the work, it also returns
// how many children the values on the way have.
func (l *Leg) Follow(from *Node) (to *Node, passed int, ambiguous error) {
	if from == nil {
		return nil, 0, nil
	}
	var way walk
	to, rest, err := from.follow(l.plain, l.isRoot, &way)
	if err != nil || len(rest) > 0 {
		return nil, way.passed, err
	}
	return to, way.passed, nil
}

// Spell adds the steps before the wildcard to a path.
func (l *Leg) Spell(path string) string {
	for _, s := range l.plain {
		path = Join(path, s.String())
	}
	return path
}

// SameWildcard reports whether two legs lead to the same wildcard, however that is written.
func (l *Leg) SameWildcard(other *Leg) bool {
	return l.rest[0].identity == other.rest[0].identity && strings.EqualFold(l.Spell(""), other.Spell(""))
}

// group is the values that a wildcard stands for.
type group struct {
	nodes []Node
	keyed bool // they are an object's members
	first int  // the position of the first one
}

// elements returns what the wildcard that ends some legs stands for. n may be nil.
func (n *Node) elements(legs []Leg) group {
	switch {
	case n == nil, n.Kind == Null:
		return group{}
	case n.Kind == List:
		return group{nodes: n.Children, first: n.FirstPosition()}
	case n.Kind == Object && !slices.ContainsFunc(legs, n.isOnlyElement):
		return group{nodes: n.Children, keyed: true}
	}
	return group{nodes: []Node{*n}}
}

// isOnlyElement reports whether an object is meant as a list of one, as XML has it: it has the field that follows the
// wildcard, and none of its members has.
func (n *Node) isOnlyElement(leg Leg) bool {
	steps := leg.rest
	if steps[0].identity != "" {
		return n.identity(steps[0].identity) != nil
	}
	if len(steps) < 2 || steps[1].wild {
		return false
	}
	next := Leg{plain: steps[1:2]}
	if next.Reach(n) == nil {
		return false
	}
	for i := range n.Children {
		if next.Reach(&n.Children[i]) != nil {
			return false
		}
	}
	return true
}

// identity returns the value of a key that may identify an element, or nil.
func (n *Node) identity(key string) *Node {
	if id := n.Child(key); id != nil && !id.Branch() {
		return id
	}
	if id := n.Child("@" + key); id != nil && !id.Branch() {
		return id
	}
	return nil
}
