package marshal

import (
	"errors"
	"fmt"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
)

// deepest bounds the recursion. Marshal nests an object in the first that refers to it, so this is more than the
// depth of a tree.
const deepest = 4096

var (
	errTooDeep = fmt.Errorf("it is nested more than %d deep", deepest)
	errEnough  = errors.New("enough of it has been read")
)

// About how many bytes of memory these take.
const objectCost, valueCost = 256, 48

// The type bytes.
const (
	kindNil, kindTrue, kindFalse, kindFixnum   = '0', 'T', 'F', 'i'
	kindBignum, kindFloat                      = 'l', 'f'
	kindString, kindRegexp, kindSymbol         = '"', '/', ':'
	kindArray, kindHash, kindHashWithDefault   = '[', '{', '}'
	kindObject, kindStruct                     = 'o', 'S'
	kindDump, kindMarshalDump, kindData        = 'u', 'U', 'd'
	kindClass, kindModule, kindClassOrModule   = 'c', 'm', 'M'
	kindLink, kindSymbolLink                   = '@', ';'
	kindExtras, kindExtended, kindDerivedClass = 'I', 'e', 'C'
)

// value is one place in a stream. Several may have the same object.
type value struct {
	object   *object // nil for nil, true, false and a fixnum
	number   int64   // a fixnum, or the offset of a number in a dump
	from, to int
	kind     byte // where there is no object, or where the value is only a part of it
}

// variable is an instance variable, or a member of a Struct.
type variable struct {
	name  *object
	value *value
}

// modifier is a module that extends an object, or the game's own class that derives from a class of Ruby's.
type modifier struct {
	kind byte
	name *object
}

// object is what a link can refer to.
type object struct {
	kind      byte
	flags     byte   // a bignum's sign, or a regular expression's options
	data      string // a text, a name, the digits of a number, or a dump
	class     *object
	modifiers []modifier
	keys      []*value
	items     []*value // an array's elements, a hash's values, or what an object has dumped itself as
	fallback  *value   // a hash's default
	fields    []variable
	extras    []variable // the variables of what is no plain object. An encoding is the first.
	at        int        // its offset
	dataAt    int
	shown     *graph.Place
}

// parser reads streams. With no builder it only counts what links can refer to.
type parser struct {
	decode.Cursor
	b      *decode.Builder
	depth  int
	values int
	limit  int // of values; 0 for none

	objects, symbols table
	hasEncodings     bool // it was written by Ruby 1.9 or later

	// These stand for all that is not kept.
	noObject object
	noValue  value
}

// table numbers the objects or the symbols of one stream.
type table struct {
	count int64
	kept  []*object
}

// keeps reports whether objects are wanted, and there is so much more memory for them.
func (p *parser) keeps(size int) bool { return p.b.Budget().SpendScratch(size) }

// isRead reports whether there is something to show of a value, though reading may have stopped in it.
func (p *parser) isRead(v *value) bool {
	if p.Err == nil {
		return true
	}
	o := v.object
	return o != nil && len(o.items)+len(o.fields) > 0
}

func (p *parser) stream() *value {
	p.objects, p.symbols = table{}, table{}
	p.Take(int64(len(version)))
	return p.value()
}

func (p *parser) number(t *table, o *object) {
	t.count++
	t.kept = graph.Append(p.b, t.kept, o)
}

func (p *parser) link(t *table) *object {
	n := p.long()
	if n < 0 || n >= t.count {
		p.Fail(decode.ErrSyntax)
	}
	if p.Err != nil || !p.keeps(0) {
		return &p.noObject
	}
	return t.kept[n]
}

// long reads a number, which takes one to five bytes.
func (p *parser) long() int64 {
	const mostBytes = 4
	first := int64(int8(p.U8()))
	switch {
	case first > mostBytes:
		return first - mostBytes - 1
	case first < -mostBytes:
		return first + mostBytes + 1
	}
	var n int64
	for i, c := range p.Take(max(first, -first)) {
		n |= int64(c) << (8 * i)
	}
	if first < 0 {
		n -= 1 << (-8 * first)
	}
	return n
}

func (p *parser) count() int64 {
	n := p.long()
	if n < 0 {
		p.Fail(decode.ErrSyntax)
	}
	return n
}

