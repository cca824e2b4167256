package layer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/layer/textenc"
)

// PartsName is the name of the layer that is several Base64 texts. Nothing of its own shows where it ends.
const PartsName = "base64-parts"

const (
	maxSeparator = 8
	// partsTried is how many parts are unwrapped to see whether the file is what it looks like.
	partsTried = 4
	// minPart is the length of the shortest part that is tried, and minBinaryPart that of one which need not be text.
	// A long word is valid Base64, and now and then decodes to a few bytes of some format.
	minPart, minBinaryPart = 8, 24
)

// usualLineLens are the widths at which encoders break the lines of a single text.
var usualLineLens = []int{60, 64, 72, 76, 80}

// unwrapBase64Parts splits Base64 texts that a separator or line ends join. Each member is one of those texts, and so
// has a base64 layer of its own.
func unwrapBase64Parts(data []byte, opts Options) (unwrapped, error) {
	separator := findSeparator(data)
	if separator == nil {
		return unwrapped{}, errOther
	}
	if count := bytes.Count(data, separator); count == 0 || count > maxMembers {
		return unwrapped{}, errOther
	}
	var parts [][]byte
	var starts []int
	at := 0
	for part := range bytes.SplitSeq(data, separator) {
		if digits := bareDigits(part); slices.ContainsFunc(digits, isNoDigit) {
			return unwrapped{}, errOther
		} else if len(digits) > 0 {
			parts, starts = append(parts, part), append(starts, at)
		}
		at += len(part) + len(separator)
	}
	byLines := separator[0] == '\n'
	if len(parts) < 2 || byLines && isOneText(parts) {
		return unwrapped{}, errOther
	}
	wrap := func(file []byte) ([]byte, error) { return file, nil }
	inner := unwrapped{payload: data, borrowed: true, guessed: true, wrap: wrap, allMembers: byLines}
	for i, part := range parts {
		replace := func(text []byte) ([]byte, error) {
			if !bytes.Equal(text, part) && slices.ContainsFunc(parts, isDigest) {
				return nil, errors.New("one of its parts may be a checksum or a signature, which an edit would spoil")
			}
			return slices.Concat(data[:starts[i]], text, data[starts[i]+len(part):]), nil
		}
		inner.members = append(inner.members, Member{fmt.Sprint("part", i+1), part, replace})
	}
	return inner, nil
}

func isNoDigit(b byte) bool { return !base64Bytes[b] }

// bareDigits takes a UTF-8 byte order mark and white space off a part.
func bareDigits(part []byte) []byte {
	if e := textenc.ByMark(part); !e.Wide {
		part = part[len(e.Mark):]
	}
	return bytes.Trim(part, base64Margin)
}

// findSeparator returns the first few bytes that are no Base64 or, if there are none, a line end. It returns nil if
// the data is no text of parts.
func findSeparator(data []byte) []byte {
	if start := bareDigits(head(data)); len(start) == 0 || isNoDigit(start[0]) || isOtherDigits(start) {
		return nil
	}
	text := bareDigits(data)
	from := slices.IndexFunc(text, isNoDigit)
	if from < 0 {
		return []byte("\n")
	}
	to := from
	for to < len(text) && to-from <= maxSeparator && isNoDigit(text[to]) {
		to++
	}
	if separator := text[from:to]; len(separator) <= maxSeparator && isText(separator) {
		return separator
	}
	return nil
}

// isOneText reports whether lines are those of a single text that its encoder has broken up.
func isOneText(lines [][]byte) bool {
	width := len(bareDigits(lines[0]))
	irregular := func(line []byte) bool { return len(bareDigits(line)) != width || bytes.IndexByte(line, '=') >= 0 }
	last := len(lines) - 1
	return slices.Contains(usualLineLens, width) && len(bareDigits(lines[last])) <= width &&
		!slices.ContainsFunc(lines[:last], irregular)
}

// isDigest reports whether a part has the size of a common digest, in hex or as Base64 of bytes that are no save.
func isDigest(part []byte) bool {
	sizes := []int{16, 20, 32, 48, 64}
	digits := bareDigits(part)
	if len(bytes.TrimLeft(digits, "0123456789abcdefABCDEF")) == 0 {
		return len(digits) >= 8
	}
	if len(digits) > 2*slices.Max(sizes) {
		return false
	}
	inner, err := unwrapBase64(digits, Options{})
	sum := inner.payload
	return err == nil && slices.Contains(sizes, len(sum)) && looksRandom(sum) && !IsGzip(sum) && !startsZlib(sum)
}

// followParts reports whether the members of a guessed archive bear it out: one of the first few must be Base64 of
// something. With allMembers each of those must, since the lines of a single text would otherwise pass.
func (p *peeler) followParts(inner unwrapped, opts Options, depth int) bool {
	inUse := opts.claim.Taken()
	defer opts.claim.DropTo(inUse)
	tried := 0
	for i, m := range inner.members {
		// The last part may be cut so short that it shows nothing.
		isLast := i == len(inner.members)-1 && i > 1
		if tried == partsTried || isLast && inner.allMembers {
			break
		} else if len(m.Data) < minPart && !inner.allMembers {
			continue
		}
		tried++
		under := p.peel(m.Data, opts, depth+1)
		opens := len(under.Layers) > 0 && (len(m.Data) >= minBinaryPart || isText(under.Payload))
		if opens != inner.allMembers {
			return opens
		}
		opts.claim.DropTo(inUse)
	}
	return inner.allMembers
}
