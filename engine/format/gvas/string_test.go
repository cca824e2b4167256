package gvas

import (
	"bytes"
	"runtime"
	"strings"
	"testing"
)

func TestAnUnrealStringIsDecodedWithNoOtherCopy(t *testing.T) {
	const repeats = 1 << 18
	for _, c := range []struct {
		stored, want string
		wide         bool
	}{
		{"a\xe9", "aé", false},
		{"\xe9\x00\x3d\xd8\x00\xde\x3d\xd8", "é😀\ufffd", true},
	} {
		data := bytes.Repeat([]byte(c.stored), repeats)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		text := decodeText(data, c.wide)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 2*uint64(len(text)) {
			t.Errorf("%q: %d bytes of text took %d", c.want, len(text), used)
		}
		if text != strings.Repeat(c.want, repeats) {
			t.Errorf("got %.20q, want %q", text, c.want)
		}
	}
}
