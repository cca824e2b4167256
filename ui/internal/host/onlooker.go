package host

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/ui/control"
)

const (
	// storedRevision marks a batch of events that came from the stored log, and not from a running node.
	storedRevision = math.MaxUint64
	nodePoll       = 500 * time.Millisecond
)

// Onlooker is a control.Node for a read-only screen. It asks the folder's node while that runs, and otherwise reads
// the stored history. It has that open only for a moment after a call, so a node can start at any time.
type Onlooker struct {
	client *control.Client
	stored *Sharing

	mu        sync.Mutex
	lastEvent time.Time // The time of the stored log's last event.
}

// Onlooker returns a node that never starts one, and does not scan the folder.
func (h Host) Onlooker() *Onlooker {
	return &Onlooker{client: control.NewClient(h.State), stored: h.Sharing()}
}

// Do implements control.Node.
func (o *Onlooker) Do(ctx context.Context, call *control.Call) (err error) {
	if query, reply, ok := control.Events.Match(call); ok {
		*reply, err = o.events(ctx, *query)
		return err
	}
	if o.client.Running() {
		return o.client.Do(ctx, call)
	}
	return o.askStored(ctx, func() error { return o.stored.Do(ctx, call) })
}

func (o *Onlooker) askStored(ctx context.Context, ask func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := ask()
	if errors.Is(err, api.ErrClosed) { // It had met a node that was starting, which has stopped since.
		o.stored.endTurn()
	}
	return err
}

func (o *Onlooker) events(ctx context.Context, query api.EventQuery) (api.Batch, error) {
	switch {
	case query.Revision == storedRevision:
		return o.awaitNode(ctx, query)
	case query.Revision != 0 || o.client.Running(): // If that node has stopped, the error restarts the reader's cursor.
		return control.Events.Call(ctx, o.client, query)
	}
	var batch api.Batch
	err := o.askStored(ctx, func() (err error) {
		batch, err = control.Events.Call(ctx, o.stored, api.EventQuery{Heartbeats: query.Heartbeats})
		return err
	})
	if len(batch.Events) > 0 {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.lastEvent = batch.Events[len(batch.Events)-1].Time
	}
	batch.Revision = storedRevision
	return batch, err
}

// awaitNode returns the first events of a node that starts within the query's wait.
func (o *Onlooker) awaitNode(ctx context.Context, query api.EventQuery) (api.Batch, error) {
	for deadline := time.Now().Add(query.Wait); !o.client.Running(); {
		if time.Now().After(deadline) {
			return api.Batch{Revision: storedRevision}, nil
		}
		if err := pause(ctx, nodePoll); err != nil {
			return api.Batch{}, err
		}
	}
	batch, err := control.Events.Call(ctx, o.client, api.EventQuery{Heartbeats: query.Heartbeats})
	o.mu.Lock()
	defer o.mu.Unlock()
	batch.Events = slices.DeleteFunc(batch.Events, func(e api.Event) bool { return !e.Time.After(o.lastEvent) })
	return batch, err
}

// Close implements control.Node.
func (o *Onlooker) Close() error { return errors.Join(o.client.Close(), o.stored.Close()) }
