package tree

import (
	"math"
	"strconv"
)

func (d *differ) list(path string, before []Node, parent *Node) {
	after := parent.Children
	if identity := identityKey(before, after); identity != "" {
		d.byIdentity(path, identity, before, parent)
		return
	}
	a, b := d.hashes(before), d.hashes(after)
	same := 0
	for same < len(a) && same < len(b) && a[same] == b[same] {
		same++
	}
	a, b = a[same:], b[same:]
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	from := pair{same, same}
	for _, anchor := range append(align(a, b), pair{len(a), len(b)}) {
		anchor = pair{same + anchor.before, same + anchor.after}
		d.gap(path, before, parent, from, anchor)
		from = pair{anchor.before + 1, anchor.after + 1}
	}
}

// sameIdentity pairs the elements that are on both sides, in order of after. Most are where they were, counting
// from the start or from the end, and only the rest are looked up.
func sameIdentity(identity string, before, after []Node) []pair {
	id := func(n *Node) string { return n.Child(identity).Text }
	head, tail, shorter := 0, 0, min(len(before), len(after))
	for head < shorter && id(&before[head]) == id(&after[head]) {
		head++
	}
	for head+tail < shorter && id(&before[len(before)-1-tail]) == id(&after[len(after)-1-tail]) {
		tail++
	}
	between := make(map[string]int, len(before)-head-tail)
	for i := head; i < len(before)-tail; i++ {
		between[id(&before[i])] = i
	}
	pairs := make([]pair, 0, shorter)
	for j := range after {
		if j < head {
			pairs = append(pairs, pair{j, j})
		} else if j >= len(after)-tail {
			pairs = append(pairs, pair{j + len(before) - len(after), j})
		} else if i, ok := between[id(&after[j])]; ok {
			pairs = append(pairs, pair{i, j})
		}
	}
	return pairs
}

func (d *differ) byIdentity(path, identity string, before []Node, parent *Node) {
	after := parent.Children
	pairs := sameIdentity(identity, before, after)
	stayed, matched := unmoved(pairs), make([]bool, len(before))
	for j := range after {
		at := func() string { return elementPath(path, identity, &after[j], j) }
		if len(pairs) == 0 || pairs[0].after != j {
			d.add(Add, at(), nil, &after[j])
			continue
		}
		i := pairs[0].before
		pairs, matched[i] = pairs[1:], true
		if len(stayed) > 0 && stayed[0].after == j {
			stayed = stayed[1:]
		} else if after[j].primaryKey() == nil {
			d.record(Change{Move, at(), position(i), position(j), &after[j]})
		}
		if !d.identical(&before[i], &after[j]) {
			d.node(at(), &before[i], &after[j])
		}
	}
	for i := range before {
		if !matched[i] {
			d.remove(elementPath(path, identity, &before[i], i), &before[i], parent)
		}
	}
}

// unmoved returns the pairs that are not told as moves. Those that are at their old positions are always among them.
func unmoved(pairs []pair) []pair {
	stayed := inOrder(pairs)
	if len(stayed) == len(pairs) {
		return stayed
	}
	var fitting []pair // They have passed no element that is at its old position.
	low, from := -1, 0
	for i := range len(pairs) + 1 {
		high := math.MaxInt
		if i < len(pairs) {
			if high = pairs[i].before; high != pairs[i].after {
				continue
			}
		}
		for _, p := range pairs[from:min(i+1, len(pairs))] {
			if low < p.before && p.before <= high {
				fitting = append(fitting, p)
			}
		}
		low, from = high, i+1
	}
	return inOrder(fitting)
}

func position(i int) *Node { return &Node{Kind: Number, Text: strconv.Itoa(i)} }

// gap pairs the elements between two equal ones. Where one side has more, those least like their partners are the extra
// ones.
func (d *differ) gap(path string, before []Node, parent *Node, from, to pair) {
	after, first := parent.Children, parent.FirstPosition()
	for i, j := from.before, from.after; !d.overflowed && (i < to.before || j < to.after); {
		extra := (to.after - j) - (to.before - i)
		switch {
		case i == to.before, extra > 0 && d.likeness(&before[i], &after[j+1]) > d.likeness(&before[i], &after[j]):
			d.add(Add, elementPath(path, "", nil, first+j), nil, &after[j])
			j++
		case j == to.after, extra < 0 && d.likeness(&before[i+1], &after[j]) > d.likeness(&before[i], &after[j]):
			d.remove(elementPath(path, "", nil, first+i), &before[i], parent)
			i++
		default:
			if !d.identical(&before[i], &after[j]) {
				d.node(elementPath(path, "", nil, first+j), &before[i], &after[j])
			}
			i, j = i+1, j+1
		}
	}
}

// likeness counts the children that two values have in common, position by position.
func (d *differ) likeness(a, b *Node) (n int) {
	for i := range min(len(a.Children), len(b.Children)) {
		if d.identical(&a.Children[i], &b.Children[i]) {
			n++
		}
	}
	return n
}
