// Package marshal reads and edits what Ruby's Marshal writes, in version 4.8, as RPG Maker XP, VX and VX Ace save it.
// It knows nothing of layers or of other formats.
package marshal

import (
	"bytes"
	"encoding/binary"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

const (
	version = "\x04\x08"
	// convincing is how many values and names tell Marshal that stops short of the payload's end from other bytes.
	convincing = 8
)

func startsStream(data []byte) bool { return bytes.HasPrefix(data, []byte(version)) }

func newParser(payload []byte, b *decode.Builder) *parser {
	return &parser{Cursor: decode.Cursor{Data: payload, Order: binary.LittleEndian}, b: b}
}

// Read reads streams of Marshal, and makes a list of several. None proves a file whole, since games write several one
// after another, and a file can be cut between two.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	if !startsStream(payload) || !isConvincing(payload) {
		return decode.Reading{}, false
	}
	p := newParser(payload, b)
	readStreams(p, newView(b, len(payload)))
	if p.Err == nil {
		return decode.Reading{Proof: decode.Opaque}, true
	}
	return decode.Stopped("Marshal", p.Err, p.At, len(payload)), true
}

func isConvincing(payload []byte) bool {
	p := newParser(payload, nil)
	p.limit = convincing
	for p.Err == nil && startsStream(payload[p.At:]) {
		p.stream()
	}
	return p.values >= convincing || p.Err == nil && p.Left() == 0
}

// readStreams adds the payload's tree to the parser's builder, and returns the root of each stream.
func readStreams(p *parser, v *view) (roots []*value) {
	streams := 0
	for ; p.Err == nil && startsStream(p.Data[p.At:]); streams++ {
		root := p.stream()
		if p.keeps(0) && p.isRead(root) {
			roots = graph.Append(p.b, roots, root)
			v.add(root, streams > 0 || p.Err == nil && startsStream(p.Data[p.At:]))
		}
	}
	if streams > 1 {
		p.b.Close(tree.List, 0)
	}
	if p.Err == nil && string(p.Data[p.At:]) == version[:1] {
		p.Fail(decode.ErrEarlyEnd)
	}
	graph.AttachRest(&p.Cursor, p.b)
	return roots
}
