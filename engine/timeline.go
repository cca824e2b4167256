package engine

import (
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// timeline is a version's way from the disk to the first peer that takes it, or from a peer to the disk.
type timeline struct {
	hash           envelope.Hash
	started, ended time.Time
	stages         []api.Stage
	peer           string // whose answer is awaited
	finished       bool
}

func startTimeline() timeline {
	now := time.Now()
	return timeline{started: now, ended: now}
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// lap adds a stage that began when the last one ended.
func (t *timeline) lap(name string, bytes int) {
	now := time.Now()
	t.stages = append(slices.Clip(t.stages), api.Stage{Name: name, StartMS: millis(t.ended.Sub(t.started)), TookMS: millis(now.Sub(t.ended)), Bytes: bytes})
	t.ended = now
}

// show makes the stages of this hold the slot's.
func (h *held) show(hash envelope.Hash) {
	h.laps.hash = hash
	h.n.change(func() { h.timeline = h.laps })
}

// follow extends a slot's timeline as its version leaves and is answered.
func (n *Node) follow(e replica.Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	slot := n.roster.slots[e.Envelope.Slot]
	if slot == nil || slot.timeline.finished {
		return
	}
	switch t, kind := &slot.timeline, e.Envelope.Type; {
	case e.Kind == replica.Sent && (kind == envelope.Snapshot || kind == envelope.Diff):
		if t.peer == "" && e.Envelope.ResultHash == t.hash {
			t.peer = e.Peer.ID
			t.lap("send", e.Bytes)
		}
	case e.Kind == replica.Received && e.Peer.ID == t.peer && (kind == envelope.Ack || kind == envelope.Nack):
		t.lap(kind.String(), 0)
		t.peer, t.finished = "", kind == envelope.Ack || e.Envelope.Reason != envelope.ReasonBase
	}
}
