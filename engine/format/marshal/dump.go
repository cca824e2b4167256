package marshal

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
)

// These kinds are of values that are a part of their object, and have no type byte of their own.
const (
	partContent = iota + 1 // the string, array or hash itself, without its class and its variables
	partCells              // the numbers of a Table
	partInt16
	partInt32
	partDouble
)

var partSizes = [...]int{partInt16: 2, partInt32: 4, partDouble: 8}

// dumpLayout names the numbers that a class of RPG Maker dumps itself as.
type dumpLayout struct {
	part  byte
	names []string
}

var dumpLayouts = map[string]dumpLayout{
	"Color": {partDouble, []string{"red", "green", "blue", "alpha"}},
	"Tone":  {partDouble, []string{"red", "green", "blue", "gray"}},
	"Rect":  {partInt32, []string{"x", "y", "width", "height"}},
}

// A Table has the number of its dimensions, the size of each, and the number of its cells. Those follow.
const tableCountAt, tableHeader = 16, 20

func (o *object) int32At(at int) int {
	return int(int32(binary.LittleEndian.Uint32([]byte(o.data[at : at+4]))))
}

func (o *object) part(kind byte, at int) *value {
	size := len(o.data) - at
	if partSizes[kind] > 0 {
		size = partSizes[kind]
	}
	return &value{object: o, kind: kind, number: int64(at), from: o.dataAt + at, to: o.dataAt + at + size}
}

// dumpFields returns the numbers of a dump that we know, and else its bytes.
func (o *object) dumpFields() (fields []field) {
	size := len(o.data)
	if o.class.data == "Table" && size >= tableHeader && 2*o.int32At(tableCountAt) == size-tableHeader {
		return []field{{Name: "$size", Value: o.tableSize()}, {Name: "data", Value: o.part(partCells, tableHeader)}}
	}
	layout, known := dumpLayouts[o.class.data]
	if !known || size != partSizes[layout.part]*len(layout.names) {
		return []field{{Name: "data", Value: o.part(partContent, 0)}}
	}
	for i, name := range layout.names {
		fields = append(fields, field{Name: name, Value: o.part(layout.part, i*partSizes[layout.part])})
	}
	return fields
}

// tableSize makes up a string such as 20x15x3.
func (o *object) tableSize() *value {
	const mostDimensions = 3
	var sizes []string
	for i := range min(o.int32At(0), mostDimensions) {
		sizes = append(sizes, strconv.Itoa(o.int32At(4+4*i)))
	}
	return &value{object: &object{kind: kindString, data: strings.Join(sizes, "x")}}
}

// dumpedNumber spells a number that is a part of a dump.
func (v *value) dumpedNumber() string {
	at, data := int(v.number), v.object.data
	switch v.kind {
	case partInt16:
		return strconv.Itoa(int(int16(binary.LittleEndian.Uint16([]byte(data[at : at+2])))))
	case partDouble:
		return decode.FormatFloat(math.Float64frombits(binary.LittleEndian.Uint64([]byte(data[at:at+8]))), 64)
	}
	return strconv.Itoa(v.object.int32At(at))
}

// packNumber returns the bytes of a number that is a part of a dump.
func packNumber(part byte, number edit.Value) ([]byte, error) {
	switch part {
	case partInt16:
		n, err := number.Int(16)
		return binary.LittleEndian.AppendUint16(nil, uint16(n)), err
	case partInt32:
		n, err := number.Int(32)
		return binary.LittleEndian.AppendUint32(nil, uint32(n)), err
	}
	f, err := number.Float(64)
	return binary.LittleEndian.AppendUint64(nil, math.Float64bits(f)), err
}
