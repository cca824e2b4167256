// Package msgpackfmt reads and edits MessagePack.
// It knows nothing of layers, and of CBOR only what its caller gives it.
package msgpackfmt

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/packed"
	"savescope/engine/tree"
)

// timestamp is the type of the one extension that the specification has.
const timestamp = -1

// Grammar returns what another format with no signature needs to tell itself from MessagePack.
func Grammar() packed.Grammar { return packed.Grammar{Name: "MessagePack", Starts: starts, Walk: walk} }

// Reader returns the reader of MessagePack. It turns down a payload that the rival format explains better.
func Reader(rival packed.Grammar) decode.Reader {
	own := Grammar()
	return func(payload []byte, b *decode.Builder) (decode.Reading, bool) { return own.Guess(payload, b, rival) }
}

// starts reports whether a payload starts as a map or an array with something in it.
func starts(payload []byte) bool {
	return len(payload) > 1 && (isMap(payload[0]) || isArray(payload[0])) &&
		payload[0] != msgpcode.FixedMapLow && payload[0] != msgpcode.FixedArrayLow
}

func isMap(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
}

func isArray(code byte) bool {
	return msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
}

// walker has the library read each head and scalar. The nesting is ours, since the library's has no bound and
// loses the order of keys; so are the contents of strings, for which it allocates before it has seen the bytes.
type walker struct {
	packed.Walk
	reader  *bytes.Reader
	decoder *msgpack.Decoder
}

func walk(payload []byte, b *decode.Builder) *packed.Walk {
	p := &walker{Walk: packed.Walk{Cursor: decode.Cursor{Data: payload}, B: b}, reader: bytes.NewReader(payload)}
	p.decoder = msgpack.NewDecoder(p.reader) // it does not read ahead of a reader that can unread
	p.Element(func() { p.value(0) })
	return &p.Walk
}

// readWith runs one of the decoder's methods at the cursor, and moves the cursor past what it read.
func readWith[T any](p *walker, read func() (T, error)) T {
	p.reader.Reset(p.Data[p.At:])
	v, err := read()
	p.At = len(p.Data) - p.reader.Len()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		p.Fail(decode.ErrEarlyEnd)
	} else if err != nil {
		p.Fail(decode.ErrSyntax)
	}
	return v
}

func (p *walker) value(depth int) {
	if depth > tree.MaxDepth {
		p.Fail(decode.ErrTooDeep)
	}
	if p.Count(1, 1) == 0 {
		return
	}
	start, code := p.At, p.Data[p.At]
	switch {
	case isMap(code):
		p.container(tree.Object, readWith(p, p.decoder.DecodeMapLen), depth)
	case isArray(code):
		p.container(tree.List, readWith(p, p.decoder.DecodeArrayLen), depth)
	case msgpcode.IsString(code):
		p.String(p.Take(int64(readWith(p, p.decoder.DecodeBytesLen))))
	case msgpcode.IsBin(code):
		p.Blob(p.Take(int64(readWith(p, p.decoder.DecodeBytesLen))))
	case msgpcode.IsExt(code):
		p.extension()
		return
	case code == msgpcode.Nil:
		p.At++
		p.Weigh(packed.Rare)
		p.B.Null()
	case code == msgpcode.False, code == msgpcode.True:
		p.Weigh(packed.Rare)
		p.B.Bool(readWith(p, p.decoder.DecodeBool))
	case code == msgpcode.Float:
		p.Float(float64(readWith(p, p.decoder.DecodeFloat32)), 32)
	case code == msgpcode.Double:
		p.Float(readWith(p, p.decoder.DecodeFloat64), 64)
	case code == msgpcode.Uint64:
		n := readWith(p, p.decoder.DecodeUint64)
		p.WeighInteger(n, p.At-start)
		p.B.Uint(n)
	default:
		n := readWith(p, p.decoder.DecodeInt64)
		if n < 0 && p.At-start == 1 {
			p.Weigh(packed.Common)
		} else {
			p.WeighInteger(uint64(max(n, ^n)), p.At-start)
		}
		p.B.Int(n)
	}
	p.B.Span(start, p.At)
}

func (p *walker) container(kind tree.Kind, n, depth int) {
	if n < 0 { // past the range of a 32-bit int
		p.Fail(decode.ErrEarlyEnd)
	}
	first := p.At
	mark, value := p.B.Mark(), func() { p.value(depth + 1) }
	for i := 0; i < n && p.Err == nil; i++ {
		if kind == tree.Object {
			p.Member(value)
		} else {
			p.Element(value)
		}
	}
	p.Close(kind, mark)
	p.B.Inner(first, p.At)
}

func (p *walker) extension() {
	var kind int8
	start := p.At
	data := p.Take(int64(readWith(p, func() (length int, err error) {
		kind, length, err = p.decoder.DecodeExtHeader()
		return length, err
	})))
	if kind == timestamp && (len(data) == 4 || len(data) == 8 || len(data) == 12) {
		p.Weigh(packed.Rare)
		if p.B != nil {
			p.At = start
			p.B.Leaf(tree.String, readWith(p, p.decoder.DecodeTime).UTC().Format(time.RFC3339Nano))
			p.B.Span(start, p.At)
		}
		return
	}
	p.Weigh(packed.Common)
	mark := p.B.Mark()
	p.B.Int(int64(kind))
	dataAt := p.At - len(data)
	p.B.SpanAs(dataAt-1, dataAt, packed.Part)
	p.B.Name("$ext")
	p.B.Text(tree.Bytes, data)
	p.B.SpanAs(dataAt, p.At, packed.Part)
	p.B.Name("data")
	p.B.Close(tree.Object, mark)
	p.B.SpanAs(start, p.At, packed.Wrapper)
}
