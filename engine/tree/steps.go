package tree

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
)

// Step is one change that a merge makes to our save. All steps name places as they are before any of them.
type Step struct {
	Op     Op    // Add, Remove or Modify
	At     Trail // in ours; for Add, of the parent
	Key    string
	Before int // for Add, the index of our child that the new one comes before

	// The new value is at From in the save of Side.
	Side Side
	From Trail
}

// Steps returns what turns ours into the merged save. They are as small as can be, since every format can change a
// number or a string, but not every one can replace an object.
func (m Merged) Steps(ours, theirs *Node) ([]Step, error) {
	s := stepper{roots: [2]*Node{ours, theirs}}
	err := s.value(m, [2]Trail{{}, {}})
	return s.steps, err
}

// Mirrored returns the same merge with the two sides exchanged.
func (m Merged) Mirrored() Merged {
	mirrored := Merged{Side: Theirs - m.Side, Parts: slices.Clone(m.Parts)}
	for i, part := range m.Parts {
		mirrored.Parts[i] = Part{Index: [2]int{part.Index[Theirs], part.Index[Ours]}, Merged: part.Mirrored()}
	}
	return mirrored
}

type stepper struct {
	roots [2]*Node
	steps []Step
}

func down(at Trail, index int) Trail { return append(slices.Clip(at), index) }

// value takes the place of one value in each save.
func (s *stepper) value(m Merged, at [2]Trail) error {
	ours, theirs := s.roots[Ours].At(at[Ours]), s.roots[Theirs].At(at[Theirs])
	switch {
	case m.Parts != nil:
		return s.children(m.Parts, at)
	case m.Side == Ours, same(ours, theirs):
		return nil
	case alike(ours, theirs):
		return s.children(theirParts(ours, theirs), at)
	}
	s.steps = append(s.steps, Step{Op: Modify, At: at[Ours], Side: Theirs, From: at[Theirs]})
	return nil
}

// alike reports whether two values are objects or lists of one type.
func alike(a, b *Node) bool {
	if !a.Branch() || a.Kind != b.Kind || a.Embedded != b.Embedded || a.Repeated != b.Repeated {
		return false
	}
	return same(a.Child("$type"), b.Child("$type"))
}

// theirParts matches each of their children with the one of ours that it is best made from.
func theirParts(ours, theirs *Node) []Part {
	parts := make([]Part, len(theirs.Children))
	for i := range parts {
		parts[i] = Part{Index: [2]int{-1, i}, Merged: Merged{Side: Theirs}}
	}
	identity := identityKey(ours.Children, theirs.Children)
	if ours.Kind == List && identity == "" {
		matchByPlace(ours.Children, theirs.Children, parts)
		return parts
	}
	name := func(child *Node) string {
		if ours.Kind == List {
			return child.Child(identity).Text
		}
		return child.Key
	}
	unused := map[string][]int{}
	for i := range ours.Children {
		unused[name(&ours.Children[i])] = append(unused[name(&ours.Children[i])], i)
	}
	for i := range parts {
		key := name(&theirs.Children[i])
		if places := unused[key]; len(places) > 0 {
			parts[i].Index[Ours], unused[key] = places[0], places[1:]
		}
	}
	return parts
}

// matchByPlace matches the elements that are equal, and between those the others in their order.
func matchByPlace(ours, theirs []Node, parts []Part) {
	var equal []pair
	if len(ours) != len(theirs) { // else the list may well have a fixed length
		d := differ{seed: maphash.MakeSeed(), unlike: map[[2]*Node]bool{}, hashed: map[*Node]uint64{}}
		equal = align(d.hashes(ours), d.hashes(theirs))
	}
	next := pair{}
	for _, p := range append(equal, pair{len(ours), len(theirs)}) {
		for i := range min(p.before-next.before, p.after-next.after) {
			parts[next.after+i].Index[Ours] = next.before + i
		}
		if p.after < len(parts) {
			parts[p.after].Index[Ours] = p.before
		}
		next = pair{p.before + 1, p.after + 1}
	}
}

func (s *stepper) children(parts []Part, at [2]Trail) error {
	ours := s.roots[Ours].At(at[Ours])
	stays, ok := staying(parts, ours)
	if !ok {
		path := cmp.Or(s.roots[Ours].PathOf(at[Ours]), "the save")
		return fmt.Errorf("both sides changed elements of %s, and theirs also changed their order", path)
	}
	kept, before := make([]bool, len(ours.Children)), 0
	for i, part := range parts {
		places := [2]Trail{down(at[Ours], part.Index[Ours]), down(at[Theirs], part.Index[Theirs])}
		if !stays[i] {
			from := places[part.Side]
			s.steps = append(s.steps, Step{Add, at[Ours], s.roots[part.Side].At(from).Key, before, part.Side, from})
			continue
		}
		kept[part.Index[Ours]], before = true, part.Index[Ours]+1
		if part.Index[Theirs] < 0 {
			continue
		}
		if err := s.value(part.Merged, places); err != nil {
			return err
		}
	}
	for i := range kept {
		if !kept[i] {
			s.steps = append(s.steps, Step{Op: Remove, At: down(at[Ours], i)})
		}
	}
	return nil
}

// staying says which parts are children of ours that stay where they are. An element that has moved is removed and
// added again, which cannot be done with one that has changes of both sides.
func staying(parts []Part, ours *Node) (stays []bool, ok bool) {
	stays = make([]bool, len(parts))
	ordered := ours.Kind == List && (len(ours.Children) == 0 || ours.Children[0].primaryKey() == nil)
	limits, limit := make([]int, len(parts)), len(ours.Children) // the index of the next one that has to stay
	for i, part := range slices.Backward(parts) {
		if ordered && part.Parts != nil && part.Index[Ours] > limit {
			return nil, false
		}
		if part.Parts != nil {
			limit = part.Index[Ours]
		}
		limits[i] = limit
	}
	last := -1
	for i, part := range parts {
		index := part.Index[Ours]
		stays[i] = index >= 0 && (!ordered || index > last && index <= limits[i])
		if stays[i] {
			last = index
		}
	}
	return stays, true
}
