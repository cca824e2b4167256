package checksum

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/format"
	"savescope/engine/format/outline"
	"savescope/engine/internal/ascii"
	"savescope/engine/internal/hashing"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// subject says which bytes of a level a checksum is made from.
type subject struct {
	member   int  // the index of the one member that it covers, or wholeLevel
	omission omit // how the whole level is rid of the checksum itself
	form     form
}

const wholeLevel = -1

type omit uint8

const (
	removed     omit = iota
	removedOnly      // from XML, with its indentation left behind
	emptied
	zero
	zeros // as many as it has characters
	null
	removedWithHolder // with all of the header or record that it is in
	// These leave only one side of the checksum, in a format that has no outline.
	allBefore
	allBeforeItsLine // without the line end between them
	allBeforeItsValue
	allAfter
	omissions
)

// form is how a value is written out to be hashed.
type form uint8

const (
	raw        form = iota
	content         // a string's text, or what is between an element's tags
	decoded         // a nested document, without its Base64
	unwrapped       // and without any layer
	wholeText       // with all that is around it in the file
	unindented      // as if it had been written alone
	compact
	spaced        // after each comma and colon, as Python writes it
	spacedEscaped // and with an escape for each character that is not ASCII, as Python does by default
	sortedCompact
	sortedSpaced
	sortedCompactEscaped
	sortedSpacedEscaped
	forms
)

var spaceBetweenTags = regexp.MustCompile(`>\s+<`)

// written returns a value in a form, or false if that does not apply to it.
func written(p outline.Piece, f form) ([]byte, bool) {
	text := p.Text[p.Value.From:p.Value.To]
	switch {
	case f == raw:
		return text, true
	case f == content && !p.Node.Branch():
		return []byte(p.Node.Text), true
	case f == content:
		return p.Text[p.Inner.From:p.Inner.To], p.XML
	case f <= wholeText || !p.Node.Branch():
		return nil, false
	case f == unindented:
		lastLine := text[bytes.LastIndexByte(text, '\n')+1:]
		indent := string(lastLine[:len(lastLine)-len(bytes.TrimLeft(lastLine, " \t"))])
		return bytes.ReplaceAll(text, []byte("\n"+indent), []byte("\n")), indent != ""
	case p.XML && f == compact:
		return spaceBetweenTags.ReplaceAll(text, []byte("><")), true
	case p.XML:
		return nil, false
	}
	space := slices.Contains([]form{spaced, spacedEscaped, sortedSpaced, sortedSpacedEscaped}, f)
	value := jsontext.Value(bytes.Clone(text))
	err := value.Format(jsontext.PreserveRawStrings(true), jsontext.AllowInvalidUTF8(true),
		jsontext.SpaceAfterColon(space), jsontext.SpaceAfterComma(space),
		jsontext.ReorderRawObjects(f >= sortedCompact))
	if f == spacedEscaped || f >= sortedCompactEscaped {
		value = ascii.Escape(value, ascii.Lower)
	}
	return value, err == nil // a dialect that only our own parser reads has no such form
}

// level is the bytes of an object or a list, and of its members.
type level struct {
	outline.Piece
	members []outline.Piece
	isRoot  bool // of its own document, which may be a nested one

	shown  *tree.Node // unlike Node, it has the fields of nested documents
	stored format.Stored
	layers layer.Options
}

func openLevel(doc *format.Document, at tree.Trail, layers layer.Options) (level, error) {
	stored, err := doc.StoredAt(at)
	if err != nil {
		return level{}, err
	}
	l := level{isRoot: len(stored.At) == 0, shown: doc.Tree.At(at), stored: stored, layers: layers}
	if !stored.HasOutline() {
		l.Piece = stored.Piece(stored.Tree.At(stored.At))
		for i := range l.Node.Children {
			l.members = append(l.members, stored.Piece(&l.Node.Children[i]))
		}
		return l, nil
	}
	root, err := stored.Outline()
	if err != nil {
		return level{}, err
	}
	if l.Piece, err = root.At(stored.At); err != nil {
		return level{}, err
	}
	l.members, err = l.Children()
	return l, err
}

// stores reports whether the value at the end of a trail is the level's own, and not in a nested document.
func (l level) stores(trail tree.Trail) bool {
	n := l.Node
	for _, i := range trail {
		if i >= len(n.Children) {
			return false
		}
		n = &n.Children[i]
	}
	return true
}

