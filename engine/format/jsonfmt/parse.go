package jsonfmt

import (
	"encoding/json"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// maxEmbedding is how many strings deep JSON is looked for. Each level is read and copied anew.
const maxEmbedding = 8

// parser reads JSON as games write it, which a strict library would call damaged: NaN and
// Infinity, keys without quotes, objects as keys, stray escapes, comments and trailing commas.
// The dialects of single serializers are in childScanner and in token.
type parser struct {
	src []byte
	at  int

	values int // how many members and elements it has met
	within int // how many strings src is inside

	b    *decode.Builder // with nil, the parser only checks
	text string          // src again, when building; the tree's strings are parts of it wherever they can be

	guide decode.Guide // to the value that comes next
}

// value reads one value into the builder.
func (p *parser) value(depth int) error {
	first := p.space()
	start := p.at
	switch first {
	case '{':
		return p.branch(tree.Object, depth)
	case '[':
		return p.branch(tree.List, depth)
	case '"':
		text, err := p.quoted()
		if err == nil && p.b != nil {
			if !p.embed(text, start, depth) {
				p.b.Leaf(tree.String, text)
			}
			p.b.Span(start, p.at)
		}
		return err
	}
	kind, err := p.token(depth)
	if err == nil && p.b != nil {
		p.b.Leaf(kind, p.text[start:p.at])
		p.b.Span(start, p.at)
	}
	return err
}

// embed adds the JSON object or list that a string holds, if it holds one. The string runs from start to the cursor.
func (p *parser) embed(text string, start, depth int) bool {
	if len(text) < 2 || text[0] != '{' && text[0] != '[' || p.within == maxEmbedding || p.b.Budget().Room() < 0 {
		return false
	}
	if len(text) > decode.LongText && !p.b.Budget().SpendScratch(len(text)) {
		return false
	}
	inner := parser{src: []byte(text), text: text, b: p.b, within: p.within + 1}
	mark, spans := p.b.Mark(), p.b.Recorder()
	outerSpans := spans.Len()
	if !json.Valid(inner.src) || inner.value(depth) != nil || p.b.Last() == nil {
		p.b.Drop(mark)
		return false
	}
	p.b.Last().Embedded = true
	if spans != nil {
		spans.Translate(outerSpans, offsetsIn(p.text[:p.at-1], start+1))
	}
	return true
}

func (p *parser) branch(kind tree.Kind, depth int) error {
	if depth >= tree.MaxDepth {
		return decode.ErrTooDeep
	}
	start, first, guide := p.at, p.b.Mark(), p.guide
	if known, ok := guide.Shared(); ok {
		return p.share(known, depth)
	}
	children := p.children()
	for i := 0; ; i++ {
		finished := p.b.Mark()
		p.guide = decode.Guide{} // a key may be a branch too
		more, err := children.next(p, depth+1)
		if err != nil {
			p.salvage(kind, first, finished)
			return err
		}
		if !more {
			p.b.Close(kind, first)
			p.b.Span(start, p.at)
			p.b.Inner(start+1, p.at-1)
			return nil
		}
		p.values++
		p.guide = guide.Child(i)
		if kind == tree.List {
			err = p.value(depth + 1)
		} else {
			err = p.member(&children, depth+1)
		}
		if err != nil {
			p.salvage(kind, first, p.keepCutChild(&children, finished))
			return err
		}
		if !children.boxed {
			p.b.Member(children.from, p.at)
		}
	}
}

// share steps over a branch, and adds the one that it is known to be.
func (p *parser) share(known tree.Node, depth int) error {
	start, checker := p.at, parser{src: p.src, at: p.at, within: p.within}
	if err := checker.value(depth); err != nil {
		return err
	}
	p.at = checker.at
	p.b.Add(known)
	p.b.Span(start, p.at)
	p.b.Inner(start+1, p.at-1)
	return nil
}

// keepCutChild names what is left of a child that is cut, and returns the mark after it. Only a branch leaves anything.
func (p *parser) keepCutChild(c *childScanner, mark int) int {
	switch {
	case !p.b.Salvages():
	case c.keyNode:
		p.b.PairOrDrop(mark)
	case p.b.Mark() > mark:
		p.b.Name(c.name)
	}
	return p.b.Mark()
}

// salvage closes a branch that is cut, with the children between two marks, if that is wanted.
func (p *parser) salvage(kind tree.Kind, first, end int) {
	if p.b.Salvages() {
		p.b.Drop(end)
		p.b.Close(kind, first)
	}
}

// member reads the value whose key has just been read, and gives it that key.
func (p *parser) member(c *childScanner, depth int) error {
	if err := p.value(depth); err != nil {
		return err
	}
	if c.keyNode {
		p.b.Pair()
	} else {
		p.b.Name(c.name)
	}
	return nil
}

// key reads a key of any kind into the builder.
func (p *parser) key(depth int) error {
	next, start := p.space(), p.at
	switch {
	case next == '"', next == '{', next == '[':
		return p.value(depth)
	case len(p.word()) == 0:
		return p.stuck()
	}
	p.b.Text(tree.String, p.src[start:p.at])
	return nil
}
