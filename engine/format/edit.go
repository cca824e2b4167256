package format

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/layer"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// Op is what a Request does.
type Op = edit.Op

// The ops.
const (
	Set    = edit.Set
	Add    = edit.Add
	Remove = edit.Remove
)

// Request is one change that a user asks for.
type Request struct {
	Op     Op
	At     tree.Trail // of the value; for Add, of the object or list
	Key    string     // of a new member
	Before int        // the index that a new child is to have
	Value  string     // as it was typed
}

// NewRequest finds the place of a change to a field. A field that is added is a new key, a position in a list, or
// the list itself for its end.
func NewRequest(root *tree.Node, op Op, field tree.Field) (r Request, err error) {
	r = Request{Op: op}
	switch op {
	case Set:
		r.At, err = root.Find(field)
	case Add:
		var opening tree.Opening
		opening, err = root.FindOpening(field)
		r.At, r.Key, r.Before = opening.Parent, opening.Key, opening.Before
	case Remove:
		r.At, err = root.FindWhole(field)
	}
	return r, err
}

// Edited is a file that has been changed in memory.
type Edited struct {
	Data []byte
	New  *tree.Node // the value that was set or added, as it reads back
}

// Edit changes only the bytes of one value and the lengths around them, and puts the same layers back.
func (d *Document) Edit(r Request) (Edited, error) {
	if !utf8.ValidString(r.Value + r.Key) {
		return Edited{}, fmt.Errorf("%q is not UTF-8", r.Key+r.Value)
	}
	c := change{Op: r.Op, At: r.At, Key: r.Key, Before: r.Before, typed: r.Value}
	return newEditing().file(d, []change{c})
}

// Set is Edit for the value at the end of a trail.
func (d *Document) Set(at tree.Trail, value string) ([]byte, error) {
	edited, err := d.Edit(Request{Op: Set, At: at, Value: value})
	return edited.Data, err
}

// Editable reports whether the format is one that Edit knows. An archive is, though a member may not be.
func (d *Document) Editable() bool {
	return d.members != nil || d.format != nil && d.format.editor.Edits()
}

// NotEditable says why no field of the document can be edited, or returns nil.
func (d *Document) NotEditable() error {
	switch {
	case d.Locked && d.Wrapped:
		return errors.New(d.Cause)
	case d.format != nil && d.format.editor.Refusal != "":
		return errors.New(d.format.editor.Refusal)
	case !d.Editable():
		return fmt.Errorf("its format is %s, which has no fields that can be changed", d.Format)
	case d.Tree == nil || d.Proof == Broken:
		return errors.New("it cannot be edited: " + d.Cause)
	}
	return nil
}

// change is a change to a Document's tree, which may reach into the documents inside it.
type change struct {
	Op     Op
	At     tree.Trail
	Key    string
	Before int

	// The value is one of these.
	typed string
	node  *tree.Node
	other location
}

// location is a value in a Document's tree.
type location struct {
	doc *Document
	at  tree.Trail
}

// editing is the work on one edit or merge. It reads each document for that once.
type editing struct{ sources map[*Document]*edit.Source }

func newEditing() editing { return editing{sources: map[*Document]*edit.Source{}} }

// file returns a document's file with some changes.
func (e editing) file(d *Document, changes []change) (Edited, error) {
	edited, err := e.payload(d, changes)
	if err != nil {
		return Edited{}, err
	}
	edited.Data, err = d.stack.Rewrap(edited.Data)
	return edited, err
}

// payload returns a document's payload with some changes.
func (e editing) payload(d *Document, changes []change) (Edited, error) {
	if err := d.NotEditable(); err != nil {
		return Edited{}, err
	}
	if d.members != nil {
		return e.archive(d, changes)
	}
	return e.own(d, changes)
}

// archive makes changes in an archive's members.
func (e editing) archive(d *Document, changes []change) (edited Edited, err error) {
	byMember := map[int][]change{}
	for _, c := range changes {
		if len(c.At) == 0 || len(c.At) == 1 && c.Op == Remove {
			return Edited{}, errors.New("it is an archive, whose members stay; name a field in one of them")
		}
		member := c.At[0]
		c.At = c.At[1:]
		byMember[member] = append(byMember[member], c)
	}
	content := map[int][]byte{}
	for i, changes := range byMember {
		if edited, err = e.file(&d.members[i], changes); err != nil {
			return Edited{}, below(tree.Trail{i}, err)
		}
		content[i] = edited.Data
	}
	edited.Data, err = d.Bare().WithMembers(content, d.limits)
	return edited, err
}

