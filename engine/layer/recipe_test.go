package layer

import (
	"archive/zip"
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/internal/exactflate"
	"savescope/engine/internal/testkit"
)

// checkParts splits a file, and checks that the parts give it back and that Peel agrees.
func checkParts(t *testing.T, file []byte, want string, opts Options) Parts {
	t.Helper()
	p := Split(file, opts, nil)
	if got := strings.Join(p.Layers, " "); got != want {
		t.Fatalf("took off %q, want %q", got, want)
	}
	if again, err := Join(p.Recipe, p.Payload, opts); err != nil || !bytes.Equal(again, file) {
		t.Fatalf("%q joins to other bytes: %v", want, err)
	}
	if peeled, err := Peel(file, p.Recipe, opts); err != nil || !bytes.Equal(peeled, p.Payload) {
		t.Fatalf("%q peels to other bytes: %v", want, err)
	}
	if named, _, err := Describe(p.Recipe); err != nil || strings.Join(named, " ") != want {
		t.Fatalf("%q is described as %q: %v", want, named, err)
	}
	again := Split(file, opts, p.Recipe)
	if !bytes.Equal(again.Recipe, p.Recipe) || !bytes.Equal(again.Payload, p.Payload) {
		t.Fatalf("%q splits otherwise given its own recipe", want)
	}
	return p
}

func TestOurOwnFilesSplitAndJoin(t *testing.T) {
	save := testkit.Save(100, 1)
	checkParts(t, save, "", Options{})
	checkParts(t, made(Gzip(save)), "gzip", Options{})
	checkParts(t, append(base64.StdEncoding.AppendEncode(nil, made(Gzip(save))), '\n'), "base64 gzip", Options{})
}

// hasRecipe is false for the layers of which no kind is ever taken off for a diff.
func hasRecipe(name string) bool {
	return !slices.Contains([]string{LengthName, PartsName, "lz4", "unreal-chunks"}, name)
}

func TestOtherToolsFilesSplitAndJoin(t *testing.T) {
	left := map[string]bool{
		"zstd.zst": true, "zstd-unchecked.zst": true, "godot3-mode0.gcpf": true, "godot3-mode2.gcpf": true,
	}
	for _, f := range fixtures {
		t.Run(f.file, func(t *testing.T) {
			file := fixture(t, f.file)
			if left[f.file] || !hasRecipe(f.kind) {
				checkParts(t, file, "", withSecret)
				return
			}
			if p := checkParts(t, file, f.kind, withSecret); !bytes.Equal(p.Payload, fixture(t, "save.json")) {
				t.Error("the payload is not the save")
			}
			// What set and a merge write.
			checkParts(t, made(Unwrap(file, withSecret).Rewrap(testkit.Save(400, 1))), f.kind, withSecret)
		})
	}
	checkParts(t, fixture(t, "python.zip"), "zip", Options{})
}

// samePayload reports whether Split found what Unwrap did. Unwrap leaves a zip as it is and lists its members,
// while Split lays the members out, inflated, in one payload.
func samePayload(p Parts, s Stack) bool {
	if kind(s) != "zip" {
		return bytes.Equal(p.Payload, s.Payload)
	}
	absent := func(m Member) bool { return !bytes.Contains(p.Payload, m.Data) }
	return len(s.Members) > 0 && !slices.ContainsFunc(s.Members, absent)
}

