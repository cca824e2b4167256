package packing_test

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/packing"
	"savescope/engine/pipeline"
)

func withPassword(text string) packing.Options {
	return packing.Options{Password: text, Layers: layer.Options{Password: layer.NewPassword(text)}}
}

// repacked edits a gzipped save by hand, and returns the payload of the result.
func repacked(t *testing.T, payload, edited string, force bool) (string, error) {
	t.Helper()
	opened, err := packing.OpenToRepack(testkit.Gzip(t, []byte(payload)), packing.Options{})
	testkit.Must(t, err)
	result, err := opened.Repack([]byte(edited), checksum.Options{Force: force})
	if err != nil {
		return "", err
	}
	plain, err := layer.Gunzip(result.Data, 1<<20)
	return string(plain), err
}

func sum(text string) string { return fmt.Sprintf("%x", md5.Sum([]byte(text))) }

func TestWhatAnEditorAddsIsUndoneAndChecksumsAreRecomputed(t *testing.T) {
	summed := func(hp, of string) string { return `{"data":{"hp":` + hp + `},"md5":"` + sum(`{"hp":`+of+`}`) + `"}` }
	for _, c := range [][3]string{
		{"{\n\"hp\":1}", "\ufeff{\r\n\"hp\":2}\r\n", "{\n\"hp\":2}"},
		{"\ufeff{\r\n\"hp\":1}\r\n", "{\n\"hp\":2}\n", "\ufeff{\r\n\"hp\":2}\r\n"},
		{"{\"a\":1}\n{\"a\":2}\n", "{\"a\":1}\n", "{\"a\":1}\n"},
		{"[1]", "\xff\xfe[\x002\x00]\x00", "[2]"},
		{"\xff\xfe[\x001\x00]\x00", "[2]", "\xff\xfe[\x002\x00]\x00"},
		{"\x00\x01\n", "\x00\x02\r\n", "\x00\x02\r\n"},
		{"<!-- a --><s><hp>1</hp></s>", "<!-- b --><s><hp>2</hp></s>", "<!-- b --><s><hp>2</hp></s>"},
		{summed("1", "1"), summed("2", "1"), summed("2", "2")},
		{
			"[" + summed("1", "1") + "]", "[" + summed("5", "1") + "," + summed("1", "1") + "]",
			"[" + summed("5", "5") + "," + summed("1", "1") + "]",
		},
	} {
		if got, err := repacked(t, c[0], c[1], false); err != nil || got != c[2] {
			t.Errorf("%q like %q gives %q, %v; want %q", c[1], c[0], got, err, c[2])
		}
	}
}

func TestAMistakeIsRefusedUnlessForced(t *testing.T) {
	signed := func(hp string) string { return `{"hp":` + hp + `,"checksum":"` + sum("a secret") + `"}` }
	for _, c := range [][3]string{
		{`{"a":1}`, "{\"a\":1\n \"b\":2}", "line 2, column 2"},
		{`{"a":1}`, `{a:1}`, "line 1, column 2"},
		{`{"a":1}`, `{"a":1`, "line 1, column 7, where it ends"},
		{`{"a":1}`, `{"a":1}}`, "line 1, column 8"},
		{`{"a":1}`, string(testkit.Gzip(t, []byte(`{"a":2}`))), "layers on already (gzip)"},
		{`{"a":1}`, "", "does not read as json"},
		{`{"a":"e"}`, "{\"a\":\"\xe9\"}", "not UTF-8 at line 1, column 7"},
		{`return {["a"]=1,["b"]=2,}`, `return {["a"]=1 ["b"]=2,}`, "lua at line 1"},
		{"[a.b]\ny = \"s\"\nz = [1, 2]\n", "[a.b]\ny = \"s\nz = [1, 2]\n", "toml at line 2"},
		{"a:\n  x: 1\nb:\n  - 3\n", "a:\n  x: 1\n y: 2\nb:\n  - 3\n", "yaml at about line 2"},
		{"<s>\n<a>1</a></s>", "<s>\n<a>1</b></s>", "xml at line 2"},
		{"[s]\na=1\nb=2\n", "[s\na=1\nb=2\n", "line 1, column 3"},
		{signed("1"), signed("2"), "checksum that cannot be recomputed"},
	} {
		if _, err := repacked(t, c[0], c[1], false); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q gives %v, want %q", c[1], err, c[2])
		}
		if got, err := repacked(t, c[0], c[1], true); err != nil || got != c[1] {
			t.Errorf("%q by force gives %q, %v", c[1], got, err)
		}
	}
}

