// Package outline says how a text save is laid out around its values: its brackets, tags, commas and indentation.
// A game's checksum covers those too. The package parses nothing; each format makes its own pieces.
package outline

import (
	"errors"

	"savescope/engine/tree"
)

// Range is a stretch of a text.
type Range struct{ From, To int }

// Piece is where one value of a JSON or XML save is spelled.
type Piece struct {
	Node *tree.Node
	// Text is the whole payload as UTF-8 or, for JSON inside a string, what that string holds.
	Text   []byte
	Value  Range // with its brackets, quotes or tags
	Inner  Range // without the quotes or tags
	Member Range // what has to go for its parent to be without it
	XML    bool

	Elements []Piece // of a list that has no brackets: repeated XML elements, or JSON Lines
	// Split returns the pieces of the children of an object or a list that has no Elements.
	Split func(Piece) ([]Piece, error)
}

// ErrNoOutline says that a save cannot be cut into pieces.
var ErrNoOutline = errors.New("its text does not line up with its fields")

// Children returns a piece for each of the node's children.
func (p Piece) Children() ([]Piece, error) {
	if p.Elements != nil || !p.Node.Branch() {
		return p.Elements, nil
	}
	return p.Split(p)
}

// At returns the piece at the end of a trail.
func (p Piece) At(trail tree.Trail) (Piece, error) {
	for _, i := range trail {
		children, err := p.Children()
		if err != nil {
			return Piece{}, err
		}
		p = children[i]
	}
	return p, nil
}
