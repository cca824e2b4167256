package envelope

import (
	"bytes"
	"fmt"
	"math"
	"time"

	"github.com/fxamacker/cbor/v2"
)

// CBOR is the default serializer: a map with integer keys, empty fields left out.
type CBOR struct{}

type cborEnvelope struct {
	Type        Type    `cbor:"1,keyasint"`
	Channel     Channel `cbor:"2,keyasint"`
	Slot        string  `cbor:"3,keyasint,omitempty"`
	Sequence    uint64  `cbor:"4,keyasint,omitempty"`
	Time        int64   `cbor:"5,keyasint,omitempty"`
	PayloadHash Hash    `cbor:"6,keyasint,omitzero"`
	Payload     []byte  `cbor:"7,keyasint,omitempty"`
	Epoch       uint64  `cbor:"8,keyasint,omitempty"`
	Vector      Vector  `cbor:"9,keyasint,omitempty"`
	Origin      Origin  `cbor:"10,keyasint,omitzero"`
	Saved       int64   `cbor:"11,keyasint,omitempty"`
	Encoding    string  `cbor:"12,keyasint,omitempty"`
	BaseHash    Hash    `cbor:"13,keyasint,omitzero"`
	ResultHash  Hash    `cbor:"14,keyasint,omitzero"`
	Size        int64   `cbor:"15,keyasint,omitempty"`
	Deleted     bool    `cbor:"16,keyasint,omitempty"`
	HistoryOnly bool    `cbor:"17,keyasint,omitempty"`
	Topic       string  `cbor:"18,keyasint,omitempty"`
	Reason      Reason  `cbor:"19,keyasint,omitempty"`
	Note        string  `cbor:"20,keyasint,omitempty"`
	Took        uint32  `cbor:"21,keyasint,omitempty"`
	Made        Counter `cbor:"22,keyasint,omitzero"`
	Modified    int64   `cbor:"23,keyasint,omitempty"`
	Forced      bool    `cbor:"24,keyasint,omitempty"`
	FoldersGone uint8   `cbor:"25,keyasint,omitempty"`
	Staged      bool    `cbor:"26,keyasint,omitempty"`
}

// Name implements Serializer.
func (CBOR) Name() string { return "cbor" }

// Marshal implements Serializer.
func (CBOR) Marshal(e Envelope) ([]byte, error) {
	const usualFields = 512
	// The buffer has room for the whole frame, so that the payload is copied only once.
	frame := bytes.NewBuffer(make([]byte, 0, len(e.Payload)+len(e.Slot)+len(e.Note)+usualFields))
	err := cbor.MarshalToBuffer(cborEnvelope{
		e.Type, e.Channel, e.Slot, e.Sequence, toMicros(e.Time), e.PayloadHash, e.Payload,
		e.Epoch, e.Vector, e.Origin, toMicros(e.Saved), e.Encoding, e.BaseHash, e.ResultHash, e.Size,
		e.Deleted, e.HistoryOnly, e.Topic, e.Reason, e.Note, tookMicros(e.Took), e.Made,
		toMicros(e.Modified), e.Forced, e.FoldersGone, e.Staged,
	}, frame)
	return frame.Bytes(), err
}

// Unmarshal implements Serializer.
func (CBOR) Unmarshal(frame []byte) (Envelope, error) {
	var w cborEnvelope
	if err := cbor.Unmarshal(frame, &w); err != nil {
		return Envelope{}, fmt.Errorf("read CBOR envelope: %w", err)
	}
	return Envelope{
		w.Type, w.Channel, w.Slot, w.Sequence, fromMicros(w.Time), w.PayloadHash, w.Payload,
		w.Epoch, w.Vector, w.Origin, fromMicros(w.Saved), w.Encoding, w.BaseHash, w.ResultHash, w.Size,
		w.Deleted, w.HistoryOnly, w.Topic, w.Reason, w.Note, time.Duration(w.Took) * time.Microsecond, w.Made,
		fromMicros(w.Modified), w.Forced, w.FoldersGone, w.Staged,
	}.validated()
}

func tookMicros(d time.Duration) uint32 { return uint32(min(max(d.Microseconds(), 0), math.MaxUint32)) }

func toMicros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

// fromMicros gives the zero time for anything that RFC 3339 cannot write, so that no peer's
// clock can make a stored record or a JSON report fail.
func fromMicros(micros int64) time.Time {
	t := time.UnixMicro(micros).UTC()
	if micros == 0 || t.Year() < 2 || t.Year() > 9998 {
		return time.Time{}
	}
	return t
}
