package xmlfmt

import (
	"savescope/engine/format/outline"
)

// FirstValue finds the element that a text starts with. The piece has no Node.
func FirstValue(text []byte) (outline.Piece, bool) {
	p := parser{src: text}
	p.prolog()
	piece := p.piece(p.at)
	return piece, p.err == nil
}

// newPiece returns a piece that is the same range in every respect.
func newPiece(text []byte, from, to int) outline.Piece {
	all := outline.Range{From: from, To: to}
	return outline.Piece{Text: text, XML: true, Value: all, Inner: all, Member: all, Split: splitPiece}
}

// piece steps over an element, whose indentation starts at an offset.
func (p *parser) piece(indent int) outline.Piece {
	from := p.at
	p.element(1)
	piece := newPiece(p.src, from, p.at)
	piece.Member.From = indent
	piece.Inner = outline.Range{From: p.at, To: p.at} // unless it has an end tag
	if p.err != nil {
		return piece
	}
	tag := parser{src: p.src, at: from + 1}
	tag.name()
	tag.attributes()
	if tag.has(">") {
		piece.Inner.From = tag.at + 1
		for piece.Inner.To--; p.src[piece.Inner.To] != '<'; {
			piece.Inner.To--
		}
	}
	return piece
}

// splitPiece goes by names, since the tree has the elements of one name together.
func splitPiece(p outline.Piece) ([]outline.Piece, error) {
	named := namedMembers(p)
	children := make([]outline.Piece, len(p.Node.Children))
	for i := range children {
		node := &p.Node.Children[i]
		found := named[node.Key]
		switch {
		case node.Key == "$root" || node.Key == "#text":
			children[i] = newPiece(p.Text, p.Inner.From, p.Inner.To)
		case node.Repeated && len(found) == len(node.Children):
			for j := range found {
				found[j].Node = &node.Children[j]
			}
			children[i] = newPiece(p.Text, found[0].Value.From, found[len(found)-1].Value.To)
			children[i].Elements = found
		case !node.Repeated && len(found) == 1:
			children[i] = found[0]
		default:
			return nil, outline.ErrNoOutline
		}
		children[i].Node = node
	}
	return children, nil
}

// namedMembers returns an element's attributes and child elements, by their keys in the tree.
func namedMembers(p outline.Piece) map[string][]outline.Piece {
	named := map[string][]outline.Piece{}
	x := parser{src: p.Text, at: p.Value.From + 1}
	x.name()
	for x.err == nil {
		start := x.at
		x.space()
		if x.has(">") || x.has("/") {
			break
		}
		key := "@" + string(x.name())
		x.until("=")
		x.expect("=")
		x.space()
		from, quote := x.at, `"`
		if x.has("'") {
			quote = "'"
		}
		x.enclosed(quote, quote)
		attribute := newPiece(p.Text, from, x.at)
		attribute.Member.From = start
		attribute.Inner = outline.Range{From: from + 1, To: x.at - 1}
		named[key] = append(named[key], attribute)
	}
	for x.at = p.Inner.From; x.err == nil && x.at < p.Inner.To; {
		indent := x.at
		x.space()
		switch {
		case x.at == p.Inner.To || x.skipComment():
		case x.has(cdataStart):
			x.enclosed(cdataStart, cdataEnd)
		case x.has("<"):
			tag := parser{src: p.Text, at: x.at + 1}
			key := string(tag.name())
			named[key] = append(named[key], x.piece(indent))
		default:
			x.until("<")
		}
	}
	return named
}
