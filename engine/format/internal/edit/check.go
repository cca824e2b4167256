package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"savescope/engine/tree"
)

// Check compares the tree that the new payload reads as with the one that was meant. It returns the value that the
// user typed as it reads back, or nil if there is none.
func (r Result) Check(after *tree.Node) (typed *tree.Node, err error) {
	c := checker{Result: r}
	if wrong := c.compare(meant{node: r.src.Root, plan: r.plan}, after); wrong != nil {
		where := cmp.Or(after.PathOf(trailTo(after, wrong)), "the save")
		return nil, fmt.Errorf("%s would then not read back as it should", where)
	}
	return c.typed, nil
}

// meant is a value as it should read back.
type meant struct {
	node  *tree.Node
	key   string
	plan  *plan // the changes that are yet to be made to node; nil for none
	typed bool  // the format decides how it is spelled, and may fill in fields
	other bool  // it is not from the Source's tree
}

// from returns the meant for a new value.
func from(v Value, key string) meant {
	return meant{node: v.Node, key: key, typed: v.From == nil, other: true}
}

// children returns the children after the changes. In an object, those of a Repeated list stand by themselves, since
// there is no list where only one is left.
func (m meant) children() (all []meant) {
	p := cmp.Or(m.plan, &plan{})
	additions := p.children.Add
	for i := 0; i <= len(m.node.Children); i++ {
		for ; len(additions) > 0 && additions[0].Before <= i; additions = additions[1:] {
			all = m.appendChild(all, from(additions[0].Value, additions[0].Key))
		}
		if i == len(m.node.Children) || p.children.removes(i) {
			continue
		}
		child := &m.node.Children[i]
		if below := p.below[i]; below != nil && below.set != nil {
			all = m.appendChild(all, from(*below.set, child.Key))
		} else {
			all = m.appendChild(all, meant{node: child, key: child.Key, plan: below, other: m.other})
		}
	}
	return all
}

func (m meant) appendChild(all []meant, child meant) []meant {
	if !child.node.Repeated || m.node.Kind == tree.List {
		return append(all, child)
	}
	for _, element := range child.children() {
		element.key = child.key
		all = append(all, element)
	}
	return all
}

type checker struct {
	Result
	typed *tree.Node
}

// compare returns the first value that is not as it was meant, or nil.
func (c *checker) compare(want meant, got *tree.Node) (wrong *tree.Node) {
	if want.plan != nil && want.plan.set != nil {
		want = from(*want.plan.set, "")
	}
	switch {
	case want.typed:
		c.typed = got
		return nil
	case want.plan == nil && identical(want.node, got):
		return nil
	case want.plan == nil && !want.node.Branch():
		// A path to a shared object moves with it. The editor may also keep a count right that the tree shows.
		// A row's $key follows the columns that it is made of.
		if want.key == "$ref" || want.key == "$key" && want.node.Primary || !want.other && c.patched(want.node) {
			return nil
		}
		return got
	}
	wanted, found := want.children(), meant{node: got}.children()
	if len(wanted) == 1 && wanted[0].key == "#text" && !got.Branch() { // an element with only text is that text
		return c.compare(wanted[0], got)
	}
	if len(wanted) != len(found) || len(wanted) == 0 && got.Text != "" && got.Kind != tree.Null {
		return got
	}
	if len(want.node.Children) > 0 && len(found) > 0 && want.node.Kind != got.Kind && !becameList(wanted, found) {
		return got
	}
	align(wanted, found)
	for i := range wanted {
		if got.Kind == tree.Object && wanted[i].key != found[i].key && !isNumbered(wanted[i].key, found[i].key) {
			return got
		}
		if wrong := c.compare(wanted[i], found[i].node); wrong != nil {
			return wrong
		}
	}
	return nil
}

// becameList reports whether the keys that are wanted are now exactly 1 to n, which makes a table of Lua a list.
// It then gives the elements that were found those keys.
func becameList(wanted, found []meant) bool {
	keys := map[string]bool{}
	for i := range wanted {
		keys[wanted[i].key] = true
	}
	for i := range found {
		if found[i].key != "" || !keys[strconv.Itoa(i+1)] {
			return false
		}
		found[i].key = strconv.Itoa(i + 1)
	}
	return true
}

// isNumbered reports whether two keys are positions that a reader has given to members that have no name.
func isNumbered(a, b string) bool {
	notDigit := func(c byte) bool { return c < '0' || c > '9' }
	return !slices.ContainsFunc([]byte(a+b), notDigit)
}

// align puts the children in an order in which they can be compared, where a format keeps an order of its own.
func align(wanted, found []meant) {
	if slices.EqualFunc(wanted, found, func(a, b meant) bool { return a.name() == b.name() }) {
		return
	}
	unused := map[string][]int{}
	for i := range found {
		unused[found[i].name()] = append(unused[found[i].name()], i)
	}
	ordered, taken := make([]meant, len(found)), make([]bool, len(found))
	for i := range wanted {
		name := wanted[i].name()
		if places := unused[name]; len(places) > 0 {
			ordered[i], taken[places[0]], unused[name] = found[places[0]], true, places[1:]
		}
	}
	next := 0
	for i := range ordered {
		for ; ordered[i].node == nil; next++ {
			if !taken[next] {
				ordered[i] = found[next]
			}
		}
	}
	copy(found, ordered)
}

// name is a member's key, or what identifies an element of a list whose order means nothing.
func (m meant) name() string {
	for i := range m.node.Children {
		if m.key == "" && m.node.Children[i].Primary {
			return m.node.Children[i].Text
		}
	}
	return m.key
}

// patched reports whether the editor wrote over a value's span, and over nothing else with the same patch.
func (c *checker) patched(n *tree.Node) bool {
	span, ok := c.src.Spans.Of(n)
	i, _ := slices.BinarySearchFunc(c.patches, span.From, func(p Patch, from int) int { return p.From - from })
	for ; ok && i < len(c.patches) && c.patches[i].From <= span.To; i++ {
		if c.patches[i].To > c.patches[i].From && c.patches[i].To <= span.To {
			return true
		}
	}
	return false
}

func identical(a, b *tree.Node) bool {
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Children) != len(b.Children) {
		return false
	}
	for i := range a.Children {
		if a.Children[i].Key != b.Children[i].Key || !identical(&a.Children[i], &b.Children[i]) {
			return false
		}
	}
	return true
}

// trailTo returns the way to a node that is below a root.
func trailTo(root, n *tree.Node) tree.Trail {
	trail, _ := root.Next(nil, true, func(other *tree.Node) bool { return other == n })
	return trail
}
