package yamlfmt

import (
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// The forms of a value.
const (
	formPlain uint8 = iota + 1
	formSingleQuoted
	formDoubleQuoted
	formBlockScalar
	formFlow  // a collection in brackets
	formBlock // a collection of lines
	formAlias
	formTag
)

// The bits of a Layout's Note.
const (
	noteShared  = 1 << iota // it is an alias, or one refers to it
	noteInBlock             // its parent has formBlock
)

// The keys that the reader makes up.
const (
	tagKey, idKey, refKey = "$tag", "$id", "$ref"
	valueKey              = "value" // of a scalar or a sequence, beside its tag
)

// coreTags say no more than a value's kind does.
var coreTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}

// walker builds the tree from the library's nodes, and follows them through the text.
type walker struct {
	cursor
	original []byte // the text with Unity's tags as they are
	b        *decode.Builder
	anchors  map[*yaml.Node]*path // of the nodes that aliases refer to
}

func newWalker(standard, original []byte, b *decode.Builder) *walker {
	w := &walker{original: original, b: b, anchors: map[*yaml.Node]*path{}}
	w.Data = standard
	return w
}

// path is the way to a value. It is spelled only if an alias needs it.
type path struct {
	parent *path
	key    *yaml.Node // nil for an element
	index  int
	depth  int
	text   string
}

func (p *path) child(key *yaml.Node, index int) *path {
	return &path{parent: p, key: key, index: index, depth: p.depth + 1}
}

func (p *path) spell(budget *decode.Budget) string {
	if p.text != "" || p.parent == nil || budget.Room() < 0 {
		return p.text
	}
	step := "[" + strconv.Itoa(p.index) + "]"
	if p.key != nil {
		holder := tree.Node{Kind: tree.Object, Children: []tree.Node{{Key: p.key.Value}}}
		step = holder.ChildSteps()(0)
	}
	p.text = tree.Join(p.parent.spell(budget), step)
	budget.Spend(len(p.text))
	return p.text
}

func (w *walker) stream(roots []*yaml.Node) {
	for _, root := range roots {
		w.findAliases(root)
	}
	top := &path{}
	if len(roots) == 1 {
		w.documentStart()
		w.node(roots[0], top)
		return
	}
	for i, root := range roots {
		start := w.next()
		w.documentStart()
		w.node(root, top.child(nil, i))
		w.b.Member(start, w.withComment())
	}
	w.b.Close(tree.List, 0)
}

func (w *walker) findAliases(n *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		w.anchors[n.Alias] = &path{}
	}
	for _, child := range n.Content {
		w.findAliases(child)
	}
}

func (w *walker) note(bit int) { w.b.Recorder().Amend(w.b.Last()).Note |= bit }

func (w *walker) node(n *yaml.Node, at *path) {
	if at.depth > tree.MaxDepth {
		w.Fail(decode.ErrTooDeep)
	}
	if w.Err != nil {
		return
	}
	_, shared := w.anchors[n]
	if shared {
		w.anchors[n] = at
	}
	mark := w.b.Mark()
	tagged := w.properties(n)
	if tagged && n.Kind != yaml.MappingNode {
		at.depth++
	}
	switch n.Kind {
	case yaml.AliasNode:
		w.alias(n)
	case yaml.ScalarNode:
		w.scalar(n)
	case yaml.SequenceNode:
		w.collection(n, at, w.b.Mark())
	default:
		if _, err := strconv.ParseInt(n.Anchor, 10, 64); err == nil && isUnitys(w.original) {
			w.b.Leaf(tree.Number, n.Anchor) // other objects name it by this, as their fileID
			w.b.Name(idKey)
		}
		w.collection(n, at, mark)
	}
	if tagged && n.Kind != yaml.MappingNode {
		w.b.Name(valueKey)
		w.b.Close(tree.Object, mark)
	}
	if shared || n.Kind == yaml.AliasNode {
		w.note(noteShared)
	}
}

