package checksum

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"savescope/engine/format"
	"savescope/engine/format/outline"
	"savescope/engine/tree"
)

// A format other than JSON and XML has no outline. What a checksum may cover there is found by its values' spans.

// spanOf returns a member's bytes in a form, or false if the format does not say where they are.
func spanOf(p outline.Piece, f form) ([]byte, bool) {
	var at outline.Range
	switch {
	case f == content && !p.Node.Branch():
		return []byte(p.Node.Text), true
	case f == content:
		at = p.Inner
	case f == raw:
		at = p.Value
	case f == wholeText:
		at = p.Member
	}
	return p.Text[at.From:at.To], at != outline.Range{}
}

// unpacked returns what a string or a byte array holds: without its Base64, or without all of its layers.
func (l level) unpacked(member int, f form) ([]byte, bool) {
	holder := l.members[member].Node
	switch {
	case holder.Branch() || !l.shown.Children[member].Branch():
		return nil, false
	case f == decoded:
		data, err := base64.StdEncoding.DecodeString(holder.Text)
		return data, err == nil
	}
	inner := format.Open([]byte(holder.Text), l.layers)
	return inner.Payload, len(inner.Layers) > 0
}

// spansWithout returns the level, or the whole payload, rid of the checksum at the end of a trail from the level.
func (l level) spansWithout(sum tree.Trail, s subject) ([]byte, bool) {
	leaf := l.stored.Piece(l.Node.At(sum))
	cut := cmp.Or(leaf.Member, leaf.Value)
	switch s.omission {
	case emptied, zero, zeros:
		return l.blanked(sum, s)
	case removedWithHolder:
		cut = l.members[sum[0]].Member
	case removedOnly:
		cut = leaf.Value
	case null:
		return nil, false
	}
	within := outline.Range{To: len(l.Text)}
	switch {
	case s.form == raw:
		within = l.Value
	case s.form == content:
		within = l.Inner
	case s.form != wholeText || !l.isRoot:
		return nil, false
	}
	if cut == (outline.Range{}) || cut.From < within.From || cut.To > within.To {
		return nil, false
	}
	before, after := l.Text[within.From:cut.From], l.Text[cut.To:within.To]
	switch s.omission {
	case allBefore:
		return before, len(before) > 0
	case allBeforeItsLine:
		return bytes.TrimRight(before, blanks), len(before) > 0 && l.stored.IsText()
	case allBeforeItsValue:
		return l.Text[within.From:max(leaf.Value.From, within.From)], leaf.Value.From > cut.From
	case allAfter:
		return after, len(after) > 0
	}
	return slices.Concat(before, after), true
}

// blanked returns the payload as the game writes it before it fills in the checksum.
func (l level) blanked(sum tree.Trail, s subject) ([]byte, bool) {
	leaf := l.Node.At(sum)
	blank := map[omit]string{zero: "0", zeros: strings.Repeat("0", len(textOf(leaf)))}[s.omission]
	applies := leaf.Kind != tree.Number && s.omission != zero || leaf.Kind == tree.Number && s.omission == zero
	if !applies || s.form != wholeText || !l.isRoot {
		return nil, false
	}
	payload, err := l.stored.Set(slices.Concat(l.stored.At, sum), blank)
	return payload, err == nil // A format that cannot hold the blank was never hashed with one.
}
