package jsonfmt

import (
	"bytes"
	"strconv"

	"savescope/engine/format/internal/lex"
)

// childScanner steps through one object or list. It reads what is between the values, and its caller reads
// each value. It knows two dialects in which a member has no key:
//
//	{"__type" : "bool"true}              Easy Save's boxed primitive, whose value we name "value"
//	{"$type": "0|Vector2", 0.47, 0.40}   Odin Serializer's unnamed values, which we name 0, 1 and so on
type childScanner struct {
	closer byte
	count  int // how many children next has found

	// These describe the child that next found last.
	comma   int    // the offset of the comma before it, or before the closer; 0 if there is none
	from    int    // the offset of its key or, if it has none, of its value
	name    string // its key, when building
	keyNode bool   // its key has no quotes, and is in the builder instead of in name
	boxed   bool   // it is Easy Save's value, which no comma precedes

	typed    bool // the first key is Easy Save's __type
	odin     bool // unnamed values may come
	numbered bool // the object starts with an id or a type's number, as only Odin's do
	unnamed  int  // how many unnamed values there were
}

// children steps over the bracket that the parser is at.
func (p *parser) children() childScanner {
	closer := byte(']')
	if p.space() == '{' {
		closer = '}'
	}
	p.at++
	return childScanner{closer: closer}
}

// next moves from the end of one value to the next value. After the last, it moves past the closer and returns false.
func (c *childScanner) next(p *parser, depth int) (bool, error) {
	afterString := p.src[p.at-1] == '"'
	next := p.space()
	c.comma, c.keyNode = 0, false
	switch {
	case c.count == 0, next == c.closer:
	case next == ',' && !c.boxed:
		c.comma = p.at
		p.at++
		next = p.space()
	case c.typed && c.count == 1 && afterString:
		c.name, c.boxed = "value", true
		c.count++
		return true, nil
	default:
		return false, p.stuck()
	}
	if next == c.closer {
		p.at++
		return false, nil
	}
	c.count++
	c.from = p.at
	if c.closer != '}' {
		return true, nil
	}
	return true, c.key(p, depth)
}

// key reads a member's key and its colon, if it has them.
func (c *childScanner) key(p *parser, depth int) (err error) {
	start := p.at
	if c.odin && !p.startsKey() {
		c.name = strconv.Itoa(c.unnamed)
		c.unnamed++
		return nil
	}
	if p.space() == '"' { // nearly always, and then the key needs no node of its own
		c.name, err = p.quoted()
	} else {
		c.keyNode = true
		err = p.key(depth)
	}
	if err != nil {
		return err
	}
	spelled := p.src[start:p.at]
	if p.space() != ':' {
		return p.stuck()
	}
	p.at++
	if c.count == 1 || c.odin {
		c.learnDialect(p, spelled)
	}
	return nil
}

// learnDialect goes by a key as it is spelled. Newtonsoft writes "$id" and "$type" too, and a stray value among its
// members is a sign of damage, so an ordinary key ends the dialect unless the object is surely Odin's.
func (c *childScanner) learnDialect(p *parser, key []byte) {
	if c.count > 1 {
		c.odin = c.numbered || bytes.HasPrefix(key, []byte(`"$`))
		return
	}
	switch string(key) {
	case `"__type"`:
		c.typed = true
	case `"$id"`, `"$type"`:
		p.space()
		c.odin, c.numbered = true, startsOdinNumber(p.src[p.at:])
	}
}

// startsOdinNumber reports whether a value is a number, or a type's name after its number, as in "3|Vector2".
func startsOdinNumber(value []byte) bool {
	name, quoted := bytes.CutPrefix(value, []byte(`"`))
	digits := lex.SkipBytes(name, 0, &lex.DigitBytes)
	return digits > 0 && (!quoted || bytes.HasPrefix(name[digits:], []byte("|")))
}
