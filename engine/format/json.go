package format

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"savescope/engine/tree"
)

const jsonSpace = " \t\r\n"

// startJSON returns a parser for a payload that starts as an object or a list does.
func startJSON(payload []byte, b *builder) (*jsonParser, bool) {
	src, ok := text(payload)
	p := &jsonParser{src: src, b: b}
	if first := p.space(); !ok || first != '{' && first != '[' {
		return nil, false
	}
	if b != nil && len(src)/2 > b.room && p.exceeds(b.room) {
		b.room, p.b = -1, nil
	}
	if p.b != nil {
		p.text = string(src)
	}
	return p, true
}

// exceeds counts what lies ahead, so that a tree that would be given up is never begun.
func (p *jsonParser) exceeds(room int) bool {
	counter := jsonParser{src: p.src, at: p.at}
	for counter.values <= room && counter.value(0) == nil {
		counter.values++
	}
	return counter.values > room
}

// rest is what follows, without the zeros that some games pad a file with.
func (p *jsonParser) rest() []byte {
	p.space()
	return bytes.TrimLeft(p.src[p.at:], jsonSpace+"\x00")
}

func readJSON(payload []byte, b *builder) (reading, bool) { return skimJSON(payload, b, nil) }

func skimJSON(payload []byte, b *builder, s *skim) (reading, bool) {
	p, ok := startJSON(payload, b)
	if !ok {
		return reading{}, false
	} else if p.b != nil {
		p.skim = s
	}
	start := bytes.TrimRight(p.src[p.at:], "\x00")
	if b == nil && plainJSON(start) {
		return reading{proof: Whole}, true
	}
	if err := p.value(0); err != nil {
		b.drop(0)
		return p.failed(err, start, len(payload)), len(start) < 3 || startsAsText(start, 16)
	}
	switch rest := p.rest(); {
	case len(rest) == 0:
		return reading{proof: Whole}, true
	case rest[0] == start[0] && (p.src[p.at-1] <= ' ' || isJSONLines(payload)):
		return reading{}, false // JSON Lines
	}
	mark := b.mark() - 1
	b.name("json")
	b.text(tree.Bytes, p.src[p.at:])
	b.name("trailing")
	b.close(tree.Object, mark)
	return followed("JSON", Unparsed, p.at), true
}

// failed is the reading of a document that the parser could not finish.
func (p *jsonParser) failed(err error, start []byte, size int) reading {
	if errors.Is(err, errEarlyEnd) && closesIfUnescaped(start, isWholeJSON) {
		err = errSyntax
	}
	r := stopped("JSON", err, p.at, size)
	// Any word is a key to the parser, so a word after a length of 123 reads as the start of an object.
	onlyWord := len(start) > 1 && start[0] == '{' && skipBytes(start, 1, &wordBytes) == len(start)
	onlyBrackets := len(bytes.TrimLeft(start, "[{")) == 0 // as other bytes give, if they are inflated
	if onlyWord || onlyBrackets || !startsAsText(start, 64) {
		return r.doubted()
	}
	return r
}

func isWholeJSON(src []byte) bool {
	p := jsonParser{src: src}
	return p.value(0) == nil && len(p.rest()) == 0
}

// isJSONLines tells documents that follow each other with no break from one document and a longer one's tail.
func isJSONLines(payload []byte) bool {
	r, claimed := readJSONLines(payload, nil)
	return claimed && r.proof != Unparsed
}

// readAnyJSON reads one document or several. An old tail can turn either into the other.
func readAnyJSON(payload []byte, b *builder) (reading, bool) {
	if r, claimed := readJSON(payload, b); claimed {
		return r, true
	}
	return readJSONLines(payload, b)
}

