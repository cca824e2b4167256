//go:build linux && (amd64 || arm64)

package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/ui/control"
)

// runWithUnseenSave is run for a scenario in which the swap displaces a save that the node has not seen. For a while
// the only copy of that save is in the node's temporary file. It returns the steps from the swap on.
func (r *trial) runWithUnseenSave() []diskStep {
	name, swap := "b/"+r.slot, diskStep{"rename b/" + r.slot, 1}
	r.disk.before = func(step diskStep) {
		if step == swap {
			if err := r.put("b", r.unseen); err != nil {
				r.t.Error(err)
			}
		}
	}
	r.attempt()
	steps := r.disk.taken()
	must(r.t, errors.Join(r.holdsOneOf(name, r.old, r.new, r.unseen), r.holdsOneOf(name+".bak", noFile, r.old)))
	if !r.serveUntil(r.inConflict).stop() {
		r.t.Fatal("the node did not end well")
	}
	must(r.t, errors.Join(
		r.holdsOneOf(name, r.new, r.unseen), r.holdsOneOf("a/"+r.slot, r.new),
		r.checkHasVersions("b", r.slot, hashOf(r.old), hashOf(r.new), hashOf(r.unseen)), r.disk.durable(),
		r.checkNoLeftovers("b")))
	return steps[max(0, slices.Index(steps, swap)):]
}

func (r *trial) inConflict() error {
	return r.askNode("b", func(node *control.Client) error {
		status, err := control.Status.Call(context.Background(), node, control.StatusRequest{})
		if err == nil && !slices.ContainsFunc(status.Slots, func(s api.SlotStatus) bool {
			return s.Name == r.slot && s.State == api.Conflict
		}) {
			err = fmt.Errorf("b shows no conflict: %+v", status.Slots)
		}
		return err
	})
}
