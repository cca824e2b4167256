package envelope

import (
	"encoding/json"
	"fmt"
	"time"
)

// JSON is the serializer of Crystal Save's sync module: its field names, numbers for enums,
// .NET ticks and a Base64 payload. Our own fields follow, and are left out when empty.
type JSON struct{}

type jsonEnvelope struct {
	Type        Type    `json:"messageType"`
	Channel     Channel `json:"channel"`
	Slot        string  `json:"slotId"`
	Sequence    uint64  `json:"sequence"`
	Time        int64   `json:"timestampUtcTicks"`
	PayloadHash Hash    `json:"payloadHash"`
	Payload     []byte  `json:"payloadBase64"`
	Epoch       uint64  `json:"epoch,omitempty,string"`
	Vector      Vector  `json:"vector,omitempty"`
	Origin      Origin  `json:"origin,omitzero"`
	Saved       int64   `json:"savedUtcTicks,omitempty"`
	Encoding    string  `json:"encoding,omitempty"`
	BaseHash    Hash    `json:"baseHash,omitzero"`
	ResultHash  Hash    `json:"resultHash,omitzero"`
	Size        int64   `json:"size,omitempty"`
	Deleted     bool    `json:"deleted,omitempty"`
	HistoryOnly bool    `json:"historyOnly,omitempty"`
	Topic       string  `json:"topic,omitempty"`
	Reason      Reason  `json:"reason,omitempty"`
	Note        string  `json:"note,omitempty"`
	Took        uint32  `json:"tookMicroseconds,omitempty"`
	Made        Counter `json:"made,omitzero"`
	Modified    int64   `json:"modifiedUtcTicks,omitempty"`
	Forced      bool    `json:"forced,omitempty"`
	FoldersGone uint8   `json:"foldersGone,omitempty"`
	Staged      bool    `json:"staged,omitempty"`
}

// Name implements Serializer.
func (JSON) Name() string { return "json" }

// Marshal implements Serializer.
func (JSON) Marshal(e Envelope) ([]byte, error) {
	if e.Payload == nil {
		e.Payload = []byte{} // "", not null
	}
	return json.Marshal(jsonEnvelope{
		e.Type, e.Channel, e.Slot, e.Sequence, toTicks(e.Time), e.PayloadHash, e.Payload,
		e.Epoch, e.Vector, e.Origin, toTicks(e.Saved), e.Encoding, e.BaseHash, e.ResultHash, e.Size,
		e.Deleted, e.HistoryOnly, e.Topic, e.Reason, e.Note, tookMicros(e.Took), e.Made,
		toTicks(e.Modified), e.Forced, e.FoldersGone, e.Staged,
	})
}

// Unmarshal implements Serializer.
func (JSON) Unmarshal(frame []byte) (Envelope, error) {
	var w jsonEnvelope
	if err := json.Unmarshal(frame, &w); err != nil {
		return Envelope{}, fmt.Errorf("read JSON envelope: %w", err)
	}
	if len(w.Payload) == 0 {
		w.Payload = nil
	}
	return Envelope{
		w.Type, w.Channel, w.Slot, w.Sequence, fromTicks(w.Time), w.PayloadHash, w.Payload,
		w.Epoch, w.Vector, w.Origin, fromTicks(w.Saved), w.Encoding, w.BaseHash, w.ResultHash, w.Size,
		w.Deleted, w.HistoryOnly, w.Topic, w.Reason, w.Note, time.Duration(w.Took) * time.Microsecond, w.Made,
		fromTicks(w.Modified), w.Forced, w.FoldersGone, w.Staged,
	}.validated()
}

// A .NET tick is 100 ns, counted from the year 1.
const (
	ticksPerMicro   = 10
	microsUntil1970 = 62_135_596_800_000_000
)

func toTicks(t time.Time) int64 { return (t.UnixMicro() + microsUntil1970) * ticksPerMicro }

func fromTicks(ticks int64) time.Time { return fromMicros(ticks/ticksPerMicro - microsUntil1970) }
