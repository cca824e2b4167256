package inspect

import (
	"bytes"
	"errors"
	"slices"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/tree"
)

// ErrNotReadBack means that an edited save would not open as the same kind of save, with the field in its place.
var ErrNotReadBack = errors.New("the save would not read back; try another value")

// Target is one field of a save that can be edited.
type Target struct {
	Path  string
	Value *tree.Node

	opener  Opener
	save    *Save
	guarded checksum.Save
	trail   tree.Trail
}

// Edit is a save with one value changed. Nothing has been written.
type Edit struct {
	New      *tree.Node         // the value, as it was read back
	Data     []byte             // nil if the field has that value already
	Sidecars []checksum.Sidecar // those that must be written with it
	checksum.Report
}

// Target finds a field to edit. A digest that comes before or after the document is no part of the field's path.
func (o Opener) Target(s *Save, field tree.Field) (Target, error) {
	guarded := o.Guard(s)
	body := guarded.Body.Tree
	if body == nil {
		return Target{}, errors.New(s.Unreadable())
	}
	trail, err := findInBody(s, body, field)
	if err != nil {
		return Target{}, err
	}
	return Target{
		Path: body.PathOf(trail), Value: body.At(trail),
		opener: o, save: s, guarded: guarded, trail: trail,
	}, nil
}

// findInBody also accepts the path that is shown for JSON with other bytes after it, which starts with "json".
func findInBody(whole *Save, body *tree.Node, field tree.Field) (tree.Trail, error) {
	trail, err := body.Find(field)
	if err == nil || !whole.NestsBody() || whole.Tree == nil || whole.Tree == body {
		return trail, err
	}
	if outer, outerErr := whole.Tree.Find(field); outerErr == nil && len(outer) > 1 && outer[0] == 0 {
		return outer[1:], nil
	}
	return nil, err
}

// Set changes only the value's bytes, recomputes the checksums, puts the same layers back, and reads the result back.
func (t Target) Set(value string, opts checksum.Options) (Edit, error) {
	changed, err := t.guarded.Set(t.trail, value, opts)
	if err != nil {
		return Edit{}, err
	}
	after := &Save{Data: changed.Data, Document: format.Open(changed.Data, t.opener.options)}
	body := t.opener.Guard(after).Body
	newValue := valueAt(body.Tree, t.trail)
	if newValue == nil || body.Kind() != t.guarded.Body.Kind() || !slices.Equal(after.Layers, t.save.Layers) {
		return Edit{}, ErrNotReadBack
	}
	if bytes.Equal(after.Payload, t.save.Payload) || len(tree.Diff(t.Value, newValue)) == 0 {
		return Edit{New: newValue}, nil
	}
	return Edit{New: newValue, Data: changed.Data, Sidecars: changed.Sidecars, Report: changed.Report}, nil
}

// valueAt returns the value at the end of a trail from another tree, or nil.
func valueAt(n *tree.Node, trail tree.Trail) *tree.Node {
	for _, i := range trail {
		if n == nil || i >= len(n.Children) {
			return nil
		}
		n = &n.Children[i]
	}
	return n
}
