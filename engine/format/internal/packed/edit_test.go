package packed_test

import (
	"bytes"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

// python runs a program with msgpack or cbor2 as "library", and gives it some input.
func python(t *testing.T, library, program string, input []byte) []byte {
	t.Helper()
	program = "import sys, datetime, " + library + " as library\n" + program
	return testkit.Run(t, input, testkit.Python(t, library), "-c", program)
}

func TestPythonReadsAnEditedSaveAndWouldWriteTheSame(t *testing.T) {
	const program = `
at = lambda year: datetime.datetime(year, 1, 2, tzinfo=datetime.timezone.utc)
packed = library.__name__ == "msgpack"
dump = lambda v: library.dumps(v, datetime=True) if packed else library.dumps(v)
own = lambda data: library.ExtType(5, data) if packed else library.CBORTag(999, data)
before = {"gold": 5, "debt": 70000, "name": "Bo", "hp": 0.5, "on": False, "pet": None, "old": 1, "icon": b"a",
	"slots": {7: "axe"}, "bag": list(range(15)), "at": at(2020), "own": own(b"ab")}
after = {"gold": 2**40, "debt": -3, "name": "é" * 200, "hp": 2.0, "on": True, "pet": {"a": [1, 2.5]}, "icon": b"",
	"slots": {7: "axe", 300: "bow"}, "bag": list(range(30, 45, 15)) + list(range(15)) + list(range(9)),
	"at": at(2200), "own": own(b"abc"), "new": "x"}
edited = sys.stdin.buffer.read()
if edited:
	loaded = library.loads(edited, timestamp=3, strict_map_key=False) if packed else library.loads(edited)
	assert loaded == after, loaded
sys.stdout.buffer.write(dump(after if edited else before))`
	for library, own := range map[string]string{"msgpack": "own.data", "cbor2": "own.value"} {
		t.Run(library, func(t *testing.T) {
			commands := []string{
				"set gold 1099511627776", "set debt -3", "set name " + strings.Repeat("é", 200), "set hp 2",
				"set on true", `set pet {"a":[1,2.5]}`, "remove old", "set icon ", "add slots.300 bow", "add bag[0] 30",
				"set at 2200-01-02", "set " + own + " 616263", "add new x",
			}
			for _, digit := range "012345678" {
				commands = append(commands, "add bag "+string(digit))
			}
			edited := formattest.AfterCommands(t, python(t, library, program, nil), commands...)
			if want := python(t, library, program, edited); !bytes.Equal(edited, want) {
				t.Errorf("the edits give\n%x, and Python writes\n%x", edited, want)
			}
		})
	}
}

// The start of a map whose last key is "v", in each format.
const inMessagePack, inCBOR = "84 a26870 01 a26d70 02 a27870 03 a176", "d9d9f7 a1 6176"

func TestAnEditKeepsTheWritersForms(t *testing.T) {
	for _, c := range []struct{ start, before, command, after string }{
		{inMessagePack, "d2 00000005", "set v -1", "d2 ffffffff"},
		{inMessagePack, "d1 0005", "set v 70000", "ce 00011170"},
		{inMessagePack, "da 0001 61", "set v bc", "da 0002 6263"},
		{inMessagePack, "ca 00000000", "set v 0.1", "ca 3dcccccd"},
		{inMessagePack, "dd 00000001 ca 00000000", "add v 1", "dd 00000002 ca 00000000 ca 3f800000"},
		{inMessagePack, "91 92 a161 ca00000000", `add v ["b",1]`, "92 92 a161 ca00000000 92 a162 ca3f800000"},
		{inMessagePack, "92 01 a161", "add v 1.5", "93 01 a161 cb 3ff8000000000000"},
		{inMessagePack, "c7 03 05 616263", "set v.data 61", "d4 05 61"},
		{inCBOR, "1a 00000005", "set v -2", "3a 00000001"},
		{inCBOR, "f9 3e00", "set v 2", "f9 4000"},
		{inCBOR, "f9 3e00", "set v 0.1", "fb 3fb999999999999a"},
		{inCBOR, "fa 00000000", "set v 0.1", "fa 3dcccccd"},
		{inCBOR, "7f 6178 6179 ff", "set v abc", "63 616263"},
		{inCBOR, "9f 01 ff", "add v 2", "9f 01 02 ff"},
		{inCBOR, "bf 6161 01 ff", "remove v.a", "bf ff"},
		{inCBOR, "81 c1 01", "add v 2", "82 c1 01 c1 02"},
		{inCBOR, "82 c1 01 02", "remove v[0]", "81 02"},
		{inCBOR, "c2 49 010000000000000000", "set v 18446744073709551617", "c2 49 010000000000000001"},
		{inCBOR, "d9 03e7 01", "set v.$tag 99", "d8 63 01"},
	} {
		formattest.WantCommand(t, formattest.Hex(t, c.start+c.before), c.command, formattest.Hex(t, c.start+c.after))
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	for _, c := range []struct{ hex, command, words string }{
		{inMessagePack + "01", "set v 1.5", "from -9223372036854775808 to 18446744073709551615"},
		{inMessagePack + "81 01 02", "add v.a 1", "its key does not fit"},
		{inMessagePack + "d4 05 61", "remove v.data", "type of the game's own"},
		{inCBOR + "d825 50" + strings.Repeat("00", 16), "set v 01", "UUID of 16 bytes"},
		{inCBOR + "c0 60", "set v soon", "a date such as"},
		{inCBOR + "83 d81c 80 d81c 80 d81d 01", "remove v[0]", "by their number"},
		{inCBOR + "d90100 82 63616263 d819 00", "set v.value[0] a", "by their number"},
	} {
		formattest.WantCommandRefused(t, formattest.Hex(t, c.hex), c.command, c.words)
	}
}

func TestAMergeCopiesTheirItems(t *testing.T) {
	for _, name := range []string{"msgpack-python.msgpack", "cbor2.cbor"} {
		formattest.WantCommandsMerged(t, testkit.Read(t, "testdata/"+name),
			[]string{"set name Ada", "set slots.7 bow"},
			[]string{"remove alive", "add slots.9 key", "add slots.3[1] 4", `set pet {"a":1}`, "set at 2030-01-01"})
	}
}

// MessagePack-CSharp writes a class with numbered keys as an array of its values.
func TestASaveOfNumberedFields(t *testing.T) {
	save := formattest.Hex(t, "95 03 a3426f62 cd01f4 93 ca3f800000 ca40000000 ca00000000 92 92 01 c3 92 02 c2")
	edited := formattest.AfterCommands(t, save, "set [2] 999", "set [3][2] 0.5", "add [4] 7", "remove [4]")
	formattest.Want(t, edited, "msgpack", format.Whole, `[3, "Bob", 999, [1, 2, 0.5], [[1, true], [2, false]]]`)
}
