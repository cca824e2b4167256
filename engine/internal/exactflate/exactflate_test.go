package exactflate

import (
	"bufio"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

// oracle answers each line of settings, and the data after it, with a length and zlib's stream.
const oracle = `
import sys, zlib
read, out = sys.stdin.buffer, sys.stdout.buffer
out.write((zlib.ZLIB_RUNTIME_VERSION + "\n").encode()); out.flush()
for line in read:
    level, mem, window, strategy, flushed, size = line.split()
    c = zlib.compressobj(int(level), zlib.DEFLATED, -int(window), int(mem), int(strategy))
    stream = c.compress(read.read(int(size))) + (c.flush(zlib.Z_SYNC_FLUSH) if flushed == b"true" else b"") + c.flush()
    if stream.endswith(bytes.fromhex("0000ffff000000ffff0300")):  # Python flushes twice when that just fills its buffer
        stream = stream[:-7] + stream[-2:]
    out.write(len(stream).to_bytes(4, "big") + stream); out.flush()
`

// realZlib returns Python's zlib as a function, or skips.
func realZlib(t testing.TB) func(testing.TB, []byte, Params) []byte {
	cmd := exec.Command("python3", "-c", oracle)
	in, err := cmd.StdinPipe()
	testkit.Must(t, err)
	pipe, err := cmd.StdoutPipe()
	testkit.Must(t, err)
	if err := cmd.Start(); err != nil {
		t.Skipf("no python3: %v", err)
	}
	t.Cleanup(func() { _, _ = in.Close(), cmd.Wait() }) // a fault has already shown as a short read
	out := bufio.NewReader(pipe)
	// Before 1.2.13, Fixed chose stored blocks by the size of a dynamic one.
	version, err := out.ReadString('\n')
	if err != nil || strings.Contains(version, "ng") || version < "1.2.13" || version >= "1.2.2" && version < "1.3" {
		t.Skipf("python3 has no zlib 1.2.13 or later: %q, %v", version, err)
	}
	return func(t testing.TB, data []byte, p Params) []byte {
		_, err := fmt.Fprintf(in, "%d %d %d %d %t %d\n%s", p.Level, p.MemLevel, p.WindowBits, p.Strategy,
			p.Flushed, len(data), data)
		testkit.Must(t, err)
		var size uint32
		testkit.Must(t, binary.Read(out, binary.BigEndian, &size))
		stream := make([]byte, size)
		_, err = io.ReadFull(out, stream)
		testkit.Must(t, err)
		return stream
	}
}

func deflated(t testing.TB, data []byte, p Params) []byte {
	stream, err := Append(nil, data, p)
	testkit.Must(t, err)
	return stream
}

// mixture strings together noise, runs, small alphabets, skewed bytes and copies from about a window back.
func mixture(r *rand.Rand, size, window int) []byte {
	data, most := make([]byte, 0, size), 1<<(3+r.IntN(14))
	for len(data) < size {
		kind, letters, n := r.IntN(6), 1+r.IntN(6), 1+r.IntN(most)
		back := []int{window - lookahead - 1 + r.IntN(3), 1 + r.IntN(window), farthestShort + r.IntN(2)}[r.IntN(3)]
		if kind >= 3 {
			n = 1 + r.IntN(min(most, 600))
		}
		for range n {
			switch {
			case kind == 1:
				data = append(data, byte(r.IntN(letters)))
			case kind == 2:
				data = append(data, byte(r.ExpFloat64()*float64(letters)))
			case kind >= 3 && back <= len(data):
				data = append(data, data[len(data)-back])
			default:
				data = append(data, byte(r.Uint32()))
			}
		}
	}
	return data[:size]
}

// lopsided has counts that grow as Fibonacci's numbers, which makes a tree deeper than a code may be.
func lopsided() (data []byte) {
	for symbol, a, b := 0, 1, 2; symbol < 19; symbol, a, b = symbol+1, b, a+b {
		data = append(data, bytes.Repeat([]byte{byte(symbol)}, a)...)
	}
	return data
}

func TestEveryLevelEqualsZlib(t *testing.T) {
	t.Parallel()
	zlib := realZlib(t)
	inputs := [][]byte{
		nil, {7}, []byte("aaaa"), testkit.Save(1500, 1), testkit.Noise(1, 70_000), make([]byte, 200_000), lopsided(),
	}
	for i, data := range inputs {
		all := []Params{
			{6, 9, 15, HuffmanOnly, false}, {6, 8, 15, RLE, false}, {6, 8, 15, Filtered, true},
			{6, 8, 15, Fixed, false},
		}
		for level := range 10 {
			if level > 0 || len(data) < 16_000 {
				all = append(all, Level(level))
			}
		}
		for _, p := range all {
			if !bytes.Equal(deflated(t, data, p), zlib(t, data, p)) {
				t.Errorf("input %d differs with %+v", i, p)
			}
		}
	}
}

func anyParams(r *rand.Rand) Params {
	return Params{1 + r.IntN(9), 1 + r.IntN(9), 9 + r.IntN(7), Strategy(max(0, r.IntN(10)-5)), r.IntN(8) == 0}
}

// randomCase often ends the data just where the window slides or a block fills.
func randomCase(seed uint64) ([]byte, Params) {
	r := rand.New(rand.NewPCG(seed, 0))
	p := anyParams(r)
	window := 1 << p.WindowBits
	switch r.IntN(4) {
	case 0:
		return testkit.Noise(seed, (1+r.IntN(2))*p.blockTokens()-1+r.IntN(4)), p
	case 1:
		return mixture(r, (2+r.IntN(2))*window-r.IntN(lookahead+4)+2, window), p
	}
	return mixture(r, r.IntN(5*window), window), p
}

func TestRandomSettingsEqualZlib(t *testing.T) {
	t.Parallel()
	zlib := realZlib(t)
	for seed := range uint64(200) {
		if data, p := randomCase(seed); !bytes.Equal(deflated(t, data, p), zlib(t, data, p)) {
			t.Errorf("seed %d: %d bytes differ with %+v", seed, len(data), p)
		}
	}
}

func TestCorpusEqualsZlib(t *testing.T) {
	t.Parallel()
	zlib := realZlib(t)
	for i, path := range slices.Concat(testkit.Corpus(t, "*/*.*"), testkit.Corpus(t, "pairs/*/*")) {
		if data, p := testkit.Read(t, path), Level(1+i%9); !bytes.Equal(deflated(t, data, p), zlib(t, data, p)) {
			t.Errorf("%s differs with %+v", path, p)
		}
	}
}

// The hashes are of zlib 1.2.13's streams. Peers of different releases rely on them.
func TestOutputNeverChanges(t *testing.T) {
	t.Parallel()
	golden := []string{
		"9974c243d1f9f885", "f2aa8fdd5a7fffcb", "dbaf5ee440581337", "24b4f97ba8eb64d7", "7ae56c90f7f98cf9",
		"b6e2fdd34f84cd0d", "d8d76fae42d750b8", "b3d05c1a2be16a5a", "cf520709de2d2ed8",
	}
	data := mixture(rand.New(rand.NewPCG(3, 0)), 150_000, 1<<15)
	for i, want := range golden {
		if got := fmt.Sprintf("%.8x", sha256.Sum256(deflated(t, data, Level(1+i)))); got != want {
			t.Errorf("level %d hashes to %s, want %s", 1+i, got, want)
		}
	}
}

func TestFindRecoversTheSettings(t *testing.T) {
	t.Parallel()
	save := testkit.Save(1000, 1)
	for seed := range uint64(60) {
		data, p := randomCase(seed)
		if seed < 10 {
			data, p = save, Level(int(seed))
		}
		stream, guess := deflated(t, data, p), Level(6)
		guess.WindowBits = p.WindowBits
		if found, ok := Find(stream, data, guess); !ok || !bytes.Equal(deflated(t, data, found), stream) {
			t.Errorf("seed %d: for %+v it found %+v, %v", seed, p, found, ok)
		}
		if !Likely(stream, data, p) {
			t.Errorf("seed %d: %+v is unlikely for its own stream", seed, p)
		}
	}
}

func TestOtherStreamsAreRefused(t *testing.T) {
	t.Parallel()
	save := testkit.Save(1000, 1)
	var foreign bytes.Buffer
	w, err := flate.NewWriter(&foreign, 6)
	testkit.Must(t, err)
	_, err = w.Write(save)
	testkit.Must(t, err)
	testkit.Must(t, w.Close())
	ours := deflated(t, save, Level(6))
	late := slices.Clone(ours)
	late[len(late)-2]++
	for name, stream := range map[string][]byte{
		"Go's": foreign.Bytes(), "cut": ours[:len(ours)-1], "longer": slices.Concat(ours, []byte{0}),
		"changed late": late, "empty": nil,
	} {
		if p, ok := Find(stream, save, Level(6)); ok {
			t.Errorf("%s stream is taken for %+v", name, p)
		}
	}
	if Likely(foreign.Bytes(), save, Level(6)) || Likely(ours, save, Level(5)) || Likely(ours, save, Level(0)) {
		t.Error("other settings are taken as likely")
	}
	if _, err := Append(nil, save, Params{}); err == nil {
		t.Error("settings that zlib lacks are taken")
	}
}

// FuzzAppend needs Python. A seed makes the data longer, since the fuzzer's own inputs never fill a window.
func FuzzAppend(f *testing.F) {
	zlib := realZlib(f)
	f.Add([]byte("abcabcabcd"), uint64(1))
	f.Fuzz(func(t *testing.T, start []byte, seed uint64) {
		rest, p := randomCase(seed)
		for _, data := range [][]byte{start, slices.Concat(start, rest[min(len(start), len(rest)):])} {
			if !bytes.Equal(deflated(t, data, p), zlib(t, data, p)) {
				t.Fatalf("%d bytes differ with %+v", len(data), p)
			}
		}
	})
}

func FuzzFind(f *testing.F) {
	save := testkit.Save(3, 1)
	f.Add(deflated(f, save, Level(6)), save)
	f.Add(deflated(f, save[:20], Level(1)), save[:20])
	f.Fuzz(func(t *testing.T, stream, data []byte) {
		Likely(stream, data, Level(6))
		p, ok := Find(stream, data, Level(6))
		if ok && (!bytes.Equal(deflated(t, data, p), stream) || !Likely(stream, data, p)) {
			t.Fatalf("%+v does not give the stream", p)
		}
	})
}

func BenchmarkAppend(b *testing.B) {
	save := testkit.NewGame(1, 1<<20).Save()
	for _, level := range []int{1, 2, 4, 6, 9} {
		b.Run(fmt.Sprint("level", level), func(b *testing.B) {
			b.SetBytes(int64(len(save)))
			var out []byte
			for b.Loop() {
				out, _ = Append(out[:0], save, Level(level)) // the settings are valid
			}
		})
	}
}
