package layer

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/text/encoding/unicode"

	"savescope/engine/internal/testkit"
)

func TestBase64KeepsItsLayout(t *testing.T) {
	lines := func(text string, width int, end string) string {
		return string(bytes.Join(slices.Collect(slices.Chunk([]byte(text), width)), []byte(end))) + end
	}
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
		return string(made(unicode.UTF16(order, mark).NewEncoder().Bytes([]byte(text))))
	}
	layouts := map[string]func(string) string{
		"bare":    func(s string) string { return s },
		"newline": func(s string) string { return s + "\n" },
		"lines":   func(s string) string { return lines(s, 64, "\n") },
		"crlf":    func(s string) string { return lines(s, 76, "\r\n") },
		"bom":     func(s string) string { return "\xef\xbb\xbf" + s },
		"utf16le": func(s string) string { return wide(unicode.LittleEndian, unicode.UseBOM, lines(s, 76, "\r\n")) },
		"utf16be": func(s string) string { return wide(unicode.BigEndian, unicode.UseBOM, s) },
		"no mark": func(s string) string { return wide(unicode.LittleEndian, unicode.IgnoreBOM, s) },
	}
	old, edited := []byte(`["`+strings.Repeat("?>~", 40)+`"]`), []byte(`["`+strings.Repeat("~?>", 90)+`"]`)
	for name, layout := range layouts {
		for i, e := range []*base64.Encoding{
			base64.StdEncoding, base64.URLEncoding, base64.RawStdEncoding, base64.RawURLEncoding,
		} {
			s := Unwrap([]byte(layout(e.EncodeToString(old))), withSecret)
			if kind(s) != "base64" || !bytes.Equal(s.Payload, old) ||
				string(made(s.Rewrap(edited))) != layout(e.EncodeToString(edited)) {
				t.Errorf("%s, encoding %d: %q, %v", name, i, kind(s), s.Err)
			}
		}
	}
}

func TestWritersWithOneAnswerMatchTheirTools(t *testing.T) {
	for _, name := range []string{"lz-string-1.3.rpgsave", "godot3.gdec", "love.lz4"} {
		if s := Unwrap(fixture(t, name), withSecret); !bytes.Equal(made(s.Rewrap(s.Payload)), fixture(t, name)) {
			t.Errorf("%s is written differently", name)
		}
	}
}

func TestASizeBeforeGzipOrZstdIsPutRight(t *testing.T) {
	for name, compress := range map[string]func([]byte) ([]byte, error){"gzip": Gzip, "zstd": compressZstd} {
		file := func(save []byte) []byte {
			return append(binary.LittleEndian.AppendUint32(nil, uint32(len(save))), made(compress(save))...)
		}
		old, edited := testkit.Save(20, 0), []byte(`{"gold":5}`)
		s := Unwrap(file(old), unaided)
		if kind(s) != "length "+name || !bytes.Equal(s.Payload, old) {
			t.Fatalf("%s opens as %q", name, kind(s))
		}
		if got := made(s.Rewrap(edited)); !bytes.Equal(got, file(edited)) {
			t.Errorf("%s is put back as %q", name, got)
		}
		cut := Unwrap(file(old)[:len(file(old))/2], unaided)
		if cut.Err != nil || cut.Suspect == nil || cut.Suspect.Layers[0] != LengthName {
			t.Errorf("%s, cut: %v, %v", name, cut.Err, cut.Suspect)
		}
	}
}

func TestHeaderLengthsArePutRight(t *testing.T) {
	le, be := binary.LittleEndian, binary.BigEndian
	size := func(b []byte) uint32 { return uint32(len(b)) }
	for name, c := range map[string]struct {
		rewraps bool
		file    func(payload, z []byte) []byte
	}{
		"name":       {true, func(_, z []byte) []byte { return append([]byte("SAVE\x02\x00\x00\x00"), z...) }},
		"big-endian": {true, func(p, z []byte) []byte { return append(be.AppendUint32(nil, size(p)), z...) }},
		"64 bits": {
			true, func(p, z []byte) []byte { return append(le.AppendUint64([]byte("Sav"), uint64(len(p))), z...) },
		},
		"whole file": {
			true, func(_, z []byte) []byte { return append(le.AppendUint32([]byte("SAVE"), size(z)+8), z...) },
		},
		"PlZ2": {true, func(p, z []byte) []byte {
			return slices.Concat(le.AppendUint32(le.AppendUint32(nil, size(p)), size(z)), []byte("PlZ2"),
				made(compressZlib(z)))
		}},
		"checksum": {
			true, func(p, z []byte) []byte {
				return append(le.AppendUint32([]byte("SAVE"), crc32.ChecksumIEEE(p)), z...)
			},
		},
		"length and digest": {true, func(p, z []byte) []byte {
			return slices.Concat(le.AppendUint32([]byte("SAVE"), size(p)), new(sha256.Sum256(z))[:], z)
		}},
		"salted digest": {false, func(p, z []byte) []byte {
			return slices.Concat([]byte("SAVE"), new(sha256.Sum256(append([]byte("salt"), p...)))[:], z)
		}},
		"hex sum": {false, func(_, z []byte) []byte { return append([]byte("d41d8cd98f00b204"), z...) }},
		"16 bits": {false, func(p, z []byte) []byte { return append(le.AppendUint16(nil, uint16(len(p))), z...) }},
	} {
		old, edited := testkit.Save(9, 0), testkit.Save(600, 0)
		s := Unwrap(c.file(old, made(compressZlib(old))), withSecret)
		file, err := s.Rewrap(edited)
		if !bytes.Equal(s.Payload, old) || errors.Is(err, errHeader) == c.rewraps ||
			c.rewraps && !bytes.Equal(file, c.file(edited, made(compressZlib(edited)))) {
			t.Errorf("%s: %q, %v", name, kind(s), err)
		}
	}
}

