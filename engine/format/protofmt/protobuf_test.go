package protofmt_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

const schema = `syntax = "proto2";
message Item { optional string id = 1; optional int32 count = 2; }
message Save {
	optional int64 gold = 1;
	optional string name = 2;
	repeated Item items = 3;
	optional float hp = 4;
	optional double time = 5;
	optional fixed32 seed = 6;
	optional bytes raw = 7;
	optional group Place = 8 { optional bool seen = 9; optional Item key = 10; }
	optional Item spare = 11;
	optional uint32 level = 12;
}`

const saveText = `gold: -5 name: "hi" items { id: "axe" count: 1 } items { id: "bow" count: 2 } hp: 1.5 time: 0.25 ` +
	`seed: 7 raw: "\377\000" Place { seen: true key { id: "red" } } spare { }`

var asked = layer.Options{Format: "protobuf", MaxPayload: 1 << 20}

func protoc(t *testing.T, direction string, input []byte) []byte {
	t.Helper()
	testkit.Need(t, "protoc")
	cmd := exec.Command("protoc", "--"+direction+"=Save", "save.proto")
	cmd.Dir, cmd.Stdin = t.TempDir(), bytes.NewReader(input)
	testkit.Must(t, os.WriteFile(filepath.Join(cmd.Dir, "save.proto"), []byte(schema), 0o600))
	out, err := cmd.Output()
	testkit.Must(t, err)
	return out
}

func decoded(t *testing.T, data []byte) string {
	t.Helper()
	return strings.Join(strings.Fields(string(protoc(t, "decode", data))), " ")
}

func edit(data []byte, op format.Op, path, value string) ([]byte, error) {
	doc := format.Open(data, asked)
	field, err := tree.ParseField(path)
	if err != nil {
		return nil, err
	}
	request, err := format.NewRequest(doc.Tree, op, field)
	if err != nil {
		return nil, err
	}
	request.Value = value
	edited, err := doc.Edit(request)
	return edited.Data, err
}

func TestWhatProtocWritesOpensOnlyWhenAskedFor(t *testing.T) {
	data := protoc(t, "encode", []byte(saveText))
	const want = `{1: -5, 2: "hi", 3: [{1: "axe", 2: 1}, {1: "bow", 2: 2}], 4: 1.5, 5: 0.25, 6: 7, ` +
		`7: <2 B> ff 00, 8: {9: 1, 10: {1: "red"}}, 11: ""}`
	for _, file := range [][]byte{data, testkit.Gzip(t, data)} {
		if doc := format.Open(file, asked); doc.Tree == nil || doc.Tree.Summary(1000) != want {
			t.Errorf("it opens as %s, with %+v", doc.Kind(), doc.Tree)
		}
	}
	if doc := format.Open(data, layer.Options{}); doc.Format == "protobuf" {
		t.Error("it was guessed")
	}
	for size := range len(data) {
		if doc := format.Open(data[:size], asked); doc.Proof == format.Broken || doc.Proof == format.Whole {
			t.Errorf("its first %d bytes have the proof %d", size, doc.Proof)
		}
	}
}

