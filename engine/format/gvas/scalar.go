package gvas

import (
	"fmt"
	"math"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// Each of these is a readFunc for a value that has no children.

func readBool(r *reader) {
	r.b.Bool(r.U8() != 0)
	r.span(formBool)
}

func readInt8(r *reader) {
	r.b.Int(int64(int8(r.U8())))
	r.span(formInt8)
}

func readInt16(r *reader) {
	r.b.Int(int64(int16(r.U16())))
	r.span(formInt16)
}

func readInt32(r *reader) {
	r.b.Int(int64(r.i32()))
	r.span(formInt32)
}

func readInt64(r *reader) {
	r.b.Int(int64(r.U64()))
	r.span(formInt64)
}

func readByte(r *reader) {
	r.b.Uint(uint64(r.U8()))
	r.span(formUint8)
}

func readUint16(r *reader) {
	r.b.Uint(uint64(r.U16()))
	r.span(formUint16)
}

func readUint32(r *reader) {
	r.b.Uint(uint64(r.U32()))
	r.span(formUint32)
}

func readUint64(r *reader) {
	r.b.Uint(r.U64())
	r.span(formUint64)
}

func readFloat(r *reader) {
	r.b.Float(float64(math.Float32frombits(r.U32())), 32)
	r.span(formFloat)
}

func readDouble(r *reader) {
	r.b.Float(math.Float64frombits(r.U64()), 64)
	r.span(formDouble)
}

func readDuration(r *reader) {
	r.b.Leaf(tree.String, decode.TicksDuration(int64(r.U64())))
	r.span(formDuration)
}

func readDate(r *reader) {
	ticks := r.U64()
	if r.b != nil {
		r.b.Leaf(tree.String, decode.TicksDate(int64(ticks)))
		r.span(formDate)
	}
}

// readGUID spells a GUID as FGuid::ToString does.
func readGUID(r *reader) {
	a, b, c, d := r.U32(), r.U32(), r.U32(), r.U32()
	if r.b != nil {
		r.b.Leaf(tree.String, fmt.Sprintf("%08X%08X%08X%08X", a, b, c, d))
		r.span(formGUID)
	}
}

func readEnum(r *reader) { addString(r, formEnum, (*reader).name) }

func readName(r *reader) { addString(r, formName, (*reader).string) }

func readString(r *reader) { addString(r, formString, (*reader).string) }

func readUTF8(r *reader) { addString(r, formUTF8, (*reader).unterminated) }

func readAssetPath(r *reader) {
	addString(r, formAssetPath, func(r *reader) string { return r.name() + "." + r.name() })
}

// addString adds what a function reads. The span takes in every byte that the function has read.
func addString(r *reader, form uint8, read func(*reader) string) {
	from := r.At
	r.b.Leaf(tree.String, read(r))
	r.b.SpanAs(from, r.At, form)
}