func TestCorpusSplitsAndJoins(t *testing.T) {
	wrapped := 0
	for _, path := range slices.Concat(testkit.Corpus(t, "*/*.*"), testkit.Corpus(t, "pairs/*/*")) {
		file := testkit.Read(t, path)
		s := Unwrap(file, withSecret)
		if len(s.Layers) > 0 && !hasRecipe(s.Layers[0]) || bytes.HasPrefix(file, []byte(rsccMagic)) { // which is zstd
			continue
		}
		p := checkParts(t, file, kind(s), withSecret)
		if !samePayload(p, s) || len(p.Recipe) > 20 {
			t.Errorf("%s splits into another payload than it unwraps to, or has a recipe of %d", path, len(p.Recipe))
		}
		if len(p.Layers) == 0 {
			continue
		}
		wrapped++
		t.Logf("%s: %q, recipe %x", path, p.Layers, p.Recipe)
		if name, isNew := strings.CutPrefix(filepath.Base(path), "new."); isNew {
			old := testkit.Read(t, filepath.Join(filepath.Dir(path), "old."+name))
			base, err := Peel(old, p.Recipe, withSecret)
			if err != nil || !bytes.Equal(base, Unwrap(old, withSecret).Payload) {
				t.Errorf("the version before %s peels to other bytes: %v", path, err)
			}
			hinted := Split(file, withSecret, Split(old, withSecret, nil).Recipe)
			if !bytes.Equal(hinted.Recipe, p.Recipe) {
				t.Errorf("%s splits otherwise after the version before it", path)
			}
		}
	}
	if wrapped < 10 {
		t.Errorf("only %d saves have layers", wrapped)
	}
}

func zlibDeflate(data []byte, p exactflate.Params) []byte {
	return made(exactflate.Append(nil, data, p))
}

func framed(f framing, data []byte, p exactflate.Params) []byte {
	return made(f.write(f.usual(p), data, p, nil))
}

// foreignDeflate is Go's, which no setting of zlib gives.
func foreignDeflate(t testing.TB, data []byte) []byte {
	file := testkit.Gzip(t, data)
	return file[10 : len(file)-8]
}

// zipOfStreams stores each content as the stream beside it.
func zipOfStreams(t testing.TB, contentsAndStreams ...[]byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(contentsAndStreams, 2) {
		member, err := w.CreateRaw(&zip.FileHeader{Name: "member", Method: zip.Deflate,
			CRC32:              crc32.ChecksumIEEE(pair[0]),
			UncompressedSize64: uint64(len(pair[0])), CompressedSize64: uint64(len(pair[1]))})
		testkit.Must(t, err)
		_, err = member.Write(pair[1])
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	return out.Bytes()
}

func TestHeadersTrailersAndLayoutsComeBack(t *testing.T) {
	save, six := testkit.Save(300, 1), exactflate.Level(6)
	gz, z := framed(gzipFraming, save, six), framed(zlibFraming, save, six)
	named := slices.Concat([]byte("\x1f\x8b\x08\x1etime\x00\x0b\x02\x00exslot1.sav\x00a comment\x00CC"), gz[10:])
	digits := base64.StdEncoding.EncodeToString(save)
	irregular := digits[:64] + "\n" + digits[64:100] + "\n" + digits[100:]
	badSum := slices.Clone(gz)
	badSum[len(gz)-5]++
	for _, c := range []struct {
		name, want string
		file       []byte
		recipe     int // its greatest size
	}{
		{"usual gzip", "gzip", gz, 2},
		{"empty gzip", "gzip", framed(gzipFraming, nil, six), 2},
		{"every gzip field", "gzip", named, 40},
		{"a trailer", "gzip", slices.Concat(gz, []byte("END")), 8},
		{"a long trailer", "gzip", slices.Concat(gz, testkit.Noise(1, 2*maxCarried)), 4},
		{"two members", "gzip", slices.Concat(gz, named), 4},
		{"chunks", "header zlib", slices.Concat([]byte("\xc1\x83\x2a\x9e"), z, []byte("\xc1\x83\x2a\x9e"), z), 9},
		{
			"rare settings", "zlib", framed(zlibFraming, save, exactflate.Params{
				Level: 7, MemLevel: 4, WindowBits: 11, Strategy: exactflate.Filtered, Flushed: true,
			}), 3,
		},
		{"stored", "zlib", framed(zlibFraming, testkit.Save(1000, 1), exactflate.Level(0)), 2},
		{"raw with a trailer", "deflate", slices.Concat(zlibDeflate(save, six), []byte("END")), 8},
		{"URL alphabet", "base64 gzip", base64.RawURLEncoding.AppendEncode(nil, gz), 4},
		{
			"mark and lines", "base64",
			base64Layout{mark: "\xef\xbb\xbf", lineLen: 76, lineEnd: "\r\n", after: []byte("\r\n")}.write(
				[]byte(digits)), 16,
		},
		{"UTF-16", "base64", base64Layout{mark: "\xfe\xff", wide: true, low: 1}.write([]byte(digits)), 12},
		{"irregular lines", "", []byte(irregular), 0},
		{"a bad checksum", "", badSum, 0},
		{"cut", "", gz[:len(gz)-3], 0},
		{"another encoder", "", testkit.Gzip(t, save), 0},
		{"another encoder inside", "base64", base64.StdEncoding.AppendEncode(nil, testkit.Gzip(t, save)), 2},
		{
			"a header over another encoder", "",
			slices.Concat([]byte("\x01\x02\x03"), z[:2], foreignDeflate(t, save), z[len(z)-4:]), 0,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if p := checkParts(t, c.file, c.want, Options{}); len(p.Recipe) > c.recipe {
				t.Errorf("the recipe is %x, want at most %d bytes", p.Recipe, c.recipe)
			}
		})
	}
}

