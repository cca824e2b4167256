package gvas

import (
	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// textLayout reads an FText. Its layout goes by custom versions that games renumber, so each age is tried.
type textLayout struct {
	invariant     bool // a text with no history may still have a string
	alwaysSign    bool // the options of a number have that flag
	wideArguments bool // a Blueprint's integer argument has 64 bits
}

var textReadings = []readFunc{
	textLayout{invariant: true, alwaysSign: true, wideArguments: true}.read,
	textLayout{invariant: true, alwaysSign: true}.read,
	textLayout{alwaysSign: true}.read,
	textLayout{}.read,
}

// How a text came about.
const (
	historyBase = iota
	historyNamedFormat
	historyOrderedFormat
	historyArgumentFormat
	historyNumber
	historyPercent
	historyCurrency
	historyDate
	historyTime
	historyDateTime
	historyTransform
	historyStringTable
	historyNone = 255
)

// read adds a plain text as its string, and a computed one as what it is computed from.
func (t textLayout) read(r *reader) {
	r.U32() // flags
	from := r.At
	switch history := r.U8(); history {
	case historyNone:
		if t.invariant && r.flag() {
			readString(r)
		} else {
			r.b.Leaf(tree.String, "")
			r.b.SpanAs(from, r.At, formNoText)
		}
	case historyBase:
		r.string() // the namespace and
		r.string() // the key of its translations
		readString(r)
	default:
		r.nest(tree.Object, func() { t.computed(r, history) })
	}
}

func (t textLayout) computed(r *reader, history uint8) {
	switch history {
	case historyNamedFormat, historyArgumentFormat:
		r.field("format", t.read)
		r.repeat(tree.Object, int64(r.i32()), func(r *reader) {
			readString(r)
			t.argument(r, history == historyNamedFormat || t.wideArguments)
			r.b.Pair()
		})
		r.b.Name("arguments")
	case historyOrderedFormat:
		r.field("format", t.read)
		readList(r, func(r *reader) { t.argument(r, true) })
		r.b.Name("arguments")
	case historyNumber, historyPercent, historyCurrency:
		t.number(r, history)
	case historyDate, historyTime, historyDateTime:
		r.field("time", readDate)
		if history != historyTime {
			r.field("dateStyle", readByte)
		}
		if history != historyDate {
			r.field("timeStyle", readByte)
		}
		r.field("zone", readString)
		r.field("culture", readString)
	case historyTransform:
		r.field("text", t.read)
		readBool(r)
		r.b.Name("upper")
	case historyStringTable:
		r.field("table", readString)
		r.field("key", readString)
	default:
		r.Fail(decode.ErrSyntax)
	}
}

func (t textLayout) number(r *reader, history uint8) {
	if history == historyCurrency {
		r.field("currency", readString)
	}
	t.argument(r, true)
	if history == historyPercent {
		r.b.Name("percent")
	} else {
		r.b.Name("number")
	}
	if r.flag() { // how to write it: sign, grouping, rounding and four counts of digits
		if t.alwaysSign {
			r.flag()
		}
		r.flag()
		r.Take(1 + 4*4)
	}
	r.field("culture", readString)
}

func (t textLayout) argument(r *reader, wide bool) {
	const signed, unsigned, single, double, text, gender = 0, 1, 2, 3, 4, 5
	switch kind := r.U8(); {
	case kind == signed && wide:
		readInt64(r)
	case kind == signed:
		readInt32(r)
	case kind == unsigned:
		readUint64(r)
	case kind == single:
		readFloat(r)
	case kind == double:
		readDouble(r)
	case kind == text:
		t.read(r)
	case kind == gender:
		readByte(r)
	default:
		r.Fail(decode.ErrSyntax)
	}
}
