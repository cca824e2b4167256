package tree

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"strconv"
)

// Side is one of the two saves in a merge.
type Side uint8

// The sides.
const (
	Ours Side = iota
	Theirs
)

// Merged says how to put a value together from two saves: one side's whole, or part by part.
type Merged struct {
	Side  Side
	Parts []Part // if not nil, the value is ours' object or list with these children
}

// Part is one child of a merged value.
type Part struct {
	Index [2]int // in each side's value; -1 where that has none
	Merged
}

// Merge joins the changes that two saves have made to a common ancestor. If both changed the same
// fields, in different ways, it returns the paths of those instead.
func Merge(base, ours, theirs *Node) (_ Merged, clashes []string) {
	m := merger{}
	return m.value("", base, ours, theirs), m.clashes
}

type merger struct{ clashes []string }

// same ignores the order of keys.
func same(a, b *Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a.Kind != b.Kind || a.Text != b.Text || a.Embedded != b.Embedded || len(a.Children) != len(b.Children) {
		return false
	}
	x, y := a.Children, b.Children
	if !slices.EqualFunc(x, y, func(x, y Node) bool { return x.Key == y.Key }) {
		byKey := func(x, y Node) int { return cmp.Compare(x.Key, y.Key) }
		x, y = slices.SortedStableFunc(slices.Values(x), byKey), slices.SortedStableFunc(slices.Values(y), byKey)
	}
	for i := range x {
		if x[i].Key != y[i].Key || !same(&x[i], &y[i]) {
			return false
		}
	}
	return true
}

// value takes nil for a value that is absent.
func (m *merger) value(path string, base, ours, theirs *Node) Merged {
	switch {
	case same(base, theirs), same(ours, theirs):
		return Merged{Side: Ours}
	case same(base, ours):
		return Merged{Side: Theirs}
	case base == nil, ours == nil, theirs == nil:
	case base.Key == "$rlength", base.Key == "$plength": // Odin's count of a list, which follows the merged one
		return Merged{Side: Ours}
	case !base.Branch(), base.IsVector():
	case base.Kind == ours.Kind && base.Kind == theirs.Kind && base.Embedded == ours.Embedded &&
		base.Embedded == theirs.Embedded:
		if f, ok := newFamily(ours, theirs, base); ok {
			return m.children(path, f)
		}
	}
	m.clash(path)
	return Merged{}
}

func (m *merger) clash(path string) { m.clashes = append(m.clashes, cmp.Or(path, "the whole save")) }

// ancestor follows the two Sides in a family's arrays.
const ancestor = 2

// family is one object or list in all three saves, its children named so that the same name is the same child.
type family struct {
	nodes    [3]*Node
	identity string // the key that names a list's elements; with none, their positions do
	names    [3][]string
	at       [3]map[string]int
}

// newFamily returns false where the children cannot be told apart.
func newFamily(ours, theirs, base *Node) (f family, ok bool) {
	if base.IsLines() {
		return newLineFamily(ours, theirs, base)
	}
	f.nodes = [3]*Node{ours, theirs, base}
	if base.Kind == List {
		f.identity = identityKey(base.Children, ours.Children, theirs.Children)
		if f.identity == "" && (!inPlace(base, ours, theirs) || !inPlace(base, theirs, ours)) {
			return f, false
		}
	}
	for side, n := range f.nodes {
		for i := range n.Children {
			name := n.Children[i].Key
			if f.identity != "" {
				name = n.Children[i].Child(f.identity).Text
			} else if n.Kind == List {
				name = strconv.Itoa(i)
			}
			f.names[side] = append(f.names[side], name)
		}
		if f.at[side] = positions(f.names[side]); len(f.at[side]) < len(n.Children) {
			return f, false
		}
	}
	return f, true
}

func (f family) has(side Side, name string) bool {
	_, ok := f.at[side][name]
	return ok
}

// step spells a child's name in a path.
func (f family) step(name string) string {
	switch {
	case f.nodes[ancestor].Kind == Object:
		return quoteOdd(name)
	case f.identity == "":
		return "[" + name + "]"
	}
	return "[" + quoteOdd(f.identity) + "=" + quoteOdd(name) + "]"
}

