package delta

import "bytes"

// Replacement is a range of a base, and the range of a target that has taken its place. One of them may be empty.
type Replacement struct{ Old, New Span }

// Replacements lists what differs, in order, for a person to read. Unlike a delta it never goes back in the base, so
// bytes that have moved are removed in one place and added in another. It takes the memory that DiffMemory states.
// Past maxSpans, the last one takes in the rest.
func Replacements(base, target []byte) (all []Replacement) {
	var baseEnd, targetEnd int // of the latest bytes that both have
	replaceUpTo := func(inBase, inTarget int) {
		r := Replacement{Span{baseEnd, inBase - baseEnd}, Span{targetEnd, inTarget - targetEnd}}
		if r = r.Trimmed(base, target); r.Old.Length+r.New.Length > 0 {
			all = append(all, r)
		}
	}
	at := 0
	for op := range operations(base, target) {
		start := at + len(op.insert)
		at = start + int(op.length)
		if len(all) == maxSpans-1 {
			break
		}
		from, overlap := int(op.from), 0
		// Repeated bytes match in many places, and the delta may have chosen any of them.
		if level := baseEnd + start - targetEnd; level <= len(base) && bytes.HasPrefix(base[level:], target[start:at]) {
			from = level
		} else {
			overlap = max(0, baseEnd-from)
		}
		const trust = 4 // how many bytes of the base a copy may pass over, for each of its own
		shrinkage := max(0, (len(base)-baseEnd)-(len(target)-targetEnd))
		if length := at - start; length > overlap && from-baseEnd <= start-targetEnd+shrinkage+trust*length {
			replaceUpTo(from+overlap, start+overlap)
			baseEnd, targetEnd = from+length, at
		}
	}
	replaceUpTo(len(base), len(target))
	return all
}

// Trimmed leaves out the bytes that both ranges start or end with.
func (r Replacement) Trimmed(base, target []byte) Replacement {
	before, after := r.Old.Of(base), r.New.Of(target)
	start, end, shorter := 0, 0, min(len(before), len(after))
	for start < shorter && before[start] == after[start] {
		start++
	}
	for start+end < shorter && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	return Replacement{
		Span{r.Old.Offset + start, len(before) - start - end}, Span{r.New.Offset + start, len(after) - start - end},
	}
}

// Of returns the bytes in a span.
func (s Span) Of(data []byte) []byte { return data[s.Offset:][:s.Length] }
