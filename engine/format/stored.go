package format

import (
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/outline"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// Stored is a document as its own format has it, for a checksum that covers some of its bytes. It has no layers, and
// in its tree a nested document is the string or the bytes that hold it.
type Stored struct {
	*Document
	At tree.Trail // the way from its root to the value that was asked for

	src *edit.Source // nil if the document has an Outline
}

// StoredAt returns the document that has the children of the value at the end of a trail: this one, or one inside it.
func (d *Document) StoredAt(at tree.Trail) (Stored, error) {
	if d.HasOutline() && !d.Tree.HasEmbedded() {
		return Stored{Document: d.Bare(), At: at}, nil
	}
	e := newEditing()
	inner, err := e.innermost(location{d, at}, true)
	if err != nil {
		return Stored{}, err
	}
	if inner.doc.members != nil {
		return Stored{}, outline.ErrNoOutline
	}
	src, err := e.source(inner.doc)
	if err != nil {
		return Stored{}, err
	}
	stored := Stored{Document: inner.doc.Bare(), At: inner.at, src: src}
	stored.Tree = src.Root
	return stored, nil
}

// HasOutline reports whether the format is JSON or XML, whose text Outline lays out.
func (d *Document) HasOutline() bool {
	return d.format != nil && (d.format.outline != nil || d.format.firstValue != nil)
}

// IsText reports whether the format is a text.
func (d *Document) IsText() bool { return d.text || d.format != nil && d.format.editor.Text }

// Digests describes the layers that are a digest of the rest, innermost first.
func (d *Document) Digests() []layer.Digest { return d.stack.Digests }

// Piece returns where a value of the tree is, in a document that has no Outline. A range that the format does not
// know is zero.
func (s Stored) Piece(n *tree.Node) outline.Piece {
	layout := s.src.Layout(n)
	p := outline.Piece{
		Node: n, Text: s.src.Data, Inner: outline.Range(layout.Inner), Member: outline.Range(layout.Member),
	}
	if span, err := s.src.Span(n); err == nil {
		p.Value = outline.Range{From: span.From, To: span.To}
	}
	return p
}