// replacedTwice returns the elements in whose place each side has put another of its own, as when both have
// changed the field that identifies one. To keep both would make two of one.
func (f family) replacedTwice() (names []string) {
	var own [3]map[int][]string // what only that save has, by the last element before it that all three have
	for side := range Side(len(own)) {
		own[side] = map[int][]string{}
		last := -1
		for _, name := range f.names[side] {
			if next, other := f.has((side+1)%3, name), f.has((side+2)%3, name); next && other {
				last = f.at[ancestor][name]
			} else if !next && !other {
				own[side][last] = append(own[side][last], name)
			}
		}
	}
	for _, place := range slices.Sorted(maps.Keys(own[ancestor])) {
		if len(own[Ours][place]) > 0 && len(own[Theirs][place]) > 0 {
			names = append(names, own[ancestor][place]...)
		}
	}
	return names
}

// inPlace reports whether a list with no identities has kept its elements where they were, with any new ones at its
// end.
func inPlace(before, after, other *Node) bool {
	if len(after.Children) < len(before.Children) {
		return false
	}
	old := make(map[*Node]bool, len(before.Children))
	for i := range before.Children {
		old[&after.Children[i]] = true
	}
	return !slices.ContainsFunc(Diff(before, after), func(c Change) bool {
		return c.Op == Remove && c.At == after || (c.Op == Add || c.Op == Move) && old[c.At]
	}) && !exchanged(before.Children, after.Children, other.Children)
}

// exchanged reports whether an element that the other side has edited seems to have had its place taken by another.
// A diff tells that as edits in place, and the other side's would then land on the wrong element.
func exchanged(before, after, other []Node) bool {
	d := differ{seed: maphash.MakeSeed(), unlike: map[[2]*Node]bool{}, hashed: map[*Node]uint64{}}
	was, is, left := d.hashes(before), d.hashes(after), map[uint64]bool{}
	for i := range was {
		left[was[i]] = left[was[i]] || was[i] != is[i]
	}
	for i := range min(len(before), len(other)) {
		if was[i] == is[i] || !after[i].Branch() || same(&before[i], &other[i]) || same(&after[i], &other[i]) {
			continue
		}
		neighbour := func(j int) bool {
			return j >= 0 && j < len(was) && was[j] != is[j] &&
				d.likeness(&before[j], &after[i]) > d.likeness(&before[i], &after[i])
		}
		if left[is[i]] || neighbour(i-1) || neighbour(i+1) {
			return true
		}
	}
	return false
}

func positions(names []string) map[string]int {
	at := make(map[string]int, len(names))
	for i, name := range names {
		at[name] = i
	}
	return at
}

// reordered reports whether the names that two lists share are in another order.
func reordered(names []string, other map[string]int) bool {
	last := -1
	for _, name := range names {
		if i, shared := other[name]; shared && i < last {
			return true
		} else if shared {
			last = i
		}
	}
	return false
}

func (m *merger) children(path string, f family) Merged {
	lead, other := Ours, Theirs
	if f.identity != "" {
		if reordered(f.names[Theirs], f.at[ancestor]) {
			if reordered(f.names[Ours], f.at[ancestor]) && reordered(f.names[Ours], f.at[Theirs]) {
				m.clash(path)
			}
			lead, other = Theirs, Ours
		}
		for _, name := range f.replacedTwice() {
			m.clash(Join(path, f.step(name)))
		}
	}
	merged := Merged{Parts: []Part{}}
	for _, name := range interleave(f.names[lead], f.names[other], f.at[lead]) {
		part, child := Part{Index: [2]int{-1, -1}}, [3]*Node{}
		for side := range child {
			if i, has := f.at[side][name]; has {
				child[side] = &f.nodes[side].Children[i]
				if side != ancestor {
					part.Index[side] = i
				}
			}
		}
		part.Merged = m.value(Join(path, f.step(name)), child[ancestor], child[Ours], child[Theirs])
		if part.Index[part.Side] >= 0 {
			merged.Parts = append(merged.Parts, part)
		}
	}
	return merged
}

// interleave keeps the lead's order, and puts each name that only the other has before the one that it came before.
func interleave(lead, other []string, inLead map[string]int) (all []string) {
	before, waiting := map[string][]string{}, []string(nil)
	for _, name := range other {
		if _, shared := inLead[name]; shared {
			before[name], waiting = waiting, nil
		} else {
			waiting = append(waiting, name)
		}
	}
	for _, name := range lead {
		all = append(append(all, before[name]...), name)
	}
	return append(all, waiting...)
}
