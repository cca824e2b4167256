package tree

import (
	"cmp"
	"fmt"
	"strings"
)

// Opening is a place for a new value.
type Opening struct {
	Parent Trail
	Key    string // empty in a list
	Before int    // the index that it is to have
}

// FindOpening returns the place that a field names for a new value: a key that an object lacks, a position in a list,
// or the end of a list that the field names. For any other value that is there, it is the place after that.
func (n *Node) FindOpening(f Field) (Opening, error) {
	found, notFound := n.Find(f)
	if f.IsRoot() {
		return Opening{Parent: found, Before: len(n.Children)}, nil
	}
	last := f.steps[len(f.steps)-1]
	trail, err := n.Find(Field{f.steps[:len(f.steps)-1]})
	if err == nil && n.At(trail).Kind == List && last.index >= 0 {
		size, first := len(n.At(trail).Children), n.At(trail).FirstPosition()
		if last.index < first || last.index > first+size {
			const format = "%s has %d elements, so a new one can be from [%d] to [%d]"
			return Opening{}, fmt.Errorf(format, cmp.Or(n.PathOf(trail), "the save"), size, first, first+size)
		}
		return Opening{Parent: trail, Before: last.index - first}, nil
	}
	if notFound == nil {
		return n.openingAt(f, found)
	}
	if err != nil || last.identity != "" || last.wild {
		return Opening{}, notFound
	}
	return Opening{Parent: trail, Key: last.key, Before: len(n.At(trail).Children)}, nil
}

// openingAt returns the place in or after a value that is there.
func (n *Node) openingAt(f Field, found Trail) (Opening, error) {
	if value := n.At(found); value.Kind == List || value.Kind == Object && len(value.Children) == 0 {
		return Opening{Parent: found, Before: len(value.Children)}, nil
	}
	found = n.outOfWrappers(f, found)
	if len(found) == 0 || n.At(found[:len(found)-1]).Kind == List {
		return Opening{}, fmt.Errorf("%s is there already", cmp.Or(n.PathOf(found), "the save"))
	}
	return Opening{Parent: found[:len(found)-1], Key: n.At(found).Key, Before: found[len(found)-1] + 1}, nil
}

// FindWhole is Find, except that a wrapper's own path gives the wrapper, and not its content.
func (n *Node) FindWhole(f Field) (Trail, error) {
	trail, err := n.Find(f)
	if err != nil {
		return nil, err
	}
	return n.outOfWrappers(f, trail), nil
}

func (n *Node) outOfWrappers(f Field, trail Trail) Trail {
	for len(trail) > 1 {
		up := trail[:len(trail)-1]
		named := strings.EqualFold(n.At(trail).Key, f.steps[len(f.steps)-1].key)
		if named || n.At(up).wrapped() != trail[len(up)] {
			break
		}
		trail = up
	}
	return trail
}
