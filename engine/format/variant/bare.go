package variant

import (
	"encoding/binary"
	"math"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godotbin"
)

// leastBareEvidence is that of a list of two numbers. Less is as likely to be a few counters of some other format.
const leastBareEvidence = 3

func newBareParser(payload []byte, types []valueType, b *decode.Builder) *parser {
	cursor := decode.Cursor{Data: payload, Order: binary.LittleEndian}
	return &parser{Cursor: cursor, types: types, b: b, end: math.MaxInt32}
}

// findBare returns the parser that has read a convincing value from the start of a payload, or nil.
func findBare(payload []byte) *parser {
	id := int(payload[0])
	if payload[1] != 0 || payload[3] != 0 {
		return nil
	}
	for _, types := range [][]valueType{types3, types4} {
		if id >= len(types) {
			continue
		}
		// Numbers and packed arrays are left out, since any bytes would pass for them.
		kind := types[id].kind
		container := kind == godotbin.Dictionary || kind == godotbin.Array
		if !container && kind != godotbin.Object && kind != godotbin.String && kind != godotbin.Strings {
			continue
		}
		p := newBareParser(payload, types, nil)
		p.value(0)
		exact := p.Err == nil && p.Left() == 0
		regular := container && p.evidence >= leastBareEvidence && p.nils <= p.evidence
		if exact && (p.worded || regular) || container && p.worded && p.evidence > sureEvidence {
			return p
		}
	}
	return nil
}

// readBare reads the value that findBare has found. With no length and no signature, one that ends early is in doubt.
func readBare(found *parser, b *decode.Builder) decode.Reading {
	if b != nil {
		newBareParser(found.Data, found.types, b).value(0)
	}
	return decode.End("Godot's var_to_bytes", &found.Cursor, b).Doubted()
}
