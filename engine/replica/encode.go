package replica

import (
	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// retain returns data if it must be held on to as a base, there being no Store to load it from later.
func (m *Manager) retain(data []byte) []byte {
	if m.rec.loader != nil {
		return nil
	}
	return data
}

// pair is a version and the one that a peer holds.
type pair struct {
	base, target   envelope.Hash
	baseData, data []byte
}

// encode builds a flight's envelope. It also returns the version's content, and may say why it goes as it does.
func (s *session) encode(slot string, f flight, base envelope.Hash, baseData []byte) (e envelope.Envelope, data []byte, why string, err error) {
	e = announce(slot, f.version)
	e.Sequence, e.Forced = f.sequence, f.gift && f.forced
	e.HistoryOnly = e.HistoryOnly || f.historyOnly
	if f.offer {
		e.Topic = topicAgain
	}
	if f.offer || f.form == formAnnounce {
		return e, nil, "", nil
	}
	if data, err = s.m.rec.Load(slot, f.version.Hash); err != nil {
		return e, nil, "", err
	}
	// The positional codec goes with plain snapshots, as in Crystal Save.
	compress := s.settings.Codec.Name() != delta.Positional{}.Name() && s.greeting.reads(encodingZstd)
	if f.form != formDiff || s.settings.NoDiffs || !s.greeting.reads(s.settings.Codec.Name()) {
		return asSnapshot(e, data, compress), data, "", nil
	}
	if baseData == nil {
		if baseData, err = s.m.rec.Load(slot, base); err != nil {
			return asSnapshot(e, data, compress), data, "", nil //nolint:nilerr // the peer's copy is one that we never had
		}
	}
	p := pair{base, f.version.Hash, baseData, data}
	patch, own := s.diff(slot, p), len(data)
	if len(patch.Bytes) > 0 {
		own = min(own, len(patch.Bytes))
	}
	if compress {
		var layered Patch
		if layered, why = s.underLayers(slot, p, own); layered.Bytes != nil {
			patch = layered
		}
	}
	if n := len(patch.Bytes); n > 0 && (!compress && n*10 < len(data)*9 || delta.Worthwhile(n, data)) {
		return asDiff(e, patch), data, why, nil
	}
	return asSnapshot(e, data, compress), data, why, nil
}

// diff returns a delta of the files' own bytes, with no Bytes if the codec gives up.
func (s *session) diff(slot string, p pair) Patch {
	codec := s.settings.Codec
	if patch, fits := s.m.patches.latest(slot, codec.Name(), p); fits {
		return patch
	}
	bytes, ok := codec.Diff(p.baseData, p.data)
	if !ok {
		return Patch{}
	}
	patch := Patch{p.base, codec.Name(), bytes}
	s.m.patches.keep(slot, patch, p.target)
	return patch
}
