package format

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"savescope/engine/format/internal/edit"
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
	edited, err := d.changed([]change{c})
	if err != nil {
		return Edited{}, err
	}
	edited.Data, err = d.Rewrap(edited.Data)
	return edited, err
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
