package host

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"time"

	"savescope/engine/api"
	"savescope/engine/bundle"
	"savescope/engine/config"
	"savescope/ui/control"
)

// OfBundle returns a Host whose node is a bundle, which the caller closes. It has no key and no state.
func OfBundle(b *bundle.Bundle) Host {
	// Nothing can be read or made under a file, so no slip can reach a real state directory.
	place := config.Place{Folder: b.Path(), State: filepath.Join(b.Path(), "no-state")}
	return Host{Place: place, bundle: b}
}

// IsBundle reports whether the host's node is a bundle.
func (h Host) IsBundle() bool { return h.bundle != nil }

// OnlyReads is the error for anything but reading that is asked of a bundle.
func OnlyReads(path string) error {
	return fmt.Errorf(`%s is a bundle, which has no node and can only be read; "savescope export" copies a save out`,
		path)
}

// BundleNode is a control.Node that answers the reading operations from a bundle, and refuses all others.
type BundleNode struct {
	Bundle *bundle.Bundle
	Scope  string // What the whole folder is narrowed to.
}

// Do implements control.Node.
func (n BundleNode) Do(ctx context.Context, call *control.Call) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	b := n.Bundle
	if request, reply, ok := control.Status.Match(call); ok {
		*reply, err = b.Status(cmp.Or(request.Scope, n.Scope))
	} else if request, reply, ok := control.History.Match(call); ok {
		*reply, err = b.History(request.Slot)
	} else if request, reply, ok := control.SetVersion.Match(call); ok {
		*reply, err = b.SetVersion(*request)
	} else if request, reply, ok := control.Content.Match(call); ok {
		*reply, err = b.Content(*request)
	} else if request, reply, ok := control.Timeline.Match(call); ok {
		*reply, err = b.Timeline(api.TimelineRequest{Scope: cmp.Or(request.Scope, n.Scope), Last: request.Last})
	} else if request, reply, ok := control.Query.Match(call); ok {
		*reply, err = b.Answer(ctx, *request)
	} else if _, reply, ok := control.Config.Match(call); ok {
		*reply, err = b.Config()
	} else if request, reply, ok := control.Verify.Match(call); ok {
		*reply = b.Verify(*request)
	} else if request, reply, ok := control.Events.Match(call); ok {
		*reply, err = n.events(ctx, *request)
	} else if _, _, ok := control.Damage.Match(call); !ok {
		err = OnlyReads(b.Path())
	}
	return err
}

// events gives all of them to the first query. Any later one only waits.
func (n BundleNode) events(ctx context.Context, query api.EventQuery) (api.Batch, error) {
	batch := api.Batch{Revision: 1}
	if query.Revision != batch.Revision {
		batch.Events = n.Bundle.Events()
		return batch, nil
	}
	return batch, pause(ctx, query.Wait)
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}

// Close implements control.Node. The bundle stays open, since a command may reach it many times.
func (BundleNode) Close() error { return nil }
