package jsonfmt

import (
	"savescope/engine/format/outline"
	"savescope/engine/tree"
)

// FirstValue finds the object or list that a text starts with. The piece has no Node.
func FirstValue(text []byte) (outline.Piece, bool) {
	p := parser{src: text}
	if first := p.space(); first != '{' && first != '[' {
		return outline.Piece{}, false
	}
	piece, err := p.piece()
	return piece, err == nil
}

// piece steps over a value.
func (p *parser) piece() (outline.Piece, error) {
	quoted := p.space() == '"'
	from := p.at
	err := p.value(0)
	span := outline.Range{From: from, To: p.at}
	piece := outline.Piece{Text: p.src, Value: span, Inner: span, Member: span, Split: splitPiece}
	if quoted {
		piece.Inner = outline.Range{From: from + 1, To: p.at - 1}
	}
	return piece, err
}

// withNode gives a piece its node.
func withNode(p outline.Piece, n *tree.Node) outline.Piece {
	p.Node = n
	if n.Embedded {
		p.Text = []byte(unescape(string(p.Text[p.Inner.From:p.Inner.To])))
		whole := outline.Range{From: 0, To: len(p.Text)}
		p.Value, p.Inner, p.Member = whole, whole, whole
	}
	return p
}

// OutlineLines returns the piece that is all of JSON Lines.
func OutlineLines(text []byte, root *tree.Node) (outline.Piece, error) {
	p := parser{src: text}
	p.space()
	all := outline.Piece{Node: root, Text: text, Value: outline.Range{From: p.at}, Split: splitPiece}
	for i := range root.Children {
		line, err := p.piece()
		if err != nil {
			return outline.Piece{}, err
		}
		all.Value.To = p.at
		p.space()
		line.Member.To = p.at
		all.Elements = append(all.Elements, withNode(line, &root.Children[i]))
	}
	all.Inner, all.Member = all.Value, all.Value
	return all, nil
}

// splitPiece returns the members of an object, or the elements of a list.
func splitPiece(parent outline.Piece) ([]outline.Piece, error) {
	p := &parser{src: parent.Text, at: parent.Value.From}
	steps := p.children()
	members, end := make([]outline.Piece, len(parent.Node.Children)), p.at
	afterSpace := func(at int) int {
		ahead := parser{src: parent.Text, at: at}
		ahead.space()
		return ahead.at
	}
	for i := range members {
		if more, err := steps.next(p, 0); err != nil || !more {
			return nil, outline.ErrNoOutline
		}
		member, err := p.piece()
		if err != nil {
			return nil, outline.ErrNoOutline
		}
		// A member goes with the comma before it, and the first with the one after.
		member.Member.From = end
		if i == 0 {
			member.Member.From = afterSpace(end)
		}
		if i == 0 && p.space() == ',' {
			member.Member.To = afterSpace(p.at + 1)
		}
		end = member.Value.To
		p.at = end
		members[i] = withNode(member, &parent.Node.Children[i])
	}
	return members, nil
}
