package format

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"savescope/engine/tree"
)

// ClashError names the fields that both sides of a merge changed.
type ClashError struct{ Paths []string }

func (e *ClashError) Error() string {
	const shown = 10
	text := strings.Join(e.Paths[:min(len(e.Paths), shown)], ", ")
	if more := len(e.Paths) - shown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return "both sides changed " + text
}

// Merge returns a file with both saves' changes to their ancestor. Every value keeps its own bytes,
// and the file gets ours' encoding and layers. It knows nothing of checksums; package checksum does.
func Merge(base, ours, theirs *Document) ([]byte, error) {
	if err := Mergeable(base, ours, theirs); err != nil {
		return nil, err
	}
	plan, clashes := tree.Merge(base.Tree, ours.Tree, theirs.Tree)
	if len(clashes) > 0 {
		return nil, &ClashError{clashes}
	}
	payload, err := MergePayloads(plan, ours, theirs)
	if err != nil {
		return nil, err
	}
	return ours.Rewrap(payload)
}

// Mergeable says why the saves are not of a kind that can be merged.
func Mergeable(base, ours, theirs *Document) error {
	for _, d := range []*Document{ours, theirs, base} {
		if d.Format != "json" || d.Tree == nil || d.Cause != "" {
			kind := strings.TrimSuffix(d.Kind()+": "+d.Cause, ": ")
			return fmt.Errorf("only whole JSON saves can be merged, and one is %s", kind)
		}
	}
	return nil
}

// MergePayloads puts a payload together from two saves that are Mergeable.
func MergePayloads(plan tree.Merged, ours, theirs *Document) ([]byte, error) {
	if ours.members != nil || theirs.members != nil {
		return nil, errors.New("the members of an archive cannot be merged")
	}
	var sides [2]jsonSpan
	var from, to int
	for side, d := range []*Document{theirs, ours} {
		if _, err := splice(d.Payload, 0, 0, ""); err != nil {
			return nil, err
		}
		p, _ := startJSON(d.Payload, nil)
		from = p.at
		if err := p.value(0); err != nil {
			return nil, err
		}
		to, sides[1-side] = p.at, jsonSpan{text: p.src[from:p.at]}
	}
	var merged bytes.Buffer
	if err := renderMerged(&merged, plan, sides); err != nil {
		return nil, err
	}
	payload, err := splice(ours.Payload, from, to, merged.String())
	if err != nil {
		return nil, err
	}
	if src, _ := text(payload); !bytes.HasPrefix(src[from:], merged.Bytes()) {
		return nil, errors.New("theirs has text that ours' encoding cannot hold")
	}
	if r, _ := readJSON(payload, nil); r.proof != Whole {
		return nil, errors.New("the merged save would not read back")
	}
	return payload, nil
}

// jsonSpan is a stretch of JSON. Inside a string, the file spells it with escapes, which a merge keeps as they are.
type jsonSpan struct {
	text    []byte
	file    []byte
	offsets []int // in file, of each byte of text and of its end; nil outside a string
}

func (s jsonSpan) cut(from, to int) jsonSpan {
	if s.text = s.text[from:to]; s.offsets != nil {
		s.offsets = s.offsets[from : to+1]
	}
	return s
}

func (s jsonSpan) spelling() []byte {
	if s.offsets == nil {
		return s.text
	}
	return s.file[s.offsets[0]:s.offsets[len(s.text)]]
}

// content returns what a string holds.
func (s jsonSpan) content() jsonSpan {
	inner, raw := jsonSpan{file: s.file}, string(s.text[:len(s.text)-1])
	offset := func(at int) int { return s.offsets[at] }
	if s.offsets == nil {
		inner.file, offset = s.text, func(at int) int { return at }
	}
	for at := 1; at < len(raw); {
		length := escapedOffset(raw[at:], 1)
		for _, c := range []byte(unescapeJSON(raw[at : at+length])) {
			inner.text, inner.offsets = append(inner.text, c), append(inner.offsets, offset(at))
		}
		at += length
	}
	inner.offsets = append(inner.offsets, offset(len(raw)))
	return inner
}

// renderMerged writes a value from the text that each side has for it.
func renderMerged(out *bytes.Buffer, plan tree.Merged, sides [2]jsonSpan) error {
	ours := sides[tree.Ours]
	switch last := len(ours.text) - 1; {
	case plan.Parts == nil:
		out.Write(sides[plan.Side].spelling())
		return nil
	case ours.text[0] == '"':
		out.Write(ours.cut(0, 1).spelling())
		err := renderMerged(out, plan, [2]jsonSpan{ours.content(), sides[tree.Theirs].content()})
		out.Write(ours.cut(last, last+1).spelling())
		return err
	}
	our, ourErr := splitJSON(ours)
	their, theirErr := splitJSON(sides[tree.Theirs])
	if err := errors.Join(ourErr, theirErr); err != nil {
		return err
	}
	out.Write(ours.cut(0, 1).spelling())
	for i, part := range plan.Parts {
		var members [2]jsonMember
		for side, list := range [][]jsonMember{our.members, their.members} {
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
		if err := renderMerged(out, part.Merged, [2]jsonSpan{members[tree.Ours].value, members[tree.Theirs].value}); err != nil {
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

// jsonBranch is the text of an object or a list.
type jsonBranch struct {
	members   []jsonMember
	lastComma bool   // one follows the last member too
	tail      []byte // what then follows, with the bracket
}

// jsonMember is a child's text: the space and the key before its value, the value, and the space before its comma.
type jsonMember struct {
	lead, trail []byte
	value       jsonSpan
	boxed       bool // it is Easy Save's boxed value, which no comma precedes
}

func splitJSON(s jsonSpan) (b jsonBranch, err error) {
	p, end := &jsonParser{src: s.text}, 1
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
		member := jsonMember{lead: s.cut(end, from).spelling(), value: s.cut(from, p.at), boxed: children.boxed}
		b.members, end = append(b.members, member), p.at
	}
}
