package format

import (
	"bytes"
	"errors"
	"io"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"savescope/engine/tree"
)

func readMessagePack(payload []byte, b *builder) (reading, bool) {
	if !startsMessagePack(payload) {
		return reading{}, false
	}
	p := walkMessagePack(payload, b)
	if startsCBOR(payload) && p.yields(func() *packed { return walkCBOR(payload, nil) }) {
		return reading{}, false
	}
	return p.guess("MessagePack")
}

// startsMessagePack reports whether a payload starts as a map or an array with something in it.
func startsMessagePack(payload []byte) bool {
	return len(payload) > 1 && (msgpackMap(payload[0]) || msgpackArray(payload[0])) &&
		payload[0] != msgpcode.FixedMapLow && payload[0] != msgpcode.FixedArrayLow
}

func msgpackMap(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
}

func msgpackArray(code byte) bool {
	return msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
}

// msgpackWalker has the library read each head and scalar. The nesting is ours, since the library's has no bound and
// loses the order of keys; so are the contents of strings, for which it allocates before it has seen the bytes.
type msgpackWalker struct {
	packed
	reader  *bytes.Reader
	decoder *msgpack.Decoder
}

func walkMessagePack(payload []byte, b *builder) *packed {
	p := &msgpackWalker{packed: packed{cursor: cursor{data: payload}, b: b}, reader: bytes.NewReader(payload)}
	p.decoder = msgpack.NewDecoder(p.reader) // it does not read ahead of a reader that can unread
	p.element(func() { p.value(0) })
	return &p.packed
}

// msgpackRead runs one of the decoder's methods at the cursor, and moves the cursor past what it read.
func msgpackRead[T any](p *msgpackWalker, decode func() (T, error)) T {
	p.reader.Reset(p.data[p.at:])
	v, err := decode()
	p.at = len(p.data) - p.reader.Len()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		p.fail(errEarlyEnd)
	} else if err != nil {
		p.fail(errSyntax)
	}
	return v
}

func (p *msgpackWalker) value(depth int) {
	if depth > tree.MaxDepth {
		p.fail(errTooDeep)
	}
	if p.count(1, 1) == 0 {
		return
	}
	switch start, code := p.at, p.data[p.at]; {
	case msgpackMap(code):
		p.container(tree.Object, msgpackRead(p, p.decoder.DecodeMapLen), depth)
	case msgpackArray(code):
		p.container(tree.List, msgpackRead(p, p.decoder.DecodeArrayLen), depth)
	case msgpcode.IsString(code):
		p.string(p.take(int64(msgpackRead(p, p.decoder.DecodeBytesLen))))
	case msgpcode.IsBin(code):
		p.blob(p.take(int64(msgpackRead(p, p.decoder.DecodeBytesLen))))
	case msgpcode.IsExt(code):
		p.extension()
	case code == msgpcode.Nil:
		p.at++
		p.weigh(packedRare)
		p.b.null()
	case code == msgpcode.False, code == msgpcode.True:
		p.weigh(packedRare)
		p.b.bool(msgpackRead(p, p.decoder.DecodeBool))
	case code == msgpcode.Float:
		p.float(float64(msgpackRead(p, p.decoder.DecodeFloat32)), 32)
	case code == msgpcode.Double:
		p.float(msgpackRead(p, p.decoder.DecodeFloat64), 64)
	case code == msgpcode.Uint64:
		n := msgpackRead(p, p.decoder.DecodeUint64)
		p.weighInteger(n, p.at-start)
		p.b.uint(n)
	default:
		n := msgpackRead(p, p.decoder.DecodeInt64)
		if n < 0 && p.at-start == 1 {
			p.weigh(packedCommon)
		} else {
			p.weighInteger(uint64(max(n, ^n)), p.at-start)
		}
		p.b.int(n)
	}
}

func (p *msgpackWalker) container(kind tree.Kind, n, depth int) {
	if n < 0 { // past the range of a 32-bit int
		p.fail(errEarlyEnd)
	}
	mark, value := p.b.mark(), func() { p.value(depth + 1) }
	for i := 0; i < n && p.err == nil; i++ {
		if kind == tree.Object {
			p.member(value)
		} else {
			p.element(value)
		}
	}
	p.close(kind, mark)
}

func (p *msgpackWalker) extension() {
	const timestamp = -1
	var kind int8
	start := p.at
	data := p.take(int64(msgpackRead(p, func() (length int, err error) {
		kind, length, err = p.decoder.DecodeExtHeader()
		return length, err
	})))
	if kind == timestamp && (len(data) == 4 || len(data) == 8 || len(data) == 12) {
		if p.weigh(packedRare); p.b != nil {
			p.at = start
			p.b.leaf(tree.String, msgpackRead(p, p.decoder.DecodeTime).UTC().Format(time.RFC3339Nano))
		}
		return
	}
	p.weigh(packedCommon)
	mark := p.b.mark()
	p.b.int(int64(kind))
	p.b.name("$ext")
	p.b.text(tree.Bytes, data)
	p.b.name("data")
	p.b.close(tree.Object, mark)
}
