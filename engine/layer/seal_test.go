package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

var sealPassword = NewPassword("open sesame")

// sealQuickly uses the fewest rounds that a reader takes.
func sealQuickly(t testing.TB, body []byte, sealing Sealing) []byte {
	t.Helper()
	file, err := sealPassword.seal(body, header{Sealing: sealing, Rounds: minRounds})
	testkit.Must(t, err)
	return file
}

// sealMendCRC does what anyone who alters a file on purpose can.
func sealMendCRC(file []byte) []byte {
	end := max(0, len(file)-crc32.Size)
	return binary.BigEndian.AppendUint32(bytes.Clone(file[:end]), crc32.ChecksumIEEE(file[:end]))
}

func sealBroken(err error) bool { return errors.As(err, new(*BrokenError)) }

func TestSealedBodiesOfEveryLengthComeBack(t *testing.T) {
	for sealing := range (Encrypted | Gzipped) + 1 {
		for n := range 50 {
			body := testkit.Noise(1, n)
			got, flags, err := sealPassword.Unseal(sealQuickly(t, body, sealing))
			if err != nil || flags != sealing || !bytes.Equal(got, body) {
				t.Fatalf("%d bytes, flags %d: got %x, flags %d, %v", n, sealing, got, flags, err)
			}
		}
	}
}

func TestSealTakesANewIVAndTheSameKey(t *testing.T) {
	p, body := NewPassword("open sesame"), []byte("a secret of some length")
	var headers [2]header
	for i := range headers {
		file, err := p.Seal(body, Encrypted)
		testkit.Must(t, err)
		headers[i], err = readHeader(file)
		testkit.Must(t, err)
		if bytes.Contains(file, body[:8]) {
			t.Error("the body shows")
		}
	}
	a, b := headers[0], headers[1]
	if a.IV == b.IV || a.Rounds != 600_000 || a.Salt == sealPassword.salt || len(p.keys) != 1 {
		t.Errorf("%+v, with %d keys stretched", headers, len(p.keys))
	}
	if shown := fmt.Sprintf("%v %+v", p, Options{Password: p}); strings.Contains(shown, "sesame") {
		t.Error(shown)
	}
}

func TestSealedDamageIsFoundWithNoKey(t *testing.T) {
	for _, sealing := range []Sealing{0, Encrypted} {
		file := sealQuickly(t, testkit.Noise(1, 40), sealing)
		damaged := [][]byte{append(bytes.Clone(file), 0)}
		for i := range file {
			changed := bytes.Clone(file)
			changed[i] ^= 1 << (i % 8)
			damaged = append(damaged, changed, file[:max(i, len(sealMagic)/2)])
		}
		for _, data := range damaged {
			if s := Unwrap(data, Options{}); !sealBroken(s.Err) || s.Proved {
				t.Fatalf("%x: %v, proved %t", data, s.Err, s.Proved)
			}
		}
	}
}

func TestSealedFileAlteredAnywhereIsRefused(t *testing.T) {
	for _, sealing := range []Sealing{0, Encrypted} {
		file := sealQuickly(t, testkit.Noise(1, 40), sealing)
		for i := range len(file) - crc32.Size {
			changed := bytes.Clone(file)
			changed[i] ^= 1
			body, _, err := sealPassword.Unseal(sealMendCRC(changed))
			// Past the header it must be the HMAC that objects, never the padding.
			if err == nil || body != nil || i >= sealHeader && !errors.Is(err, ErrWrongPassword) {
				t.Fatalf("byte %d: got %x, %v", i, body, err)
			}
		}
	}
}

func TestSealedHeaderLimits(t *testing.T) {
	file, p := sealQuickly(t, nil, Encrypted), NewPassword("open sesame")
	for _, rounds := range []uint32{0, minRounds - 1, maxRounds + 1, math.MaxUint32} {
		changed := bytes.Clone(file)
		binary.BigEndian.PutUint32(changed[12:], rounds)
		if _, _, err := p.Unseal(sealMendCRC(changed)); !sealBroken(err) || len(p.keys) != 0 {
			t.Errorf("%d rounds: %v, with %d keys stretched", rounds, err, len(p.keys))
		}
	}
	for _, offset := range []int{8, 9} { // the version and the flags
		changed := bytes.Clone(file)
		changed[offset] |= 0x40
		if s := Unwrap(sealMendCRC(changed), Options{Password: p}); !errors.Is(s.Err, ErrNewer) || !s.Proved {
			t.Errorf("byte %d: %v, proved %t", offset, s.Err, s.Proved)
		}
	}
	if s := Unwrap(file, Options{Password: p, ProofOnly: true}); !s.Proved || len(p.keys) != 0 {
		t.Errorf("proved %t, with %d keys stretched", s.Proved, len(p.keys))
	}
}

func TestSealIsPutBackOnlyWithThePassword(t *testing.T) {
	for _, sealing := range []Sealing{Gzipped, Encrypted | Gzipped} {
		file, opts := sealQuickly(t, testkit.Gzip(t, []byte("old")), sealing), Options{Password: sealPassword}
		if _, err := Unwrap(file, Options{}).Rewrap([]byte("new")); err == nil {
			t.Error("it was sealed with no password")
		}
		file, err := Unwrap(file, opts).Rewrap([]byte("new"))
		testkit.Must(t, err)
		if s := Unwrap(file, opts); s.Err != nil || string(s.Payload) != "new" || Sealing(file[9]) != sealing {
			t.Errorf("got %q, flags %d, %v", s.Payload, file[9], s.Err)
		}
	}
}

func FuzzSealedHeader(f *testing.F) {
	body := []byte(`{"hp":100}`)
	f.Add(sealQuickly(f, body, 0))
	f.Add(sealQuickly(f, body, Encrypted|Gzipped))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, file := range [][]byte{data, sealMendCRC(data)} {
			h, err := readHeader(file)
			if err != nil {
				continue
			}
			if h.Rounds < minRounds || h.Rounds > maxRounds || h.Length != uint64(len(file)-sealHeader-sealTrailer) {
				t.Fatalf("took %+v for %d bytes", h, len(file))
			}
			if h.Rounds != minRounds { // any other count only slows the search
				continue
			}
			if got, _, err := sealPassword.Unseal(file); err == nil && !bytes.Equal(got, body) {
				t.Fatalf("a body that was never sealed passes: %q", got)
			}
		}
	})
}
