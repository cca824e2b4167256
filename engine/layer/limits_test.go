package layer

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"errors"
	"testing"

	"savescope/engine/internal/testkit"
)

// measured unwraps a file, and returns how many bytes that allocated.
func measured(data []byte, opts Options) (Stack, uint64) {
	var s Stack
	used := testkit.Allocated(func() { s = Unwrap(data, opts) })
	return s, used.Bytes
}

func TestBombsAreRefusedWithinTheLimit(t *testing.T) {
	const limit = 1 << 20
	opts := withSecret
	opts.MaxPayload = limit
	payload := append([]byte(`{"a":"`), bytes.Repeat([]byte("a"), 2*limit)...)
	bombs := map[string][]byte{
		"gzip": made(Gzip(payload)),
		"zip":  zipOf(t, zip.FileHeader{Name: "a", Method: zip.Deflate}, payload[:limit], payload[:limit]),
	}
	for _, f := range fixtures {
		if s := Unwrap(fixture(t, f.file), withSecret); kind(s) != "aes" { // which is no smaller than its payload
			bombs[f.file] = made(s.Rewrap(payload))
		}
	}
	for name, bomb := range bombs {
		if s, used := measured(bomb, opts); !errors.Is(s.Err, errTooLarge) || used > limit*3/2 {
			t.Errorf("%s: %q, %v, after allocating %d bytes", name, kind(s), s.Err, used)
		}
	}
}

func TestLayersShareTheLimit(t *testing.T) {
	payload := testkit.Noise(1, 5000)
	inner := made(Gzip(payload))
	file, both := made(compressZlib(inner)), int64(len(payload)+len(inner))
	if s := Unwrap(file, Options{MaxPayload: both}); s.Err != nil {
		t.Errorf("at the limit: %v", s.Err)
	}
	if s := Unwrap(file, Options{MaxPayload: both - 1}); !errors.Is(s.Err, errTooLarge) {
		t.Errorf("past the limit: %v", s.Err)
	}
}

func TestTooManyLayersAreNoDamage(t *testing.T) {
	toBase64 := func(data []byte) ([]byte, error) { return base64.StdEncoding.AppendEncode(nil, data), nil }
	for _, wrap := range []func([]byte) ([]byte, error){Gzip, toBase64, deflate} {
		file := testkit.Save(2, 0)
		for n := 1; n <= maxLayers+4; n++ {
			file = made(wrap(file))
			s := Unwrap(file, withSecret)
			if len(s.Layers) != min(n, maxLayers+1) || errors.Is(s.Err, errTooMany) != (n > maxLayers) {
				t.Fatalf("%d layers: %q, %v", n, kind(s), s.Err)
			}
		}
	}
}

func plainFiles() map[string][]byte {
	const size = 4 << 20
	return map[string][]byte{
		"json": testkit.Save(size/150, 0), "noise": testkit.Noise(1, size), "zeros": make([]byte, size),
		"hex": bytes.Repeat([]byte("0aF3"), size/4), "text": bytes.Repeat([]byte("x^2 and so on\n"), size/14),
	}
}

func TestPlainFilesAreTurnedDownWithoutACopy(t *testing.T) {
	for name, file := range plainFiles() {
		if s, used := measured(file, withSecret); len(s.Layers) > 0 || used > 256<<10 {
			t.Errorf("%s: %q, after allocating %d bytes", name, kind(s), used)
		}
	}
}

func BenchmarkTurnDown(b *testing.B) {
	for name, file := range plainFiles() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Unwrap(file, withSecret)
			}
		})
	}
}
