// Package protofmt reads and edits Protocol Buffers with no schema, by field number. Nearly any bytes may pass for a
// message, and one that is cut between two fields is another, so it is never guessed and proves nothing.
package protofmt

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// The Forms of a value.
const (
	formVarint uint8 = iota + 1
	formFixed32
	formFixed64
	formFloat
	formDouble
	formLength // a string, bytes or a message
	formGroup
)

// Read is a decode.Reader. It claims every payload that is not empty.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	whole := decode.Range{To: len(payload)}
	o := outlineOf(payload, whole, 0)
	if o.err != nil {
		r := decode.Stopped("protobuf", o.err, o.stopsAt, len(payload))
		r.Proof = decode.Unparsed
		return r, true
	}
	if b != nil && len(payload) > 0 {
		reader{payload, b}.message(whole, o, 0)
	}
	return decode.Reading{}, len(payload) > 0
}

// reader builds the tree of a payload whose outline is sound.
type reader struct {
	payload []byte
	b       *decode.Builder
}

// message adds an object with the fields in order of number. A number that comes several times is a list.
func (r reader) message(at decode.Range, o outline, depth int) {
	start := r.b.Mark()
	var current run
	add := func(f field) {
		if f.number != current.number {
			r.endRun(current)
			current = run{number: f.number, mark: r.b.Mark()}
		}
		r.value(f, depth)
		current.count++
	}
	if o.unordered {
		r.eachByNumber(at, o.count, depth, add)
	} else {
		r.each(at, depth, add)
	}
	r.endRun(current)
	r.b.Close(tree.Object, start)
}

// run is the fields of one number.
type run struct {
	number      protowire.Number
	mark, count int
}

func (r reader) endRun(fields run) {
	if fields.count == 0 {
		return
	}
	if fields.count > 1 {
		r.b.Close(tree.List, fields.mark)
		if list := r.b.Last(); list != nil {
			list.Repeated = true
		}
	}
	r.b.Name(strconv.Itoa(int(fields.number)))
}

func (r reader) each(message decode.Range, depth int, visit func(field)) {
	for at := message.From; at < message.To && r.b.Budget().Room() >= 0; {
		f, _ := fieldAt(r.payload[:message.To], at, depth) // its outline has met any error
		visit(f)
		at = f.member.To
	}
}

func (r reader) eachByNumber(message decode.Range, count, depth int, visit func(field)) {
	type place struct {
		number protowire.Number
		at     int
	}
	size := count * int(unsafe.Sizeof(place{}))
	if !r.b.Budget().AllowsBlock(size) || !r.b.Budget().SpendScratch(size) {
		return
	}
	places := make([]place, 0, count)
	r.each(message, depth, func(f field) { places = append(places, place{f.number, f.member.From}) })
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.number, b.number), a.at-b.at) })
	for _, p := range places {
		f, _ := fieldAt(r.payload[:message.To], p.at, depth) // its outline has met any error
		visit(f)
	}
}

func (r reader) value(f field, depth int) {
	content := r.payload[f.content.From:f.content.To]
	var form uint8
	switch f.wire {
	case protowire.BytesType:
		form = formLength
		r.delimited(f.content, depth+1)
	case protowire.StartGroupType:
		form = formGroup
		r.message(f.content, outlineOf(r.payload, f.content, depth+1), depth+1)
	case protowire.VarintType:
		form = formVarint
		v, _ := protowire.ConsumeVarint(content)
		r.b.Int(int64(v))
	default:
		form = r.fixed(content)
	}
	r.b.SpanAs(f.content.From, f.content.To, form)
	r.b.Member(f.member.From, f.member.To)
	if form == formLength {
		length := decode.Number{At: f.tagEnd, Width: f.content.From - f.tagEnd, Coding: decode.Varint}
		r.b.Length(length, f.content.From, f.content.To)
	}
}

// delimited adds a message, a string or bytes.
func (r reader) delimited(at decode.Range, depth int) {
	content := r.payload[at.From:at.To]
	switch o := outlineOf(r.payload, at, depth); {
	case depth <= maxDepth && o.isMessage(content):
		r.message(at, o, depth)
	case isText(content):
		r.b.Text(tree.String, content)
	default:
		r.b.Text(tree.Bytes, content)
	}
}

// fixed adds a number of 4 or 8 bytes, and returns its Form.
func (r reader) fixed(content []byte) uint8 {
	if len(content) == 4 {
		bits := binary.LittleEndian.Uint32(content)
		if f := float64(math.Float32frombits(bits)); isLikelyFloat(f) {
			r.b.Float(f, 32)
			return formFloat
		}
		r.b.Int(int64(int32(bits)))
		return formFixed32
	}
	bits := binary.LittleEndian.Uint64(content)
	if f := math.Float64frombits(bits); isLikelyFloat(f) {
		r.b.Float(f, 64)
		return formDouble
	}
	r.b.Int(int64(bits))
	return formFixed64
}
