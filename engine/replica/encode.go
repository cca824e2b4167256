package replica

import (
	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// encoder turns versions into envelopes for one peer.
type encoder struct {
	conn     *conn
	password *passwordProof
}

// job is all that is needed to encode one version. It is a copy, so the encoder needs no lock.
type job struct {
	slot     string
	transfer transfer
	data     []byte // The version's content, or nil if that has to be loaded.
	base     envelope.Hash
	baseData []byte // The same for the base.
	misses   int    // Layered diffs in a row that the peer could not rebuild.
}

// encoded is a version that is ready to leave.
type encoded struct {
	envelope envelope.Envelope
	data     []byte // The version's content, if that was needed.
	why      string // Why it goes as it does, if that is worth saying.
}

// pair is a version and the one that a peer has.
type pair struct {
	base, target   envelope.Hash
	baseData, data []byte
}

func (enc encoder) encode(j job) (encoded, error) {
	c, t := enc.conn, j.transfer
	if t.list != nil {
		e := envelope.Envelope{
			Type: envelope.Custom, Channel: envelope.ChannelDiff, Topic: TopicSave, Slot: j.slot, Sequence: t.sequence,
		}
		err := pack(&e, t.list.renamed(c.names.remote))
		return encoded{envelope: e}, err
	}
	e := announce(j.slot, t.version)
	e.Staged = t.staged
	e.Sequence, e.Forced = t.sequence, t.direct && t.forced
	e.HistoryOnly = e.HistoryOnly || t.historyOnly
	if t.offer {
		e.Topic = topicAgain
	}
	if t.offer || t.form == formAnnounce {
		return encoded{envelope: e}, nil
	}
	data, err := enc.content(j.slot, t.version.Hash, j.data)
	if err != nil {
		return encoded{envelope: e}, err
	}
	// The positional codec goes with plain snapshots, as in Crystal Save.
	compress := c.settings.Codec.Name() != delta.Positional{}.Name() && c.hello.reads(encodingZstd)
	var patch Patch
	var why string
	if t.form == formDiff && !c.settings.NoDiffs && c.hello.reads(c.settings.Codec.Name()) {
		patch, why = enc.bestPatch(j, data, compress)
	}
	n := len(patch.Bytes)
	if n > 0 && (patch.Worthwhile || !compress && n*10 < len(data)*9 || delta.Worthwhile(n, data)) {
		return encoded{asDiff(e, patch), data, why}, nil
	}
	return encoded{asSnapshot(e, data, compress), data, why}, nil
}

// content loads a version unless its bytes are at hand.
func (enc encoder) content(slot string, hash envelope.Hash, atHand []byte) ([]byte, error) {
	if atHand != nil {
		return atHand, nil
	}
	return enc.conn.rec.Load(slot, hash)
}

// bestPatch returns the better of a diff of the files and one of their payloads. It has no Bytes if there is neither.
func (enc encoder) bestPatch(j job, data []byte, mayUnwrap bool) (patch Patch, why string) {
	baseData, err := enc.content(j.slot, j.base, j.baseData)
	if err != nil { // The peer's copy is one that we never had.
		return Patch{}, ""
	}
	p := pair{j.base, j.transfer.version.Hash, baseData, data}
	patch = enc.diff(j.slot, p)
	if !mayUnwrap {
		return patch, ""
	}
	own := len(data)
	if len(patch.Bytes) > 0 {
		own = min(own, len(patch.Bytes))
	}
	layered, why := enc.underLayers(j.slot, p, own, j.misses)
	if layered.Bytes != nil {
		return layered, why
	}
	return patch, why
}

// diff returns a delta of the files' own bytes, with no Bytes if the codec gives up.
func (enc encoder) diff(slot string, p pair) Patch {
	codec := enc.conn.settings.Codec
	if patch, fits := enc.conn.patches.latest(slot, codec.Name(), p); fits {
		return patch
	}
	bytes, ok := codec.Diff(p.baseData, p.data)
	if !ok {
		return Patch{}
	}
	patch := Patch{Base: p.base, Encoding: codec.Name(), Bytes: bytes}
	enc.conn.patches.keep(slot, patch, p.target)
	return patch
}
