package tree

import (
	"hash/maphash"
	"slices"
	"strconv"
)

// LinesText is the Text of a List whose elements are the lines of a text. Paths count those from 1, as an editor does.
const LinesText = "\n"

// IsLines reports whether the node is the list of a text's lines.
func (n *Node) IsLines() bool { return n.Kind == List && n.Text == LinesText }

// FirstPosition returns the number that paths give to the first element of a list.
func (n *Node) FirstPosition() int {
	if n.IsLines() {
		return 1
	}
	return 0
}

// lineNames names the lines of one version for a merge. A line that the ancestor has, changed or not, is named by its
// number there. A new one is named after the line that it follows, so two that are added in one place meet.
func lineNames(base, version *Node) (_ []string, ok bool) {
	d := differ{seed: maphash.MakeSeed(), hashed: map[*Node]uint64{}}
	was, is := d.hashes(base.Children), d.hashes(version.Children)
	anchors := align(was, is)
	if len(was) == len(is) && movesRepeatedLine(was, anchors) {
		return nil, false
	}
	names := make([]string, 0, len(is))
	line := 0 // how many of the ancestor's are behind
	for _, anchor := range append(anchors, pair{len(was), len(is)}) {
		for ; line < anchor.before && len(names) < anchor.after; line++ {
			names = append(names, strconv.Itoa(line+1))
		}
		for added := 1; len(names) < anchor.after; added++ {
			names = append(names, strconv.Itoa(line)+"+"+strconv.Itoa(added))
		}
		line = anchor.before + 1
		names = append(names, strconv.Itoa(line))
	}
	return names[:len(is)], true // the last anchor is no line
}

// movesRepeatedLine reports whether an alignment moves a line that the text has several times. With a value on each
// line, changes in place can look just like that.
func movesRepeatedLine(lines []uint64, anchors []pair) bool {
	sorted := slices.Sorted(slices.Values(lines))
	return slices.ContainsFunc(anchors, func(p pair) bool {
		first, _ := slices.BinarySearch(sorted, lines[p.before])
		return p.before != p.after && first+1 < len(sorted) && sorted[first+1] == sorted[first]
	})
}

// newLineFamily is newFamily for the lines of three texts.
func newLineFamily(ours, theirs, base *Node) (f family, ok bool) {
	f.nodes = [3]*Node{ours, theirs, base}
	for side, n := range f.nodes {
		if f.names[side], ok = lineNames(base, n); !ok {
			return f, false
		}
		f.at[side] = positions(f.names[side])
	}
	return f, true
}
