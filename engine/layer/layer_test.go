package layer

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"savescope/engine/internal/testkit"
)

// recogniseSave stands in for the formats: JSON that is whole or cut short, and a few signatures.
func recogniseSave(payload []byte) bool {
	for _, signature := range []string{
		"GVAS", "return {", "\x0a\x00\x00\x0a", "{\r\n\t\"", "{\n\t\"", "{\n    \"", "\x00\x01\x00\x00\x00\xff\xff",
	} {
		if bytes.HasPrefix(payload, []byte(signature)) {
			return true
		}
	}
	if !bytes.HasPrefix(payload, []byte(`{"`)) && !bytes.HasPrefix(payload, []byte(`[`)) || !isText(payload) {
		return false
	}
	err := json.NewDecoder(bytes.NewReader(payload)).Decode(new(json.RawMessage))
	return json.Valid(payload) || errors.Is(err, io.ErrUnexpectedEOF)
}

var withSecret = Options{Password: NewPassword("secret"), Recognise: recogniseSave}

func fixture(t testing.TB, name string) []byte {
	return testkit.Read(t, filepath.Join("testdata", name))
}

func kind(s Stack) string { return strings.Join(s.Layers, " ") }

func isBroken(s Stack) bool { return errors.As(s.Err, new(*BrokenError)) }

// made returns what a function that cannot fail in a test has made.
func made(data []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return data
}

// fixtures hold save.json; testdata/make.sh wrote them.
var fixtures = []struct {
	file, kind string
	proved     bool
}{
	{"python.zlib", "zlib", true},
	{"python.deflate", "deflate", false},
	{"python.base64", "base64 zlib", true},
	{"python.plz1", "header zlib", true},
	{"python.plz2", "header zlib zlib", true},
	{"zstd.zst", "zstd", true},
	{"zstd-unchecked.zst", "zstd", false},
	{"lz4.lz4", "lz4", true},
	{"love.lz4", "lz4", false},
	{"python-block.msgpack", "lz4", false},
	{"python-array.msgpack", "lz4", false},
	{"python-ue4.chunks", "unreal-chunks", true},
	{"python-ue5.chunks", "unreal-chunks", true},
	{"lz-string-1.3.rpgsave", "lz-string", false},
	{"lz-string-1.5.rpgsave", "lz-string", false},
	{"pako.rmmzsave", "utf8-bytes zlib", true},
	{"godot3-mode0.gcpf", "godot-compressed", false},
	{"godot3-mode1.gcpf", "godot-compressed", true},
	{"godot3-mode2.gcpf", "godot-compressed", false},
	{"godot3-mode3.gcpf", "godot-compressed", true},
	{"godot3.gdec", "godot-encrypted", true},
	{"openssl.godot4", "godot-encrypted", true},
	{"openssl.es3", "aes", false},
	{"openssl-default-gzip.es3", "aes gzip", true},
}

func checkRewrap(t *testing.T, s Stack, payload []byte, opts Options) {
	t.Helper()
	file, err := s.Rewrap(payload)
	testkit.Must(t, err)
	if again := Unwrap(file, opts); again.Err != nil || kind(again) != kind(s) || !bytes.Equal(again.Payload, payload) {
		t.Errorf("%s, put back on %d bytes, unwraps as %q to %d: %v", kind(s), len(payload), kind(again),
			len(again.Payload), again.Err)
	}
}

func TestOtherToolsFilesUnwrapAndRewrap(t *testing.T) {
	for _, f := range fixtures {
		t.Run(f.file, func(t *testing.T) {
			s := Unwrap(fixture(t, f.file), withSecret)
			if s.Err != nil || kind(s) != f.kind || s.Proved != f.proved ||
				!bytes.Equal(s.Payload, fixture(t, "save.json")) {
				t.Fatalf("got %q, proved %v, %d bytes, %v", kind(s), s.Proved, len(s.Payload), s.Err)
			}
			twoBlocks := []byte(`["` + strings.Repeat("x", 8192-4) + `"]`)
			for _, payload := range [][]byte{testkit.Save(100, 1), []byte(`{"hp":1}`), twoBlocks} {
				checkRewrap(t, s, payload, withSecret)
			}
		})
	}
}

