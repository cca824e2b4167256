package plist_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

var formats = []string{"plist", "bplist"}

func fixture(t testing.TB, name string) []byte { return testkit.Read(t, "testdata/python."+name) }

func TestBothKindsHaveOneTree(t *testing.T) {
	for _, name := range formats {
		data := bytes.TrimSuffix(fixture(t, name), []byte(">\n"))
		formattest.WantCuts(t, data, len("bplist00"), format.Broken)
		formattest.WantTree(t, fixture(t, name), name, format.Whole, `{gold: 5, gems: 5, name: "gold", speed: 0.5, `+
			`on: true, debt: -1, huge: 18446744073709551615, when: "2024-12-31T23:59:00Z", blob: <2 B> 00 01, `+
			`a: [5, 5], b: [5, 5], empty: {}, title: "Zoë 🗡 <&>"}`)
	}
	formattest.Want(t, append(fixture(t, "bplist"), "a checksum"...), "bplist", format.Unparsed, "")
}

// The binary file has one object for every 5, one for "gold" as a key and a value, and one for both lists.
// The long list needs wider references.
func TestPythonReadsOurEdits(t *testing.T) {
	testkit.Need(t, "python3")
	many := make([]string, 300)
	for i := range many {
		many[i] = fmt.Sprint(i)
	}
	var input bytes.Buffer
	for _, name := range formats {
		fmt.Fprintf(&input, "%x\n", formattest.AfterCommands(t, fixture(t, name),
			"set gold 1099511627776", "set name 日本\r\n\"</string>", "set speed 2", "set on false",
			"set when 1999-01-02",
			"set blob "+strings.Repeat("ff", 20), "set a[1] 6", "add a[1] 7", `add empty.k [1.5,"x"]`, "remove debt",
			"add many ["+strings.Join(many, ",")+"]"))
	}
	python := exec.CommandContext(t.Context(), "python3", "testdata/write.py", "edited")
	python.Stdin = &input
	if out, err := python.CombinedOutput(); err != nil || strings.Count(string(out), "same") != len(formats) {
		t.Errorf("%v: %s", err, out)
	}
}

func TestEditsKeepTypesAndLayout(t *testing.T) {
	for _, name := range formats {
		formattest.WantRefusals(t, fixture(t, name), map[string]string{
			"set gold 1.5": "whole number from", "set when soon": "a time", "add a x": "whole number",
			"add n null": "null", "set a 1": "fields of its own",
		})
		formattest.WantCommandsMerged(t, fixture(t, name), []string{"set gold 1", "add b 9"},
			[]string{"set gems 2", "set a[0] 3", `add empty.k {"a":[true]}`, "remove debt"})
	}
	formattest.WantReplacements(t, string(fixture(t, "plist")), [][3]string{
		{"add n 1", "</dict>\n</plist>", "\t<key>n</key>\n\t<integer>1</integer>\n</dict>\n</plist>"},
		{"remove gold", "\t<key>gold</key>\n\t<integer>5</integer>\n", ""},
	})
}

// objects makes a binary property list whose first object is its top.
func objects(all ...string) []byte {
	data := []byte("bplist00")
	var table []byte
	for _, object := range all {
		table = append(table, byte(len(data)))
		data = append(data, object...)
	}
	for _, n := range []int{0x0101, len(all), 0, len(data)} {
		table = binary.BigEndian.AppendUint64(table, uint64(n))
	}
	return append(data, table...)
}

func TestFloatsAndArchivedObjects(t *testing.T) {
	data := objects("\xd1\x01\x02", "\x58$objects", "\xa2\x03\x04", "\x22\x3d\xcc\xcc\xcd", "\x80\x01")
	formattest.WantTree(t, data, "bplist", format.Whole, `{$objects: [0.1, {CF$UID: 1}]}`)
	want := objects("\xd1\x01\x02", "\x58$objects", "\xa2\x03\x04", "\x22\x3f\x80\x00\x00", "\x80\x00")
	got := formattest.AfterCommands(t, data, "set $objects[0] 1", "set $objects[1].CF$UID 0")
	if !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	formattest.WantRefusals(t, data, map[string]string{"remove $objects[0]": "by position"})
}

func TestReferencesCannotMakeItGrowWithoutEnd(t *testing.T) {
	var doubling []string
	for i := range byte(60) {
		doubling = append(doubling, string([]byte{0xa2, i + 1, i + 1}))
	}
	for cause, data := range map[string][]byte{
		"nested": objects("\xa1\x00"), "too large": objects(append(doubling, "\x09")...),
	} {
		if doc := formattest.Open(t, data); doc.Proof != format.Opaque || !strings.Contains(doc.Cause, cause) {
			t.Errorf("%s: %+v", cause, doc.Verdict)
		}
	}
}

func FuzzPlist(f *testing.F) {
	for _, name := range formats {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
