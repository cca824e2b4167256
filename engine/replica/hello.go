package replica

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// protocol is the version of the wire protocol that this release speaks.
const protocol = 2

const maxNameLen = 64

// helloPayload is Hello's payload. Hello is always CBOR, whatever serializer follows it.
type helloPayload struct {
	Protocol     int      `cbor:"1,keyasint"` // the newest version that the sender speaks
	Oldest       int      `cbor:"2,keyasint"` // and the oldest
	Capabilities []string `cbor:"3,keyasint"` // the payload encodings that it reads, and whether it has sets
	Name         string   `cbor:"4,keyasint"`
	Mode         Mode     `cbor:"5,keyasint"`
	Serializer   string   `cbor:"6,keyasint"` // in which its later frames are written
	MaxSize      int64    `cbor:"7,keyasint"`
}

func (m *Manager) hello(settings Settings) (envelope.Envelope, []byte, error) {
	g := helloPayload{protocol, protocol, []string{encodingZstd, encodingLayered, settings.Codec.Name()},
		settings.Self.Name, settings.Mode, settings.Serializer.Name(), settings.MaxSize}
	for _, c := range delta.Codecs() {
		if !g.reads(c.Name()) {
			g.Capabilities = append(g.Capabilities, c.Name())
		}
	}
	if _, hasSets := m.store.(SetStore); hasSets {
		g.Capabilities = append(g.Capabilities, capabilitySets)
	}
	payload, err := cbor.Marshal(g)
	if err != nil {
		return envelope.Envelope{}, nil, err
	}
	e := envelope.Envelope{
		Type: envelope.Hello, Channel: envelope.ChannelControl, Epoch: m.rec.ancestry.epoch, Time: m.clock.Now(),
	}
	e.SetPayload(payload)
	frame, err := envelope.CBOR{}.Marshal(e)
	return e, frame, err
}

// readHello takes this node's name for its errors, which the peer is shown too.
func readHello(frame []byte, self string) (e envelope.Envelope, g helloPayload, err error) {
	if e, err = (envelope.CBOR{}).Unmarshal(frame); err != nil {
		return e, g, fmt.Errorf("read Hello: %w", err)
	}
	if e.Type != envelope.Hello || !e.PayloadIntact() {
		return e, g, fmt.Errorf("the first envelope must be an intact Hello, not %s", e.Type)
	}
	// A field of another type is skipped and the rest are read, so the protocols are known whatever else has changed.
	err = cbor.Unmarshal(e.Payload, &g)
	g.Name = fmt.Sprintf("%.*s", maxNameLen, g.Name)
	switch {
	case g.Oldest > protocol:
		return e, g, upgradeError(self, protocol, g.Name, g.Oldest)
	case err != nil:
		return e, g, fmt.Errorf("read Hello: %w", err)
	case g.Protocol < protocol:
		return e, g, upgradeError(g.Name, g.Protocol, self, protocol)
	}
	if g.Mode != Both && g.Mode != Send && g.Mode != Collect {
		g.Mode = Receive // the safe reading of a later release's mode: nothing is taken from it
	}
	return e, g, nil
}

func upgradeError(older string, speaks int, newer string, needs int) error {
	older, newer = cmp.Or(older, "the older node"), cmp.Or(newer, "the other")
	return fmt.Errorf("%s speaks protocol %d, and %s needs %d; upgrade savescope on %[1]s", older, speaks, newer, needs)
}

func (g helloPayload) reads(encoding string) bool { return slices.Contains(g.Capabilities, encoding) }

// serializer returns the one that reads the peer's frames.
func (g helloPayload) serializer(ours envelope.Serializer) (envelope.Serializer, error) {
	for _, s := range append([]envelope.Serializer{ours}, envelope.Serializers()...) {
		if s.Name() == g.Serializer {
			return s, nil
		}
	}
	return nil, fmt.Errorf("one node writes with serializer %q, which the other lacks; give both the same",
		g.Serializer)
}
