package format

import (
	"bytes"
	"encoding/binary"
	"errors"

	"savescope/engine/tree"
)

// nrbfHeader starts every stream of BinaryFormatter: root object 1, no remoting headers, version 1.0.
const nrbfHeader = "\x00\x01\x00\x00\x00\xff\xff\xff\xff\x01\x00\x00\x00\x00\x00\x00\x00"

// nrbfVersionAt is where the header's ids end, and how much of it makes a stream sure.
const nrbfVersionAt = 9

var errNRBFUntyped = errors.New("BinaryFormatter wrote it without member types, which only the game's code has")

// nrbfSure reports whether data starts as BinaryFormatter's streams do, though it may end within the header.
func nrbfSure(data []byte) bool {
	n := min(len(data), len(nrbfHeader))
	return n >= nrbfVersionAt && string(data[:n]) == nrbfHeader[:n]
}

// readNRBF reads streams of MS-NRBF. Several make a list, and prove nothing, since a file can be cut between two.
func readNRBF(payload []byte, b *builder) (reading, bool) {
	// Other ids are valid too, but make too weak a signature for anything short of a complete stream.
	sure := nrbfSure(payload)
	if !sure && (len(payload) <= len(nrbfHeader) || payload[0] != 0 || !bytes.HasPrefix(payload[nrbfVersionAt:], []byte(nrbfHeader[nrbfVersionAt:]))) {
		return reading{}, false
	}
	p := &nrbfParser{cursor: cursor{data: payload, order: binary.LittleEndian}, b: b}
	t := &nrbfTree{b: b, data: payload, nulls: nrbfSpareNulls + len(payload)}
	streams := 0
	for ; streams == 0 || p.err == nil && nrbfSure(payload[p.at:]); streams++ {
		root := p.stream()
		if streams == 0 && !sure && p.err != nil {
			return reading{}, false
		}
		if root != nil {
			t.add(root, p.objects, streams > 0 || p.err == nil && nrbfSure(payload[p.at:]))
		}
	}
	if streams > 1 {
		b.close(tree.List, 0)
	}
	if p.err != nil && p.untyped {
		p.err = errNRBFUntyped
	}
	result := stopped("BinaryFormatter", p.err, p.at, len(payload))
	if root := b.last(); root != nil && p.left() > 0 {
		key := "$trailing"
		if p.err != nil {
			key = "$unread"
		}
		nrbfAttach(root, tree.Node{Key: key, Kind: tree.Bytes, Text: string(payload[p.at:])})
	}
	if p.err == nil && (streams > 1 || p.left() > 0) {
		result.proof = Opaque
	}
	return result, true
}

// nrbfAttach puts a member beside the root's own, so that their paths stay as they are. A list takes it as its
// last element.
func nrbfAttach(root *tree.Node, member tree.Node) {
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