func TestZlibChunksAreJoined(t *testing.T) {
	save := testkit.Save(40, 0)
	var file []byte
	for chunk := range slices.Chunk(save, 2000) {
		file = slices.Concat(file, []byte("\xc1\x83\x2a\x9e"), make([]byte, 44), made(compressZlib(chunk)))
	}
	if s := Unwrap(file, withSecret); s.Err != nil || s.Proved || !bytes.Equal(s.Payload, save) {
		t.Errorf("%q, proved %v, %d bytes, %v", kind(s), s.Proved, len(s.Payload), s.Err)
	}
}

func TestAStreamThatWasFlushedButNotClosedIsNoDamage(t *testing.T) {
	var file bytes.Buffer
	save, w := testkit.Save(9, 0), zlib.NewWriter(&file)
	_, err := w.Write(save)
	testkit.Must(t, errors.Join(err, w.Flush()))
	for _, data := range [][]byte{file.Bytes(), file.Bytes()[2:]} {
		if s := Unwrap(data, withSecret); s.Err != nil || s.Proved || !bytes.Equal(s.Payload, save) {
			t.Errorf("%q, proved %v, %v", kind(s), s.Proved, s.Err)
		}
	}
}

func TestFastLZ(t *testing.T) {
	if s := Unwrap(fixture(t, "godot3-short.gcpf"), Options{}); string(s.Payload) != "[1]" {
		t.Errorf("a padded block: %q, %v", s.Payload, s.Err)
	}
	save, block := fixture(t, "save.json"), fixture(t, "godot3-level2.fastlz")
	want := slices.Concat(save, bytes.Repeat([]byte(" "), 60000), save)
	got := make([]byte, len(want))
	if err := expandFastLZ(got, block); err != nil || block[0]>>5 != 1 || !bytes.Equal(got, want) {
		t.Errorf("level 2: %v", err)
	}
}

func TestGodotPasswords(t *testing.T) {
	for _, name := range []string{"godot3.gdec", "openssl.godot4"} {
		file := fixture(t, name)
		none := Unwrap(file, Options{})
		wrong := Unwrap(file, Options{Password: NewPassword("x")})
		cut := Unwrap(file[:len(file)-1], Options{})
		if !errors.Is(none.Err, ErrNoPassword) || !errors.Is(wrong.Err, ErrWrongPassword) || !isBroken(cut) {
			t.Errorf("%s: none %v; wrong %v; cut %v", name, none.Err, wrong.Err, cut.Err)
		}
	}
}

func TestWhatNoPasswordOpensLooksEncrypted(t *testing.T) {
	file := fixture(t, "openssl.es3")
	for _, data := range [][]byte{file, base64.StdEncoding.AppendEncode(nil, file)} {
		for _, password := range []string{"", "wrong"} {
			s := Unwrap(data, Options{Password: NewPassword(password), Recognise: recogniseSave})
			if !s.LooksEncrypted || len(s.Layers) > 0 || s.Err != nil {
				t.Errorf("password %q: %q, %v", password, kind(s), s.Err)
			}
		}
	}
	for i, data := range [][]byte{file[:1001], make([]byte, 1024), testkit.Save(20, 0)[:1024], file} {
		if Unwrap(data, withSecret).LooksEncrypted {
			t.Errorf("file %d looks encrypted", i)
		}
	}
}

func TestRewrappingTakesAFreshIV(t *testing.T) {
	for _, name := range []string{"openssl.es3", "openssl.godot4"} {
		s := Unwrap(fixture(t, name), withSecret)
		if bytes.Equal(made(s.Rewrap(s.Payload)), made(s.Rewrap(s.Payload))) {
			t.Errorf("%s is written the same twice", name)
		}
	}
}
