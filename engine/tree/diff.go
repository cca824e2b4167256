package tree

import (
	"hash/maphash"
	"slices"
	"strings"
)

// Op is a kind of change.
type Op string

// The kinds of change.
const (
	Add    Op = "add"
	Remove Op = "remove"
	Modify Op = "change"
	Move   Op = "move" // an element with an identity has changed places in its list
)

// Change is one difference between two trees.
type Change struct {
	Op       Op
	Path     string
	Old, New *Node // nil for what was added or removed; for a Move, the two positions
	At       *Node // where it shows in the later tree: the value itself, or the parent of one that was removed
}

// Diff lists what changed. The order of keys makes no difference. List elements are matched by identity
// where they have one, else by alignment, so that one inserted element is one change.
// It is DiffUpTo with a bound that only a very large save reaches.
func Diff(before, after *Node) []Change {
	changes, _ := DiffUpTo(before, after, usualMost)
	return changes
}

// DiffUpTo lists at most so many changes, which bounds its memory. Nothing is left out: an object or a list whose
// changes do not fit is one change as a whole, and coarse is then true.
func DiffUpTo(before, after *Node, most int) (changes []Change, coarse bool) {
	d := differ{most: most, seed: maphash.MakeSeed(), unlike: map[[2]*Node]bool{}, hashed: map[*Node]uint64{}}
	if !d.identical(before, after) {
		d.node("", before, after)
	}
	return d.changes, d.coarse
}

const (
	// worthKeeping is the work past which an answer is remembered. Each level of a tree asks about all that is
	// below it, so without that a deep save would cost its depth times its size.
	worthKeeping = 32
	// pathRoom is how many bytes of paths a diff holds before it keeps only the last pathTail of each.
	pathRoom, pathTail = 32 << 20, 48
	usualMost          = 1 << 18
	// largestIndex bounds the entries of each map that a diff makes.
	largestIndex = 1 << 20
)

type differ struct {
	seed       maphash.Seed
	changes    []Change
	spelt      int // the bytes of their paths
	most       int
	overflowed bool // the changes of the value at hand do not fit
	coarse     bool // that has happened

	work   int // roughly, the nodes visited so far
	unlike map[[2]*Node]bool
	hashed map[*Node]uint64
}

func (d *differ) record(c Change) {
	if len(d.changes) >= d.most {
		d.overflowed = true
		return
	}
	d.spelt += len(c.Path)
	if d.spelt > pathRoom && len(c.Path) > pathTail {
		c.Path = "…" + strings.ToValidUTF8(c.Path[len(c.Path)-pathTail:], "")
	}
	if len(d.changes) == cap(d.changes) {
		d.changes = slices.Grow(d.changes, len(d.changes))
	}
	d.changes = append(d.changes, c)
}

func (d *differ) add(op Op, path string, before, after *Node) {
	d.record(Change{op, path, before, after, after})
}

func (d *differ) remove(path string, gone, parent *Node) {
	d.record(Change{Remove, path, gone, nil, parent})
}

// visit counts a node as work, and returns the count before it.
func (d *differ) visit(n *Node) int {
	before := d.work
	d.work += 1 + (len(n.Key)+len(n.Text))/256
	return before
}

// identical is the quick test that spares unchanged parts any further work, their paths included.
func (d *differ) identical(a, b *Node) bool {
	return (len(a.Children) == 0 || !d.unlike[[2]*Node{a, b}]) && d.compare(a, b)
}

func (d *differ) compare(a, b *Node) bool {
	start := d.visit(a)
	if a.Kind != b.Kind || a.Text != b.Text || len(a.Children) != len(b.Children) {
		return false
	}
	for i := range a.Children {
		if a.Children[i].Key != b.Children[i].Key || !d.compare(&a.Children[i], &b.Children[i]) {
			if d.work-start > worthKeeping {
				remember(d.unlike, [2]*Node{a, b}, true)
			}
			return false
		}
	}
	return true
}

// remember keeps an answer. It makes room by forgetting the others, which can be worked out again.
func remember[K comparable, V any](answers map[K]V, question K, answer V) {
	if len(answers) == largestIndex {
		clear(answers)
	}
	answers[question] = answer
}

