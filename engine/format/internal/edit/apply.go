package edit

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"savescope/engine/layer/textenc"
	"savescope/engine/memory"
	"savescope/engine/tree"
)

// plan is the changes at and below one value.
type plan struct {
	set      *Value
	children Children
	below    map[int]*plan
}

func newPlan(changes []Change) *plan {
	root := &plan{}
	for _, c := range changes {
		switch c.Op {
		case Set:
			root.at(c.At).set = &c.Value
		case Add:
			parent := root.at(c.At)
			parent.children.Add = append(parent.children.Add, c.Addition)
		case Remove:
			parent := root.at(c.At[:len(c.At)-1])
			parent.children.Remove = append(parent.children.Remove, c.At[len(c.At)-1])
		}
	}
	root.sort()
	return root
}

func (p *plan) at(trail tree.Trail) *plan {
	for _, i := range trail {
		if p.below == nil {
			p.below = map[int]*plan{}
		}
		if p.below[i] == nil {
			p.below[i] = &plan{}
		}
		p = p.below[i]
	}
	return p
}

func (p *plan) sort() {
	p.children.sort()
	for _, child := range p.below {
		child.sort()
	}
}

func (c Children) sort() {
	slices.Sort(c.Remove)
	slices.SortStableFunc(c.Add, func(a, b Addition) int { return a.Before - b.Before })
}

// Result is a payload that has been changed, and is yet to be read back.
type Result struct {
	Payload []byte

	src     *Source
	plan    *plan
	patches []Patch // in the order of the payload
}

// PlaceError says which of several changes cannot be made.
type PlaceError struct {
	At  tree.Trail
	Err error
}

func (e *PlaceError) Error() string { return e.Err.Error() }

func (e *PlaceError) Unwrap() error { return e.Err }

func placeError(at *Place, err error) error {
	var trail tree.Trail
	for ; at.Parent != nil; at = at.Parent {
		trail = append(trail, at.Index)
	}
	slices.Reverse(trail)
	return &PlaceError{trail, err}
}

// Apply makes some changes at once, with an Editor that has no RewriteGraph.
func (e Editor) Apply(src *Source, changes []Change) (Result, error) {
	return e.ApplyWithin(nil, src, changes)
}

// ApplyWithin is Apply for any Editor.
func (e Editor) ApplyWithin(claim *memory.Claim, src *Source, changes []Change) (Result, error) {
	for _, c := range changes {
		if err := e.allows(src.Root, c); err != nil {
			return Result{}, &PlaceError{c.At, err}
		}
	}
	if e.RewriteGraph != nil {
		payload, echoes, err := e.RewriteGraph(claim, src, changes)
		return Result{Payload: payload, src: src, plan: newPlan(slices.Concat(changes, echoes))}, err
	}
	result := Result{src: src, plan: newPlan(changes)}
	var err error
	if e.Rewrite != nil {
		result.Payload, err = e.Rewrite(src, changes)
		return result, err
	}
	if result.patches, err = e.patches(src, &Place{Node: src.Root}, result.plan); err != nil {
		return Result{}, err
	}
	if result.Payload, err = splice(src.Data, result.patches); err != nil {
		return Result{}, err
	}
	if e.Text {
		result.Payload, err = textenc.Splice(src.Payload, 0, len(src.Data), string(result.Payload))
	}
	return result, err
}

// allows refuses what no format can do.
func (e Editor) allows(root *tree.Node, c Change) error {
	n := root.At(c.At)
	switch {
	case c.Op == Remove && len(c.At) == 0:
		return errors.New("it is the whole save")
	case c.Op != Add, c.Value.From != nil, e.EmptyIsAny && len(n.Children) == 0 && n.Text == "":
	case !n.Branch():
		return fmt.Errorf("it is %s, which has no fields", n.Summary(40))
	case n.Kind == tree.List && c.Key != "":
		return errors.New("it is a list, whose elements have positions and no names")
	case n.Kind == tree.Object && c.Key == "":
		return errors.New("it is no list, so the new field needs a name")
	case n.Child(c.Key) != nil && !e.RepeatsKeys:
		return errors.New("it is there already")
	}
	return nil
}

// patches returns the patches at and below a value, and those of its lengths.
func (e Editor) patches(src *Source, at *Place, p *plan) (all []Patch, err error) {
	if p.set != nil {
		if all, err = e.Set(src, at, *p.set); err != nil {
			return nil, placeError(at, err)
		}
		return src.withLengths(at.Node, all)
	}
	children := Children{slices.Clone(p.children.Remove), slices.Clone(p.children.Add)}
	var refused error
	for _, i := range slices.Sorted(maps.Keys(p.below)) {
		child := p.below[i]
		patches, err := e.patches(src, at.Child(i), child)
		if err != nil && (child.set == nil || child.set.From == nil) {
			return nil, err
		}
		if err != nil { // the other save has a value of another type there, so the whole child is replaced
			refused = cmp.Or(refused, err)
			children.Remove = append(children.Remove, i)
			children.Add = append(children.Add, Addition{i + 1, at.Node.Children[i].Key, *child.set})
		}
		all = append(all, patches...)
	}
	if len(children.Add)+len(children.Remove) > 0 {
		children.sort()
		patches, err := e.children(src, at, children)
		if err != nil {
			return nil, cmp.Or(refused, placeError(at, err))
		}
		all = append(all, patches...)
	}
	return src.withLengths(at.Node, all)
}

func (e Editor) children(src *Source, at *Place, change Children) ([]Patch, error) {
	if e.Children == nil {
		return nil, errors.New("fields cannot be added to this format, or removed from it")
	}
	return e.Children(src, at, change)
}

// withLengths adds the patches that correct a value's lengths.
func (s *Source) withLengths(n *tree.Node, patches []Patch) ([]Patch, error) {
	for _, length := range s.Layout(n).Lengths {
		growth, replaced := 0, false
		for _, p := range patches {
			if p.From >= length.Of.From && p.To <= length.Of.To {
				growth += len(p.Data) - (p.To - p.From)
			}
			replaced = replaced || p.From <= length.At && length.At < p.To
		}
		if growth == 0 || replaced { // the editor has written the length itself
			continue
		}
		patch, err := s.Adjust(length.Number, growth)
		if err != nil {
			return nil, err
		}
		patches = append(patches, patch)
	}
	return patches, nil
}

// splice sorts the patches, and returns the data with them in place. The same patch may come twice, from a value that
// the tree shows in two places.
func splice(data []byte, patches []Patch) ([]byte, error) {
	slices.SortStableFunc(patches, func(a, b Patch) int { return cmp.Or(a.From-b.From, a.To-b.To) })
	size := len(data)
	for _, p := range patches {
		size += len(p.Data)
	}
	out, at := make([]byte, 0, size), 0
	for i, p := range patches {
		if p.From >= at {
			out = append(append(out, data[at:p.From]...), p.Data...)
			at = p.To
		} else if twin := patches[i-1]; twin.From != p.From || twin.To != p.To || !bytes.Equal(twin.Data, p.Data) {
			return nil, errors.New("two of the changes are to the same bytes")
		}
	}
	return append(out, data[at:]...), nil
}
