// Package nrbf reads and edits what .NET's BinaryFormatter writes (MS-NRBF).
// It knows nothing of layers or of other formats.
package nrbf

import (
	"bytes"
	"encoding/binary"
	"errors"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

// header starts every stream of BinaryFormatter: root object 1, no remoting headers, version 1.0.
const header = "\x00\x01\x00\x00\x00\xff\xff\xff\xff\x01\x00\x00\x00\x00\x00\x00\x00"

// versionAt is where the header's ids end, and how much of it makes a stream sure.
const versionAt = 9

var errUntyped = errors.New("BinaryFormatter wrote it without member types, which only the game's code has")

// startsStream reports whether data starts as BinaryFormatter's streams do, though it may end within the header.
func startsStream(data []byte) bool {
	n := min(len(data), len(header))
	return n >= versionAt && string(data[:n]) == header[:n]
}

// hasOtherIDs reports whether data starts with a whole header, whatever the ids in it are.
func hasOtherIDs(data []byte) bool {
	return len(data) > len(header) && data[0] == 0 && bytes.HasPrefix(data[versionAt:], []byte(header[versionAt:]))
}

// Read reads streams of MS-NRBF. Several make a list, and prove nothing, since a file can be cut between two.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	// Other ids are valid too, but make too weak a signature for anything short of a complete stream.
	sure := startsStream(payload)
	if !sure && (!hasOtherIDs(payload) || !isCompleteStream(payload)) {
		return decode.Reading{}, false
	}
	p := newParser(payload, 0, b)
	streams := readStreams(p, newTreeMaker(b, payload, len(payload)))
	if p.Err != nil && p.untyped {
		p.Err = errUntyped
	}
	result := decode.Stopped("BinaryFormatter", p.Err, p.At, len(payload))
	if p.Err == nil && (streams > 1 || p.Left() > 0) {
		result.Proof = decode.Opaque
	}
	return result, true
}

func newParser(data []byte, at int, b *decode.Builder) *parser {
	return &parser{Cursor: decode.Cursor{Data: data, At: at, Order: binary.LittleEndian}, b: b}
}

func isCompleteStream(payload []byte) bool {
	p := newParser(payload, 0, nil)
	p.stream()
	return p.Err == nil
}

// readStreams adds the payload's tree to the parser's builder, and returns how many streams there are.
func readStreams(p *parser, t *treeMaker) (streams int) {
	for ; streams == 0 || p.Err == nil && startsStream(p.Data[p.At:]); streams++ {
		root := graphValue{object: p.stream()}
		if root.object == nil {
			continue
		}
		if p.stored != nil && p.b.Budget().Room() >= 0 {
			root = p.stored.finish(root.object)
			t.streams = append(t.streams, p.stored)
		}
		t.add(root, p.objects, streams > 0 || p.Err == nil && startsStream(p.Data[p.At:]))
	}
	if streams > 1 {
		p.b.Close(tree.List, 0)
	}
	graph.AttachRest(&p.Cursor, p.b)
	return streams
}
