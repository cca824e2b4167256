package format_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

const heroJSON = `{"name":"Robin","gold":120,"items":["sword","shield","rope"],"place":{"x":1.5,"y":-20}}`

func inBase64(data []byte) []byte { return base64.StdEncoding.AppendEncode(nil, data) }

func underXOR(data []byte, key string) []byte {
	data = slices.Clone(data)
	for i := range data {
		data[i] ^= key[i%len(key)]
	}
	return data
}

// likeFixture puts on a payload the layer of one of package layer's files.
func likeFixture(t *testing.T, name string, payload []byte) []byte {
	t.Helper()
	doc := format.Open(testkit.Read(t, "../layer/testdata/"+name), layer.Options{})
	file, err := doc.Rewrap(payload)
	testkit.Must(t, err)
	return file
}

// throughProxy is what FArchiveSaveCompressedProxy makes of an array of bytes: a block for each chunk.
func throughProxy(t *testing.T, save []byte) (file []byte) {
	const chunkSize = 256
	for plain := range slices.Chunk(lengthStyles["little"](string(save)), chunkSize) {
		var chunk bytes.Buffer
		w := zlib.NewWriter(&chunk)
		_, err := w.Write(plain)
		testkit.Must(t, errors.Join(err, w.Close()))
		for _, n := range []int{0x9e2a83c1, chunkSize, chunk.Len(), len(plain), chunk.Len(), len(plain)} {
			file = binary.LittleEndian.AppendUint64(file, uint64(n))
		}
		file = append(file, chunk.Bytes()...)
	}
	return file
}

func heroGVAS() []byte {
	return formattest.GVASFile(0,
		formattest.GVASProperty("name", "Str", nil, "Robin"),
		formattest.GVASProperty("story", "Str", nil, strings.Repeat("Once more. ", 50)))
}

func TestCommonStacksOpenAndAreEdited(t *testing.T) {
	t.Parallel()
	hero, lua := []byte(heroJSON), []byte(`return {name="Robin",gold=120,items={"sword","sword","sword"}}`)
	packed := []byte("\x83\xa4name\xa5Robin\xa4gold\x78\xa5items\x93\xa5sword\xa5sword\xa5sword")
	after := func(style string, data []byte) []byte { return lengthStyles[style](string(data)) }
	for _, c := range []struct {
		kind string
		file []byte
	}{
		{"base64 › gzip › json", inBase64(testkit.Gzip(t, hero))},
		{"base64 › xor › json", inBase64(underXOR(hero, "key"))},
		{"xor › base64 › json", underXOR(inBase64(hero), "secret")},
		{"xor › gzip › json", underXOR(testkit.Gzip(t, hero), "secret")},
		{"xor › lua", underXOR(lua, "secret")},
		{"xor › msgpack", underXOR(packed, "secret")},
		{"length › xor › json", after("little", underXOR(hero, "key"))},
		{"length › base64 › json", after("7 bits", inBase64(hero))},
		{"length › base64 › gzip › json", after("7 bits", inBase64(testkit.Gzip(t, hero)))},
		{"length › gzip › json", after("little", testkit.Gzip(t, hero))},
		{"length › gzip › json", after("7 bits", testkit.Gzip(t, hero))},
		{"length › gvas", after("big", heroGVAS())},
		{"lz4 › lua", likeFixture(t, "love.lz4", lua)},
		{"base64 › lz4 › lua", inBase64(likeFixture(t, "love.lz4", lua))},
		{"lz4 › json", likeFixture(t, "lz4.lz4", hero)},
		{"lz4 › msgpack", likeFixture(t, "python-block.msgpack", packed)},
		{"lz4 › msgpack", likeFixture(t, "python-array.msgpack", packed)},
		{"unreal-chunks › length › gvas", throughProxy(t, heroGVAS())},
	} {
		t.Run(c.kind, func(t *testing.T) {
			opts := layer.Options{Password: layer.NewPassword("secret")}
			doc := format.Open(c.file, opts)
			if doc.Kind() != c.kind || doc.Proof != format.Whole || doc.Decrypted() != strings.Contains(c.kind, "xor") {
				t.Fatalf("it opens as %+v", doc.Verdict)
			}
			name := strings.Repeat("Sir Robin the Brave, ", 20)
			edited, err := doc.Set(formattest.TrailTo(t, doc, "name"), name)
			testkit.Must(t, err)
			doc = format.Open(edited, opts)
			if doc.Kind() != c.kind || doc.Tree.At(formattest.TrailTo(t, doc, "name")).Text != name {
				t.Errorf("after an edit it opens as %+v", doc.Verdict)
			}
		})
	}
}

func TestGodotsOwnLengthIsNoLayer(t *testing.T) {
	stored := formattest.VariantStored(formattest.VariantWords(4), formattest.VariantText("a text that is stored"))
	if doc := formattest.Open(t, stored); doc.Kind() != "godot" {
		t.Errorf("it opens as %s", doc.Kind())
	}
}

