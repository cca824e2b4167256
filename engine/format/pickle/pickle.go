// Package pickle reads Python's pickles, of protocols 0 to 5, as Ren'Py saves them. A pickle is a program that builds
// objects. This package only notes what the program would call, and runs none of it.
// It knows nothing of layers or of other formats.
package pickle

import (
	"encoding/binary"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

const (
	newestProtocol = 5
	// convincing is how many instructions tell a pickle that stops short of the payload's end from other bytes.
	convincing = 12
	// fewestUnsigned is the same for a whole pickle of protocol 0 or 1, which has no signature.
	fewestUnsigned = 4
)

// Editor only says why there is none.
var Editor = edit.Editor{
	Refusal: "it is a pickle, which is a program that the game runs and that Ren'Py signs, so savescope only reads it",
}

// hasSignature reports whether data starts by naming its protocol.
func hasSignature(data []byte) bool {
	return len(data) >= 2 && data[0] == opProto && data[1] >= 2 && data[1] <= newestProtocol
}

// mayStartUnsigned reports whether data starts as an old pickle of a container or an instance does.
func mayStartUnsigned(data []byte) bool {
	return len(data) > 0 && strings.IndexByte("(}]c", data[0]) >= 0
}

func newMachine(payload []byte, b *decode.Builder) *machine {
	return &machine{Cursor: decode.Cursor{Data: payload, Order: binary.LittleEndian}, b: b}
}

// Read reads pickles. Several make a list, and prove nothing, since a file can be cut between two.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	starts := hasSignature
	if !hasSignature(payload) {
		starts = mayStartUnsigned
	}
	if !starts(payload) || !isConvincing(payload) {
		return decode.Reading{}, false
	}
	m := newMachine(payload, b)
	v := newView(b, len(payload))
	streams := 0
	for ; streams == 0 || m.Err == nil && starts(payload[m.At:]); streams++ {
		root := m.run()
		if m.keeps(0) {
			v.add(root, streams > 0 || m.Err == nil && starts(payload[m.At:]))
		}
	}
	if streams > 1 {
		b.Close(tree.List, 0)
	}
	graph.AttachRest(&m.Cursor, b)
	// Some libraries put raw bytes between the instructions, so a pickle that seems to end early may be sound.
	result := decode.Stopped("the pickle", m.Err, m.At, len(payload)).Doubted()
	if m.Err == nil && (streams > 1 || m.Left() > 0) {
		result.Proof = decode.Opaque
	}
	return result, true
}

// isConvincing reads as far as it takes to tell. Without a signature, that is to the end.
func isConvincing(payload []byte) bool {
	m := newMachine(payload, nil)
	if hasSignature(payload) {
		m.limit = convincing
		for m.Err == nil && m.steps < convincing && hasSignature(payload[m.At:]) {
			m.run()
		}
		return m.steps >= convincing || m.Err == nil && m.Left() == 0
	}
	for m.Err == nil && mayStartUnsigned(payload[m.At:]) {
		m.run()
	}
	return m.Err == nil && m.Left() == 0 && m.steps >= fewestUnsigned
}