func TestCutFilesAreBrokenOrShowACutPayload(t *testing.T) {
	save := fixture(t, "save.json")
	for _, f := range fixtures {
		file := bytes.TrimRight(fixture(t, f.file), "\n")
		if strings.HasSuffix(f.file, ".rpgsave") {
			file = bytes.TrimRight(file, "A=") // only padding follows the end code
		}
		const sure = 200 // deflate's code tables come before any output
		for n := len(file) - 1; n >= 0; n -= 1 + min(n, len(file)-n)/40 {
			s := Unwrap(file[:n], withSecret)
			cutPayload := s.Err == nil && len(s.Layers) > 0 && len(s.Payload) < len(save) && recogniseSave(s.Payload)
			onlyPadding := f.file == "python.base64" && len(bytes.TrimRight(file, "=")) == n
			if !onlyPadding && (s.Proved || n >= sure && !isBroken(s) && !cutPayload) {
				t.Fatalf("%s cut to %d of %d: %q, proved %v, %v", f.file, n, len(file), kind(s), s.Proved, s.Err)
			}
		}
	}
}

func TestChecksumsCatchAChangedByte(t *testing.T) {
	for _, name := range []string{
		"python.zlib", "python.plz1", "zstd.zst", "godot3-mode1.gcpf", "godot3-mode3.gcpf", "python.zip",
		"lz4.lz4", "python-ue4.chunks", "python-ue5.chunks",
	} {
		file := fixture(t, name)
		file[len(file)/2] ^= 0x10
		if s := Unwrap(file, withSecret); !isBroken(s) || s.Proved {
			t.Errorf("%s: %q, proved %v, %v", name, kind(s), s.Proved, s.Err)
		}
	}
}

func TestATrailerOpensButNeitherProvesNorRewraps(t *testing.T) {
	for _, name := range []string{
		"python.zlib", "python.deflate", "python.plz1", "zstd.zst", "godot3-mode1.gcpf", "godot3.gdec", "openssl.es3",
		"lz4.lz4", "love.lz4", "python-block.msgpack", "python-array.msgpack", "python-ue4.chunks",
	} {
		s := Unwrap(append(fixture(t, name), "\x9a\x03\xf1\x77"...), withSecret)
		_, err := s.Rewrap(s.Payload)
		if err == nil || s.Err != nil || s.Proved || !bytes.Equal(s.Payload, fixture(t, "save.json")) {
			t.Errorf("%s: %q, proved %v, %v, rewrap %v", name, kind(s), s.Proved, s.Err, err)
		}
	}
}

func TestLayersStackInAnyOrder(t *testing.T) {
	var stacks []Stack
	for _, f := range fixtures {
		stacks = append(stacks, Unwrap(fixture(t, f.file), withSecret))
	}
	save := testkit.Save(8, 0)
	for _, outer := range stacks {
		for _, inner := range stacks {
			if kind(outer) == "aes" && inner.Layers[0] == "aes" {
				continue // the first block is noise under the right key too
			}
			file, err := outer.Rewrap(made(inner.Rewrap(save)))
			binary := inner.Layers[0] != "base64" && inner.Layers[0] != "lz-string" &&
				inner.Layers[0] != "utf8-bytes"
			if err != nil {
				// LZ-String holds only text, and a header's lengths are those of the stages that it had.
				if outer.Layers[0] == "lz-string" && binary ||
					outer.Layers[0] == "header" && inner.Layers[0] == "zlib" {
					continue
				}
				t.Fatalf("%s over %s: %v", kind(outer), kind(inner), err)
			}
			s := Unwrap(file, withSecret)
			if s.Err != nil || !slices.Equal(s.Layers, slices.Concat(outer.Layers, inner.Layers)) ||
				!bytes.Equal(s.Payload, save) {
				t.Errorf("%s over %s: %q, %v", kind(outer), kind(inner), kind(s), s.Err)
			}
		}
	}
}

func TestOtherFilesGetNoLayer(t *testing.T) {
	check := func(data []byte) bool {
		s := Unwrap(data, withSecret)
		return len(s.Layers) == 0 && s.Err == nil && !s.Proved && bytes.Equal(s.Payload, data)
	}
	starts := []string{"", "", "x\x9c", "x\x01", "SAVE\x01\x00\x00\x00x\xda", "\x03", "\xff\xfe", "x\xc2\x9c"}
	for seed := range 4000 {
		if data := append([]byte(starts[seed%len(starts)]), testkit.Noise(uint64(seed), seed%601)...); !check(data) {
			t.Fatalf("seed %d: %x", seed, data)
		}
	}
	for _, pattern := range []string{
		`(x\^|GDEC|GCPF|HK|\{|)[ -~\n]{0,300}`, `[A-Za-z0-9+/]{1,300}={0,2}`,
		`([a-z]{1,9}\n){1,40}`, `[\x00-\x04]{0,300}`,
	} {
		testkit.Check(t, func(t *rapid.T) {
			if !check([]byte(rapid.StringMatching(pattern).Draw(t, "text"))) {
				t.Fatal("it got a layer")
			}
		})
	}
	picture := slices.Concat([]byte("\x89PNG\r\n\x1a\nIDAT"), made(compressZlib(make([]byte, 999))), []byte("IEND"))
	if !check(picture) {
		t.Error("a stream inside another format got a layer")
	}
}