func TestPartsAreEditedAndTheRestIsKept(t *testing.T) {
	t.Parallel()
	part := func(text string) string { return string(inBase64([]byte(text))) }
	for _, separator := range []string{"||", "|", ";", ".", ", ", "\n", "\r\n", "\n\n", "§"} {
		for _, around := range [][2]string{{}, {"\ufeff", "\r\n"}, {"", separator}} {
			file := func(gold, lives string) []byte {
				parts := []string{part(`{"gold":` + gold + `}`), part(`{"lives":12}`), part(`{"lives":` + lives + `}`)}
				return []byte(around[0] + strings.Join(parts, separator) + around[1])
			}
			old := file("100", "33")
			doc := formattest.Open(t, old)
			if doc.Kind() != "base64-parts › json" || !doc.Unencrypted() {
				t.Fatalf("%q opens as %+v", old, doc.Verdict)
			}
			edited, err := doc.Set(formattest.TrailTo(t, doc, "part1.gold"), "9999")
			if err != nil || !bytes.Equal(edited, file("9999", "33")) {
				t.Errorf("%q becomes %q, %v", old, edited, err)
			}
			both, err := doc.WithMembers(map[int][]byte{
				0: []byte(around[0] + part(`{"gold":7}`)), 1: doc.Members()[1].Data,
			}, layer.Options{})
			if got := formattest.Open(t, both); err != nil || len(got.Members()) != 3 {
				t.Errorf("%q with two members replaced is %q, %v", old, both, err)
			}
		}
	}
}

func TestACutLastPartIsDamage(t *testing.T) {
	file := slices.Concat(inBase64([]byte(heroJSON)), []byte("||"), inBase64([]byte(heroJSON)))
	for _, lost := range []int{4, 5, 6, 7, 40} {
		if doc := formattest.Open(t, file[:len(file)-lost]); doc.Proof != format.Broken {
			t.Errorf("without %d bytes it is %+v", lost, doc.Verdict)
		}
	}
}

func TestAPartBesideADigestIsNotEdited(t *testing.T) {
	for _, digest := range []string{"d41d8cd98f00b204e9800998ecf8427e", string(inBase64(testkit.Noise(1, 32)))} {
		doc := formattest.Open(t, append(inBase64([]byte(heroJSON)), "|"+digest...))
		_, err := doc.Set(formattest.TrailTo(t, doc, "part1.gold"), "1")
		if err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Errorf("beside %s: %v", digest, err)
		}
	}
}

func TestOtherTextsHaveNoParts(t *testing.T) {
	long := inBase64(testkit.Save(9, 0))
	for _, width := range []int{60, 64, 76, 100, 500} {
		lines := bytes.Join(slices.Collect(slices.Chunk(long, width)), []byte("\n"))
		if doc := formattest.Open(t, lines); doc.Kind() != "base64 › json" {
			t.Errorf("in lines of %d, it is %s", width, doc.Kind())
		}
	}
	for _, text := range []string{"1,2,3,4", "Checkpoint|Graveyard|Underground", "Wonderful\nTreasures\n"} {
		if doc := formattest.Open(t, []byte(text)); len(doc.Layers) > 0 {
			t.Errorf("%q is %s", text, doc.Kind())
		}
	}
}

func TestAPasswordThatIsNearlyRightDamagesNothing(t *testing.T) {
	t.Parallel()
	const key = "secret-01"
	for _, payload := range [][]byte{[]byte(heroJSON), testkit.Gzip(t, testkit.Save(9, 0)), heroGVAS()} {
		for last := range 95 {
			opts := layer.Options{Password: layer.NewPassword(key[:len(key)-1] + string(rune(' '+last)))}
			file := underXOR(payload, key)
			v := format.Check(file, opts)
			if v.Proof == format.Broken || v.BrokenAs(v.Kind(), v.Proof == format.Whole) != "" {
				t.Errorf("%.10q with the last letter %c: %+v", payload, ' '+last, v)
			}
		}
	}
}

func TestACutUnderAWeakLayerShowsAfterAWholeVersion(t *testing.T) {
	save := testkit.Save(20, 0)
	for _, file := range [][]byte{
		underXOR(save, "key"), inBase64(underXOR(save, "key")), lengthStyles["little"](string(testkit.Gzip(t, save))),
		lengthStyles["little"](string(heroGVAS())),
	} {
		whole, cut := format.Check(file, layer.Options{}), format.Check(file[:len(file)*2/3], layer.Options{})
		if cut.BrokenAs(whole.Kind(), true) == "" || cut.BrokenAs(format.Binary, false) != "" {
			t.Errorf("%s, cut, is %+v", whole.Kind(), cut)
		}
	}
}

func TestAnOldTailAfterALengthAndGzipIsNoDamage(t *testing.T) {
	for size := range 300 { // which gives the length every low byte
		packed := string(testkit.Gzip(t, testkit.Noise(1, 300+size)))
		for style, prefixed := range lengthStyles {
			v := format.Check(append(prefixed(packed), "an old tail"...), layer.Options{})
			if cause := v.BrokenAs("length › gzip › binary", true); cause != "" || v.Proof == format.Broken {
				t.Fatalf("%s, %d bytes: %s", style, len(packed), cause)
			}
		}
	}
}
