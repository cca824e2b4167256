package jsonfmt

import (
	"slices"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// CanSkim returns false for a path with escapes, whose text does not show its keys.
func CanSkim(path string) bool { return !strings.Contains(path, `\`) && utf8.ValidString(path) }

// Skim is Read for a path that CanSkim allows. It builds only what tree.Find might look into on its way along the
// path, and leaves the rest folded, for Unfold.
func Skim(payload []byte, b *decode.Builder, path string) (decode.Reading, bool) {
	return read(payload, b, newSkim(path))
}

// skim says which members of a JSON save tree.Find might look into on its way to a field. It errs towards more.
type skim struct {
	words      []string        // the path, cut at its punctuation
	identities []string        // how each value after an = starts
	leads      map[string]bool // by key, once asked
}

func newSkim(path string) *skim {
	s := &skim{words: pathWords(strings.TrimSpace(path)), leads: map[string]bool{}}
	for _, value := range strings.Split(path, "=")[1:] {
		value = strings.TrimPrefix(value, `"`)
		s.identities = append(s.identities, value[:strings.IndexAny(value+"]", `"]`)])
	}
	return s
}

func pathWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(`.[]="@`, r) })
}

// mayLead reports whether the path could name a key, or pass through it as a wrapper.
func (s *skim) mayLead(key string) bool {
	leads, known := s.leads[key]
	if !known {
		words := pathWords(key)
		startsKey := func(word string) bool { return strings.EqualFold(word, words[0]) }
		leads = len(words) == 0 || isWrapperKey(key) || slices.ContainsFunc(s.words, startsKey)
		s.leads[key] = leads
	}
	return leads
}

// isWrapperKey asks tree.Find itself, so that the two cannot disagree.
func isWrapperKey(key string) bool {
	members := []tree.Node{{Key: "$type"}, {Key: key, Kind: tree.List}}
	inside := tree.Node{Key: "inside", Kind: tree.Object, Children: members}
	field, err := tree.ParseField(inside.Key)
	if err != nil {
		return true
	}
	trail, err := (&tree.Node{Kind: tree.Object, Children: []tree.Node{inside}}).Find(field)
	return err != nil || len(trail) > 1
}

// fold reads a member's value. An object or a list that lies off the way is only checked, and becomes
// a node with its source for Text and no children.
func (p *parser) fold(key string, depth int) error {
	first, start, s := p.space(), p.at, p.skim
	if first != '{' && first != '[' || s.mayLead(key) {
		return p.value(depth)
	}
	checker := parser{src: p.src, at: start}
	err := checker.value(depth)
	source := p.text[start:checker.at]
	identified := func(value string) bool { return strings.Contains(source, value) || strings.Contains(source, `\`) }
	p.at = checker.at
	switch {
	case err != nil:
	case first == '[':
		p.b.Leaf(tree.List, source)
	case !slices.ContainsFunc(s.identities, identified):
		p.b.Leaf(tree.Object, source)
	default: // [id=x] can pick a member whatever its key
		p.at, p.skim = start, nil
		err = p.value(depth)
		p.skim = s
	}
	return err
}

// Unfold builds whatever was left folded in a value at some depth.
func Unfold(n *tree.Node, depth int) error {
	if n.Branch() && n.Text != "" {
		p := parser{src: []byte(n.Text), text: n.Text, b: decode.NewUnbudgeted()}
		if err := p.value(depth); err != nil {
			return err
		}
		built, err := p.b.Root()
		if err == nil {
			n.Text, n.Children = "", built.Children
		}
		return err
	}
	for i := range n.Children {
		if err := Unfold(&n.Children[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}
