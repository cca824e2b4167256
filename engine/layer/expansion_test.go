package layer

import (
	"archive/zip"
	"bytes"
	"errors"
	"math"
	"testing"

	"savescope/engine/internal/testkit"
	"savescope/engine/memory"
)

func refusedBy(err error) string {
	if refusal, ok := errors.AsType[*memory.Refusal](err); ok {
		return refusal.Setting
	}
	return ""
}

// flatSave compresses a thousand times.
func flatSave(size int) []byte { return append([]byte(`{"a":"`), bytes.Repeat([]byte("a"), size-6)...) }

func TestMaxExpansionAppliesOnlyPastSixteenMiB(t *testing.T) {
	t.Parallel()
	at, past := testkit.Gzip(t, flatSave(anyExpansion)), testkit.Gzip(t, flatSave(anyExpansion+1))
	if s := Unwrap(at, Options{}); s.Err != nil {
		t.Errorf("at 16 MiB: %v", s.Err)
	}
	times := anyExpansion / len(past)
	if s := Unwrap(past, Options{MaxExpansion: times}); refusedBy(s.Err) != "max_expansion" {
		t.Errorf("just past the setting: %v", s.Err)
	}
	for _, times := range []int{times + 1, math.MaxInt} {
		if s := Unwrap(past, Options{MaxExpansion: times}); s.Err != nil || len(s.Payload) != anyExpansion+1 {
			t.Errorf("with max_expansion at %d: %d bytes, %v", times, len(s.Payload), s.Err)
		}
	}
	if plain, err := Gunzip(past, DefaultMaxPayload); err != nil || !bytes.Equal(plain, flatSave(anyExpansion+1)) {
		t.Errorf("a program's own save: %d bytes, %v", len(plain), err)
	}
}

func TestARefusedFileStillShowsWhetherItIsWhole(t *testing.T) {
	t.Parallel()
	payload := flatSave(anyExpansion + 1<<20)
	for name, file := range map[string][]byte{
		"gzip": testkit.Gzip(t, payload),
		"zlib": made(compressZlib(payload)),
		"zstd": made(compressZstd(payload)),
		"zip":  zipOf(t, zip.FileHeader{Name: "a", Method: zip.Deflate}, payload),
	} {
		altered := bytes.Clone(file)
		altered[len(file)-1]++
		if name == "zip" {
			altered = bytes.Clone(file)
			altered[bytes.LastIndex(file, []byte(zipEntryMagic))+16]++ // the member's checksum
		}
		for setting, opts := range map[string]Options{
			"max_expansion": {MaxExpansion: 2, Recognise: recogniseSave},
			"max_memory":    {MaxExpansion: math.MaxInt, MaxMemory: 12 << 20, Recognise: recogniseSave},
		} {
			if s := Unwrap(file, opts); refusedBy(s.Err) != setting || !s.Proved {
				t.Errorf("a whole %s past %s: %v, proved %v", name, setting, s.Err, s.Proved)
			}
			for _, damaged := range [][]byte{file[:len(file)-12], altered} {
				if s := Unwrap(damaged, opts); !isBroken(s) {
					t.Errorf("a damaged %s past %s: %v", name, setting, s.Err)
				}
			}
		}
	}
}

func TestALowMaxMemoryDoesNotKeepASaveFromBeingJudged(t *testing.T) {
	t.Parallel()
	save := testkit.Save(7000, 0)
	if s := Unwrap(testkit.Gzip(t, save), Options{MaxMemory: 1000, ProofOnly: true}); !bytes.Equal(s.Payload, save) {
		t.Errorf("it stayed wrapped: %v", s.Err)
	}
}
