package engine

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"savescope/engine/api"
	"savescope/engine/delta"
)

func TestRepeatedFailuresDoNotFloodTheEvents(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		a := w.alone(peers("b"))
		handler, refused := w.net.ports[0].handler, errors.New("no answer")
		handler.Failed("b", refused)
		handler.Failed("b", refused)
		equal(t, "the errors", len(a.events(api.KindError)), 1)
		equal(t, "the peer's problem", a.status().Peers[0].Problem, "no answer")

		for i := range 10 * failuresListed {
			handler.Failed("", fmt.Errorf("stranger %d", i))
		}
		equal(t, "the errors", len(a.events(api.KindError)), failuresListed)
		pass(repeatAfter + tick)
		handler.Failed("b", refused)
		equal(t, "the errors", len(a.events(api.KindError)), failuresListed+1)
	})
}

func TestDeltaMap(t *testing.T) {
	zeros := func(n int) string { return strings.Repeat("0", n) }
	for _, c := range []struct {
		span delta.Span
		size int64
		want string
	}{
		{delta.Span{Offset: 0, Length: 1}, 6400, "1" + zeros(63)},
		{delta.Span{Offset: 150, Length: 150}, 6400, "048" + zeros(61)},
		{delta.Span{Offset: 6400, Length: 0}, 6400, zeros(63) + "1"},
		{delta.Span{Offset: 1, Length: 1}, 2, zeros(32) + strings.Repeat("8", 32)},
	} {
		equal(t, fmt.Sprint("the map of ", c.span), deltaMap([]delta.Span{c.span}, c.size), c.want)
	}
}
