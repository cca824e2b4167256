package jsonfmt

import (
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/lex"
	"savescope/engine/tree"
)

const (
	// worthRemembering is the size from which a string, or the inside of an object or a list, is remembered.
	worthRemembering = 512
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
	seed  maphash.Seed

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

// NewSkimmer returns a Skimmer that has seen nothing yet.
func NewSkimmer(reach *tree.Reach) decode.Skimmer {
	return &Skimmer{reach: reach, keys: map[string]knownKey{}, seed: maphash.MakeSeed()}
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

// skimming is one call of Skim.
type skimming struct {
	*Skimmer
	p     *parser
	b     *decode.Builder
	open  []placed // the values whose parents are still being read
	cost  int      // of all that has been kept so far
	lists int      // how many are open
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
	var v *seen
	if first == '"' {
		if err = k.plain(need, depth); p.at-start < worthRemembering {
			return err
		}
		v = &seen{}
		before.next++
	} else {
		v, err = k.changed(first, need, depth, before.enter())
	}
	if err != nil {
		return err
	}
	v.size, v.need = p.at-start, need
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

// reuse takes a run of values from the version before, and moves past them.
func (k *skimming) reuse(run []placed, parent int) {
	shift := k.p.at - parent - run[0].from
	k.p.at += run[len(run)-1].end() - run[0].from
	cost := 0
	for _, v := range run {
		cost += v.cost
	}
	k.cost += cost
	if !k.b.Budget().Spend(cost) {
		return
	}
	for _, v := range run {
		k.open = append(k.open, placed{v.from + shift, v.seen})
		if v.need != tree.NeedNothing {
			k.b.Add(v.node)
		}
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

// changed reads an object or a list that has no equal in the version before. A small one that is not needed has
// nothing in it to build or to remember, and is only checked.
func (k *skimming) changed(bracket byte, need tree.Need, depth int, before guide) (*seen, error) {
	wasSmall := before.src != nil && len(before.src) < worthRemembering
	if need == tree.NeedNothing && wasSmall && depth+plainDepth < tree.MaxDepth {
		if end := plainEnd(k.p.src[k.p.at:]); end > 0 {
			k.p.at += end
			return &seen{}, nil
		}
	}
	return k.branch(bracket, need, depth, before)
}

// branch reads an object or a list, and returns what is to be remembered of its inside.
func (k *skimming) branch(bracket byte, need tree.Need, depth int, before guide) (v *seen, err error) {
	if bracket != '[' {
		before.inRuns = false
	}
	if depth >= tree.MaxDepth {
		return nil, decode.ErrTooDeep
	}
	p, start, mark, open := k.p, k.p.at, k.b.Mark(), len(k.open)
	children := memberReader{scanner: p.children(), need: need, start: start}
	if err := k.children(&children, depth+1, &before); err != nil {
		return nil, err
	}
	v = &seen{}
	if p.at-start >= worthRemembering {
		v.inside = slices.Clone(k.open[open:])
		v.inRuns = bracket == '[' && (need == tree.NeedNothing || len(v.inside) == k.b.Mark()-mark)
	} else {
		dropped := len(k.open[open:]) * seenSize
		k.cost -= dropped
		k.b.Budget().Refund(dropped)
	}
	k.open = k.open[:open]
	if need == tree.NeedNothing {
		return v, nil
	}
	kind := tree.Object
	if bracket == '[' {
		kind = tree.List
	}
	k.b.CloseAlone(kind, mark)
	k.cost += decode.NodeSize
	return v, nil
}

// memberReader is an object or a list that is being read.
type memberReader struct {
	scanner childScanner
	need    tree.Need
	start   int
	standIn int    // the builder's mark after the node that stands for the members that are left out, or 0
	lost    uint64 // their hash
}

// children reads all of them. Inside a list, it gives the stand-in the hash of the members that are left out, since
// elements with no identity are paired by whether they are equal.
func (k *skimming) children(parent *memberReader, depth int, before *guide) (err error) {
	outer := k.lists
	if parent.scanner.closer == ']' {
		k.lists++
	}
	for more := true; more && err == nil; {
		more, err = k.child(parent, depth, before)
	}
	k.lists = outer
	if err == nil && parent.lost != 0 && k.b.Last() != nil {
		k.b.Since(parent.standIn - 1)[0].Text = strconv.FormatUint(parent.lost, 36)
	}
	return err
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
	start := k.p.at
	if err := k.value(need, depth, parent.start, before); err != nil {
		return true, err
	}
	if need != tree.NeedNothing {
		k.b.Name(known.text)
		return true, nil
	}
	if parent.standIn == 0 {
		k.b.Null()
		k.b.Name(known.text)
		k.cost += decode.NodeSize
		parent.standIn = k.b.Mark()
	}
	if k.lists > 0 {
		source := strings.TrimLeft(k.p.text[start:k.p.at], lex.Space)
		parent.lost = maphash.Comparable(k.seed, lostMember{parent.lost, known.text, source})
	}
	return true, nil
}

// lostMember is a member that is left out, after the hash of those before it.
type lostMember struct {
	before      uint64
	key, source string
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
