// Package timeline times the stages that a slot's latest version goes through. It only measures, and decides nothing.
package timeline

import (
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// Timeline is a version's way from the disk to the first peer that takes it, or from a peer to the disk.
// A copy can be extended without changing the original.
type Timeline struct {
	started, ended time.Time
	stages         []api.Stage
}

// Start returns a Timeline that begins now.
func Start() Timeline {
	now := time.Now()
	return Timeline{started: now, ended: now}
}

// Millis returns a duration in milliseconds, to the microsecond.
func Millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// Lap adds a stage that began when the last one ended.
func (t *Timeline) Lap(name string, bytes int) {
	now := time.Now()
	stage := api.Stage{
		Name: name, StartMS: Millis(t.ended.Sub(t.started)), TookMS: Millis(now.Sub(t.ended)), Bytes: bytes,
	}
	t.stages = append(slices.Clip(t.stages), stage)
	t.ended = now
}

// Clear drops the stages, so that the next one covers all the time since the start.
func (t *Timeline) Clear() { t.stages, t.ended = nil, t.started }

// Fork returns a Timeline for work that runs beside this one's next stage.
func (t *Timeline) Fork() Timeline { return Timeline{started: t.started, ended: t.ended} }

// Join adds the stages of forks that have ended.
func (t *Timeline) Join(forks ...Timeline) {
	for _, fork := range forks {
		t.stages = slices.Concat(t.stages, fork.stages)
	}
	t.ended = time.Now()
}

// Table has each slot's latest Timeline. The zero value is ready to use, and is safe for concurrent use.
type Table struct {
	mu    sync.Mutex
	slots map[string]*followed
}

type followed struct {
	Timeline
	hash     envelope.Hash
	peer     string // The one whose answer is awaited.
	finished bool
}

// Set gives a slot the Timeline of the version with this hash.
func (t *Table) Set(slot string, hash envelope.Hash, stages Timeline) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.slots == nil {
		t.slots = map[string]*followed{}
	}
	t.slots[slot] = &followed{Timeline: stages, hash: hash}
}

// Stages returns those of a slot's latest version.
func (t *Table) Stages(slot string) []api.Stage {
	t.mu.Lock()
	defer t.mu.Unlock()
	if f := t.slots[slot]; f != nil {
		return f.stages
	}
	return nil
}

// Follow extends a slot's Timeline as its version leaves and is answered.
func (t *Table) Follow(e replica.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.slots[e.Envelope.Slot]
	if f == nil || f.finished {
		return
	}
	switch kind := e.Envelope.Type; {
	case e.Kind == replica.Sent && (kind == envelope.Snapshot || kind == envelope.Diff):
		if f.peer == "" && e.Envelope.ResultHash == f.hash {
			f.peer = e.Peer.ID
			f.Lap("send", e.Bytes)
		}
	case e.Kind == replica.Received && e.Peer.ID == f.peer && (kind == envelope.Ack || kind == envelope.Nack):
		f.Lap(kind.String(), 0)
		f.peer = ""
		f.finished = kind == envelope.Ack || e.Envelope.Reason != envelope.ReasonBase
	}
}
