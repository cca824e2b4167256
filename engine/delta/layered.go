package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"savescope/engine/layer"
)

// Layered diffs the payloads of two wrapped files, in which one changed field changes every byte, and adds
// the recipe that puts the target's layers back exactly. The caller must check the result against a hash.
//
// The delta is the recipe's length as a uvarint, the recipe, and a CopyInsert delta of the payloads.
type Layered struct {
	// Options.Password must be nil unless the other side holds it too: a delta shows what is under a cipher.
	Options layer.Options
	// Like is the recipe of an earlier version. With it Diff skips a full trial, so its delta may be wrong.
	Like []byte
}

// Name implements Codec.
func (Layered) Name() string { return "layered" }

// Diff implements Codec. It gives up unless the target has a layer that can be put back, and the base has it too.
// It also gives up where a limit refuses the work.
func (l Layered) Diff(base, target []byte) (delta []byte, ok bool) {
	if bytes.Equal(base, target) {
		return nil, false
	}
	l.Options.Within(larger(base, target), func(opts layer.Options) { delta, ok = l.diff(base, target, opts) })
	return delta, ok
}

func larger(a, b []byte) []byte {
	if len(a) > len(b) {
		return a
	}
	return b
}

// forFile bounds the payload by the size of its file. A recipe has no use for a payload that is only measured.
func forFile(opts layer.Options, size int64) layer.Options {
	opts.MaxPayload = opts.PayloadLimitFor(size)
	return opts
}

func (l Layered) diff(base, target []byte, opts layer.Options) ([]byte, bool) {
	parts := layer.Split(target, forFile(opts, int64(len(target))), l.Like)
	if len(parts.Layers) == 0 {
		return nil, false
	}
	basePayload, err := layer.Peel(base, parts.Recipe, forFile(opts, int64(len(base))))
	if err != nil || opts.Claim().Take(DiffMemory(basePayload, parts.Payload)) != nil {
		return nil, false
	}
	head := append(binary.AppendUvarint(nil, uint64(len(parts.Recipe))), parts.Recipe...)
	return appendCopyInsert(head, basePayload, parts.Payload), true
}

// DiffMemory returns about the most that CopyInsert allocates for a delta: the base's index, and the inserted bytes
// as they are gathered and compressed.
func DiffMemory(base, target []byte) int64 { return int64(len(base))/2 + 3*int64(len(target)) }

// Apply implements Codec.
func (l Layered) Apply(base, delta []byte, limit int64) (target []byte, err error) {
	d, err := ReadLayered(delta)
	if err != nil {
		return nil, err
	}
	l.Options.Within(base, func(opts layer.Options) { target, err = d.apply(base, limit, opts) })
	return target, err
}

func (d LayeredHead) apply(base []byte, limit int64, opts layer.Options) ([]byte, error) {
	const copies = 3 // of the payload: its operations, its inserted bytes, and itself
	joining := forFile(opts, limit)
	switch { // the file itself may be within its limit
	case d.PayloadSize > opts.PayloadLimit():
		return nil, errors.New("the payload is past max_payload_size")
	case d.PayloadSize > joining.MaxPayload:
		return nil, errors.New("the payload is past max_expansion")
	}
	basePayload, err := layer.Peel(base, d.Recipe, forFile(opts, int64(len(base))))
	if err != nil {
		return nil, fmt.Errorf("take the base's layers off: %w", err)
	}
	if err := opts.Claim().Take(copies * d.PayloadSize); err != nil {
		return nil, err
	}
	payload, err := CopyInsert{}.Apply(basePayload, d.inner, d.PayloadSize)
	if errors.Is(err, ErrTooLarge) { // a section is longer than the payload
		return nil, ErrCorrupt
	} else if err != nil {
		return nil, err
	}
	target, err := layer.Join(d.Recipe, payload, joining)
	if err != nil {
		return nil, fmt.Errorf("put the layers back: %w", err)
	} else if int64(len(target)) > limit {
		return nil, ErrTooLarge
	}
	return target, nil
}

// Spans implements Codec, but they are spans of the payload.
func (l Layered) Spans(delta []byte, _ int64) ([]Span, error) {
	d, err := ReadLayered(delta)
	if err != nil {
		return nil, err
	}
	return CopyInsert{}.Spans(d.inner, l.Options.PayloadLimit())
}

// LayeredHead is what a Layered delta says of itself.
type LayeredHead struct {
	Recipe      []byte
	Layers      []string // outermost first
	Encrypted   bool     // one of them needs the password
	PayloadSize int64

	inner []byte
}

// ReadLayered reads the start of a Layered delta.
func ReadLayered(delta []byte) (d LayeredHead, err error) {
	length, n := binary.Uvarint(delta)
	if n <= 0 || length > uint64(len(delta)-n) {
		return d, ErrCorrupt
	}
	d.Recipe, d.inner = delta[n:][:length], delta[n:][length:]
	size, n := binary.Uvarint(d.inner)
	if n <= 0 || size > math.MaxInt64 {
		return d, ErrCorrupt
	}
	d.PayloadSize = int64(size)
	d.Layers, d.Encrypted, err = layer.Describe(d.Recipe)
	if err != nil {
		return d, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return d, nil
}