// readJSONLines never proves a file whole, since it can be cut between two lines.
func readJSONLines(payload []byte, b *builder) (r reading, claimed bool) {
	p, ok := startJSON(payload, b)
	if !ok {
		return reading{}, false
	}
	lines := 0
	for first := p.space(); len(p.rest()) > 0; lines++ {
		start, mark := p.at, b.mark()
		if lines == 1 && p.space() != first {
			return reading{}, false
		}
		depth := 0 // a bare number at the very end is no sign of a cut
		bracket := p.space() == '{' || p.space() == '['
		if bracket {
			depth = 1
		}
		if err := p.value(depth); err != nil {
			// Bytes that follow with no break, or that start no document, may be the game's own trailer.
			trailer := !bracket || lines == 1 && p.src[start-1] > ' '
			if errors.Is(err, errEarlyEnd) && (trailer || closesIfUnescaped(p.src[start:], isWholeJSON)) {
				err = errSyntax
			}
			if r = stopped("JSON Lines", err, p.at, len(payload)); lines == 0 {
				return reading{}, false
			}
			b.drop(mark)
			b.text(tree.Bytes, p.src[start:])
			lines++
			break
		}
	}
	b.close(tree.List, 0)
	return r, lines > 1
}

// startsAsText tells a document from random bytes that happen to begin like one, by its first bytes.
// A few may be in some older encoding, or a character that was cut.
func startsAsText(start []byte, size int) bool {
	head := start[:min(len(start), size)]
	control := bytes.ContainsFunc(head, func(r rune) bool { return r < ' ' && !strings.ContainsRune(jsonSpace, r) })
	return len(head) >= 3 && !control && len(head)-len(bytes.ToValidUTF8(head, nil)) < max(utf8.UTFMax, len(head)/8)
}

// skim says which members of a JSON save tree.Find might look into on its way to a field. It errs towards more.
type skim struct {
	words      []string        // the path, cut at its punctuation
	identities []string        // how each value after an = starts
	leads      map[string]bool // by key, once asked
}

// newSkim returns nil for a path with escapes, whose text does not show its keys.
func newSkim(path string) *skim {
	if strings.Contains(path, `\`) || !utf8.ValidString(path) {
		return nil
	}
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
		leads = len(words) == 0 || isWrapperKey(key) || slices.ContainsFunc(s.words, func(w string) bool { return strings.EqualFold(w, words[0]) })
		s.leads[key] = leads
	}
	return leads
}

// isWrapperKey asks tree.Find itself, so that the two cannot disagree.
func isWrapperKey(key string) bool {
	inside := tree.Node{Key: "inside", Kind: tree.Object, Children: []tree.Node{{Key: "$type"}, {Key: key, Kind: tree.List}}}
	field, err := tree.ParseField(inside.Key)
	if err != nil {
		return true
	}
	trail, err := (&tree.Node{Kind: tree.Object, Children: []tree.Node{inside}}).Find(field)
	return err != nil || len(trail) > 1
}

// fold reads a member's value. An object or a list that lies off the way is only checked, and becomes
// a node with its source for Text and no children.
func (p *jsonParser) fold(key string, depth int) error {
	first, start, s := p.space(), p.at, p.skim
	if first != '{' && first != '[' || s.mayLead(key) {
		return p.value(depth)
	}
	checker := jsonParser{src: p.src, at: start}
	err := checker.value(depth)
	source := p.text[start:checker.at]
	identified := func(value string) bool { return strings.Contains(source, value) || strings.Contains(source, `\`) }
	switch p.at = checker.at; {
	case err != nil:
	case first == '[':
		p.b.leaf(tree.List, source)
	case !slices.ContainsFunc(s.identities, identified):
		p.b.leaf(tree.Object, source)
	default: // [id=x] can pick a member whatever its key
		p.at, p.skim = start, nil
		err = p.value(depth)
		p.skim = s
	}
	return err
}

// unfold builds whatever was left folded in a value at some depth.
func unfold(n *tree.Node, depth int) error {
	if n.Branch() && n.Text != "" {
		p := jsonParser{src: []byte(n.Text), text: n.Text, b: &builder{room: maxNodes}}
		if err := p.value(depth); err != nil {
			return err
		}
		built, err := p.b.root()
		if err == nil {
			n.Text, n.Children = "", built.Children
		}
		return err
	}
	for i := range n.Children {
		if err := unfold(&n.Children[i], depth+1); err != nil {
			return err
		}
	}
	return nil
}
