package format

import (
	"encoding/binary"
	"errors"

	"savescope/engine/tree"
)

// Godot's store_var has no signature, so a reading gathers evidence: a point for each header but nil's,
// which any run of zeros has, and more for text and for a length that comes out right.
const (
	variantTextEvidence   = 6
	variantLengthEvidence = 6
	variantSure           = 8

	variantSureWithoutText = 24
)

// variantFile is the outcome of reading a payload with one version's types.
type variantFile struct {
	types    []variantType
	reached  int   // where the last convincing value ends, or stops
	evidence int   // up to there
	err      error // why it stops, if it does so inside a convincing value
	sure     bool  // that value is unlike a table of small numbers, each of which would pass for a header
}

// readVariant never proves a file whole: a game may store several values in a row, and one that is cut
// between two looks like a file of fewer.
func readVariant(payload []byte, b *builder) (reading, bool) {
	if len(payload) < 8 || payload[0]%4 != 0 || int(payload[4]) >= len(variantTypes4) || payload[5] != 0 || payload[7] != 0 {
		return reading{}, false
	}
	// A tie goes to Godot 3: where both fit, it has found a structure in what are arbitrary floats to Godot 4.
	file := variantScan(payload, variantTypes3, nil)
	if file.err != nil || file.reached < len(payload) {
		four := variantScan(payload, variantTypes4, nil)
		if four.reached > file.reached || four.reached == file.reached && four.err == nil {
			file = four
		}
	}
	complete := file.err == nil && file.reached == len(payload)
	if !complete && file.evidence < variantSure {
		return reading{}, false
	}
	if b != nil {
		variantScan(payload, file.types, b)
	}
	if b.mark() > 1 {
		b.close(tree.List, 0)
	}
	switch {
	case complete:
		return reading{}, true
	case file.err != nil:
		r := stopped("Godot's store_var", file.err, file.reached, len(payload))
		if !file.sure {
			r = r.doubted()
		}
		return r, true
	}
	// A game may follow its values with store_32, store_line and the like.
	b.name("godot")
	b.text(tree.Bytes, payload[file.reached:])
	b.name("trailing")
	b.close(tree.Object, 0)
	return followed("Godot's store_var", Opaque, file.reached), true
}

// variantScan reads values, each after its length, for as long as they are convincing.
func variantScan(payload []byte, types []variantType, b *builder) variantFile {
	file := variantFile{types: types}
	for len(payload)-file.reached >= 8 {
		start, mark := file.reached+4, b.mark()
		length := int64(binary.LittleEndian.Uint32(payload[file.reached:]))
		if length%4 != 0 || length >= 1<<31 {
			break
		}
		p := variantParser{types: types, b: b, end: int64(start) + length}
		p.cursor = cursor{data: payload[:min(p.end, int64(len(payload)))], at: start, order: binary.LittleEndian}
		p.value(0)
		if p.err == nil && int64(p.at) != p.end || errors.Is(p.err, errEarlyEnd) && p.end <= int64(len(payload)) {
			p.err = errSyntax
		}
		if p.err == nil {
			file.reached, file.evidence = p.at, file.evidence+p.evidence+variantLengthEvidence
			continue
		}
		if p.evidence < variantSure && !errors.Is(p.err, errTooDeep) {
			b.drop(mark)
		} else {
			file.reached, file.evidence, file.err = p.at, file.evidence+p.evidence, p.err
			file.sure = p.worded || p.nils == 0 && p.evidence >= variantSureWithoutText
		}
		break
	}
	return file
}
