// Package loose adds and removes children in a text that people also write by hand: it has comments, a separator may
// follow its last member, and its members need not be in the order of the tree. A member that has lines of its own
// comes and goes with those lines, so each comment stays with what it is about. It may not import a format.
package loose

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/lex"
	"savescope/engine/format/internal/textline"
	"savescope/engine/tree"
)

// Syntax is what a format has between members.
type Syntax struct {
	Separator  string // what is written; it may be nothing
	Separators string // the bytes that are read as one
	Space      string // what follows it on a line, where no two members show that
	// Skip returns the first offset from at on that is neither white space nor in a comment.
	Skip func(data []byte, at int) int
}

// member is a child's place in the text.
type member struct {
	decode.Range
	index   int
	removed bool
}

// list is the text of one object or list.
type list struct {
	Syntax
	data    []byte
	members []member // in the order of the tree
	last    member   // in the text
}

// Children returns the patches for a change. It needs each child's Member, and the parent's Inner if it has none.
// The elements of a Repeated child count as members.
func (s Syntax) Children(
	src *edit.Source, parent *tree.Node, change edit.Children, spell edit.SpellFunc,
) ([]edit.Patch, error) {
	l := list{Syntax: s, data: src.Data}
	if err := l.gather(src, parent, change.Remove); err != nil {
		return nil, err
	}
	var patches []edit.Patch
	var atEnd [][]byte
	next := 0
	for _, addition := range change.Add {
		text, err := spell(addition)
		if err != nil {
			return nil, err
		}
		for next < len(l.members) && (l.members[next].removed || l.members[next].index < addition.Before) {
			next++
		}
		if next < len(l.members) {
			patches = append(patches, l.before(l.members[next], text))
		} else {
			atEnd = append(atEnd, text)
		}
	}
	if len(l.members) == 0 {
		return l.intoEmpty(src.Layout(parent).Inner, atEnd)
	}
	for _, m := range l.members {
		if m.removed {
			patches = append(patches, l.remove(m))
		}
	}
	return append(patches, l.ending(atEnd)...), nil
}

func (l *list) gather(src *edit.Source, parent *tree.Node, remove []int) error {
	for i := range parent.Children {
		_, removed := slices.BinarySearch(remove, i)
		stored := parent.Children[i : i+1]
		if stored[0].Repeated {
			stored = stored[0].Children
		}
		for j := range stored {
			m := member{src.Layout(&stored[j]).Member, i, removed}
			switch {
			case m.Range != decode.Range{}:
				l.members = append(l.members, m)
			case removed:
				return fmt.Errorf("%w, so it cannot be removed", edit.ErrNotStored)
			}
			if m.To > l.last.To {
				l.last = m
			}
		}
	}
	return nil
}

var blankBytes = lex.ByteSet(" \t")

// lineStart returns where the line of an offset starts, if only blanks come before it there.
func (l *list) lineStart(at int) (int, bool) {
	start := len(bytes.TrimRight(l.data[:at], " \t"))
	return start, start == 0 || l.data[start-1] == '\n'
}

// separatorEnd returns the offset after the separator that follows a member, or the member's end.
func (l *list) separatorEnd(m member) int {
	if at := l.Skip(l.data, m.To); at < len(l.data) && strings.IndexByte(l.Separators, l.data[at]) >= 0 {
		return at + 1
	}
	return m.To
}

// lines returns the range of a member's lines, if it shares them with nothing but comments.
func (l *list) lines(m member) (decode.Range, bool) {
	start, alone := l.lineStart(m.From)
	if !alone {
		return decode.Range{}, false
	}
	from, end := l.separatorEnd(m), len(l.data)
	if n := bytes.IndexByte(l.data[from:], '\n'); n >= 0 {
		end = from + n + 1
	}
	// A mark after the line shows whether a comment goes on past it.
	line := append(slices.Clone(l.data[from:end]), "\n."...)
	return decode.Range{From: start, To: end}, l.Skip(line, 0) == len(line)-1
}

func (l *list) newline() string { return textline.Break(l.data) }

// gap returns what goes between two members on a line.
func (l *list) gap() string {
	if len(l.members) > 1 && l.Separator != "" {
		end := l.separatorEnd(l.members[0])
		if end > l.members[0].To && end < len(l.data) && l.data[end] != '}' {
			return l.Separator + string(l.data[end:lex.SkipBytes(l.data, end, &blankBytes)])
		}
	}
	return l.Separator + l.Space
}

func (l *list) before(m member, text []byte) edit.Patch {
	if start, alone := l.lineStart(m.From); alone {
		return edit.Insert(start, slices.Concat(l.data[start:m.From], text, []byte(l.Separator+l.newline())))
	}
	return edit.Insert(m.From, slices.Concat(text, []byte(l.gap())))
}

func (l *list) remove(m member) edit.Patch {
	if lines, alone := l.lines(m); alone {
		return edit.Patch{From: lines.From, To: lines.To}
	}
	end := l.separatorEnd(m)
	if end > m.To || l.Separator == "" {
		end = lex.SkipBytes(l.data, end, &blankBytes)
	}
	return edit.Patch{From: m.From, To: end}
}

// ending adds members after the last that stays. A separator then ends the list only if one did before.
func (l *list) ending(added [][]byte) (patches []edit.Patch) {
	var kept member
	for _, m := range l.members {
		if !m.removed && m.To > kept.To {
			kept = m
		}
	}
	if kept.To == 0 {
		for _, text := range added {
			patches = append(patches, l.before(l.members[0], text))
		}
		return patches
	}
	lines, alone := l.lines(kept)
	if alone && len(added) > 0 {
		return l.newLines(kept, lines, added)
	}
	for _, text := range added {
		patches = append(patches, edit.Insert(kept.To, slices.Concat([]byte(l.gap()), text)))
	}
	if end := l.separatorEnd(kept); end > kept.To && l.separatorEnd(l.last) == l.last.To {
		spare := edit.Patch{From: end - 1, To: end}
		if !alone {
			spare.To = lex.SkipBytes(l.data, end, &blankBytes)
		}
		patches = append(patches, spare)
	}
	return patches
}

// newLines adds members, each on a line of its own, after the lines of another.
func (l *list) newLines(after member, lines decode.Range, added [][]byte) (patches []edit.Patch) {
	if l.separatorEnd(after) == after.To {
		patches = append(patches, edit.Insert(after.To, []byte(l.Separator)))
	}
	indent := string(l.data[lines.From:after.From])
	text := indent + string(bytes.Join(added, []byte(l.Separator+l.newline()+indent)))
	if l.separatorEnd(l.last) > l.last.To {
		text += l.Separator
	}
	if l.data[lines.To-1] == '\n' {
		text += l.newline()
	} else {
		text = l.newline() + text
	}
	return append(patches, edit.Insert(lines.To, []byte(text)))
}

func (l *list) intoEmpty(inner decode.Range, added [][]byte) ([]edit.Patch, error) {
	if inner == (decode.Range{}) {
		return nil, edit.ErrNotStored
	}
	if start, alone := l.lineStart(inner.To); alone && start > inner.From {
		var text []byte
		for _, line := range added {
			text = fmt.Appendf(text, "%s\t%s%s%s", l.data[start:inner.To], line, l.Separator, l.newline())
		}
		return []edit.Patch{edit.Insert(start, text)}, nil
	}
	padding := l.data[inner.From:lex.SkipBytes(l.data, inner.From, &blankBytes)]
	return []edit.Patch{edit.Insert(inner.From, slices.Concat(padding, bytes.Join(added, []byte(l.gap()))))}, nil
}