func TestNoiseIsNeverBrokenOnALaxFormatsWord(t *testing.T) {
	lax := Options{Recognise: func(payload []byte) bool { return len(payload) > 0 && payload[0] == 0x95 }}
	for seed := range 2000 {
		if s := Unwrap(testkit.Noise(uint64(seed), 33+seed%40), lax); isBroken(s) {
			t.Fatalf("seed %d: %q, %v", seed, kind(s), s.Err)
		}
	}
}

func TestAGuessNeedsRecognise(t *testing.T) {
	for _, name := range []string{"python.deflate", "lz-string-1.3.rpgsave"} {
		if s := Unwrap(fixture(t, name), Options{}); len(s.Layers) > 0 {
			t.Errorf("%s: %q", name, kind(s))
		}
	}
}

// manifestLayers gives our names for the first of these words that a manifest's layers column starts with.
// A length before a value belongs to the format, and is no layer.
var manifestLayers = [][2]string{
	{"length prefix", "length"},
	{"none", ""}, {"u32 length prefix", ""}, {"gzip", "gzip"}, {"raw deflate", "deflate"}, {"zip", "zip"},
	{"zlib, then each byte", "utf8-bytes zlib"}, {"zlib", "zlib"}, {"12-byte PlZ1 header + zlib", "header zlib"},
	{"lz-string", "lz-string"}, {"base64", "base64"}, {"AES", "aes"}, {"unreal chunks", "unreal-chunks"},
	{"RSCC", "godot-compressed"},
}

func layersOf(t *testing.T, save testkit.RealSave) string {
	t.Helper()
	if strings.Contains(save.Format, "joined by") {
		return PartsName
	}
	row := slices.IndexFunc(manifestLayers, func(l [2]string) bool { return strings.HasPrefix(save.Layers, l[0]) })
	if row < 0 {
		t.Fatalf("manifestLayers has no row for %q", save.Layers)
	}
	return manifestLayers[row][1]
}

// holdsASave reports whether what is under the layers starts as the manifest's format does.
func holdsASave(s Stack, save testkit.RealSave) bool {
	const pickleStart = "\x80\x02"
	switch {
	case kind(s) == "zip": // The payload of a zip is the archive itself, and the save is in its members.
		return slices.ContainsFunc(s.Members, func(m Member) bool { return recogniseSave(m.Data) })
	case strings.HasPrefix(save.Layers, "RSCC"): // A resource's header names its class.
		return bytes.Contains(head(s.Payload), []byte("Resource"))
	case kind(s) == PartsName:
		return len(s.Members) == 2
	case kind(s) == "unreal-chunks": // Satisfactory's own format starts with its size.
		return binary.LittleEndian.Uint64(s.Payload) == uint64(len(s.Payload)-8)
	case strings.Contains(save.Format, "pickle"):
		return bytes.HasPrefix(s.Payload, []byte(pickleStart))
	}
	return recogniseSave(s.Payload)
}

func TestRealSaves(t *testing.T) {
	opts := Options{Password: NewPassword("ADFT4rq4rFQR"), Recognise: recogniseSave}
	for _, save := range testkit.Manifest(t) {
		t.Run(save.Name, func(t *testing.T) {
			file := testkit.Read(t, save.Path)
			want := layersOf(t, save)
			s := Unwrap(file, opts)
			if s.Err != nil || kind(s) != want || s.LooksEncrypted || want != "" && !holdsASave(s, save) {
				t.Fatalf("%q, %v; want %q", kind(s), s.Err, want)
			}
			if save.Name == "renpy/persistent" { // Ren'Py's signature follows the zlib stream.
				if _, err := s.Rewrap(s.Payload); err == nil || s.Proved {
					t.Error("a layer that a trailer follows is put back, or proves the file whole")
				}
				return
			}
			checkRewrap(t, s, s.Payload, opts)
			if (want == "lz-string" || want == "base64") && !bytes.Equal(made(s.Rewrap(s.Payload)), file) {
				t.Error("it is not written as the game wrote it")
			}
			cut := Unwrap(file[:len(file)*3/4|1], opts)
			shownByFormat := want == "base64" || want == LengthName || want == PartsName
			if want != "" && !shownByFormat && !isBroken(cut) {
				t.Errorf("cut: %q, %v", kind(cut), cut.Err)
			}
		})
	}
}