// below gives an error about a place in an inner document the way from the outer one.
func below(way tree.Trail, err error) error {
	if inner, ok := errors.AsType[*edit.PlaceError](err); ok {
		return &edit.PlaceError{At: append(way[:len(way):len(way)], inner.At...), Err: inner.Err}
	}
	return &edit.PlaceError{At: way, Err: err}
}

// own makes changes to the values that the document's own format has, and reads the result back.
func (e editing) own(d *Document, changes []change) (Edited, error) {
	src, err := e.source(d)
	if err != nil {
		return Edited{}, err
	}
	var own []edit.Change
	unchanged := Edited{Data: d.Payload}
	for _, c := range changes {
		value, err := e.value(d, src, c)
		if err != nil {
			return Edited{}, err
		}
		if old := src.Root.At(c.At); c.Op == Set && value.Is(old) {
			unchanged.New = old
			continue
		}
		addition := edit.Addition{Before: c.Before, Key: c.Key, Value: value}
		own = append(own, edit.Change{Op: c.Op, At: c.At, Addition: addition})
	}
	if own == nil {
		return unchanged, nil
	}
	result, err := d.format.editor.Apply(src, own)
	if err != nil {
		return Edited{}, err
	}
	after, err := d.reread(result.Payload, false)
	if err != nil {
		return Edited{}, err
	}
	if after.Root == nil || after.Reading.Proof != src.Reading.Proof {
		return Edited{}, fmt.Errorf("with that change it would no longer read as %s", d.Format)
	}
	typed, err := result.Check(after.Root)
	return Edited{Data: result.Payload, New: typed}, err
}

// value returns what a change writes, for a document's editor.
func (e editing) value(d *Document, src *edit.Source, c change) (edit.Value, error) {
	switch {
	case c.Op == Remove:
		return edit.Value{}, nil
	case c.node != nil:
		return edit.Value{Node: c.node}, nil
	case c.other.doc == nil && c.Op == Add:
		return edit.Typed(c.typed, nil), nil
	case c.other.doc == nil:
		return edit.Typed(c.typed, src.Root.At(c.At)), nil
	}
	other := c.other.innermost()
	if other.doc.format != d.format {
		return edit.Value{}, fmt.Errorf("one side has %s there, and the other %s", d.Format, other.doc.Format)
	}
	from, err := e.source(other.doc)
	if err != nil {
		return edit.Value{}, err
	}
	return edit.Value{Node: from.Root.At(other.at), From: from}, nil
}

// innermost returns the same value, in the document whose own format has it.
func (l location) innermost() location {
	for l.doc.members != nil && len(l.at) > 0 {
		l = location{&l.doc.members[l.at[0]], l.at[1:]}
	}
	return l
}

// source reads a document again, with all that an editor needs.
func (e editing) source(d *Document) (*edit.Source, error) {
	if src := e.sources[d]; src != nil {
		return src, nil
	}
	src, err := d.reread(d.Payload, true)
	if err != nil {
		return nil, err
	}
	if src.Root == nil {
		return nil, errors.New("it cannot be read a second time")
	}
	if d.format.editor.Text {
		src.Data = textenc.Text(d.Payload)
	}
	e.sources[d] = src
	return src, nil
}

// reread reads a payload in the document's format, within the same limits. The Root is nil if it is not of that format.
func (d *Document) reread(payload []byte, withLayouts bool) (src *edit.Source, err error) {
	d.limits.Within(payload, func(opts layer.Options) {
		o := opener{opts: opts}
		b := decode.NewBuilder(opts.Claim())
		if withLayouts {
			b.RecordLayouts()
		}
		reading, claimed := o.read(d.format, payload, b)
		src = &edit.Source{Payload: payload, Data: payload, Spans: b.Recorder(), Reading: reading}
		err = o.unread
		if claimed {
			src.Root, err = b.Root()
		}
	})
	return src, err
}
