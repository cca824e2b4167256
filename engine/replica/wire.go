package replica

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// TopicSave is the topic of the Custom envelope whose payload is a list of the files of one save.
const TopicSave = "sync/save"

// The other topics of our own Custom envelopes. A program's own topics must not start with "sync/".
const (
	topicIndex = "sync/index" // the payload is a page of the sender's slots
	topicHave  = "sync/have"  // a version whose content the receiver already has
	topicReady = "sync/ready" // a slot that was busy no longer is
	topicProof = "sync/proof" // the sender has the saves' password

	topicAgain  = "sync/again"  // a version that the receiver could not take, without its payload
	topicDamage = "sync/damage" // for a collector: why the file in a slot is damaged, or that it no longer is

	topicAsk    = "sync/ask"    // send all that you have for me now, and say when you have
	topicComing = "sync/coming" // the answer to that: how much is left
)

const encodingZstd = "zstd"

var encodingLayered = delta.Layered{}.Name()

func carriesVersion(e envelope.Envelope) bool {
	return e.Type == envelope.Snapshot || e.Type == envelope.Diff || hasTopic(e, topicHave) || hasTopic(e, topicAgain)
}

func hasTopic(e envelope.Envelope, topic string) bool {
	return e.Type == envelope.Custom && e.Topic == topic
}

// versionIn returns the version that an envelope claims to carry.
func versionIn(e envelope.Envelope) Version {
	v := Version{Hash: e.ResultHash, Size: e.Size, Vector: e.Vector, Origin: e.Origin, Made: e.Made}
	if !e.Saved.IsZero() {
		v.Saved = e.Saved.UnixMicro()
	}
	if !e.Modified.IsZero() {
		v.Modified = e.Modified.UnixMicro()
	}
	switch {
	case e.HistoryOnly && (len(e.Vector) == 0 || e.Note != ""):
		v.Vector, v.Damage = nil, cmp.Or(e.Note, "the sender gave no cause")
	case e.Deleted:
		v.Hash, v.Size, v.Deleted = envelope.Hash{}, 0, true
		v.FoldersGone = e.FoldersGone
	}
	return v
}

// announce returns the envelope for a version, with no payload yet.
func announce(slot string, v Version) envelope.Envelope {
	e := envelope.Envelope{
		Type: envelope.Custom, Topic: topicHave, Channel: envelope.ChannelDiff, Slot: slot,
		Vector: v.Vector, Origin: v.Origin, Saved: time.UnixMicro(v.Saved), ResultHash: v.Hash, Size: v.Size,
		Deleted: v.Deleted, HistoryOnly: v.Damage != "", Note: clip(v.Damage), Made: v.Made,
		FoldersGone: v.FoldersGone,
	}
	if v.Modified != 0 {
		e.Modified = time.UnixMicro(v.Modified)
	}
	return e
}

func asDiff(e envelope.Envelope, patch Patch) envelope.Envelope {
	e.Type, e.Topic, e.BaseHash, e.Encoding = envelope.Diff, "", patch.Base, patch.Encoding
	e.SetPayload(patch.Bytes)
	return e
}

func asSnapshot(e envelope.Envelope, data []byte, compress bool) envelope.Envelope {
	e.Type, e.Topic, e.Channel = envelope.Snapshot, "", envelope.ChannelSnapshot
	if compress {
		if packed := delta.Compress(data); len(packed) < len(data) {
			data, e.Encoding = packed, encodingZstd
		}
	}
	e.SetPayload(data)
	return e
}

func decodeSnapshot(e envelope.Envelope, limit int64) ([]byte, error) {
	switch {
	case e.Encoding == encodingZstd:
		return delta.Decompress(e.Payload, limit)
	case e.Encoding != "":
		return nil, fmt.Errorf("no snapshot encoding is named %q", e.Encoding)
	case int64(len(e.Payload)) > limit:
		return nil, delta.ErrTooLarge
	}
	return e.Payload, nil
}

func diffEncoding(e envelope.Envelope) string { return cmp.Or(e.Encoding, delta.Positional{}.Name()) }

// clip makes any text fit an envelope's field.
func clip(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), envelope.MaxText)], "")
}

// Within reports whether a slot is the scope or lies under it, in any letter case. Every slot is within "".
func Within(scope, slot string) bool {
	for scope != "" {
		var outer, inner string
		outer, scope, _ = strings.Cut(scope, "/")
		inner, slot, _ = strings.Cut(slot, "/")
		if !strings.EqualFold(outer, inner) {
			return false
		}
	}
	return true
}
