// Package variant reads and edits the values that Godot 3 and 4 write with store_var and var_to_bytes.
// It knows nothing of layers or of other formats.
package variant

import (
	"encoding/binary"
	"errors"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/godotbin"
	"savescope/engine/tree"
)

// Godot's store_var has no signature, so a reading gathers evidence: a point for each header but nil's,
// which any run of zeros has, and more for text and for a length that comes out right.
const (
	textEvidence   = 6
	lengthEvidence = 6
	sureEvidence   = 8

	sureEvidenceWithoutText = 24
)

// scanResult is the outcome of reading a payload with one version's types.
type scanResult struct {
	types    []valueType
	reached  int   // where the last convincing value ends, or stops
	evidence int   // up to there
	err      error // why it stops, if it does so inside a convincing value
	sure     bool  // that value is unlike a table of small numbers, each of which would pass for a header
}

// Read reads the values of store_var, each of which follows its length, or the one value of var_to_bytes.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	if len(payload) < 8 {
		return decode.Reading{}, false
	}
	file, bare := find(payload)
	if bare != nil {
		return readBare(bare, b), true
	}
	return readStored(payload, file, b)
}

// find returns the scan of a payload as store_var's, and a parser if var_to_bytes fits it better.
func find(payload []byte) (file scanResult, bare *parser) {
	file = findStored(payload)
	if file.complete(payload) {
		return file, nil
	}
	if bare = findBare(payload); bare != nil && bare.At > file.reached {
		return file, bare
	}
	return file, nil
}

func (r scanResult) complete(payload []byte) bool { return r.err == nil && r.reached == len(payload) }

// findStored returns the scan of the version of Godot that gets further.
func findStored(payload []byte) scanResult {
	if payload[0]%4 != 0 || int(payload[4]) >= len(types4) || payload[5] != 0 || payload[7] != 0 {
		return scanResult{}
	}
	// A tie goes to Godot 3: where both fit, it has found a structure in what are arbitrary floats to Godot 4.
	file := scan(payload, types3, nil)
	if file.complete(payload) {
		return file
	}
	four := scan(payload, types4, nil)
	if four.reached > file.reached || four.reached == file.reached && four.err == nil {
		return four
	}
	return file
}

// readStored never proves a file whole: a game may store several values in a row, and a file that is cut between two
// looks like a file of fewer.
func readStored(payload []byte, file scanResult, b *decode.Builder) (decode.Reading, bool) {
	complete := file.complete(payload)
	if !complete && file.evidence < sureEvidence {
		return decode.Reading{}, false
	}
	if b != nil {
		scan(payload, file.types, b)
	}
	if b.Mark() > 1 {
		b.Close(tree.List, 0)
		b.SpanAs(0, file.reached, godotbin.Sequence)
	}
	switch {
	case complete:
		return decode.Reading{}, true
	case file.err != nil:
		r := decode.Stopped("Godot's store_var", file.err, file.reached, len(payload))
		if !file.sure {
			r = r.Doubted()
		}
		return r, true
	}
	// A game may follow its values with store_32, store_line and the like.
	b.Name("godot")
	b.Text(tree.Bytes, payload[file.reached:])
	b.Span(file.reached, len(payload))
	b.Name("trailing")
	b.Close(tree.Object, 0)
	return decode.Followed("Godot's store_var", decode.Opaque, file.reached), true
}

// scan reads values, each after its length, for as long as they are convincing.
func scan(payload []byte, types []valueType, b *decode.Builder) scanResult {
	file := scanResult{types: types}
	for len(payload)-file.reached >= 8 {
		start, mark := file.reached+4, b.Mark()
		length := int64(binary.LittleEndian.Uint32(payload[file.reached:]))
		if length%4 != 0 || length >= 1<<31 {
			break
		}
		p := parser{types: types, b: b, end: int64(start) + length}
		data := payload[:min(p.end, int64(len(payload)))]
		p.Cursor = decode.Cursor{Data: data, At: start, Order: binary.LittleEndian}
		p.value(0)
		if p.Err == nil && int64(p.At) != p.end || p.Early() && p.end <= int64(len(payload)) {
			p.Err = decode.ErrSyntax
		}
		if p.Err == nil {
			b.Member(file.reached, p.At)
			b.Length(decode.Number{At: file.reached, Width: 4}, start, p.At)
			file.reached, file.evidence = p.At, file.evidence+p.evidence+lengthEvidence
			continue
		}
		if p.evidence < sureEvidence && !errors.Is(p.Err, decode.ErrTooDeep) {
			b.Drop(mark)
		} else {
			file.reached, file.evidence, file.err = p.At, file.evidence+p.evidence, p.Err
			file.sure = p.worded || p.nils == 0 && p.evidence >= sureEvidenceWithoutText
		}
		break
	}
	return file
}
