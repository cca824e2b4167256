package layer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"
)

const fuzzLimit = 1 << 18

// fuzzLayer checks that what a layer takes off stays within bounds, and that a signed layer reads what it puts back.
func fuzzLayer(f *testing.F, unwrap func([]byte, Options) (unwrapped, error), seeds ...string) {
	for _, name := range seeds {
		f.Add(fixture(f, name))
	}
	opts := withSecret
	opts.MaxPayload = fuzzLimit
	f.Fuzz(func(t *testing.T, data []byte) {
		inner, err := unwrap(data, opts)
		if err != nil || inner.wrap == nil {
			return
		}
		if len(inner.payload) > max(fuzzLimit, len(data)) {
			t.Fatalf("it unwraps to %d bytes", len(inner.payload))
		}
		if file, err := inner.wrap(inner.payload); err == nil {
			again, err := unwrap(file, opts)
			if inner.guessed && errors.Is(err, errOther) {
				return
			}
			if err != nil || !bytes.Equal(again.payload, inner.payload) {
				t.Fatalf("it does not read what it wrote: %v", err)
			}
		}
	})
}

func FuzzBase64(f *testing.F)    { fuzzLayer(f, unwrapBase64, "python.base64") }
func FuzzLZString(f *testing.F)  { fuzzLayer(f, unwrapLZString, "lz-string-1.3.rpgsave") }
func FuzzUTF8Bytes(f *testing.F) { fuzzLayer(f, unwrapUTF8Bytes, "pako.rmmzsave") }
func FuzzZstd(f *testing.F)      { fuzzLayer(f, unwrapZstd, "zstd.zst", "zstd-unchecked.zst") }
func FuzzZip(f *testing.F)       { fuzzLayer(f, unwrapZip, "python.zip", "python-bzip2.zip") }

func FuzzGodotEncrypted(f *testing.F) {
	fuzzLayer(f, unwrapGodotEncrypted, "godot3.gdec", "openssl.godot4")
}

func FuzzGodotCompressed(f *testing.F) {
	fuzzLayer(f, unwrapGodotCompressed, "godot3-short.gcpf", "godot3-mode0.gcpf", "godot3-mode1.gcpf",
		"godot3-mode2.gcpf", "godot3-mode3.gcpf")
}

func FuzzFastLZ(f *testing.F) {
	f.Add(fixture(f, "godot3-level2.fastlz"), uint32(2*len(fixture(f, "save.json"))+60000))
	f.Add([]byte("\x00a\x20\x00"), uint32(4))
	f.Fuzz(func(t *testing.T, block []byte, size uint32) {
		out, again := make([]byte, size%fuzzLimit), make([]byte, size%fuzzLimit)
		if expandFastLZ(out, block) == nil &&
			(expandFastLZ(again, storeFastLZ(out)) != nil || !bytes.Equal(out, again)) {
			t.Fatal("it does not read what it wrote")
		}
	})
}

