package detail

import (
	"slices"

	"savescope/engine/tree"
)

// outline is a value whose children have been shown, and records which of them are unfolded.
// A row is worked out when it is asked for, so a list costs the same however long it is.
type outline struct {
	outlineRow
	stepOf   func(index int) string
	unfolded bool
	inner    []*outline // Sorted by index. A child that is folded again stays, with the folds inside it.
}

// outlineRow is a value and its place.
type outlineRow struct {
	node         *tree.Node
	path, step   string
	depth, index int
	parent       *outline // It is nil for the root.
}

// childID finds a child again in another version: by its step, and among equal steps by its index.
type childID struct {
	step  string
	index int
}

// hasRows reports whether a value has rows of its own.
func hasRows(n *tree.Node) bool { return len(n.Children) > 0 && !n.IsVector() }

func newOutline(root *tree.Node) *outline {
	return &outline{outlineRow: outlineRow{node: root, depth: -1}, stepOf: root.ChildSteps(), unfolded: true}
}

func (o *outline) child(index int) outlineRow {
	step := o.stepOf(index)
	return outlineRow{&o.node.Children[index], tree.Join(o.path, step), step, o.depth + 1, index, o}
}

func (o *outline) search(index int) (int, bool) {
	return slices.BinarySearchFunc(o.inner, index, func(in *outline, index int) int { return in.index - index })
}

// childOutline returns a child's outline, which starts folded.
func (o *outline) childOutline(index int) *outline {
	at, found := o.search(index)
	if !found {
		row := o.child(index)
		o.inner = slices.Insert(o.inner, at, &outline{outlineRow: row, stepOf: row.node.ChildSteps()})
	}
	return o.inner[at]
}

// rows returns the number of rows below the value's own.
func (o *outline) rows() int {
	if !o.unfolded {
		return 0
	}
	count := len(o.node.Children)
	for _, in := range o.inner {
		count += in.rows()
	}
	return count
}

// window returns some of the rows below the value's own.
func (o *outline) window(from, to int) (rows []outlineRow) {
	row, next := 0, 0 // the row of the next child, and its index
	children := func(end int) {
		for i := max(next, next+from-row); i < min(end, next+to-row); i++ {
			rows = append(rows, o.child(i))
		}
		row, next = row+end-next, end
	}
	for _, in := range o.inner {
		children(in.index + 1)
		count := in.rows()
		if count > 0 && row < to && row+count > from {
			rows = append(rows, in.window(from-row, to-row)...)
		}
		row += count
	}
	children(len(o.node.Children))
	return rows
}

// reveal unfolds the way to a value, and returns its row. The parts of a vector are on the vector's.
func (o *outline) reveal(t tree.Trail) int {
	if len(t) == 0 {
		return 0
	}
	row := t[0]
	for _, in := range o.inner {
		if in.index < t[0] {
			row += in.rows()
		}
	}
	if len(t) == 1 || !hasRows(&o.node.Children[t[0]]) {
		return row
	}
	in := o.childOutline(t[0])
	in.unfolded = true
	return row + 1 + in.reveal(t[1:])
}

// locate returns the index of each of these children, or -1 for one that is gone.
func (o *outline) locate(ids ...childID) []int {
	indexes, moved := make([]int, len(ids)), map[string]int{}
	for i, m := range ids {
		indexes[i] = m.index
		if m.index >= len(o.node.Children) || o.stepOf(m.index) != m.step {
			indexes[i], moved[m.step] = -1, i
		}
	}
	for index := 0; index < len(o.node.Children) && len(moved) > 0; index++ {
		step := o.stepOf(index)
		if i, wanted := moved[step]; wanted {
			indexes[i] = index
			delete(moved, step)
		}
	}
	return indexes
}

// copyFolds copies the folds of the same value in another version.
func (o *outline) copyFolds(old *outline) {
	o.unfolded = old.unfolded
	ids := make([]childID, len(old.inner))
	for i, in := range old.inner {
		ids[i] = childID{in.step, in.index}
	}
	for i, index := range o.locate(ids...) {
		if index >= 0 && hasRows(&o.node.Children[index]) {
			o.childOutline(index).copyFolds(old.inner[i])
		}
	}
}

// follow returns the trail to a field of another version, or as much of it as there is in this one.
func (o *outline) follow(way []childID) tree.Trail {
	if len(way) == 0 {
		return nil
	}
	index := o.locate(way[0])[0]
	if index < 0 {
		return nil
	} else if len(way) == 1 || !hasRows(&o.node.Children[index]) {
		return tree.Trail{index}
	}
	return append(tree.Trail{index}, o.childOutline(index).follow(way[1:])...)
}

// route returns the way from the root to the row: as IDs, for any version, and as a trail in this one.
func (r outlineRow) route() (ids []childID, trail tree.Trail) {
	for ; r.parent != nil; r = r.parent.outlineRow {
		ids, trail = append(ids, childID{r.step, r.index}), append(trail, r.index)
	}
	slices.Reverse(ids)
	slices.Reverse(trail)
	return ids, trail
}

func (r outlineRow) isUnfolded() bool {
	if r.parent == nil {
		return false
	}
	at, found := r.parent.search(r.index)
	return found && r.parent.inner[at].unfolded
}

// label returns the key if it is short, and otherwise the last step of the row's path.
func (r outlineRow) label() string {
	if r.node.Key != "" && len(r.node.Key) <= len(r.step) {
		return r.node.Key
	}
	return r.step
}
