package delta_test

import (
	"bytes"
	"strings"
	"testing"

	"savescope/engine/delta"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func TestLayeredDiffsKeepToTheLimitsOnBothEnds(t *testing.T) {
	t.Parallel()
	payload := make([]byte, 17<<20)
	base, err := layer.Gzip(payload[:100])
	testkit.Must(t, err)
	target, err := layer.Gzip(payload)
	testkit.Must(t, err)
	lax := delta.Layered{Options: layer.Options{MaxExpansion: 10_000}}
	patch, _ := lax.Diff(base, target)
	if got, err := lax.Apply(base, patch, int64(len(target))); !bytes.Equal(got, target) {
		t.Fatalf("within the limits: %v", err)
	}
	for setting, opts := range map[string]layer.Options{
		"max_expansion": {MaxExpansion: 100},
		"max_memory":    {MaxExpansion: 10_000, MaxMemory: 32 << 20},
	} {
		strict := delta.Layered{Options: opts}
		if _, ok := strict.Diff(base, target); ok {
			t.Errorf("a sender went past %s", setting)
		}
		if _, err := strict.Apply(base, patch, int64(len(target))); err == nil ||
			!strings.Contains(err.Error(), setting) {
			t.Errorf("a receiver past %s: %v", setting, err)
		}
	}
}
