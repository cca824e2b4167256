package paradox

import (
	"bytes"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

// The keys that the reader makes up.
const (
	valuesKey   = "$values" // values that have no key, among others that have
	typeKey     = "$type"   // rgb, in rgb { 1 2 3 }
	operatorKey = "$op"     // any operator but =
	valueKey    = "value"   // what follows one of those two
)

// The forms of a span.
const (
	formWord     = iota // a scalar with no quotes
	formQuoted          // a scalar in quotes
	formBlock           // { … }
	formTagged          // rgb { … }
	formCompared        // < 2
	formOperator
	formHeader
	formDocument
)

// Depths count the levels of the tree. A block takes two, since its key may repeat, and a tag or an operator one.
const levelsOfBlock = 2

var tags = []string{"rgb", "hsv", "hsv360", "hex", "cylindrical", "LIST", "list"}

type parser struct {
	decode.Cursor
	b       *decode.Builder
	text    string // the data again, when building; the tree's strings are parts of it wherever they can be
	header  header
	western bool // the text is in Windows-1252
	open    int  // how many blocks have not been closed

	// How much it looks like Paradox script.
	pairs   int // keys with their values
	blocks  int // that hold such a pair, or several numbers or texts
	foreign int // commas and the like, which belong to other languages
}

// members reads up to a closing brace or the end. It returns how many of them had a key, and how many had none.
func (p *parser) members(depth int) (keyed, bare int) {
	const pairsForEachOddity = 32
	for c := p.next(); c != '}' && c != 0; c = p.next() {
		start, mark := p.At, p.b.Mark()
		if p.member(depth, depth == 0 || keyed > 0) {
			keyed++
			p.b.PairOrDrop(mark)
		} else {
			bare++
			p.nameSince(mark, valuesKey)
			if depth == 0 && p.Left() > 0 {
				p.foreign++
			}
		}
		if p.b.Mark() > mark {
			p.b.Member(start, p.At)
		}
		if !p.sure() && p.foreign > p.pairs/pairsForEachOddity {
			p.Err = errForeign
		}
	}
	return keyed, bare
}

func (p *parser) nameSince(mark int, key string) {
	if p.b.Mark() > mark {
		p.b.Name(key)
	}
}

// member adds a key and its value, and returns true, or adds a value that has no key.
func (p *parser) member(depth int, amongKeys bool) bool {
	isWord := false
	switch {
	case p.next() == '{':
		p.block(depth)
	case p.sure() && bytes.HasPrefix(p.Data[p.At:], []byte("==")): // Europa Universalis has = as a key
		p.At++
		p.addScalar(token{p.At - 1, p.At})
	default:
		t := p.scalar()
		if !amongKeys && p.startsTagged(t) {
			p.tagged(t, depth)
			return false
		}
		p.At = max(t.to, p.errorOffset())
		p.addScalar(t)
		isWord = p.Err == nil && lex.IsLetter(p.Data[t.from])
		p.keepSpelling(t)
	}
	end := p.At
	op := p.operator()
	switch {
	case op != "":
		p.pairs++
		p.assigned(op, depth)
	case isWord && p.next() == '{' && (amongKeys || p.At == end): // the equals sign may be left out before a block
		p.foreign++
		p.block(depth)
	default:
		p.At = max(end, p.errorOffset())
		return false
	}
	return true
}

// errorOffset returns where the parser has stopped, or 0. A look ahead does not go back from there.
func (p *parser) errorOffset() int {
	if p.Err == nil {
		return 0
	}
	return p.At
}

// keepSpelling makes the scalar that was just added a plain text, if it turns out to be a key.
func (p *parser) keepSpelling(t token) {
	ahead := parser{Cursor: p.Cursor}
	if key := p.b.Last(); key != nil && key.Kind == tree.Bool && ahead.operator() != "" {
		key.Text = p.content(t)
	}
}

// assigned reads what follows an operator.
func (p *parser) assigned(op string, depth int) {
	if op == "=" {
		p.value(depth)
		return
	}
	start, mark := p.At-len(op), p.b.Mark()
	p.b.Leaf(tree.String, op)
	p.b.SpanAs(start, p.At, formOperator)
	p.b.Name(operatorKey)
	p.value(depth + 1)
	p.nameSince(mark+1, valueKey)
	p.b.Close(tree.Object, mark)
	p.b.SpanAs(start, p.At, formCompared)
}

func (p *parser) value(depth int) {
	afterOperator := p.At
	switch p.next() {
	case '{':
		p.block(depth)
		return
	case '}':
		p.missing(afterOperator)
		return
	}
	t := p.scalar()
	switch {
	case p.Err != nil:
	case p.startsTagged(t):
		p.tagged(t, depth)
	case bytes.ContainsAny(p.Data[afterOperator:t.from], "\r\n") && p.operator() != "":
		p.missing(afterOperator) // that was the next line's key
	default:
		p.At = t.to
		p.addScalar(t)
	}
}

// missing adds the empty value of a key that has nothing after its operator.
func (p *parser) missing(at int) {
	p.At = at
	p.b.Leaf(tree.String, "")
	p.b.SpanAs(at, at, formWord)
}

func (p *parser) addScalar(t token) {
	if p.b == nil || p.Err != nil {
		return
	}
	text := p.content(t)
	form := uint8(formWord)
	switch {
	case p.Data[t.from] == '"':
		form = formQuoted
		p.b.Leaf(tree.String, text)
	case text == "yes", text == "no":
		p.b.Bool(text == "yes")
	case isNumber(strings.TrimPrefix(text, "+")):
		p.b.Leaf(tree.Number, strings.TrimPrefix(text, "+"))
	default:
		p.b.Leaf(tree.String, text)
	}
	p.b.SpanAs(t.from, t.to, form)
}

func (p *parser) startsTagged(t token) bool {
	return slices.Contains(tags, string(p.Data[t.from:t.to])) && p.next() == '{'
}

func (p *parser) tagged(tag token, depth int) {
	mark := p.b.Mark()
	p.addScalar(tag)
	p.b.Name(typeKey)
	p.block(depth + 1)
	p.b.Name(valueKey)
	p.b.Close(tree.Object, mark)
	p.b.SpanAs(tag.from, p.At, formTagged)
}

// block reads what is in braces: a List if nothing in it has a key, and else an Object.
func (p *parser) block(depth int) {
	if depth+levelsOfBlock >= tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	start, mark, pairs := p.At, p.b.Mark(), p.pairs
	p.At++
	p.open++
	first := p.next()
	keyed, bare := p.members(depth + levelsOfBlock)
	if p.pairs > pairs || bare > 1 && !lex.IsLetter(first) {
		p.blocks++
	}
	if p.next() == '}' {
		p.At++
		p.open--
	} else {
		p.stuck()
	}
	if keyed == 0 && bare > 0 {
		elements := p.b.Since(mark)
		for i := range elements {
			elements[i].Key = ""
		}
		p.b.Close(tree.List, mark)
	} else {
		p.b.GroupRepeated(mark)
		p.b.Close(tree.Object, mark)
	}
	p.b.SpanAs(start, p.At, formBlock)
	p.b.Inner(start+1, p.At-1)
}
