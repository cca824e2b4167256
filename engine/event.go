package engine

import (
	"savescope/engine/api"
)

// Events returns recent events, oldest first. A slow reader misses some; it never holds up the node.
// Once the node has stopped and there are no more, it returns ErrClosed.
func (n *Node) Events(q api.EventQuery) (api.Batch, error) { return n.journal.read(q) }

func (n *Node) emit(e api.Event) {
	e.Time = n.opts.Clock.Now()
	if e.Kind != api.KindSkipped {
		e.Slot = n.roster.spellings.of(e.Slot)
	}
	n.journal.add(e)
}

// warn emits an error that has no caller to return to.
func (n *Node) warn(slot string, err error) {
	if err != nil {
		n.emit(api.Event{Kind: api.KindError, Slot: slot, Message: err.Error()})
	}
}
