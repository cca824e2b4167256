package tomlfmt

import (
	"errors"
	"unsafe"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// item is a value that has been read. The parser's methods in this file do nothing with a nil one.
type item struct {
	key      string
	children []*item
	byKey    map[string]*item // nil while the children are few
	span     decode.Range
	member   decode.Range // its lines, its header's line, or its part of an array or an inline table
	end      int          // where the last line under its header ends
	form     uint8
}

const (
	fewChildren = 8
	itemSize    = int(unsafe.Sizeof(item{})) + 32 // with its place among its parent's children
	indexSize   = 96                              // of an entry in byKey, while that grows
)

var errNoMemory = errors.New("the tree is not being built")

func (t *item) child(key string) *item {
	if t.byKey != nil {
		return t.byKey[key]
	}
	for _, c := range t.children {
		if c.key == key {
			return c
		}
	}
	return nil
}

func (p *parser) append(parent *item, form uint8) *item {
	if parent == nil || p.Err != nil {
		return nil
	}
	if !p.budget.SpendScratch(itemSize) {
		p.Fail(errNoMemory)
		return nil
	}
	child := &item{form: form}
	parent.children = append(parent.children, child)
	return child
}

// define adds a key that the table must not have yet.
func (p *parser) define(table *item, rawKey []byte, form uint8) *item {
	if table == nil || p.Err != nil {
		return nil
	}
	key := unquote(rawKey)
	if table.child(key) != nil {
		p.Fail(decode.ErrSyntax)
	}
	child := p.append(table, form)
	if child == nil {
		return nil
	}
	child.key = key
	if len(table.children) > fewChildren && p.budget.SpendScratch(indexSize) {
		if table.byKey == nil {
			table.byKey = map[string]*item{}
		}
		for _, c := range table.children[len(table.byKey):] {
			table.byKey[c.key] = c
		}
	}
	return child
}

// find returns what a table has under a key, or nil.
func (p *parser) find(table *item, rawKey []byte) *item {
	if table == nil || p.Err != nil {
		return nil
	}
	return table.child(unquote(rawKey))
}

// enter returns the table that a part of a header (formImplicit) or of a dotted key (formDotted) names.
func (p *parser) enter(table *item, rawKey []byte, form uint8) *item {
	child := p.find(table, rawKey)
	switch {
	case child == nil:
		return p.define(table, rawKey, form)
	case form == formDotted && (child.form == formDotted || child.form == formImplicit):
		child.form = formDotted
	case form == formDotted, child.form < formHeader:
		p.Fail(decode.ErrSyntax)
	case child.form == formTables:
		return child.children[len(child.children)-1]
	}
	return child
}

// openTable returns the table that a header starts.
func (p *parser) openTable(parent *item, rawKey []byte, inArray bool) *item {
	found := p.find(parent, rawKey)
	switch {
	case inArray && found != nil && found.form == formTables:
		return p.append(found, formHeader)
	case inArray:
		return p.append(p.define(parent, rawKey, formTables), formHeader)
	case found != nil && found.form == formImplicit:
		found.form = formHeader
		return found
	}
	return p.define(parent, rawKey, formHeader)
}

func (t *item) build(src []byte, b *decode.Builder) {
	mark, raw := b.Mark(), src[t.span.From:t.span.To]
	for _, child := range t.children {
		child.build(src, b)
	}
	switch t.form {
	case formBasic, formLiteral:
		b.Leaf(tree.String, unquote(raw))
	case formInteger, formFloat:
		b.Leaf(tree.Number, plainNumber(raw))
	case formBool:
		b.Bool(raw[0] == 't')
	case formDate:
		b.Text(tree.String, raw)
	case formArray, formTables:
		b.Close(tree.List, mark)
	default:
		b.Close(tree.Object, mark)
	}
	b.Name(t.key)
	b.Member(t.member.From, t.member.To)
	if t.form >= formHeader {
		b.Note(int(t.form))
		b.Inner(t.member.To, t.end)
		return
	}
	b.SpanAs(t.span.From, t.span.To, t.form)
	if t.form == formArray || t.form == formInline {
		b.Inner(t.span.From+1, t.span.To-1)
	}
}
