// Package nrbf reads what .NET's BinaryFormatter writes (MS-NRBF).
// It knows nothing of layers or of other formats.
package nrbf

import (
	"bytes"
	"encoding/binary"
	"errors"

	"savescope/engine/format/internal/decode"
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
	if !sure && !hasOtherIDs(payload) {
		return decode.Reading{}, false
	}
	p := &parser{Cursor: decode.Cursor{Data: payload, Order: binary.LittleEndian}, b: b}
	t := &treeMaker{b: b, data: payload, nulls: spareNulls + len(payload)}
	streams := 0
	for ; streams == 0 || p.Err == nil && startsStream(payload[p.At:]); streams++ {
		root := p.stream()
		if streams == 0 && !sure && p.Err != nil {
			return decode.Reading{}, false
		}
		if root != nil {
			t.add(root, p.objects, streams > 0 || p.Err == nil && startsStream(payload[p.At:]))
		}
	}
	if streams > 1 {
		b.Close(tree.List, 0)
	}
	if p.Err != nil && p.untyped {
		p.Err = errUntyped
	}
	result := decode.Stopped("BinaryFormatter", p.Err, p.At, len(payload))
	if root := b.Last(); root != nil && p.Left() > 0 {
		key := "$trailing"
		if p.Err != nil {
			key = "$unread"
		}
		rest := tree.Node{Key: key, Kind: tree.Bytes, Text: string(payload[p.At:])}
		t.span(&rest, p.At, len(payload))
		attach(root, rest)
	}
	if p.Err == nil && (streams > 1 || p.Left() > 0) {
		result.Proof = decode.Opaque
	}
	return result, true
}

// attach puts a member beside the root's own, so that their paths stay as they are. A list takes it as its
// last element.
func attach(root *tree.Node, member tree.Node) {
	switch root.Kind {
	case tree.Object:
		root.Children = append(root.Children, member)
	case tree.List:
		root.Children = append(root.Children, tree.Node{Kind: tree.Object, Children: []tree.Node{member}})
	default:
		root.Key = "$value"
		*root = tree.Node{Kind: tree.Object, Children: []tree.Node{*root, member}}
	}
}
