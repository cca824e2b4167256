package format

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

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
type editing struct {
	sources map[*Document]*edit.Source
	ways    map[*Document]decode.Ways // to what is changed or copied; a document that has none is read in full
	nested  map[*tree.Node]*Document  // by the value in a source's tree that holds them
}

func newEditing() editing {
	return editing{
		sources: map[*Document]*edit.Source{}, ways: map[*Document]decode.Ways{}, nested: map[*tree.Node]*Document{},
	}
}

// changed returns a document's payload with some changes.
func (d *Document) changed(changes []change) (Edited, error) {
	e := newEditing()
	for _, c := range changes {
		e.need(location{d, c.At})
		if c.other.doc != nil {
			e.need(c.other)
		}
	}
	return e.payload(d, changes)
}

// need notes a value that a source has to have the place of.
func (e editing) need(l location) {
	if e.ways[l.doc] == nil {
		e.ways[l.doc] = decode.Ways{}
	}
	e.ways[l.doc].Add(l.at)
}

// file returns a document's file with some changes. It has no Data if they change nothing.
func (e editing) file(d *Document, changes []change) (Edited, error) {
	edited, err := e.payload(d, changes)
	if err != nil || bytes.Equal(edited.Data, d.Payload) {
		return Edited{New: edited.New}, err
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
	src, err := e.source(d)
	if err != nil {
		return Edited{}, err
	}
	changes, typed, err := e.throughNested(d, src, changes)
	if err != nil {
		return Edited{}, err
	}
	edited, err := e.own(d, src, changes)
	if typed != nil {
		edited.New = typed.New
	}
	return edited, err
}

// archive makes changes in an archive's members.
func (e editing) archive(d *Document, changes []change) (edited Edited, err error) {
	byMember := make([][]change, len(d.members))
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
		if changes == nil {
			continue
		}
		if edited, err = e.member(d, i, changes); err != nil {
			return Edited{}, below(tree.Trail{i}, err)
		}
		if edited.Data != nil {
			content[i] = edited.Data
		}
	}
	edited.Data, err = d.Bare().WithMembers(content, d.limits)
	return edited, err
}

// member returns a member's file with some changes. A merge takes one that has no fields, such as a picture, whole.
func (e editing) member(d *Document, index int, changes []change) (Edited, error) {
	c := changes[0]
	if len(c.At) > 0 || c.Op != Set || c.other.doc == nil {
		return e.file(&d.members[index], changes)
	}
	last := len(c.other.at) - 1
	archive, err := e.innermost(location{c.other.doc, c.other.at[:last]}, true)
	if err != nil {
		return Edited{}, err
	}
	if archive.doc.members == nil {
		return Edited{}, errors.New("only one side has an archive there")
	}
	return Edited{Data: archive.doc.stack.Members[c.other.at[last]].Data}, nil
}

// below gives an error about a place in an inner document the way from the outer one.
func below(way tree.Trail, err error) error {
	if inner, ok := errors.AsType[*edit.PlaceError](err); ok {
		return &edit.PlaceError{At: slices.Concat(way, inner.At), Err: inner.Err}
	}
	return &edit.PlaceError{At: way, Err: err}
}

// holderOn returns how many steps of a trail lead to a value that holds a nested document, or -1.
func holderOn(d *Document, src *edit.Source, at tree.Trail) int {
	shown, stored := d.Tree, src.Root
	for steps := 0; ; steps++ {
		if shown.Branch() && !stored.Branch() || shown.Embedded && !stored.Embedded {
			return steps
		} else if steps == len(at) {
			return -1
		}
		shown, stored = &shown.Children[at[steps]], &stored.Children[at[steps]]
	}
}

// goesInside reports whether a change to a value that holds a nested document is meant for that document.
func (c change) goesInside() bool {
	typedBranch := c.other.doc == nil && edit.Typed(c.typed, nil).Node.Branch()
	return c.Op == Add || c.Op == Set && typedBranch
}

var errHoldsDocument = errors.New("it holds a document with fields of its own; name one of them, " +
	"or give a JSON string in quotes to replace it all")

// overwritesByMistake reports whether a number or a bare word is typed in place of a string that holds a document.
func (c change) overwritesByMistake(holder *tree.Node) bool {
	isTyped := c.Op == Set && c.other.doc == nil && !c.goesInside()
	return isTyped && holder.Kind == tree.String && edit.Typed(c.typed, holder).Node.Text == c.typed &&
		c.typed != holder.Text
}