func zipOf(t *testing.T, namesAndContents ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for pair := range slices.Chunk(namesAndContents, 2) {
		member, err := w.Create(pair[0])
		testkit.Must(t, err)
		_, err = member.Write([]byte(pair[1]))
		testkit.Must(t, err)
	}
	testkit.Must(t, w.Close())
	return out.Bytes()
}

func TestOneMemberOfAnArchiveIsEdited(t *testing.T) {
	wrapped := base64.StdEncoding.EncodeToString([]byte(`{"hp":1}`))
	save := zipOf(t, "meta.json", `{"v":1}`, "inner.zip", string(zipOf(t, "a.json", wrapped, "b.json", "[1]")))
	_, err := packing.Unpack(save, packing.Options{})
	if !strings.Contains(fmt.Sprint(err), `"meta.json", "inner.zip"`) {
		t.Errorf("with no member it says %v", err)
	}
	opened, err := packing.Unpack(save, packing.Options{Member: "inner.zip/A.json"})
	testkit.Must(t, err)
	if opened.Kind() != "zip › zip › base64" || string(opened.Payload) != `{"hp":1}` {
		t.Errorf("under %s is %q", opened.Kind(), opened.Payload)
	}
	result, err := opened.Repack([]byte(`{"hp":22}`), checksum.Options{})
	testkit.Must(t, err)
	const want = `{"meta.json": {v: 1}, "inner.zip": {"a.json": {hp: 22}, "b.json": [1]}}`
	if got := format.Open(result.Data, layer.Options{}).Tree.Summary(200); got != want {
		t.Errorf("the result is %s", got)
	}
}

func TestAPasswordMustBeOneThatTheWriterHad(t *testing.T) {
	opts := withPassword("secret")
	opened, err := packing.Unpack(testkit.Read(t, "../layer/testdata/godot3.gdec"), opts)
	testkit.Must(t, err)
	if opened.Kind() != "godot-encrypted" {
		t.Errorf("it took off %s", opened.Kind())
	}
	if _, err := packing.Unpack(testkit.Gzip(t, []byte("[1]")), opts); !errors.Is(err, pipeline.ErrUnauthenticated) {
		t.Errorf("gzip alone gives %v", err)
	}
	// This key is also found unaided, so the file opens under any password.
	xored := []byte(`{"name":"Ann","gold":120,"items":["axe","bow","rope"],"scene":"Foundry","level":12,"hp":100}`)
	for i := range xored {
		xored[i] ^= 'K'
	}
	if _, err := packing.Unpack(xored, withPassword("K")); err != nil {
		t.Errorf("XOR with the password gives %v", err)
	}
	if _, err := packing.Unpack(xored, opts); !errors.Is(err, pipeline.ErrUnauthenticated) {
		t.Errorf("XOR with another key gives %v", err)
	}
}

func TestEveryRealSaveWithLayersComesBack(t *testing.T) {
	for _, path := range slices.Concat(testkit.Corpus(t, "balatro/*"), testkit.Corpus(t, "rpgmaker-mv/*")) {
		save := testkit.Read(t, path)
		opened, err := packing.Unpack(save, packing.Options{})
		testkit.Must(t, err)
		edited := bytes.Replace(opened.Payload, []byte("1"), []byte("2"), 1)
		result, err := opened.Repack(edited, checksum.Options{})
		testkit.Must(t, err)
		if doc := format.Open(result.Data, layer.Options{}); !bytes.Equal(doc.Payload, edited) || doc.Layers == nil {
			t.Errorf("%s comes back as %s", path, doc.Kind())
		}
	}
}

func TestOnlyAnUnknownTrailerKeepsASaveFromBeingPackedAgain(t *testing.T) {
	const payload = `{"hp":1,"gold":22}`
	digest := md5.Sum([]byte(payload))
	for trailer, packs := range map[string]bool{string(digest[:]): true, "the game's own trailer": false} {
		opened, err := packing.Unpack(append(testkit.Gzip(t, []byte(payload)), trailer...), packing.Options{})
		testkit.Must(t, err)
		_, err = opened.Repack([]byte(`{"hp":2,"gold":22}`), checksum.Options{})
		if foreseen := opened.CannotRepack(); (err == nil) != packs || (foreseen == nil) != packs {
			t.Errorf("with %q, packing gives %v, and it foresaw %v", trailer, err, foreseen)
		}
	}
}
