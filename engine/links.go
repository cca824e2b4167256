package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
)

const (
	mapCells       = 64
	repeatAfter    = 5 * time.Minute // until the same failure is worth another event
	failuresListed = 32
)

// linkLog is what the node remembers of its links. Node.mu guards it.
type linkLog struct {
	sent, received api.Traffic
	problems       map[string]string        // by peer: why it is not connected
	rtts           map[string]time.Duration // by peer: as last shown
	overQuota      map[string]string        // by tester's directory: the slot that was last refused, until it is taken
	failures       map[string]time.Time     // when each was last emitted
}

func newLinkLog() linkLog {
	return linkLog{problems: map[string]string{}, overQuota: map[string]string{}, rtts: map[string]time.Duration{}, failures: map[string]time.Time{}}
}

// onLink turns what the Manager reports into the node's events.
func (n *Node) onLink(e replica.Event) {
	event := api.Event{Kind: api.KindPeer, Peer: e.Peer.Name, PeerID: e.Peer.ID}
	switch e.Kind {
	case replica.Changed:
		n.journal.touch()
		return
	case replica.Sent, replica.Received:
		n.count(e)
		n.follow(e)
		event.Kind, event.Slot, event.Message = api.KindEnvelope, e.Envelope.Slot, cmp.Or(e.Outcome, e.Envelope.Note)
		event.Wire = wireOf(e, n.setup.Load())
	case replica.Connected:
		event.Message = "connected"
		n.met(e.Peer, "")
	case replica.Disconnected:
		event.Message = fmt.Sprintf("disconnected: %v", e.Err)
		n.met(e.Peer, e.Err.Error())
	case replica.Failed:
		event.Kind, event.Message = api.KindError, e.Err.Error()
		if !n.failed(&event) {
			return
		}
	}
	n.emit(event)
}

func (n *Node) count(e replica.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch e.Envelope.Type {
	case envelope.Snapshot, envelope.Diff:
		total := &n.links.sent
		if e.Kind == replica.Received {
			total = &n.links.received
		}
		total.Bytes += int64(e.Bytes)
		total.FileBytes += e.Envelope.Size
	case envelope.Pong:
		// A screen is woken for a round-trip time only when it has really moved.
		shown, known := n.links.rtts[e.Peer.ID]
		if e.Elapsed > 0 && (!known || (e.Elapsed-shown).Abs() > max(shown/2, 10*time.Millisecond)) {
			n.links.rtts[e.Peer.ID] = e.Elapsed
			n.journal.touch()
		}
	}
}

// met remembers a peer's name and when it was last seen, for when it is away.
func (n *Node) met(peer replica.Peer, problem string) {
	n.mu.Lock()
	n.links.problems[peer.ID] = problem
	delete(n.links.rtts, peer.ID)
	n.mu.Unlock()
	n.warn("", n.updatePeer(peer.ID, func(p *history.Peer) {
		p.Name, p.Seen, p.Address = peer.Name, n.opts.Clock.Now().UnixMicro(), cmp.Or(peer.Address, p.Address)
	}))
}

// updatePeer changes what is stored about a peer, which may be a new one.
func (n *Node) updatePeer(id string, edit func(*history.Peer)) error {
	return n.updateMeta(func(meta *history.Meta) bool {
		meta.Peers = slices.Clone(meta.Peers)
		i := slices.IndexFunc(meta.Peers, func(p history.Peer) bool { return p.ID == id })
		if i < 0 {
			i, meta.Peers = len(meta.Peers), append(meta.Peers, unmetPeer(id))
		}
		edit(&meta.Peers[i])
		return true
	})
}

// failed notes a failure, and reports whether it is news: diallers and strangers try again for ever.
func (n *Node) failed(e *api.Event) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if e.PeerID != "" {
		e.Peer, n.links.problems[e.PeerID] = n.knownPeer(e.PeerID).Name, e.Message
	}
	maps.DeleteFunc(n.links.failures, func(_ string, at time.Time) bool { return time.Since(at) > repeatAfter })
	key := e.PeerID + e.Message
	if _, told := n.links.failures[key]; told || e.PeerID == "" && len(n.links.failures) >= failuresListed {
		return false
	}
	n.links.failures[key] = time.Now()
	return true
}

// knownPeer needs n.mu held.
func (n *Node) knownPeer(id string) history.Peer {
	if i := slices.IndexFunc(n.meta.Peers, func(p history.Peer) bool { return p.ID == id }); i >= 0 {
		return n.meta.Peers[i]
	}
	return unmetPeer(id)
}

// unmetPeer names a peer that has never connected by the start of its id.
func unmetPeer(id string) history.Peer { return history.Peer{ID: id, Name: fmt.Sprintf("%.6s", id)} }

func wireOf(event replica.Event, s *setup) *api.Wire {
	e := event.Envelope
	w := &api.Wire{
		Direction: api.Out, Type: e.Type.String(), Channel: e.Channel.String(), Topic: e.Topic, Sequence: e.Sequence,
		Epoch: fmt.Sprintf("%016x", e.Epoch), Stamped: e.Time, Bytes: event.Bytes, PayloadBytes: len(e.Payload), Size: e.Size,
		Encoding: e.Encoding, PayloadHash: e.PayloadHash, BaseHash: e.BaseHash, ResultHash: e.ResultHash,
		Vector: e.Vector.String(), Origin: e.Origin.Name, HistoryOnly: e.HistoryOnly, Reason: string(e.Reason),
		ElapsedMS: millis(event.Elapsed),
	}
	if event.Kind == replica.Received {
		w.Direction = api.In
	}
	if e.Type != envelope.Diff {
		return w
	}
	// A delta that cannot be read has no map; the Reconciler has said what is wrong with it.
	layered, size, limit := delta.Layered{Options: s.layers}, e.Size, s.MaxFileSize.Bytes
	if e.Encoding == layered.Name() {
		if head, err := delta.ReadLayered(e.Payload); err == nil {
			w.Layers, size, limit = head.Layers, head.PayloadSize, s.layers.PayloadLimit()
		}
	}
	if codec, err := delta.Find(e.Encoding, layered); err == nil && size > 0 && size <= limit {
		if spans, err := codec.Spans(e.Payload, size); err == nil {
			w.Map, w.MapSize = deltaMap(spans, size), size
		}
	}
	return w
}

func deltaMap(spans []delta.Span, size int64) string {
	var carried [mapCells]int64
	for _, s := range spans {
		// Offsets are scaled so that every cell is size long. A deletion counts as one byte.
		from := min(int64(s.Offset), size-1) * mapCells
		to := min(from+int64(max(s.Length, 1))*mapCells, size*mapCells)
		for cell := from / size; cell*size < to; cell++ {
			carried[cell] += min(to, (cell+1)*size) - max(from, cell*size)
		}
	}
	digits := make([]byte, mapCells)
	for i, n := range carried {
		digits[i] = '0' + byte(min(8, (8*n+size-1)/size))
	}
	return string(digits)
}
