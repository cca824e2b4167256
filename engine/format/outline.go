package format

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

	elements []Piece // of a list that has no brackets: repeated XML elements, or JSON Lines
}

var errNoOutline = errors.New("its text does not line up with its fields")

// Outline returns the piece that is the whole of a JSON or XML save, without the space and comments around it.
func (d *Document) Outline() (Piece, error) {
	switch {
	case d.Tree == nil || d.members != nil:
		return Piece{}, errNoOutline
	case d.Format == "jsonl":
		return outlineLines(d.Text(), d.Tree)
	}
	root, ok := FirstValue(d.Text())
	if !ok {
		return Piece{}, errNoOutline
	}
	root.Node = d.Tree
	return root, nil
}

// FirstValue finds the JSON object, JSON list or XML element that a text starts with. The piece has no Node.
func FirstValue(text []byte) (Piece, bool) {
	j := jsonParser{src: text}
	if first := j.space(); first == '{' || first == '[' {
		piece, err := j.piece()
		return piece, err == nil
	}
	x := xmlParser{src: text}
	x.asides()
	if x.has("<!") {
		x.doctype()
		x.asides()
	}
	piece := x.piece(x.at)
	return piece, x.err == nil
}

// Children returns a piece for each of the node's children.
func (p Piece) Children() ([]Piece, error) {
	switch {
	case p.elements != nil || !p.Node.Branch():
		return p.elements, nil
	case p.XML:
		return p.xmlChildren()
	}
	return p.jsonMembers()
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

// piece steps over a value.
func (p *jsonParser) piece() (Piece, error) {
	quoted := p.space() == '"'
	from := p.at
	err := p.value(0)
	span := Range{from, p.at}
	piece := Piece{Text: p.src, Value: span, Inner: span, Member: span}
	if quoted {
		piece.Inner = Range{from + 1, p.at - 1}
	}
	return piece, err
}

// of gives a piece of JSON its node.
func (p Piece) of(n *tree.Node) Piece {
	p.Node = n
	if n.Embedded {
		p.Text = []byte(unescapeJSON(string(p.Text[p.Inner.From:p.Inner.To])))
		whole := Range{0, len(p.Text)}
		p.Value, p.Inner, p.Member = whole, whole, whole
	}
	return p
}

func outlineLines(text []byte, root *tree.Node) (Piece, error) {
	parser := jsonParser{src: text}
	parser.space()
	all := Piece{Node: root, Text: text, Value: Range{From: parser.at}}
	for i := range root.Children {
		line, err := parser.piece()
		if err != nil {
			return Piece{}, err
		}
		all.Value.To = parser.at
		parser.space()
		line.Member.To = parser.at
		all.elements = append(all.elements, line.of(&root.Children[i]))
	}
	all.Inner, all.Member = all.Value, all.Value
	return all, nil
}

func (p Piece) jsonMembers() ([]Piece, error) {
	parser := &jsonParser{src: p.Text, at: p.Value.From}
	steps := parser.children()
	members, end := make([]Piece, len(p.Node.Children)), parser.at
	afterSpace := func(at int) int {
		ahead := jsonParser{src: p.Text, at: at}
		ahead.space()
		return ahead.at
	}
	for i := range members {
		if more, err := steps.next(parser, 0); err != nil || !more {
			return nil, errNoOutline
		}
		member, err := parser.piece()
		if err != nil {
			return nil, errNoOutline
		}
		// A member goes with the comma before it, and the first with the one after.
		member.Member.From = end
		if i == 0 {
			member.Member.From = afterSpace(end)
		}
		if i == 0 && parser.space() == ',' {
			member.Member.To = afterSpace(parser.at + 1)
		}
		end = member.Value.To
		parser.at = end
		members[i] = member.of(&p.Node.Children[i])
	}
	return members, nil
}

// piece steps over an element, whose indentation starts at an offset.
func (p *xmlParser) piece(indent int) Piece {
	from := p.at
	p.element(1)
	piece := Piece{Text: p.src, XML: true, Value: Range{from, p.at}, Member: Range{indent, p.at}}
	piece.Inner = Range{p.at, p.at} // unless it has an end tag
	if p.err != nil {
		return piece
	}
	tag := xmlParser{src: p.src, at: from + 1}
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

// xmlChildren goes by names, since the tree has the elements of one name together.
func (p Piece) xmlChildren() ([]Piece, error) {
	named := p.xmlMembers()
	children := make([]Piece, len(p.Node.Children))
	for i := range children {
		node := &p.Node.Children[i]
		found := named[node.Key]
		switch {
		case node.Key == "$root" || node.Key == "#text":
			children[i] = Piece{Text: p.Text, XML: true, Value: p.Inner, Inner: p.Inner, Member: p.Inner}
		case node.Repeated && len(found) == len(node.Children):
			for j := range found {
				found[j].Node = &node.Children[j]
			}
			all := Range{found[0].Value.From, found[len(found)-1].Value.To}
			children[i] = Piece{Text: p.Text, XML: true, Value: all, Inner: all, Member: all, elements: found}
		case !node.Repeated && len(found) == 1:
			children[i] = found[0]
		default:
			return nil, errNoOutline
		}
		children[i].Node = node
	}
	return children, nil
}

// xmlMembers returns an element's attributes and child elements, by their keys in the tree.
func (p Piece) xmlMembers() map[string][]Piece {
	named := map[string][]Piece{}
	x := xmlParser{src: p.Text, at: p.Value.From + 1}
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
		attribute := Piece{Text: p.Text, XML: true, Value: Range{from, x.at}, Member: Range{start, x.at}}
		attribute.Inner = Range{from + 1, x.at - 1}
		named[key] = append(named[key], attribute)
	}
	for x.at = p.Inner.From; x.err == nil && x.at < p.Inner.To; {
		indent := x.at
		x.space()
		switch {
		case x.at == p.Inner.To || x.aside():
		case x.has(xmlCDATA):
			x.enclosed(xmlCDATA, xmlCDATAEnd)
		case x.has("<"):
			tag := xmlParser{src: p.Text, at: x.at + 1}
			key := string(tag.name())
			named[key] = append(named[key], x.piece(indent))
		default:
			x.until("<")
		}
	}
	return named
}