func (p *parser) data(o *object, size int64) {
	data := p.Take(size)
	if p.keeps(0) {
		o.data, o.dataAt = string(data), p.At-len(data)
	}
}

func (p *parser) value() *value {
	v := &p.noValue
	if p.keeps(valueCost) {
		v = new(value)
	}
	if p.depth == deepest {
		p.Fail(errTooDeep)
	}
	if p.limit > 0 && p.values >= p.limit {
		p.Fail(errEnough)
	}
	p.depth++
	v.from = p.At
	switch kind := p.U8(); kind {
	case kindNil, kindTrue, kindFalse:
		v.kind = kind
	case kindFixnum:
		v.kind, v.number = kind, p.long()
	case kindLink:
		v.object = p.link(&p.objects)
	case kindSymbolLink:
		v.object = p.link(&p.symbols)
	default:
		v.object = p.object(kind)
	}
	v.to = p.At
	p.depth--
	if p.Err == nil {
		p.values++
	}
	return v
}

// name reads the symbol that names a class or a variable.
func (p *parser) name() *object {
	rest := p.Data[p.At:]
	if len(rest) > 1 && rest[0] == kindExtras {
		rest = rest[1:]
	}
	if len(rest) > 1 && rest[0] != kindSymbol && rest[0] != kindSymbolLink {
		p.Fail(decode.ErrSyntax)
	}
	if name := p.value().object; name != nil {
		return name
	}
	p.Fail(decode.ErrEarlyEnd) // only the payload's last byte was not looked at
	return &p.noObject
}

func (p *parser) object(kind byte) *object {
	o := &p.noObject
	if p.keeps(objectCost) {
		o = &object{at: p.At}
	}
	hasExtras := kind == kindExtras
	if hasExtras {
		kind = p.U8()
	}
	for kind == kindExtended || kind == kindDerivedClass {
		name := p.name()
		o.modifiers = graph.Append(p.b, o.modifiers, modifier{kind, name})
		kind = p.U8()
	}
	o.kind = kind
	p.content(o, kind)
	if hasExtras {
		o.extras = p.variables()
		p.hasEncodings = p.hasEncodings || o.hasEncoding()
	}
	if kind == kindDump { // Ruby has that object only once it has read all of this
		p.number(&p.objects, o)
	}
	return o
}

func (p *parser) content(o *object, kind byte) {
	if kind == kindDump || kind == kindMarshalDump || kind == kindData {
		o.class = p.name()
	}
	if kind == kindSymbol {
		p.number(&p.symbols, o)
	} else if kind != kindDump {
		p.number(&p.objects, o)
	}
	switch kind {
	case kindString, kindSymbol, kindFloat, kindDump, kindClass, kindModule, kindClassOrModule:
		p.data(o, p.count())
	case kindRegexp:
		p.data(o, p.count())
		o.flags = p.U8()
	case kindBignum:
		o.flags = p.U8()
		p.data(o, 2*p.count())
	case kindArray:
		p.items(o, p.count())
	case kindMarshalDump, kindData:
		p.items(o, 1)
	case kindHash:
		p.entries(o)
	case kindHashWithDefault:
		p.entries(o)
		if fallback := p.value(); p.isRead(fallback) {
			o.fallback = fallback
		}
	case kindObject, kindStruct:
		o.class = p.name()
		o.fields = p.variables()
	default:
		p.Fail(decode.ErrSyntax)
	}
}

func (p *parser) items(o *object, count int64) {
	for ; count > 0 && p.Err == nil; count-- {
		if item := p.value(); p.isRead(item) {
			o.items = graph.Append(p.b, o.items, item)
		}
	}
}

func (p *parser) entries(o *object) {
	for count := p.count(); count > 0 && p.Err == nil; count-- {
		key := p.value()
		if item := p.value(); p.isRead(item) {
			o.keys, o.items = graph.Append(p.b, o.keys, key), graph.Append(p.b, o.items, item)
		}
	}
}

func (p *parser) variables() (all []variable) {
	for count := p.count(); count > 0 && p.Err == nil; count-- {
		name := p.name()
		if v := p.value(); p.isRead(v) {
			all = graph.Append(p.b, all, variable{name, v})
		}
	}
	return all
}
