package format_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func TestSetChangesOnlyTheValuesBytes(t *testing.T) {
	encodings := []encoding.Encoding{
		encoding.Nop, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
	for _, c := range []struct{ around, old, path, value, want string }{
		{"{ \"é\" : 1.50,\r\n\t\"hp\" :%s }\n", "1", "hp", "-5", "-5"},
		{`{"id":%s}`, "1", "id", "18446744073709551615", "18446744073709551615"},
		{`{"a":{"__type":"T","value":{1:NaN,{"x":1}:2,-3:%s,}}}`, "4", "a.-3", "-Infinity", "-Infinity"},
		{"// note\n[ /* 1, */ 1, %s]\x00\x00", "true", "[1]", "False", "false"},
		{`{"s":%s}`, `"a"`, "s", "7", `"7"`},
		{`{"s":%s}`, `"a"`, "s", "null", `"null"`},
		{`{"s":%s}`, `"a"`, "s", "😀\"\\\n", `"😀\"\\\n"`},
		{`{"s":%s}`, `"a"`, "s", `"\u0041"`, `"\u0041"`},
		{`{"n":%s}`, "null", "n", "word", `"word"`},
		{`{"n":%s}`, "1", "n", `[1, 2]`, `[1, 2]`},
		{`{"e":"{\"\ud83d\ude00\u00e9\/\":1,\n \"n\":%s}"}`, "2", "e.n", "30", "30"},
		{`{"e":"{\"f\":\"[\\\"\\u00e9\\\",%s]\"}"}`, `\\\"a\\\"`, "e.f[1]", `b"`, `\\\"b\\\\\\\"\\\"`},
		{`{"e":%s}`, `"[1]"`, "e", `["a"]`, `"[\"a\"]"`},
		{`{"e":%s}`, `"[1]"`, "e", `null`, `null`},
		{`{"e":%s}`, `"[1]"`, "e", `"text"`, `"text"`},
		{"{\"n\":1}\r\n\r\n{\"n\":%s}\r\n{\"n\":3}", "2", "[1].n", "-2", "-2"},
		{"{\"n\":1}\n{\"n\":%s}\n", "{}", "[1].n", "{\n \"a\": 1\n}", `{"a":1}`},
		{"<s>\r\n<!-- é --><n a='1'>%s</n></s>", "2", "n", "a<b", "a&lt;b"},
		{"<s><n a='%s'>2</n></s>", "1", "n.@a", "-1", "-1"},
	} {
		for _, e := range encodings {
			spell := func(value string) []byte {
				data, err := e.NewEncoder().Bytes(fmt.Appendf(nil, c.around, value))
				testkit.Must(t, err)
				return data
			}
			doc := format.Open(spell(c.old), layer.Options{})
			got, err := doc.Set(formattest.TrailTo(t, doc, c.path), c.value)
			if err != nil || !bytes.Equal(got, spell(c.want)) {
				t.Errorf("set %s %q gives %q, %v; want %q", c.path, c.value, got, err, spell(c.want))
			}
		}
	}
}

func TestSetRefuses(t *testing.T) {
	for _, c := range []struct{ save, path, value, want string }{
		{`{"n":1}`, "n", "1,5", "it is a number"},
		{`{"n":1}`, "n", "", "it is a number"},
		{`{"n":1}`, "n", "true", "it is a number"},
		{`{"n":true}`, "n", "1", "true or false"},
		{`{"n":{}}`, "n", "1", "fields of its own"},
		{`{"n":"a"}`, "n", "\xe9", "not UTF-8"},
		{`{"n":1}#9f2c41`, "json.n", "2", "checksum"},
		{"{\"n\":1}\n{\"n\":2}\n{\"n\"", "[0].n", "2", "cannot be edited"},
		{"\xff\xfe[\x00\"\x00\x00\xd8\"\x00,\x001\x00]\x00", "[1]", "2", "own encoding"},
	} {
		doc := format.Open([]byte(c.save), layer.Options{})
		got, err := doc.Set(formattest.TrailTo(t, doc, c.path), c.value)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("set %s %q in %q gives %q, %v; want %q", c.path, c.value, c.save, got, err, c.want)
		}
	}
}

func lastNumber(doc format.Document) tree.Trail {
	trail, _ := doc.Tree.Next(nil, true, func(n *tree.Node) bool { return n.Kind == tree.Number })
	return trail
}

// setsOneNumber edits a file's last number, and requires the same layers and no other change.
func setsOneNumber(t *testing.T, data []byte, opts layer.Options) {
	t.Helper()
	const value = "-987654321"
	before := format.Open(data, opts)
	if before.Tree == nil {
		t.Fatalf("it does not open: %+v", before.Verdict)
	}
	trail := lastNumber(before)
	if trail == nil {
		t.Fatal("it has no number")
	}
	edited, err := before.Set(trail, value)
	testkit.Must(t, err)
	after := format.Open(edited, opts)
	if after.Kind() != before.Kind() || after.Proof != before.Proof || after.Tree.At(trail).Text != value {
		t.Fatalf("%+v has become %+v", before.Verdict, after.Verdict)
	}
	old := before.Tree.At(trail).Text
	after.Tree.At(trail).Text = old
	if len(tree.Diff(before.Tree, after.Tree)) > 0 {
		t.Error("other fields have changed")
	}
	undone := bytes.Replace(after.Text(), []byte(value), []byte(old), 1)
	if !slices.Contains(after.Layers, "zip") && !bytes.Equal(undone, before.Text()) {
		t.Error("other bytes have changed")
	}
}

func TestSetUnderEachLayer(t *testing.T) {
	for _, name := range []string{
		"godot3-mode0.gcpf", "godot3-mode1.gcpf", "godot3-mode2.gcpf", "godot3-mode3.gcpf",
		"godot3.gdec", "openssl.godot4",
		"lz-string-1.3.rpgsave", "lz-string-1.5.rpgsave", "pako.rmmzsave", "openssl.es3", "openssl-default-gzip.es3",
		"python.base64", "python.deflate", "python.plz1", "python.plz2", "python.zip", "python.zlib",
		"zstd.zst", "zstd-unchecked.zst",
	} {
		t.Run(name, func(t *testing.T) {
			password := "secret"
			if strings.Contains(name, "default") {
				password = ""
			}
			setsOneNumber(t, testkit.Read(t, filepath.Join("..", "layer", "testdata", name)),
				layer.Options{Password: layer.NewPassword(password)})
		})
	}
}
