package jsonfmt

import (
	"bytes"
	"errors"

	"savescope/engine/format/internal/decode"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// Merge puts a payload together from two whole JSON payloads, as a plan says. It has the encoding of ours.
func Merge(plan tree.Merged, ours, theirs []byte) ([]byte, error) {
	their, _, err := rootFragment(theirs)
	if err != nil {
		return nil, err
	}
	our, from, err := rootFragment(ours)
	if err != nil {
		return nil, err
	}
	var merged bytes.Buffer
	if err := renderMerged(&merged, plan, [2]fragment{tree.Ours: our, tree.Theirs: their}); err != nil {
		return nil, err
	}
	payload, err := textenc.Splice(ours, from, from+len(our.text), merged.String())
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(textenc.Text(payload)[from:], merged.Bytes()) {
		return nil, errors.New("theirs has text that ours' encoding cannot hold")
	}
	if r, _ := Read(payload, nil); r.Proof != decode.Whole {
		return nil, errors.New("the merged save would not read back")
	}
	return payload, nil
}

// rootFragment returns a payload's object or list, and where that starts in its text.
func rootFragment(payload []byte) (root fragment, from int, err error) {
	if _, err := textenc.Splice(payload, 0, 0, ""); err != nil { // its text must survive being encoded again
		return fragment{}, 0, err
	}
	p, _ := newParser(payload, nil)
	from = p.at
	if err := p.value(0); err != nil {
		return fragment{}, 0, err
	}
	return fragment{text: p.src[from:p.at]}, from, nil
}

// fragment is a stretch of JSON. Inside a string, the file spells it with escapes, which a merge keeps as they are.
type fragment struct {
	text    []byte
	file    []byte
	offsets []int // in file, of each byte of text and of its end; nil outside a string
}

func (s fragment) cut(from, to int) fragment {
	s.text = s.text[from:to]
	if s.offsets != nil {
		s.offsets = s.offsets[from : to+1]
	}
	return s
}

func (s fragment) spelling() []byte {
	if s.offsets == nil {
		return s.text
	}
	return s.file[s.offsets[0]:s.offsets[len(s.text)]]
}

// content returns what a string holds.
func (s fragment) content() fragment {
	inner, raw := fragment{file: s.file}, string(s.text[:len(s.text)-1])
	offset := func(at int) int { return s.offsets[at] }
	if s.offsets == nil {
		inner.file, offset = s.text, func(at int) int { return at }
	}
	for at := 1; at < len(raw); {
		length := escapedOffset(raw[at:], 1)
		for _, c := range []byte(unescape(raw[at : at+length])) {
			inner.text, inner.offsets = append(inner.text, c), append(inner.offsets, offset(at))
		}
		at += length
	}
	inner.offsets = append(inner.offsets, offset(len(raw)))
	return inner
}

// renderMerged writes a value from the text that each side has for it.
func renderMerged(out *bytes.Buffer, plan tree.Merged, sides [2]fragment) error {
	ours := sides[tree.Ours]
	last := len(ours.text) - 1
	switch {
	case plan.Parts == nil:
		out.Write(sides[plan.Side].spelling())
		return nil
	case ours.text[0] == '"':
		out.Write(ours.cut(0, 1).spelling())
		err := renderMerged(out, plan, [2]fragment{ours.content(), sides[tree.Theirs].content()})
		out.Write(ours.cut(last, last+1).spelling())
		return err
	}
	our, ourErr := splitBranch(ours)
	their, theirErr := splitBranch(sides[tree.Theirs])
	if err := errors.Join(ourErr, theirErr); err != nil {
		return err
	}
	out.Write(ours.cut(0, 1).spelling())
	for i, part := range plan.Parts {
		var members [2]memberText
		for side, list := range [][]memberText{our.members, their.members} {
			if at := part.Index[side]; at >= 0 {
				members[side] = list[at]
			}
		}
		frame := members[tree.Ours]
		if part.Index[tree.Ours] < 0 {
			frame = members[tree.Theirs]
		}
		if i > 0 && !frame.boxed {
			out.WriteByte(',')
		}
		out.Write(frame.lead)
		values := [2]fragment{members[tree.Ours].value, members[tree.Theirs].value}
		if err := renderMerged(out, part.Merged, values); err != nil {
			return err
		}
		out.Write(frame.trail)
	}
	if len(plan.Parts) > 0 && our.lastComma {
		out.WriteByte(',')
	}
	out.Write(our.tail)
	return nil
}

// branchText is the text of an object or a list.
type branchText struct {
	members   []memberText
	lastComma bool   // one follows the last member too
	tail      []byte // what then follows, with the bracket
}

// memberText is a child's text: the space and the key before its value, the value, and the space before its comma.
type memberText struct {
	lead, trail []byte
	value       fragment
	boxed       bool // it is Easy Save's boxed value, which no comma precedes
}

func splitBranch(s fragment) (b branchText, err error) {
	p, end := &parser{src: s.text}, 1
	children := p.children()
	for {
		more, err := children.next(p, 0)
		if err != nil {
			return b, err
		}
		if children.comma > 0 {
			b.members[len(b.members)-1].trail = s.cut(end, children.comma).spelling()
			end = children.comma + 1
		}
		if !more {
			b.lastComma, b.tail = children.comma > 0, s.cut(end, len(s.text)).spelling()
			return b, nil
		}
		p.space()
		from := p.at
		if err := p.value(0); err != nil {
			return b, err
		}
		member := memberText{lead: s.cut(end, from).spelling(), value: s.cut(from, p.at), boxed: children.boxed}
		b.members, end = append(b.members, member), p.at
	}
}
