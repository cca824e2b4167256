package peers

import (
	"fmt"
	"strings"
	"testing"

	"savescope/engine/delta"
)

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

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %+v, want %+v", what, got, want)
	}
}
