package edit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// Source is a payload that has been read for an edit. Nobody may change it.
type Source struct {
	Payload []byte
	Data    []byte // what offsets count in: the payload or, if the Editor is for Text, its text
	Root    *tree.Node
	Spans   *decode.Recorder
	Reading decode.Reading
}

// Span returns where a value is, or ErrNotStored.
func (s *Source) Span(n *tree.Node) (decode.Span, error) {
	span, ok := s.Spans.Of(n)
	if !ok {
		return span, ErrNotStored
	}
	return span, nil
}

// Layout returns what the reader recorded around a value.
func (s *Source) Layout(n *tree.Node) decode.Layout { return s.Spans.Layout(n) }

// Bytes returns the bytes of a value's span, or nil if it has none.
func (s *Source) Bytes(n *tree.Node) []byte {
	span, ok := s.Spans.Of(n)
	if !ok {
		return nil
	}
	return slices.Clip(s.Data[span.From:span.To])
}

// Member returns the bytes of a value with its key or tag, or nil if the reader recorded none.
func (s *Source) Member(n *tree.Node) []byte {
	member := s.Layout(n).Member
	if member == (decode.Range{}) {
		return nil
	}
	return slices.Clip(s.Data[member.From:member.To])
}

// Replace returns the patch that puts other bytes in a value's span.
func (s *Source) Replace(n *tree.Node, data []byte) ([]Patch, error) {
	span, err := s.Span(n)
	if err != nil {
		return nil, err
	}
	return []Patch{{span.From, span.To, data}}, nil
}

// Adjust returns the patch that adds an amount to a stored count.
func (s *Source) Adjust(n decode.Number, amount int) (Patch, error) {
	if n.Coding == decode.Hex {
		return s.adjustHex(n, amount)
	}
	stored := bytes.Clone(s.Data[n.At : n.At+n.Width])
	if n.Coding == decode.BigEndian {
		slices.Reverse(stored)
	}
	var old uint64
	if n.Coding == decode.Varint {
		old, _ = binary.Uvarint(stored) // the reader has read it
	} else {
		old = binary.LittleEndian.Uint64(append(stored, make([]byte, 8)...))
	}
	if amount < 0 && uint64(-amount) > old {
		return Patch{}, errors.New("a length in the save is less than what it counts")
	}
	now := old + uint64(amount)
	if n.Coding == decode.Varint {
		return Patch{n.At, n.At + n.Width, binary.AppendUvarint(nil, now)}, nil
	}
	if bits := 8 * n.Width; bits < 64 && now>>bits != 0 {
		return Patch{}, fmt.Errorf("a length in the save would be %d, and can be at most %d", now, uint64(1)<<bits-1)
	}
	stored = LittleEndian(now, n.Width)
	if n.Coding == decode.BigEndian {
		slices.Reverse(stored)
	}
	return Patch{n.At, n.At + n.Width, stored}, nil
}

func (s *Source) adjustHex(n decode.Number, amount int) (Patch, error) {
	old, err := strconv.ParseInt(string(s.Data[n.At:n.At+n.Width]), 16, 64)
	return Patch{n.At, n.At + n.Width, fmt.Appendf(nil, "%0*x", n.Width, old+int64(amount))}, err
}
