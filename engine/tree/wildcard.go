package tree

import (
	"slices"
	"strconv"
)

// HasWildcard reports whether a field has a step that stands for every element, as npcs[*].hp has.
func HasWildcard(path string) bool {
	f, err := ParseField(path)
	return err == nil && slices.ContainsFunc(f.steps, isWild)
}

func isWild(s step) bool { return s.wild }

// Match is one of the fields that a path stands for, in two saves.
type Match struct {
	Path     string // it has no wildcard
	Old, New *Node  // nil where a save lacks the field
	Removed  bool   // the later save lacks the whole element that a wildcard stood for
}

// Compare visits each field that a path stands for in two saves, either of which may be nil. A * or a [*] stands for
// every element of a list or member of an object, and [id=*] for every element with that key. Elements are paired by
// identity where they have one, and else by position.
func Compare(before, after *Node, f Field, visit func(Match)) {
	isRoot := !slices.ContainsFunc(f.steps, isWild) || !f.steps[0].wild
	expand(Match{Old: before, New: after}, f.steps, isRoot, visit)
}

func expand(m Match, steps []step, isRoot bool, visit func(Match)) {
	wild := slices.IndexFunc(steps, isWild)
	plain := steps
	if wild >= 0 {
		plain = steps[:wild]
	}
	m.Old, m.New = m.Old.reach(plain, isRoot), m.New.reach(plain, isRoot)
	for _, s := range plain {
		m.Path = Join(m.Path, s.String())
	}
	if wild < 0 {
		visit(m)
		return
	}
	rest := steps[wild+1:]
	pairElements(m.Old.elements(steps[wild:]), m.New.elements(steps[wild:]), steps[wild], func(element Match) {
		element.Path, element.Removed = Join(m.Path, element.Path), element.New == nil
		expand(element, rest, false, visit)
	})
}

// reach returns the value that some steps lead to, or nil. n may be nil.
func (n *Node) reach(steps []step, isRoot bool) *Node {
	if n == nil {
		return nil
	}
	trail, rest, err := n.follow(steps, isRoot)
	if err != nil || len(rest) > 0 {
		return nil
	}
	return n.At(trail)
}

// group is the values that a wildcard stands for.
type group struct {
	nodes []Node
	keyed bool // they are an object's members
}

// elements returns what the wildcard that starts some steps stands for. n may be nil.
func (n *Node) elements(steps []step) group {
	switch {
	case n == nil, n.Kind == Null:
		return group{}
	case n.Kind == List:
		return group{nodes: n.Children}
	case n.Kind == Object && !n.isOnlyElement(steps):
		return group{nodes: n.Children, keyed: true}
	}
	return group{nodes: []Node{*n}}
}

// isOnlyElement reports whether an object is meant as a list of one, as XML has it: it has the field that follows the
// wildcard, and none of its members has.
func (n *Node) isOnlyElement(steps []step) bool {
	if steps[0].identity != "" {
		return n.identity(steps[0].identity) != nil
	}
	if len(steps) < 2 || steps[1].wild || n.reach(steps[1:2], false) == nil {
		return false
	}
	for i := range n.Children {
		if n.Children[i].reach(steps[1:2], false) != nil {
			return false
		}
	}
	return true
}

// identity returns the value of a key that may identify an element, or nil.
func (n *Node) identity(key string) *Node {
	for _, id := range []*Node{n.Child(key), n.Child("@" + key)} {
		if id != nil && !id.Branch() {
			return id
		}
	}
	return nil
}

// pairElements visits each element with its counterpart. A Match's Path is the one step that leads to it.
func pairElements(before, after group, wild step, visit func(Match)) {
	identity := wild.identity
	if identity == "" && !before.keyed && !after.keyed {
		if identity = identityKey(before.nodes, after.nodes); identity == "" {
			pairByPosition(before.nodes, after.nodes, visit)
			return
		}
	}
	name := func(g group, i int) string {
		switch id := g.nodes[i].identity(identity); {
		case identity != "" && id == nil:
			return ""
		case identity != "":
			return step{identity: identity, key: id.Text}.String()
		case g.keyed:
			return quoteOdd(g.nodes[i].Key)
		}
		return "[" + strconv.Itoa(i) + "]"
	}
	unpaired := make(map[string][]int, len(before.nodes)) // a name can occur more than once
	for i := range before.nodes {
		step := name(before, i)
		unpaired[step] = append(unpaired[step], i)
	}
	paired := make([]bool, len(before.nodes))
	for i := range after.nodes {
		m := Match{Path: name(after, i), New: &after.nodes[i]}
		if m.Path == "" {
			continue
		}
		if same := unpaired[m.Path]; len(same) > 0 {
			m.Old, paired[same[0]], unpaired[m.Path] = &before.nodes[same[0]], true, same[1:]
		}
		visit(m)
	}
	for i := range before.nodes {
		if step := name(before, i); !paired[i] && step != "" {
			visit(Match{Path: step, Old: &before.nodes[i]})
		}
	}
}

// pairByPosition pairs the elements at the end that have not changed with each other, so that taking one out of the
// middle, or putting one in, does not make all after it look changed.
func pairByPosition(before, after []Node, visit func(Match)) {
	tail := 0
	for len(before) != len(after) && tail < min(len(before), len(after)) {
		if !sameValue(&before[len(before)-1-tail], &after[len(after)-1-tail]) {
			break
		}
		tail++
	}
	at := func(i int) string { return "[" + strconv.Itoa(i) + "]" }
	for i := range after {
		m := Match{Path: at(i), New: &after[i]}
		if i >= len(after)-tail {
			m.Old = &before[i+len(before)-len(after)]
		} else if i < len(before)-tail {
			m.Old = &before[i]
		}
		visit(m)
	}
	for i := len(after) - tail; i < len(before)-tail; i++ {
		visit(Match{Path: at(i), Old: &before[i]})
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
