package inspect

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/tree"
)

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

// findInBody also accepts the path that is shown for a text with other bytes after it, which starts as in "json.hp".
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
	if err := t.opener.readBack(t.save, changed.Data); err != nil {
		return Edit{}, err
	}
	return Edit{New: changed.New, Data: changed.Data, Sidecars: changed.Sidecars, Report: changed.Report}, nil
}

// readBack opens a changed save as a command would, and says why it is not of the same kind. It may be of a kindred
// format, since its own has read it back already.
func (o Opener) readBack(before *Save, data []byte) error {
	if before.Decoder != "" { // What an encoder prints has been read back already.
		return nil
	}
	after := &Save{Data: data, Document: format.Open(data, before.options), options: before.options}
	was, now := o.Guard(before).Body, o.Guard(after).Body
	switch {
	case now.Tree == nil && now.Cause != "", now.Proof == format.Broken:
		return fmt.Errorf("with that change the save would not open: %s", now.Cause)
	case !slices.Equal(after.Layers, before.Layers):
		return format.Mistaken(&before.Document, &after.Document)
	case now.Tree == nil, !slices.Equal(now.Layers, was.Layers), now.IsLines() && !was.IsLines():
		return format.Mistaken(was, now)
	case now.Format != was.Format && (!now.IsText() || !was.IsText()):
		return format.Mistaken(was, now)
	}
	return nil
}
