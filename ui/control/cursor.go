package control

import (
	"context"
	"slices"
	"time"

	"savescope/engine/api"
)

// Cursor is a reader's place in a node's events. It keeps that place when the node restarts.
type Cursor struct {
	Heartbeats bool
	Since      time.Time // the time of the last event read; a new Cursor skips those up to it

	after, revision uint64
}

// Next waits up to wait for news, and returns the events since the last call.
// Changed says that the node's Status may differ from what it was then.
func (c *Cursor) Next(
	ctx context.Context, node Node, wait time.Duration,
) (events []api.Event, changed bool, err error) {
	batch, err := Events.Call(ctx, node, api.EventQuery{
		After: c.after, Revision: c.revision, Wait: wait, Heartbeats: c.Heartbeats,
	})
	if err != nil {
		c.after, c.revision = 0, 0 // the next run numbers its events afresh
		return nil, false, err
	}
	if c.revision == 0 {
		batch.Events = slices.DeleteFunc(batch.Events, func(e api.Event) bool { return !e.Time.After(c.Since) })
	}
	for _, e := range batch.Events {
		if e.Time.After(c.Since) {
			c.Since = e.Time
		}
	}
	changed = batch.Revision != c.revision
	c.after, c.revision = batch.Last, batch.Revision
	return batch.Events, changed, nil
}
