package nrbf

import (
	"math"
	"math/bits"
	"regexp"
	"strconv"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// primitiveType is a PrimitiveTypeEnumeration, of MS-NRBF 2.1.2.3.
type primitiveType uint8

const (
	typeBool primitiveType = iota + 1
	typeByte
	typeChar
	typeUnused
	typeDecimal
	typeDouble
	typeInt16
	typeInt32
	typeInt64
	typeSByte
	typeSingle
	typeTimeSpan
	typeDateTime
	typeUInt16
	typeUInt32
	typeUInt64
	typeNull
	typeString
)

// sizes is 0 for a type whose values differ in size.
var sizes = [typeString + 1]int64{
	typeBool: 1, typeByte: 1, typeSByte: 1, typeInt16: 2, typeUInt16: 2, typeInt32: 4, typeUInt32: 4, typeSingle: 4,
	typeInt64: 8, typeUInt64: 8, typeDouble: 8, typeTimeSpan: 8, typeDateTime: 8,
}

func (p *parser) primitiveType() primitiveType {
	t := primitiveType(p.U8())
	if t == 0 || t == typeUnused || t > typeString {
		p.Fail(decode.ErrSyntax)
		return typeByte
	}
	return t
}

// prefixed reads a string whose length takes seven bits a byte.
func (p *parser) prefixed() []byte {
	var n int64
	for shift := 0; shift < 35; shift += 7 {
		c := p.U8()
		n |= int64(c&0x7f) << shift
		if c < 0x80 && n <= math.MaxInt32 {
			return p.Take(n)
		} else if c < 0x80 {
			break
		}
	}
	p.Fail(decode.ErrSyntax)
	return nil
}

// primitive steps over a value, and returns where it is. Only a remoting message may hold a Null.
func (p *parser) primitive(t primitiveType) graphValue {
	v := graphValue{primitive: t, n: p.At}
	if t == typeNull && len(p.open) == 0 {
		return graphValue{n: 1}
	}
	p.skip(t, 1)
	return v
}

func (p *parser) skip(t primitiveType, count int) {
	if size := sizes[t]; size > 0 {
		p.Take(size * int64(count))
		return
	}
	for ; count > 0 && p.Err == nil; count-- {
		switch t {
		case typeChar: // UTF-8, in which four bytes are two of .NET's characters
			size := bits.LeadingZeros8(^p.U8())
			p.Take(int64(max(size-1, 0)))
			if size == 4 {
				count--
			}
		case typeDecimal, typeString:
			p.prefixed()
		default:
			p.Fail(decode.ErrSyntax)
		}
	}
}

var decimalText = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

// spell reads the primitive at the cursor, and returns it as a tree has it.
func (p *parser) spell(t primitiveType) (tree.Kind, string) {
	start := p.At
	switch t {
	case typeBool:
		return tree.Bool, strconv.FormatBool(p.U8() != 0)
	case typeByte:
		return unsigned(uint64(p.U8()))
	case typeUInt16:
		return unsigned(uint64(p.U16()))
	case typeUInt32:
		return unsigned(uint64(p.U32()))
	case typeUInt64:
		return unsigned(p.U64())
	case typeSByte:
		return signed(int64(int8(p.U8())))
	case typeInt16:
		return signed(int64(int16(p.U16())))
	case typeInt32:
		return signed(int64(p.i32()))
	case typeInt64:
		return signed(int64(p.U64()))
	case typeSingle:
		return tree.Number, decode.FormatFloat(float64(math.Float32frombits(p.U32())), 32)
	case typeDouble:
		return tree.Number, decode.FormatFloat(math.Float64frombits(p.U64()), 64)
	case typeTimeSpan:
		return tree.String, decode.TicksDuration(int64(p.U64()))
	case typeDateTime:
		v := p.U64()
		return tree.String, decode.TicksDate(int64(v&(1<<tickBits-1))) + dateKinds[v>>tickBits]
	case typeChar:
		p.skip(t, 1)
		return tree.String, string(p.Data[start:p.At])
	}
	text := p.prefixed()
	if t == typeDecimal && decimalText.Match(text) {
		return tree.Number, string(text)
	}
	return tree.String, string(text)
}

func signed(v int64) (tree.Kind, string) { return tree.Number, strconv.FormatInt(v, 10) }

func unsigned(v uint64) (tree.Kind, string) { return tree.Number, strconv.FormatUint(v, 10) }