// properties passes over a node's anchor and tag, which come in either order. It reports whether it added the tag.
func (w *walker) properties(n *yaml.Node) bool {
	anchorFirst := n.Anchor != "" && w.accept("&"+n.Anchor)
	var tag decode.Range
	if n.Style&yaml.TaggedStyle != 0 {
		tag = w.tag()
	} else if n.Kind == yaml.ScalarNode && n.Value != "" {
		w.acceptAlone("!") // older releases of Ruby put it before a string in quotes
	}
	if n.Anchor != "" && !anchorFirst {
		w.expect("&" + n.Anchor)
	}
	if tag == (decode.Range{}) || slices.Contains(coreTags, n.Tag) || w.Err != nil {
		return false
	}
	w.b.Text(tree.String, w.original[tag.From:tag.To])
	w.b.SpanAs(tag.From, tag.To, formTag)
	w.b.Name(tagKey)
	return true
}

func (w *walker) alias(n *yaml.Node) {
	start, mark := w.next(), w.b.Mark()
	w.expect("*" + n.Value)
	w.b.Leaf(tree.String, w.anchors[n.Alias].spell(w.b.Budget()))
	w.b.Name(refKey)
	w.b.Close(tree.Object, mark)
	w.b.SpanAs(start, w.At, formAlias)
}

func (w *walker) scalar(n *yaml.Node) {
	start, form := w.next(), formPlain
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0:
		form = formDoubleQuoted
		w.quoted('"')
	case n.Style&yaml.SingleQuotedStyle != 0:
		form = formSingleQuoted
		w.quoted('\'')
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		form = formBlockScalar
		w.block(n.Value)
	case n.Value == "":
		start = w.At
	default:
		w.At = start
		w.words(n.Value)
	}
	resolved := form == formPlain
	if n.Style&yaml.TaggedStyle != 0 && slices.Contains(coreTags, n.Tag) {
		resolved = n.Tag != "!!str"
	}
	if resolved {
		w.b.Leaf(resolve(n.Value))
	} else {
		w.b.Leaf(tree.String, n.Value)
	}
	w.b.SpanAs(start, w.At, form)
}

// collection adds a mapping or a sequence, whose children start at a mark.
func (w *walker) collection(n *yaml.Node, at *path, mark int) {
	kind, brackets, step := tree.List, "[]", 1
	if n.Kind == yaml.MappingNode {
		kind, brackets, step = tree.Object, "{}", 2
	}
	start, inner, flow := w.next(), decode.Range{From: w.At}, n.Style&yaml.FlowStyle != 0
	bracketed := flow && w.accept(brackets[:1]) // a pair in a flow sequence has no brackets
	for i := 0; i < len(n.Content) && w.Err == nil; i += step {
		from := w.next()
		if kind == tree.Object {
			w.entry(n.Content[i], n.Content[i+1], at, flow)
		} else {
			if !flow {
				w.expect("-")
			}
			w.node(n.Content[i], at.child(nil, i))
		}
		inner.To = w.At
		if !flow {
			inner.To = w.withComment()
			w.note(noteInBlock)
		}
		w.b.Member(from, inner.To)
		if bracketed {
			w.accept(",")
		}
	}
	w.b.Close(kind, mark)
	switch {
	case bracketed:
		w.expect(brackets[1:])
		w.b.SpanAs(start, w.At, formFlow)
		w.b.Inner(start+1, w.At-1)
	case !flow:
		w.b.SpanAs(start, w.At, formBlock)
		w.b.Inner(inner.From, inner.To)
	}
}

func (w *walker) entry(key, value *yaml.Node, parent *path, flow bool) {
	at := parent.child(key, 0)
	w.acceptAlone("?")
	mark := w.b.Mark()
	w.node(key, parent.child(key, 0))
	if key.Kind == yaml.ScalarNode {
		w.b.Drop(mark)
	}
	hasValue := flow && w.accept(":") || w.acceptAlone(":")
	if hasValue {
		w.node(value, at)
	} else {
		w.b.Null()
	}
	if key.Kind == yaml.ScalarNode {
		w.b.Name(key.Value)
	} else {
		w.b.PairOrDrop(mark)
	}
}