func TestZipKeepsWhatNoEncoderMakes(t *testing.T) {
	six, before, after, other := exactflate.Level(6), testkit.Save(300, 1), testkit.Save(300, 2), testkit.Save(200, 9)
	foreign := foreignDeflate(t, other)
	p := checkParts(t, zipOfStreams(t, other, foreign, after, zlibDeflate(after, six), nil, zlibDeflate(nil, six)),
		"zip", Options{})
	if !bytes.Contains(p.Payload, foreign) || !bytes.Contains(p.Payload, after) || len(p.Recipe) > 5 {
		t.Errorf("the payload lacks a member, or the recipe %x is long", p.Recipe)
	}
	base, err := Peel(zipOfStreams(t, other, foreign, before, zlibDeflate(before, six)), p.Recipe, Options{})
	if err != nil || !bytes.Contains(base, foreign) || !bytes.Contains(base, before) {
		t.Errorf("the base is not laid out as the new version is: %v", err)
	}
	checkParts(t, zipOfStreams(t, other, foreign), "", Options{})
}

func quickSeal(body []byte, sealing Sealing) []byte {
	return made(withSecret.Password.seal(body, header{Sealing: sealing, Rounds: minRounds}))
}

func TestCiphersNeedThePassword(t *testing.T) {
	save := fixture(t, "save.json")
	for want, file := range map[string][]byte{
		"aes gzip": quickSeal(made(Gzip(save)), Encrypted|Gzipped), "hmac": quickSeal(save, 0),
		"aes": fixture(t, "openssl.es3"), "godot-encrypted": fixture(t, "openssl.godot4"),
	} {
		p := checkParts(t, file, want, withSecret)
		checkParts(t, file, "", Options{})
		checkParts(t, file, "", Options{Password: NewPassword("wrong")})
		_, encrypted, _ := Describe(p.Recipe)
		_, joinErr := Join(p.Recipe, p.Payload, Options{})
		_, peelErr := Peel(file, p.Recipe, Options{})
		if !encrypted || !errors.Is(joinErr, ErrNoPassword) || !errors.Is(peelErr, ErrNoPassword) {
			t.Errorf("%s with no password: encrypted %v, %v, %v", want, encrypted, joinErr, peelErr)
		}
	}
	checkParts(t, fixture(t, "openssl-default-gzip.es3"), "", Options{})
	checkParts(t, quickSeal(quickSeal(save, Encrypted), Encrypted), "aes", withSecret)
}

func TestLikeIsTrustedOnlyPastACheckedStart(t *testing.T) {
	save := testkit.Save(2000, 1)
	like := Split(framed(gzipFraming, save, exactflate.Level(6)), Options{}, nil).Recipe
	for _, file := range [][]byte{
		framed(gzipFraming, save, exactflate.Level(5)), testkit.Gzip(t, save),
		framed(zlibFraming, save, exactflate.Level(6)),
	} {
		if p := Split(file, Options{}, like); !bytes.Equal(p.Recipe, Split(file, Options{}, nil).Recipe) {
			t.Errorf("a hint that the start belies gives the recipe %x", p.Recipe)
		}
	}
	// The same stream, but for more empty blocks at its end.
	file := framed(gzipFraming, save[:200_000], exactflate.Params{Level: 6, MemLevel: 8, WindowBits: 15, Flushed: true})
	file = slices.Concat(file[:len(file)-10], []byte{2, 0x0c, 0}, file[len(file)-8:])
	if p := Split(file, Options{}, like); !bytes.Equal(p.Recipe, like) || !bytes.Equal(p.Payload, save[:200_000]) {
		t.Errorf("a stream that differs only at its end was checked in full: %x", p.Recipe)
	}
	checkParts(t, file, "", Options{})
}