// throughNested makes the changes that are inside nested documents, and returns in their place those that set the
// values which hold them. It also returns the last inner edit, if there is one.
func (e editing) throughNested(d *Document, src *edit.Source, all []change) (own []change, last *Edited, err error) {
	var holders []tree.Trail
	inside := map[*tree.Node][]change{}
	for _, c := range all {
		steps := holderOn(d, src, c.At)
		if steps == len(c.At) && c.overwritesByMistake(src.Root.At(c.At)) {
			return nil, nil, below(c.At, errHoldsDocument)
		}
		if steps < 0 || steps == len(c.At) && !c.goesInside() {
			own = append(own, c)
			continue
		}
		holder := src.Root.At(c.At[:steps])
		if inside[holder] == nil {
			holders = append(holders, c.At[:steps])
		}
		c.At = c.At[steps:]
		inside[holder] = append(inside[holder], c)
	}
	for _, at := range holders {
		holder := src.Root.At(at)
		edited, err := e.file(e.open(d, holder), inside[holder])
		if err != nil {
			return nil, nil, below(at, err)
		}
		if edited.Data != nil {
			own = withHeldBytes(own, src.Root, at, edited.Data)
		}
		last = &edited
	}
	return own, last, nil
}

// open returns the nested document that a value of a source's tree holds.
func (e editing) open(outer *Document, holder *tree.Node) *Document {
	if e.nested[holder] == nil {
		e.nested[holder] = new(Open(heldBytes(holder), outer.limits))
	}
	return e.nested[holder]
}

// own makes changes to the values that the document's own format has, and reads the result back.
func (e editing) own(d *Document, src *edit.Source, changes []change) (Edited, error) {
	var own []edit.Change
	unchanged := Edited{Data: d.Payload}
	for _, c := range changes {
		value, err := e.value(d, src, c)
		if err != nil {
			return Edited{}, below(c.At, err)
		}
		if old := src.Root.At(c.At); c.Op == Set && value.Is(old) {
			unchanged.New = old.Clone()
			continue
		}
		addition := edit.Addition{Before: c.Before, Key: c.Key, Value: value}
		own = append(own, edit.Change{Op: c.Op, At: c.At, Addition: addition})
	}
	if own == nil {
		return unchanged, nil
	}
	result, err := d.apply(src, own)
	if err != nil {
		return Edited{}, err
	}
	after, typed, err := d.readBack(src, result)
	if verify := d.format.editor.Verify; err == nil && verify != nil {
		err = verify(src, own, after)
	}
	return Edited{Data: result.Payload, New: typed.Clone()}, err // a part of a tree would keep all of it in memory
}

// readBack returns the tree of a changed payload, and the value in it that was typed, if that tree is the one that was
// meant. The payload may now pass for a kindred format, as TOML does for INI when its last string has gone.
func (d *Document) readBack(src *edit.Source, result edit.Result) (root, typed *tree.Node, err error) {
	after, err := d.reread(result.Payload, func(*decode.Builder) {})
	if err != nil {
		return nil, nil, err
	}
	if after.Root != nil && after.Reading.Proof == src.Reading.Proof {
		typed, err = result.Check(after.Root)
		return after.Root, typed, err
	}
	other := Open(result.Payload, d.limits)
	if other.format == d.format || other.Cause != "" {
		return nil, nil, fmt.Errorf("with that change it would no longer read as %s: %s", d.Format,
			cmp.Or(other.Cause, "it would not end as it does now"))
	}
	if other.Tree != nil && len(other.Layers) == 0 {
		if typed, err := result.Check(other.Tree); err == nil {
			return other.Tree, typed, nil
		}
	}
	return nil, nil, Mistaken(d, &other)
}

// Mistaken is the error for a change after which a save would not be recognised as what it is.
func Mistaken(before, after *Document) error {
	return fmt.Errorf("with that change it would no longer read as %s, which is known only by its content, but as %s",
		before.Kind(), after.Kind())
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
	other, err := e.innermost(c.other, false)
	if err != nil {
		return edit.Value{}, err
	}
	if other.doc.format != d.format {
		return edit.Value{}, fmt.Errorf("one side has %s there, and the other %s", d.Format, other.doc.Format)
	}
	from, err := e.source(other.doc)
	if err != nil {
		return edit.Value{}, err
	}
	return edit.Value{Node: from.Root.At(other.at), From: from}, nil
}

// innermost returns the same value, in the document whose own format has it. A value that holds a nested document
// is the outer one's, unless it is to be entered.
func (e editing) innermost(l location, enter bool) (location, error) {
	if len(l.at) == 0 && (!enter || !l.doc.Tree.Embedded) {
		return l, nil
	}
	if l.doc.members != nil {
		return e.innermost(location{&l.doc.members[l.at[0]], l.at[1:]}, enter)
	}
	src, err := e.source(l.doc)
	if err != nil {
		return l, err
	}
	steps := holderOn(l.doc, src, l.at)
	if steps < 0 || steps == len(l.at) && !enter {
		return l, nil
	}
	inner := e.open(l.doc, src.Root.At(l.at[:steps]))
	if inner.Tree == nil {
		return l, errors.New(inner.Cause)
	}
	return e.innermost(location{inner, l.at[steps:]}, enter)
}

// source reads a document again, unless it has done so.
func (e editing) source(d *Document) (src *edit.Source, err error) {
	if e.sources[d] == nil {
		e.sources[d], err = d.source(e.ways[d])
	}
	return e.sources[d], err
}
