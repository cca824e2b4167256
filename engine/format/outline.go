package format

import (
	"savescope/engine/format/outline"
)

// Outline returns the piece that is the whole of a JSON or XML save, without the space and comments around it.
func (d *Document) Outline() (outline.Piece, error) {
	switch {
	case d.Tree == nil || d.members != nil:
		return outline.Piece{}, outline.ErrNoOutline
	case rowNamed(d.Format).outline != nil:
		return rowNamed(d.Format).outline(d.Text(), d.Tree)
	}
	if rowNamed(d.Format).firstValue == nil {
		return outline.Piece{}, outline.ErrNoOutline
	}
	root, ok := rowNamed(d.Format).firstValue(d.Text())
	if !ok {
		return outline.Piece{}, outline.ErrNoOutline
	}
	root.Node = d.Tree
	return root, nil
}

// FirstValue finds the JSON object, JSON list or XML element that a text starts with. The piece has no Node.
func FirstValue(text []byte) (outline.Piece, bool) {
	for i := range formats {
		if find := formats[i].firstValue; find != nil {
			if piece, ok := find(text); ok {
				return piece, true
			}
		}
	}
	return outline.Piece{}, false
}
