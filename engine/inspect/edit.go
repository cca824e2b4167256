package inspect

import (
	"bytes"
	"errors"
	"slices"
	"strconv"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/tree"
)

// ErrNotReadBack means that an edited save would not open as the same kind of save.
var ErrNotReadBack = errors.New("the save would not read back; try another value")

// Target is one field of a save that is to be set, added or removed.
type Target struct {
	Path  string
	Value *tree.Node // nil for a field that is to be added

	opener  Opener
	save    *Save
	guarded checksum.Save
	request format.Request
}

// Edit is a save with one field changed. Nothing has been written.
type Edit struct {
	New      *tree.Node         // the value, as it was read back; nil if it was removed
	Data     []byte             // nil if the field has that value already
	Sidecars []checksum.Sidecar // those that must be written with it
	checksum.Report
}

// Target finds a field to edit. A digest that comes before or after the document is no part of the field's path.
func (o Opener) Target(s *Save, op format.Op, field tree.Field) (Target, error) {
	t := Target{opener: o, save: s, guarded: o.Guard(s)}
	body := t.guarded.Body.Tree
	if body == nil {
		return Target{}, errors.New(s.Unreadable())
	}
	var err error
	if t.request, err = findInBody(s, body, op, field); err != nil {
		return Target{}, err
	}
	t.Path = body.PathOf(t.request.At)
	switch {
	case op != format.Add:
		t.Value = body.At(t.request.At)
	case t.request.Key != "":
		t.Path = tree.MemberPath(t.Path, t.request.Key)
	default:
		t.Path += "[" + strconv.Itoa(t.request.Before) + "]"
	}
	return t, nil
}

// findInBody also accepts the path that is shown for JSON with other bytes after it, which starts with "json".
func findInBody(whole *Save, body *tree.Node, op format.Op, field tree.Field) (format.Request, error) {
	request, err := format.NewRequest(body, op, field)
	if err == nil || !whole.NestsBody() || whole.Tree == nil || whole.Tree == body {
		return request, err
	}
	outer, outerErr := format.NewRequest(whole.Tree, op, field)
	inside := len(outer.At) > 1 || len(outer.At) == 1 && op == format.Add
	if outerErr != nil || !inside || outer.At[0] != 0 {
		return request, err
	}
	outer.At = outer.At[1:]
	return outer, nil
}

// Edit changes only the field's bytes, recomputes the checksums, puts the same layers back, and reads the result back.
// A field that is removed takes no value.
func (t Target) Edit(value string, opts checksum.Options) (Edit, error) {
	t.request.Value = value
	changed, err := t.guarded.Edit(t.request, opts)
	if err != nil {
		return Edit{}, err
	}
	sameValue := t.request.Op == format.Set && changed.New != nil && len(tree.Diff(t.Value, changed.New)) == 0
	if sameValue || bytes.Equal(changed.Data, t.save.Data) {
		return Edit{New: changed.New}, nil
	}
	if t.save.Decoder == "" && !t.readsBack(changed.Data) { // What an encoder prints has been read back already.
		return Edit{}, ErrNotReadBack
	}
	return Edit{New: changed.New, Data: changed.Data, Sidecars: changed.Sidecars, Report: changed.Report}, nil
}

func (t Target) readsBack(data []byte) bool {
	after := &Save{Data: data, Document: format.Open(data, t.save.options), options: t.save.options}
	body := t.opener.Guard(after).Body
	return body.Tree != nil && body.Kind() == t.guarded.Body.Kind() && slices.Equal(after.Layers, t.save.Layers)
}
