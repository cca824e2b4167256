package jsonfmt

import (
	"bytes"
	"slices"
	"strings"
	"unsafe"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

const (
	// worthRemembering is the size from which a string, or the inside of an object or a list, is remembered.
	worthRemembering = 256
	mostKeys         = 4096
	longestSpare     = 1 << 16
	placedSize       = int(unsafe.Sizeof(placed{}))
	seenSize         = int(unsafe.Sizeof(seen{})) + placedSize
)

// Skimmer reads one version of a save after another, for one goroutine. It builds only what some fields need, and it
// does not parse again what has the same bytes as in the version before. Its trees share their unchanged parts with
// each other, so nobody may change them. They share nothing with the payloads.
type Skimmer struct {
	reach *tree.Reach
	keys  map[string]knownKey

	last guide // its one value is the whole of the version before

	// These are kept only so that they need not grow again for each version.
	spareOpen  []placed
	spareStack []tree.Node
}

// knownKey is a key, as a string of its own, and what the Reach makes of it.
type knownKey struct {
	text string
	key  tree.Key
}

// seen is a value that has been read. It is shared by all the versions in which it has the same bytes.
type seen struct {
	size   int
	need   tree.Need
	cost   int       // the memory of its node and of this record, with all that is in them
	node   tree.Node // with no key
	inside []placed  // its objects, lists and long strings, if it is large
}

// placed is a value at some offset from the start of its parent.
type placed struct {
	from int
	*seen
}

// NewSkimmer returns a Skimmer that has seen nothing yet.
func NewSkimmer(reach *tree.Reach) decode.Skimmer {
	return &Skimmer{reach: reach, keys: map[string]knownKey{}}
}

// Skim builds the tree of a payload that is one whole document. It returns false for any other, which is for Read.
// The payload may not change until the next call has returned.
func (s *Skimmer) Skim(payload []byte, b *decode.Builder) bool {
	p, ok := newParser(payload, nil)
	if !ok {
		return false
	}
	p.text = unsafe.String(unsafe.SliceData(p.src), len(p.src)) // Whatever is kept of it is copied.
	// The spares are taken away, since a budget that runs low has the payload counted in the middle of this call.
	k := skimming{Skimmer: s, p: p, b: b, open: s.spareOpen[:0]}
	b.UseStack(s.spareStack)
	s.spareOpen, s.spareStack = nil, nil
	before := s.last
	if k.value(s.reach.Root(), 0, 0, &before) != nil || len(p.rest()) > 0 {
		return false
	}
	if b.Last() == nil {
		return true
	}
	s.last = guide{src: p.src, values: slices.Clone(k.open)}
	if stack := b.Since(0); cap(stack)+cap(k.open) <= longestSpare {
		s.spareOpen, s.spareStack = k.open, stack
	}
	return true
}

func (s *Skimmer) key(text string) knownKey {
	known, ok := s.keys[text]
	if !ok {
		known = knownKey{text: strings.Clone(text), key: s.reach.Key(text)}
		if len(s.keys) < mostKeys {
			s.keys[known.text] = known
		}
	}
	return known
}

// guide is what an object or a list had in it in the version before.
type guide struct {
	src    []byte // from the start of that object or list
	values []placed
	next   int
}

// same returns the value that a text starts with, if it was seen at about this place.
func (g *guide) same(text []byte, need tree.Need) *seen {
	for _, i := range [...]int{g.next, g.next + 1, g.next - 1} { // One may have been removed, or put in.
		if i < 0 || i >= len(g.values) {
			continue
		}
		if v := g.values[i]; v.need == need && bytes.HasPrefix(text, g.src[v.from:v.from+v.size]) {
			g.next = i + 1
			return v.seen
		}
	}
	return nil
}

// enter returns the guide for the next value, which has changed.
func (g *guide) enter() guide {
	g.next++
	if g.next > len(g.values) {
		return guide{}
	}
	v := g.values[g.next-1]
	return guide{src: g.src[v.from:], values: v.inside}
}

// skimming is one call of Skim.
type skimming struct {
	*Skimmer
	p    *parser
	b    *decode.Builder
	open []placed // the values whose parents are still being read
	cost int      // of all that has been kept so far
}

// value reads one value, and adds it to the builder unless nothing of it is needed. parent is where its parent starts.
func (k *skimming) value(need tree.Need, depth, parent int, before *guide) (err error) {
	p := k.p
	first := p.space()
	if first != '{' && first != '[' && first != '"' {
		return k.plain(need, depth)
	}
	start, cost := p.at, k.cost
	if same := before.same(p.src[start:], need); same != nil {
		k.reuse(same, parent)
		return nil
	}
	var inside []placed
	if first == '"' {
		err = k.plain(need, depth)
	} else {
		inside, err = k.branch(first, need, depth, before.enter())
	}
	if err != nil || first == '"' && p.at-start < worthRemembering {
		return err
	}
	if first == '"' {
		before.next++
	}
	v := &seen{size: p.at - start, need: need, inside: inside}
	if last := k.b.Last(); last != nil && need != tree.NeedNothing {
		v.node = *last
	}
	k.remember(placed{start - parent, v}, cost)
	return nil
}

// remember keeps a value for the next version. cost is what had been kept before the value was read.
func (k *skimming) remember(v placed, cost int) {
	if k.b.Budget().Spend(seenSize) {
		k.cost += seenSize
		v.cost = k.cost - cost
		k.open = append(k.open, v)
	}
}

func (k *skimming) reuse(same *seen, parent int) {
	v := placed{k.p.at - parent, same}
	k.p.at += v.size
	k.cost += v.cost
	if k.b.Budget().Spend(v.cost) {
		k.open = append(k.open, v)
	}
	if v.need != tree.NeedNothing {
		k.b.Add(v.node)
	}
}

// plain has the parser read a value by itself, and copies what that builds out of the payload.
func (k *skimming) plain(need tree.Need, depth int) error {
	k.p.b = nil
	if need == tree.NeedNothing {
		return k.p.value(depth)
	}
	k.p.b = k.b
	err := k.p.value(depth)
	if last := k.b.Last(); err == nil && last != nil {
		k.cost += detach(last)
	}
	return err
}

// detach makes a value share no text with its payload, and returns its memory.
func detach(n *tree.Node) int {
	n.Key, n.Text = strings.Clone(n.Key), strings.Clone(n.Text)
	cost := decode.NodeSize + len(n.Key) + len(n.Text)
	for i := range n.Children {
		cost += detach(&n.Children[i])
	}
	return cost
}

// branch reads an object or a list, and returns what is to be remembered of its inside.
func (k *skimming) branch(bracket byte, need tree.Need, depth int, before guide) (inside []placed, err error) {
	if depth >= tree.MaxDepth {
		return nil, decode.ErrTooDeep
	}
	p, start, mark, open := k.p, k.p.at, k.b.Mark(), len(k.open)
	object := memberReader{scanner: p.children(), need: need, start: start}
	for more := true; more && err == nil; {
		more, err = k.child(&object, depth+1, &before)
	}
	if err != nil {
		return nil, err
	}
	if p.at-start >= worthRemembering {
		inside = slices.Clone(k.open[open:])
	} else {
		dropped := len(k.open[open:]) * seenSize
		k.cost -= dropped
		k.b.Budget().Refund(dropped)
	}
	k.open = k.open[:open]
	if need == tree.NeedNothing {
		return inside, nil
	}
	kind := tree.Object
	if bracket == '[' {
		kind = tree.List
	}
	k.b.CloseAlone(kind, mark)
	k.cost += decode.NodeSize
	return inside, nil
}

// memberReader is an object or a list that is being read.
type memberReader struct {
	scanner childScanner
	need    tree.Need
	start   int
	hasLost bool // a member has been left out
}

// child reads the next child, and returns false if there is none.
func (k *skimming) child(parent *memberReader, depth int, before *guide) (more bool, err error) {
	c := &parent.scanner
	k.p.b = k.b
	if parent.need == tree.NeedNothing {
		k.p.b = nil
	}
	if more, err = c.next(k.p, depth); !more || err != nil {
		return false, err
	}
	if c.closer == ']' || parent.need == tree.NeedNothing {
		return true, k.value(parent.need.OfElement(), depth, parent.start, before)
	}
	if c.keyNode {
		k.takeKey(c)
	}
	known := k.key(c.name)
	need := parent.need.OfMember(known.key)
	if err := k.value(need, depth, parent.start, before); err != nil || need == tree.NeedNothing && parent.hasLost {
		return true, err
	}
	if need == tree.NeedNothing {
		parent.hasLost = true
		k.b.Null()
		k.cost += decode.NodeSize
	}
	k.b.Name(known.text)
	return true, nil
}

// takeKey moves a key that had no quotes from the builder to the scanner.
func (k *skimming) takeKey(c *childScanner) {
	k.b.Null()
	k.b.Pair()
	if last := k.b.Last(); last != nil {
		c.name = last.Key
		k.b.Drop(k.b.Mark() - 1)
	}
}
