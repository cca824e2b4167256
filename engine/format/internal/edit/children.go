package edit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// SpellFunc returns the bytes of a new child, with its key or tag.
type SpellFunc func(Addition) ([]byte, error)

var errNoRoom = errors.New("the save has no place of its own for the fields of that value")

// stored is a child that has a Member.
type stored struct {
	index int
	decode.Range
}

// storedChildren passes over the children that the reader made up, and refuses to remove one.
func (s *Source) storedChildren(parent *tree.Node, change Children) (members []stored, err error) {
	for i := range parent.Children {
		member := s.Layout(&parent.Children[i]).Member
		if member != (decode.Range{}) {
			members = append(members, stored{i, member})
		} else if change.removes(i) {
			return nil, fmt.Errorf("%w, so it cannot be removed", ErrNotStored)
		}
	}
	if len(members) == 0 && s.Layout(parent).Inner == (decode.Range{}) {
		return nil, errNoRoom
	}
	return members, nil
}

func (c Children) removes(index int) bool {
	_, found := slices.BinarySearch(c.Remove, index)
	return found
}

// Packed changes children that have nothing between them, as in a binary format, or whose Members are whole lines.
// It needs the Inner of a parent that has no children, and leaves any count to the caller.
func (s *Source) Packed(parent *tree.Node, change Children, spell SpellFunc) (patches []Patch, err error) {
	members, err := s.storedChildren(parent, change)
	if err != nil {
		return nil, err
	}
	end := s.Layout(parent).Inner.From
	for _, m := range members {
		end = max(end, m.To)
		if change.removes(m.index) {
			patches = append(patches, Patch{From: m.From, To: m.To})
		}
	}
	for _, addition := range change.Add {
		data, err := spell(addition)
		if err != nil {
			return nil, err
		}
		at := end
		next, _ := slices.BinarySearchFunc(members, addition.Before, func(m stored, i int) int { return m.index - i })
		if next < len(members) {
			at = members[next].From
		}
		patches = append(patches, Insert(at, data))
	}
	return patches, nil
}

// Separated changes the children of a text format that has a separator, such as a comma or a space, between them.
// New ones are spaced as the others are. It needs the parent's Inner, and children in the order of the text.
func (s *Source) Separated(parent *tree.Node, change Children, separator string, spell SpellFunc) ([]Patch, error) {
	members, err := s.storedChildren(parent, change)
	if err != nil {
		return nil, err
	}
	list := separated{data: s.Data, members: members, separator: separator, inner: s.Layout(parent).Inner}
	list.usualGap = list.findUsualGap()
	var patches []Patch
	additions, kept := change.Add, -1
	for next := 0; next <= len(members); next++ {
		atEnd := next == len(members)
		if !atEnd && change.removes(members[next].index) {
			continue
		}
		var added [][]byte
		for ; len(additions) > 0 && (atEnd || additions[0].Before <= members[next].index); additions = additions[1:] {
			data, err := spell(additions[0])
			if err != nil {
				return nil, err
			}
			added = append(added, data)
		}
		if len(added) > 0 || next > kept+1 {
			patches = append(patches, list.between(kept, next, added))
		}
		kept = next
	}
	return patches, nil
}

// separated is the text of an object or a list.
type separated struct {
	data      []byte
	members   []stored
	inner     decode.Range
	separator string
	usualGap  []byte
}

const spaces = " \t\r\n"

// gap returns what lies between a member and the next.
func (l separated) gap(i int) []byte { return l.data[l.members[i].To:l.members[i+1].From] }

// isPlain reports whether a gap has no comment.
func (l separated) isPlain(gap []byte) bool {
	return string(bytes.Trim(gap, spaces)) == string(bytes.Trim([]byte(l.separator), spaces))
}

func (l separated) findUsualGap() []byte {
	for i := len(l.members) - 2; i >= 0; i-- {
		if l.isPlain(l.gap(i)) {
			return l.gap(i)
		}
	}
	if len(l.members) == 0 {
		return []byte(l.separator)
	}
	before := l.data[:l.members[len(l.members)-1].From]
	indent := before[len(bytes.TrimRight(before, spaces)):]
	if !bytes.Contains(indent, []byte("\n")) {
		return []byte(l.separator)
	}
	return slices.Concat(bytes.TrimRight([]byte(l.separator), spaces), indent)
}

// between replaces all that lies between two members that stay. Those may be the ends, -1 and the number of members.
func (l separated) between(kept, next int, added [][]byte) Patch {
	last := len(l.members) - 1
	joined := bytes.Join(added, l.usualGap)
	switch {
	case last < 0:
		return Insert(l.inner.From, joined)
	case kept < 0 && next > last && len(added) == 0:
		return Patch{From: l.inner.From, To: l.inner.To}
	case kept < 0 && next > last:
		return Patch{l.members[0].From, l.members[last].To, joined}
	case kept < 0 && len(added) == 0:
		return Patch{From: l.members[0].From, To: l.members[next].From}
	case kept < 0:
		return Patch{l.members[0].From, l.members[next].From, slices.Concat(joined, l.usualGap)}
	case next > last && len(added) == 0:
		return Patch{From: l.members[kept].To, To: l.members[last].To}
	case next > last:
		return Patch{l.members[kept].To, l.members[last].To, slices.Concat(l.usualGap, joined)}
	}
	gap := l.gap(kept)
	if l.isPlain(gap) {
		gap = l.gap(next - 1)
	}
	if len(added) > 0 {
		gap = slices.Concat(gap, joined, l.usualGap)
	}
	return Patch{l.members[kept].To, l.members[next].From, gap}
}