func FuzzLZStringRoundTrip(f *testing.F) {
	for _, text := range []string{"", "aaaaaaa", "abababab", "剣😀😀😁é\x00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := expandLZ(compressLZ(utf16.Encode([]rune(text))), Options{MaxPayload: int64(3 * len(text))})
		if err != nil || string(got) != string([]rune(text)) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzUnwrap(f *testing.F) {
	for _, seed := range fixtures {
		f.Add(fixture(f, seed.file))
	}
	f.Add(fixture(f, "python.zip"))
	f.Add(append([]byte("SAV0104aabbccdd00000000\n"), fixture(f, "python.zip")...))
	stream := fixture(f, "python.zlib")
	f.Add(binary.LittleEndian.AppendUint32(slices.Clip(stream), crc32.ChecksumIEEE(stream)))
	f.Add(append(binary.LittleEndian.AppendUint32(nil, uint32(len(fixture(f, "save.json")))), stream...))
	opts := withSecret
	opts.MaxPayload = fuzzLimit
	f.Fuzz(func(t *testing.T, data []byte) {
		original := bytes.Clone(data)
		s := Unwrap(data, opts)
		if len(s.Layers) > maxLayers+1 || len(s.Payload) > max(fuzzLimit, len(data)) ||
			len(s.Layers) == 0 && (s.Err != nil || s.Proved) {
			t.Fatalf("%q, %d bytes, proved %v, %v", kind(s), len(s.Payload), s.Proved, s.Err)
		}
		if file, err := s.Rewrap(s.Payload); err == nil && isBroken(Unwrap(file, opts)) {
			t.Fatalf("%q is broken once put back", kind(s))
		}
		if !bytes.Equal(data, original) {
			t.Fatal("the file's bytes were changed")
		}
	})
}

func recipeSeeds(f *testing.F) (files [][]byte, opts Options) {
	for _, seed := range fixtures {
		files = append(files, fixture(f, seed.file))
	}
	z := fixture(f, "python.zlib")
	files = append(files, fixture(f, "python.zip"), quickSeal(z, Encrypted), slices.Concat(z, z))
	return files, Options{Password: withSecret.Password, MaxPayload: fuzzLimit}
}

func FuzzJoin(f *testing.F) {
	files, opts := recipeSeeds(f)
	for _, file := range files {
		p := Split(file, opts, nil)
		f.Add(p.Recipe, p.Payload[:min(len(p.Payload), 300)])
	}
	f.Fuzz(func(t *testing.T, recipe, payload []byte) {
		if file, err := Join(recipe, payload, opts); err == nil {
			if len(file) > fuzzLimit {
				t.Fatalf("it joins to %d bytes", len(file))
			}
			payload = file
		}
		if peeled, err := Peel(payload, recipe, opts); err == nil && len(peeled) > max(fuzzLimit, len(payload)) {
			t.Fatalf("it peels to %d bytes", len(peeled))
		}
		Split(payload, opts, recipe)
	})
}

func FuzzSplit(f *testing.F) {
	files, opts := recipeSeeds(f)
	for _, file := range files {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		original := bytes.Clone(file)
		if len(file) <= fuzzLimit {
			checkParts(t, file, strings.Join(Split(file, opts, nil).Layers, " "), opts)
			if !bytes.Equal(file, original) {
				t.Fatal("the file's bytes were changed")
			}
		}
	})
}

func FuzzLZ4Frames(f *testing.F) { fuzzLayer(f, unwrapLZ4Frames, "lz4.lz4") }
func FuzzSizedLZ4(f *testing.F)  { fuzzLayer(f, unwrapSizedLZ4, "love.lz4") }
func FuzzUnreal(f *testing.F)    { fuzzLayer(f, unwrapUnreal, "python-ue4.chunks", "python-ue5.chunks") }

func FuzzPackedLZ4(f *testing.F) {
	fuzzLayer(f, unwrapPackedLZ4, "python-block.msgpack", "python-array.msgpack")
}

// FuzzGuessedLayers checks that the layers with only one way to write a payload give the file back.
func FuzzGuessedLayers(f *testing.F) {
	const save = `{"name":"Ann","level":3,"gold":120,"items":["sword","shield"],"note":"é剣"}`
	f.Add(xorBytes(save, "key"))
	f.Add(xorBytes(save, "secret"))
	f.Add([]byte("\ufeff" + xorChars(save, "\u0081") + "\r\n"))
	f.Add([]byte("eyJocCI6MX0=||eyJocCI6Mn0=||"))
	f.Add(made(littleEndian.wrap(made(Gzip([]byte(save))))))
	f.Fuzz(func(t *testing.T, data []byte) {
		opts := withSecret.withDefaults()
		for _, unwrap := range []func([]byte, Options) (unwrapped, error){
			unwrapXORChars, unwrapXORBytes, unwrapXORUnaided, unwrapBase64Parts, unwrapBinaryLength, unwrapLetterLength,
		} {
			inner, err := unwrap(data, opts)
			if err != nil {
				continue
			}
			if file, err := inner.wrap(inner.payload); err == nil && !bytes.Equal(file, data) {
				t.Fatalf("it is put back as %q", file)
			}
			for _, m := range inner.members {
				if !bytes.Equal(made(m.Replace(m.Data)), data) {
					t.Fatalf("%s is not put back as it was", m.Name)
				}
			}
		}
	})
}
