package protofmt

import (
	"bytes"
	"errors"
	"io"
	"math"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"savescope/engine/format/internal/decode"
)

// maxDepth is how deeply protobuf's own readers let messages nest.
const maxDepth = 100

var errTooDeep = errors.New("its protobuf groups are nested more than 100 deep")

// field is where one field is in the payload.
type field struct {
	number  protowire.Number
	wire    protowire.Type
	member  decode.Range // with its tag
	tagEnd  int
	content decode.Range // without a length, or the tag that ends a group
}

// fieldAt reads the field at an offset, which must end within data. With an error, member.To is the place of the fault.
func fieldAt(data []byte, at, depth int) (f field, err error) {
	f.member = decode.Range{From: at, To: at}
	number, wire, size := protowire.ConsumeTag(data[at:])
	if size < 0 || number > protowire.MaxValidNumber {
		return f, wireError(size)
	}
	f.number, f.wire, f.tagEnd = number, wire, at+size
	f.content.From = f.tagEnd
	rest := data[f.tagEnd:]
	switch wire {
	case protowire.StartGroupType:
		return groupAt(data, f, depth)
	case protowire.EndGroupType:
		size = 0
	case protowire.BytesType:
		var content []byte
		content, size = protowire.ConsumeBytes(rest)
		f.content.From += size - len(content)
	default:
		size = protowire.ConsumeFieldValue(number, wire, rest)
	}
	if size < 0 {
		return f, wireError(size)
	}
	f.content.To, f.member.To = f.tagEnd+size, f.tagEnd+size
	return f, nil
}

// groupAt finds the end of a group whose first tag has been read.
func groupAt(data []byte, group field, depth int) (field, error) {
	if depth >= maxDepth {
		return group, errTooDeep
	}
	for at := group.tagEnd; ; at = group.member.To {
		inner, err := fieldAt(data, at, depth+1)
		group.content.To, group.member.To = at, inner.member.To
		switch {
		case err != nil:
			return group, err
		case inner.wire != protowire.EndGroupType:
		case inner.number == group.number:
			return group, nil
		default:
			return group, decode.ErrSyntax
		}
	}
}

func wireError(code int) error {
	if errors.Is(protowire.ParseError(code), io.ErrUnexpectedEOF) {
		return decode.ErrEarlyEnd
	}
	return decode.ErrSyntax
}

// outline is what a pass over a message's own fields has found.
type outline struct {
	count     int
	first     protowire.Type
	highest   protowire.Number
	unordered bool // some field comes after one with a higher number
	padded    bool // some tag is longer than a writer would make it
	stopsAt   int
	err       error
}

func outlineOf(payload []byte, message decode.Range, depth int) (o outline) {
	for at := message.From; at < message.To; o.count++ {
		f, err := fieldAt(payload[:message.To], at, depth)
		if err == nil && f.wire == protowire.EndGroupType {
			f.member.To, err = at, decode.ErrSyntax
		}
		if err != nil {
			o.stopsAt, o.err = f.member.To, err
			break
		}
		if o.count == 0 {
			o.first = f.wire
		}
		o.unordered = o.unordered || f.number < o.highest
		o.padded = o.padded || f.tagEnd-at > protowire.SizeTag(f.number)
		o.highest, at = max(o.highest, f.number), f.member.To
	}
	return o
}

// isMessage guesses what a field with a length holds. A short text is often a valid message too, so a text is taken for
// one only if it starts with a field whose length fits, or with white space, as fields 1 of most kinds do.
func (o outline) isMessage(content []byte) bool {
	const highestLikely = 1 << 20
	if o.err != nil || o.count == 0 || o.padded || o.highest > highestLikely {
		return false
	}
	return o.first == protowire.BytesType || content[0] < ' ' || !isText(content)
}

func isText(content []byte) bool {
	isBinary := func(r rune) bool { return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r' }
	return !bytes.ContainsFunc(content, isBinary) && utf8.Valid(content)
}

// isLikelyFloat tells a float from an integer of the same width. As a float, most integers are tiny, huge or NaN.
func isLikelyFloat(f float64) bool {
	const least, most = 1e-12, 1e20
	return f == 0 || math.IsInf(f, 0) || math.Abs(f) >= least && math.Abs(f) <= most
}