// bytesOf returns a subject's bytes, for the checksum at the end of a trail from the level.
func (l level) bytesOf(s subject, sum tree.Trail) ([]byte, bool) {
	isMember, hasOutline := s.member != wholeLevel, l.stored.HasOutline()
	switch {
	case s.form == decoded, s.form == unwrapped:
		if !isMember {
			return nil, false
		}
		return l.unpacked(s.member, s.form)
	case isMember && hasOutline:
		return written(l.members[s.member], s.form)
	case isMember:
		return spanOf(l.members[s.member], s.form)
	case !l.stores(sum), hasOutline && s.omission >= allBefore:
		return nil, false
	case !hasOutline:
		return l.spansWithout(sum, s)
	}
	rest, ok := l.without(sum, s.omission)
	if !ok || s.form == wholeText {
		return rest.Text, ok && l.isRoot
	}
	return written(rest, s.form)
}

// without returns the level with a checksum removed or made blank.
func (l level) without(sum tree.Trail, how omit) (outline.Piece, bool) {
	holder := l.members[sum[0]]
	if how == removedWithHolder {
		return l.replaced(holder.Member, nil), len(sum) > 1 && !holder.Node.Embedded
	}
	parent, leaf := holder, holder
	for i := range sum[1:] {
		child, err := leaf.At(sum[i+1 : i+2])
		if err != nil || leaf.Node.Embedded { // its offsets are in another text
			return outline.Piece{}, false
		}
		parent, leaf = leaf, child
	}
	cut, blank := leaf.Inner, []byte(nil)
	gone := leaf
	if isValueKey(leaf.Node.Key) { // it is only the value of a wrapper, which goes as a whole
		gone = parent
	}
	switch how {
	case removed:
		cut = gone.Member
	case removedOnly:
		cut = gone.Value
	case zero:
		blank = []byte("0")
	case zeros:
		blank = bytes.Repeat([]byte("0"), len(leaf.Node.Text))
	case null:
		cut, blank = leaf.Value, []byte("null")
	}
	if how == removedOnly && !l.XML || how == null && l.XML {
		return outline.Piece{}, false
	}
	return l.replaced(cut, blank), true
}

// replaced returns the level with other bytes in a part of its text.
func (l level) replaced(cut outline.Range, blank []byte) outline.Piece {
	rest := l.Piece
	rest.Text = slices.Concat(l.Text[:cut.From], blank, l.Text[cut.To:])
	for _, offset := range []*int{&rest.Value.To, &rest.Inner.From, &rest.Inner.To} {
		if *offset > cut.From {
			*offset = max(cut.From, *offset+len(rest.Text)-len(l.Text))
		}
	}
	return rest
}

// recipe is a way in which a checksum was reproduced.
type recipe struct {
	subject
	method
}

// recipes returns every way to reproduce a field, from the likeliest kind of subject that gives any.
func (l level) recipes(f field) []recipe {
	readings := readDigest(f.text)
	isOurs := func(d digest) bool {
		return slices.ContainsFunc(algorithms, func(a hashing.Algorithm) bool { return a.Size == len(d.sum) })
	}
	if !slices.ContainsFunc(readings, isOurs) {
		return nil
	}
	var named, members, whole []subject
	for i, m := range l.members {
		if f.over != "" && m.Node.Key == f.over {
			named = append(named, subject{member: i})
		} else if i != f.trail[0] && (f.over == "" || f.suspect) {
			members = append(members, subject{member: i})
		}
	}
	for how := range omissions {
		// Without an outline, a blank takes an edit of the whole save, which a mere guess is not worth.
		isDear := !l.stored.HasOutline() && how >= emptied && how <= zeros
		if f.over == "" && !isDear || f.suspect {
			whole = append(whole, subject{member: wholeLevel, omission: how})
		}
	}
	for _, subjects := range [][]subject{named, members, whole} {
		// Keys that are in order by chance are no sign that the game sorts them.
		for _, span := range [][2]form{{raw, sortedCompact}, {sortedCompact, forms}} {
			if found := l.try(subjects, span[0], span[1], f.trail, readings); len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

func (l level) try(subjects []subject, from, to form, sum tree.Trail, readings []digest) (found []recipe) {
	for _, s := range subjects {
		for s.form = from; s.form < to; s.form++ {
			data, ok := l.bytesOf(s, sum)
			if !ok {
				continue
			}
			if m, ok := reproduce(readings, data); ok {
				found = append(found, recipe{s, m})
			}
		}
	}
	return found
}