// node takes two values that are not identical.
func (d *differ) node(path string, before, after *Node) {
	if d.overflowed {
		return
	}
	first, spelt := len(d.changes), d.spelt
	d.inside(path, before, after)
	if d.overflowed {
		d.changes, d.spelt = d.changes[:first], spelt
		d.overflowed, d.coarse = false, true
		d.add(Modify, path, before, after)
	}
}

func (d *differ) inside(path string, before, after *Node) {
	switch {
	case after.Repeated && before.Kind != List:
		d.list(path, []Node{*before}, after)
	case before.Repeated && after.Kind != List:
		first := len(d.changes)
		d.list(path, before.Children, &Node{Kind: List, Children: []Node{*after}})
		for i := range d.changes[first:] {
			d.changes[first+i].At = after
		}
	case before.Kind != after.Kind, !before.Branch():
		d.add(Modify, path, before, after)
	case before.IsVector() && after.IsVector():
		d.add(Modify, path, before, after)
	case before.Kind == Object:
		d.object(path, before.Children, after)
	default:
		d.list(path, before.Children, after)
	}
}

func (d *differ) object(path string, before []Node, parent *Node) {
	after := parent.Children
	// Usually all keys match in order, and then no map is needed.
	for len(before) > 0 && len(after) > 0 && before[0].Key == after[0].Key {
		d.member(path, &before[0], &after[0])
		before, after = before[1:], after[1:]
	}
	if len(before) > largestIndex {
		d.overflowed = true
		return
	}
	unmatched := make(map[string][]int, len(before)) // a key can occur more than once
	for i := range before {
		unmatched[before[i].Key] = append(unmatched[before[i].Key], i)
	}
	matched := make([]bool, len(before))
	for j := range after {
		member := &after[j]
		same := unmatched[member.Key]
		if len(same) == 0 {
			d.add(Add, MemberPath(path, member.Key), nil, member)
			continue
		}
		unmatched[member.Key], matched[same[0]] = same[1:], true
		d.member(path, &before[same[0]], member)
	}
	for i := range before {
		if !matched[i] {
			d.remove(MemberPath(path, before[i].Key), &before[i], parent)
		}
	}
}

func (d *differ) member(parent string, before, after *Node) {
	if !d.identical(before, after) {
		d.node(MemberPath(parent, after.Key), before, after)
	}
}

// hash is equal for values that differ only in the order of their keys.
func (d *differ) hash(n *Node) uint64 {
	start, sum := d.visit(n), maphash.String(d.seed, n.Text)+uint64(n.Kind)
	for i := range n.Children {
		child := d.hash(&n.Children[i])
		if n.Kind == Object {
			sum += maphash.Comparable(d.seed, [2]uint64{child, maphash.String(d.seed, n.Children[i].Key)})
		} else {
			sum = maphash.Comparable(d.seed, [2]uint64{sum, child})
		}
	}
	if d.work-start > worthKeeping {
		remember(d.hashed, n, sum)
	}
	return sum
}

func (d *differ) hashes(list []Node) []uint64 {
	hashes := make([]uint64, len(list))
	for i := range list {
		var known bool
		if hashes[i], known = d.hashed[&list[i]]; !known {
			hashes[i] = d.hash(&list[i])
		}
	}
	return hashes
}

// pair is an element's position before and after.
type pair struct{ before, after int }

// inOrder returns the most pairs whose positions rise on both sides. The pairs come in order of after.
func inOrder(pairs []pair) []pair {
	var tails []int // for each length, the pair that ends the best run of that length
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length, _ := slices.BinarySearchFunc(tails, p.before, func(tail, before int) int {
			return pairs[tail].before - before
		})
		previous[i] = -1
		if length > 0 {
			previous[i] = tails[length-1]
		}
		if length == len(tails) {
			tails = append(tails, i)
		}
		tails[length] = i
	}
	run := make([]pair, len(tails))
	for n, i := len(tails)-1, 0; n >= 0; n, i = n-1, previous[i] {
		if n == len(tails)-1 {
			i = tails[n]
		}
		run[n] = pairs[i]
	}
	return run
}
