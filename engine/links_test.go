package engine

import (
	"errors"
	"fmt"
	"testing"

	"savescope/engine/api"
	"savescope/engine/internal/peers"
)

func TestRepeatedFailuresDoNotFloodTheEvents(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone(trusts("b"))
		handler, refused := w.net.ports[0].handler, errors.New("no answer")
		handler.Failed("b", refused)
		handler.Failed("b", refused)
		equal(t, "the errors", len(a.events(api.KindError)), 1)
		equal(t, "the peer's problem", a.status().Peers[0].Problem, "no answer")

		for i := range 10 * peers.FailuresListed {
			handler.Failed("", fmt.Errorf("stranger %d", i))
		}
		equal(t, "the errors", len(a.events(api.KindError)), peers.FailuresListed)
		pass(peers.RepeatAfter + tick)
		handler.Failed("b", refused)
		equal(t, "the errors", len(a.events(api.KindError)), peers.FailuresListed+1)
	})
}
