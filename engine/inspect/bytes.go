package inspect

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"unsafe"

	"savescope/engine/delta"
	"savescope/engine/memory"
	"savescope/engine/tree"
)

const (
	shortestString = 4       // printable bytes in a row
	rangeGap       = 4       // equal bytes that part two changed ranges
	mostRanges     = 1 << 18 // the last one takes in the rest
)

// byPayload reports whether the two payloads are alike enough to compare. If one is still inside a layer that the
// other is out of, the files are compared instead.
func (c Comparison) byPayload() bool {
	isPacked := func(s *Save) bool { return s.Wrapped || slices.Contains(s.Layers, "zip") }
	before, after := isPacked(c.Before), isPacked(c.After)
	return before == after && (!after || slices.Equal(c.Before.Layers, c.After.Layers))
}

// Ranges returns the parts of the later payload that differ, in order. One with no length is where bytes were taken
// out. There are none if the earlier save has nothing that the payload can be compared with.
func (c Comparison) Ranges() ([]delta.Span, error) {
	switch {
	case c.Before == nil:
		return nil, nil
	case c.byPayload():
		return c.ranges(c.Before.Payload, c.After.Payload)
	case bytes.Equal(c.After.Payload, c.After.Data):
		return c.ranges(c.Before.Data, c.After.Data)
	}
	return nil, nil
}

func (c Comparison) ranges(before, after []byte) ([]delta.Span, error) {
	if bytes.Equal(before, after) {
		return nil, nil
	}
	if len(before) != len(after) {
		return c.shiftedRanges(before, after)
	}
	return alignedRanges(before, after), nil
}

// alignedRanges compares payloads of one length.
func alignedRanges(before, after []byte) (spans []delta.Span) {
	for i := range after {
		if before[i] == after[i] {
			continue
		}
		n := len(spans) - 1
		if n >= 0 && (i-spans[n].Offset-spans[n].Length < rangeGap || len(spans) == mostRanges) {
			spans[n].Length = i + 1 - spans[n].Offset
		} else {
			spans = append(spans, delta.Span{Offset: i, Length: 1})
		}
	}
	return spans
}

// shiftedRanges compares payloads of two lengths. Without the memory for a delta, it gives one range from the first
// difference to the last.
func (c Comparison) shiftedRanges(before, after []byte) (spans []delta.Span, err error) {
	memory.Run(c.After.options.MaxMemory, memory.Optional, func(claim *memory.Claim) {
		if refusal := claim.Take(delta.DiffMemory(before, after)); refusal != nil {
			spans, err = []delta.Span{outerRange(before, after).New}, nil
			return
		}
		patch, _ := delta.CopyInsert{}.Diff(before, after)
		spans, err = delta.CopyInsert{}.Spans(patch, int64(len(after)))
	})
	return spans, err
}

func outerRange(before, after []byte) delta.Replacement {
	all := delta.Replacement{Old: delta.Span{Length: len(before)}, New: delta.Span{Length: len(after)}}
	return all.Trimmed(before, after)
}

// replacements pairs each range that differs with the bytes that were there. Without the memory for a delta, payloads
// of two lengths have one.
func (c Comparison) replacements(before, after []byte) (all []delta.Replacement) {
	if len(before) == len(after) {
		for _, s := range alignedRanges(before, after) {
			all = append(all, delta.Replacement{Old: s, New: s})
		}
		return all
	}
	memory.Run(c.After.options.MaxMemory, memory.Optional, func(claim *memory.Claim) {
		if refusal := claim.Take(delta.DiffMemory(before, after)); refusal != nil {
			all = []delta.Replacement{outerRange(before, after)}
		} else {
			all = delta.Replacements(before, after)
		}
	})
	return all
}

// ByteChanges gives the ranges that differ as changes, for saves that have no fields. A path has offsets in the later
// save, or in the earlier one for bytes that were removed.
func (c Comparison) ByteChanges() (changes []tree.Change) {
	before, after := c.Before.Payload, c.After.Payload
	if !c.byPayload() {
		before, after = c.Before.Data, c.After.Data
	}
	if len(before) != len(after) {
		size := func(data []byte) *tree.Node { return &tree.Node{Kind: tree.Number, Text: strconv.Itoa(len(data))} }
		changes = append(changes, tree.Change{Op: tree.Modify, Path: "size", Old: size(before), New: size(after)})
	}
	for _, r := range c.replacements(before, after) {
		op, at := tree.Modify, r.New
		if r.Old.Length == 0 {
			op = tree.Add
		} else if r.New.Length == 0 {
			op, at = tree.Remove, r.Old
		}
		changes = append(changes, tree.Change{
			Op: op, Path: fmt.Sprintf("bytes[%#x:%#x]", at.Offset, at.Offset+at.Length),
			Old: bytesNode(r.Old.Of(before)), New: bytesNode(r.New.Of(after)),
		})
	}
	return changes
}

// bytesNode returns nil for no bytes. It shares them: a payload is never changed, and a copy could be as large.
func bytesNode(data []byte) *tree.Node {
	if len(data) == 0 {
		return nil
	}
	return &tree.Node{Kind: tree.Bytes, Text: unsafe.String(unsafe.SliceData(data), len(data))}
}

// Touches reports whether an offset is in one of the Ranges.
func Touches(spans []delta.Span, offset int) bool {
	_, found := slices.BinarySearchFunc(spans, offset, func(s delta.Span, offset int) int {
		if offset >= s.Offset+max(s.Length, 1) {
			return -1
		}
		return max(0, s.Offset-offset)
	})
	return found
}

// Printable reports whether a byte stands for itself in a hex view.
func Printable(b byte) bool { return b >= ' ' && b <= '~' }

// InString reports whether a byte is part of a run of text.
func InString(data []byte, at int) bool {
	from, to := at, at
	for from > 0 && at-from < shortestString && Printable(data[from-1]) {
		from--
	}
	for to < len(data) && to-at < shortestString && Printable(data[to]) {
		to++
	}
	return to > at && to-from >= shortestString
}
