package engine

import (
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
)

// Flush waits, up to a limit, until every save is recorded and every peer that can be reached has it.
// It waits for uploads unless they are failing, and for a peer that is not connected only if that is dialled from here, and none is connected.
// One that dials this node is called, and gets a moment to come.
func (n *Node) Flush(limit time.Duration) (api.Outcome, error) {
	return call(n, func() (api.Outcome, error) {
		deadline, s := time.Now().Add(limit), n.setup.Load()
		dials := !n.brief() && !s.Paused && slices.ContainsFunc(s.transport.Describe().Peers, func(p envelope.Peer) bool { return p.Address != "" })
		flushed := func() bool {
			return n.queue.idle() && !n.uploading() && (!dials || len(n.manager.Connections()) > 0) && !slices.ContainsFunc(n.slotsWithin(""), func(t *tracked) bool {
				status, _ := n.slotStatus(t, false)
				return status.State == api.Writing || n.manager.Progress(t.name).Pending()
			})
		}
		if n.callAbsentPeers() && !dials {
			n.await(min(limit, callPace), func() bool { return len(n.manager.Connections()) > 0 })
		}
		// The queue's falling idle is no event, so this asks again every so often.
		for n.scan(false); !flushed() && time.Now().Before(deadline) && n.ctx.Err() == nil; {
			n.await(min(time.Until(deadline), 50*time.Millisecond), flushed)
		}
		return n.standing("", n.connected()), nil
	})
}