func TestJoinRefusesHostileRecipes(t *testing.T) {
	recipe := func(number int, note ...byte) []byte { return step{number, note}.append(nil) }
	sealed := func(rounds int) []byte {
		return recipe(1, slices.Concat(appendNumber([]byte{0}, rounds), make([]byte, 16))...)
	}
	opts := withSecret
	opts.MaxPayload = 1 << 16
	for name, c := range map[string]struct {
		recipe []byte
		want   error
	}{
		"cut":              {recipe(2, 7)[:1], errRecipe},
		"nine layers":      {bytes.Repeat(recipe(2, 7), 9), errTooMany},
		"growth by layers": {bytes.Repeat(recipe(9, 0), 8), errTooLarge},
		"growth by lines": {
			recipe(9, base64Layout{lineLen: 1, lineEnd: strings.Repeat("\n", maxCarried)}.append([]byte{0})...),
			errTooLarge,
		},
		"many rounds":   {sealed(maxRounds + 1), errRecipe},
		"two slow keys": {bytes.Repeat(sealed(maxRounds), 2), errRecipe},
		"tiny blocks":   {recipe(4, gcpfZlib, 1, 7), errRecipe},
		"many members":  {recipe(3, append(appendNumber(nil, maxMembers+1), 7)...), errRecipe},
		"a short IV":    {recipe(12, 1, 2, 3), errRecipe},
	} {
		if _, err := Join(c.recipe, make([]byte, 10_000), opts); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
	if _, _, err := Describe(recipe(15)); err == nil {
		t.Error("a layer that we lack is described")
	}
	checkParts(t, made(Gzip(make([]byte, opts.MaxPayload+1))), "", opts)
}

func BenchmarkRecipe(b *testing.B) {
	save := testkit.NewGame(1, 1<<20).Save()
	file, foreign := framed(gzipFraming, save, exactflate.Level(6)), testkit.Gzip(b, save)
	p := Split(file, Options{}, nil)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"split", func() { Split(file, Options{}, nil) }},
		{"split-like", func() { Split(file, Options{}, p.Recipe) }},
		{"split-foreign", func() { Split(foreign, Options{}, nil) }},
		{"join", func() { made(Join(p.Recipe, p.Payload, Options{})) }},
		{"peel", func() { made(Peel(file, p.Recipe, Options{})) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.run()
			}
		})
	}
}

func TestEasySavesDefaultPasswordIsTriedWhenOursGivesALikelyStart(t *testing.T) {
	iv := made(hex.DecodeString("2d8ecf142d8f810336c49b8d11cd9ffc"))
	file := made(encryptEasySaveUnder(easySavePassword, iv, made(Gzip(testkit.Save(400, 1)))))
	if !startsLikeSave(made(decryptBlocks(made(easySaveKey(withSecret.Password.text, iv)), head(file))),
		withSecret.withDefaults()) {
		t.Fatal("this IV no longer gives a likely start under the wrong key; find another")
	}
	checkParts(t, file, "aes gzip", withSecret)
}

// Peers of other releases read these numbers.
func TestTheNumbersOfRecipesNeverChange(t *testing.T) {
	want := []string{
		"aes", "hmac", "gzip", "zip", "godot-compressed", "godot-encrypted", "utf8-bytes", "zlib", "lz-string",
		"base64", "deflate", "header", "aes",
	}
	var got []string
	for _, l := range layers {
		if l.recipe == nil {
			continue
		}
		if l.recipe.number != len(got) || l.recipe.number > numberMask {
			t.Errorf("%s has the number %d, want %d", l.name, l.recipe.number, len(got))
		}
		got = append(got, l.name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the layers with a recipe are %q", got)
	}
}