func TestProtocReadsEachEdit(t *testing.T) {
	data, long := protoc(t, "encode", []byte(saveText)), strings.Repeat("x", 200)
	for _, c := range []struct {
		op                    format.Op
		path, value, old, new string
	}{
		{format.Set, "1", "999", "gold: -5", "gold: 999"},
		{format.Set, "2", "", `"hi"`, `""`},
		{format.Set, "3[1].1", long, "bow", long},
		{format.Set, "4", "100", "hp: 1.5", "hp: 100"},
		{format.Set, "5", "-2.5", "0.25", "-2.5"},
		{format.Set, "6", "4294967295", "seed: 7", "seed: 4294967295"},
		{format.Set, "7", "01 02 03", `\377\000`, `\001\002\003`},
		{format.Set, "8.9", "false", "true", "false"},
		{format.Set, "8.10.1", long, "red", long},
		{format.Add, "3[1]", `{"1": "cap"}`, `items { id: "bow"`, `items { id: "cap" } items { id: "bow"`},
		{format.Add, "11.2", "3", "spare { }", "spare { count: 3 }"},
		{format.Add, "12", "9", "spare { }", "spare { } level: 9"},
		{format.Remove, "3[0]", "", `items { id: "axe" count: 1 } `, ""},
		{format.Remove, "3", "", `items { id: "axe" count: 1 } items { id: "bow" count: 2 } `, ""},
		{format.Remove, "8.10.1", "", `id: "red" `, ""},
	} {
		edited, err := edit(data, c.op, c.path, c.value)
		if err != nil {
			t.Errorf("%s: %v", c.path, err)
		} else if got, want := decoded(t, edited), strings.Replace(saveText, c.old, c.new, 1); got != want {
			t.Errorf("%s: protoc reads %s\nwant %s", c.path, got, want)
		}
	}
	if _, err := edit(data, format.Set, "6", "4294967296"); err == nil || !strings.Contains(err.Error(), "4294967295") {
		t.Errorf("a number that does not fit gives %v", err)
	}
	if _, err := edit(data, format.Add, "gold", "1"); err == nil || !strings.Contains(err.Error(), "field number") {
		t.Errorf("a name gives %v", err)
	}
}

func TestAMergeTakesBothSides(t *testing.T) {
	open := func(text string) *format.Document { return new(format.Open(protoc(t, "encode", []byte(text)), asked)) }
	merged, err := format.Merge(
		open(`gold: 1 name: "a" items { id: "axe" } hp: 1`),
		open(`gold: 300 name: "a" items { id: "axe" } hp: 1`),
		open(`gold: 1 name: "Ann" items { id: "axe" } items { id: "bow" } level: 2`))
	testkit.Must(t, err)
	if got := decoded(t, merged); got != `gold: 300 name: "Ann" items { id: "axe" } items { id: "bow" } level: 2` {
		t.Errorf("protoc reads %s", got)
	}
}

func TestFieldsOutOfOrderAreGathered(t *testing.T) {
	data, err := edit(formattest.Hex(t, "1001 0802 1003"), format.Set, "2[1]", "4")
	testkit.Must(t, err)
	if got := format.Open(data, asked).Tree.Summary(100); got != "{1: 2, 2: [1, 4]}" {
		t.Errorf("it opens as %s", got)
	}
}

func TestNestingAndMemoryAreBounded(t *testing.T) {
	nested := []byte{0x08, 1}
	for range 2000 {
		nested = protowire.AppendBytes([]byte{0x0a}, nested)
	}
	if depth := formattest.Depth(format.Open(nested, asked).Tree); depth != 101 {
		t.Errorf("the tree is %d deep", depth)
	}
	if doc := format.Open(bytes.Repeat([]byte{0x0b}, 1<<16), asked); !strings.Contains(doc.Cause, "nested") {
		t.Errorf("endless groups give %q", doc.Cause)
	}
	small := layer.Options{Format: "protobuf", MaxMemory: 16 << 20}
	for _, part := range []string{"\x08\x01", "\x10\x01\x08\x01", "\x0a\x04\x10\x01\x08\x01"} {
		if doc := format.Open(bytes.Repeat([]byte(part), 1<<19), small); doc.Refusal == nil || doc.Tree != nil {
			t.Errorf("many of %q are not refused: %q", part, doc.Cause)
		}
	}
}

func FuzzProtobuf(f *testing.F) {
	f.Add(formattest.Hex(f, "089601 12026869 1a050a03617865 1a021001 250000c03f 43 4801 44 0801"), "300")
	f.Fuzz(func(t *testing.T, data []byte, value string) {
		doc := format.Open(data, asked)
		if doc.Tree == nil || doc.Format != "protobuf" {
			return
		}
		var at tree.Trail
		for n := doc.Tree; len(n.Children) > 0; n = doc.Tree.At(at) {
			at = append(at, len(data)%len(n.Children))
		}
		for _, op := range []format.Op{format.Set, format.Remove, format.Add} {
			edited, err := doc.Bare().Edit(format.Request{Op: op, At: at, Key: "1", Value: value})
			if err == nil && format.Open(edited.Data, asked).Tree == nil {
				t.Errorf("op %d gives %x, which does not open", op, edited.Data)
			}
		}
	})
}
