package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// CopyInsert describes the target as new bytes and copies from anywhere in the base, so a value
// that grows by one digit costs a few bytes instead of shifting the rest of the file.
//
// The delta is the target's length as a uvarint, and two sections: the operations, and all inserted bytes.
// An operation is three varints: bytes to insert (unsigned), bytes to copy (unsigned), and where the
// copy starts, counted from the end of the previous copy (signed).
type CopyInsert struct{}

type operation struct {
	insert []byte
	from   int64
	length int64
}

// Name implements Codec.
func (CopyInsert) Name() string { return "copy-insert" }

// Diff implements Codec.
func (CopyInsert) Diff(base, target []byte) ([]byte, bool) {
	if bytes.Equal(base, target) {
		return nil, false
	}
	return appendCopyInsert(nil, base, target), true
}

func appendCopyInsert(out, base, target []byte) []byte {
	var ops, inserts []byte
	var end int64
	for op := range operations(base, target) {
		ops = binary.AppendUvarint(ops, uint64(len(op.insert)))
		ops = binary.AppendUvarint(ops, uint64(op.length))
		ops = binary.AppendVarint(ops, op.from-end)
		inserts = append(inserts, op.insert...)
		end = op.from + op.length
	}
	return appendSection(appendSection(binary.AppendUvarint(out, uint64(len(target))), ops), inserts)
}

// Apply implements Codec.
func (c CopyInsert) Apply(base, delta []byte, limit int64) ([]byte, error) {
	return c.ApplyInto(nil, base, delta, limit)
}

// ApplyInto is like Apply, but writes the target into buffer if that has room. If it has to replace the buffer, it
// makes the new one a little larger than needed.
func (CopyInsert) ApplyInto(buffer, base, delta []byte, limit int64) ([]byte, error) {
	d, err := parseCopyInsert(delta, limit)
	if err != nil {
		return nil, err
	}
	target := buffer[:0]
	if buffer == nil {
		target = make([]byte, 0, d.size)
	} else if int64(cap(buffer)) < d.size {
		target = make([]byte, 0, d.size+d.size/32)
	}
	err = d.each(func(op operation) error {
		if op.from > int64(len(base))-op.length {
			return ErrBase
		}
		target = append(append(target, op.insert...), base[op.from:][:op.length]...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return target, nil
}

// maxSpans bounds the memory that a short delta of tiny operations can claim.
const maxSpans = 1 << 18

// Spans implements Codec. A deletion is a span of length 0. Past maxSpans, the last one takes in the rest.
func (CopyInsert) Spans(delta []byte, limit int64) ([]Span, error) {
	d, err := parseCopyInsert(delta, limit)
	if err != nil {
		return nil, err
	}
	var spans []Span
	offset := 0
	err = d.each(func(op operation) error {
		if len(spans) == maxSpans {
			spans[maxSpans-1].Length = offset + len(op.insert) - spans[maxSpans-1].Offset
		} else if offset > 0 || op.from > 0 || len(op.insert) > 0 {
			spans = append(spans, Span{offset, len(op.insert)})
		}
		offset += len(op.insert) + int(op.length)
		return nil
	})
	return spans, err
}

type copyInsertDelta struct {
	size         int64
	ops, inserts []byte
}

func parseCopyInsert(delta []byte, limit int64) (d copyInsertDelta, err error) {
	size, n := binary.Uvarint(delta)
	if n <= 0 {
		return d, ErrCorrupt
	} else if size > uint64(limit) {
		return d, ErrTooLarge
	}
	d.size = int64(size)
	// An operation is never much longer than the bytes that it stands for.
	d.ops, delta, err = cutSection(delta[n:], d.size+64)
	if err != nil {
		return d, err
	}
	d.inserts, delta, err = cutSection(delta, d.size)
	if err == nil && len(delta) > 0 {
		err = ErrCorrupt
	}
	return d, err
}

// each visits the operations, having checked that they make exactly the stated size.
func (d copyInsertDelta) each(visit func(operation) error) error {
	ops, inserts, left := bytes.NewReader(d.ops), d.inserts, uint64(d.size)
	var end int64
	for ops.Len() > 0 {
		insert, err1 := binary.ReadUvarint(ops)
		length, err2 := binary.ReadUvarint(ops)
		jump, err3 := binary.ReadVarint(ops)
		if errors.Join(err1, err2, err3) != nil || insert > min(left, uint64(len(inserts))) ||
			length > left-insert || insert+length == 0 || end+jump < 0 {
			return ErrCorrupt
		}
		op := operation{inserts[:insert], end + jump, int64(length)}
		if err := visit(op); err != nil {
			return err
		}
		inserts = inserts[insert:]
		left -= insert + length
		end = op.from + op.length
	}
	if left != 0 || len(inserts) != 0 {
		return ErrCorrupt
	}
	return nil
}
