package nrbf_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/format/nrbf"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

// monoTrees is what testdata/make.cs writes, each file as one stream.
var monoTrees = map[string]string{
	"primitives": `{$type: "Primitives", yes: true, u8: 200, i8: -100, letter: "é", i16: -300, u16: 60000, ` +
		`i32: -70000, u32: 4000000000, i64: -9223372036854775808, u64: 18446744073709551615, f32: 0.1, ` +
		`f64: 1e+300, money: -12.50, text: "naïve 😀", none: null, utc: "2024-02-29T01:02:03.0000001Z", ` +
		`last: "9999-12-31T23:59:59.9999999", span: "-1.02:03:04.5", ` +
		`guid: "00112233-4455-6677-8899-aabbccddeeff", mode: 7, some: 3, nothing: null, boxed: 5, at: (1, ` +
		`2.5, -3), item: {$type: "Item", Name: "axe", id: 9}}`,
	"arrays": `{$type: "Arrays", bytes: <3 B> 01 02 ff, chars: "aé😀", prices: [1.5, 2], strings: ["a", null, ` +
		`null, "a"], mixed: [1, "b", null, 7], grid: [[1, 2, 3], [4, 5, 6]], names: [["a", null], [null, ` +
		`"d"]], jagged: [[1], null, []], empty: [], offset: [0, 0], offsetGrid: [[false, false]], ` +
		`points: [(1, 0, 0), (0, 1, 0)], slots: [` + strings.Repeat("null, ",
		299) + `null], vast: [{$nulls: 5000000}]}`,
	"collections": `{$type: "Collections", list: [1, 2, 3], empty: [], alsoEmpty: [], items: [{$type: "Item", ` +
		`Name: "axe", id: 9}], bytes: <2 B> 01 02, chars: "hi", loose: [1, "a"], bag: {$type: "Bag", ` +
		`owner: "me", _items: [4, 0, 0, 0], _size: 1, _version: 1}, byName: {gold: 5, gems: 0}, none: {}, ` +
		`byMode: {7: ["x"]}, byCell: {"(1, 2)": true}, byEssay: [{key: "` + strings.Repeat("k",
		300) + `", value: 1}], table: {k: 1.5}, sorted: {1: "a", ` +
		`2: "b"}, set: ["p", "q"], noSet: [], sortedSet: [1, 2], stack: [1, 2], linked: [1, 2], queue: [4, ` +
		`5, 6]}`,
	"graph": `{$type: "Graph", self: {$ref: "."}, deep: [{$ref: "large"}], large: [` +
		strings.Repeat("0, ", 19) + `0], again: {$ref: "large"}, small: {$type: "Item", Name: "axe", id: 9}, ` +
		`twice: {$type: "Item", Name: "axe", id: 9}, ring: {$type: "Link", n: 1, next: {$type: "Link", n: 2, ` +
		`next: {$ref: "ring"}}}}`,
}

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	return testkit.Read(t, filepath.Join("testdata", name+".bin"))
}

func TestNRBFReadsWhatMonoWrites(t *testing.T) {
	for name, want := range monoTrees {
		data := fixture(t, name)
		if got := formattest.Summary(t, data); got != want || formattest.Open(t, data).Proof != format.Whole {
			t.Errorf("%s is not whole, or is\n%s, and not\n%s", name, got, want)
		}
		for n := range len(data) {
			v := format.Check(data[:n], layer.Options{})
			if v.Proof == format.Whole || n >= 9 && v.Proof != format.Broken {
				t.Fatalf("%s cut to %d bytes: %+v", name, n, v)
			}
		}
		for n := 0; n < len(data); n += 1 + len(data)/500 {
			formattest.Open(t, data[:n])
		}
	}
}

func TestNRBFOddStreams(t *testing.T) {
	const remote = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00"
	hello := formattest.NRBFStream(formattest.NRBFRecord(6, "\x02hi", 1))
	for _, c := range []struct {
		data  []byte
		proof format.Proof
		want  string
	}{
		{fixture(t, "streams"), format.Opaque, `[3, "two", [1], "2024-02-29T00:00:00Z", "00:01:30"]`},
		{fixture(t, "untyped"), format.Opaque, `{$type: "Link", $unread: <5 B> 03 00 00 0a 0b}`},
		{slices.Concat(hello, []byte{0, 0}), format.Opaque, `{$value: "hi", $trailing: <2 B> 00 00}`},
		{slices.Concat(hello, hello[:len(hello)-1]), format.Broken, `["hi", "hi"]`},
		{
			formattest.NRBFStream(formattest.NRBFRecord(16, "", 1, 1), formattest.NRBFRecord(9, "", 99)),
			format.Whole, `[{$missing: true}]`,
		},
		{
			formattest.NRBFStream(formattest.NRBFRecord(16, "", 1, 1<<31-1), formattest.NRBFRecord(14, "", 1<<31-1)),
			format.Whole, `[{$nulls: 2147483647}]`,
		},
		{
			formattest.NRBFStream(formattest.NRBFRecord(16, "", 1, 1), "\x0d\x02"), format.Unparsed,
			`[{$unread: <1 B> 0b}]`,
		},
		{
			formattest.NRBFStream(formattest.NRBFRecord(2, "\x01C\x02\x00\x00\x00\x01a\x01b", 1), "\x0d\x02"),
			format.Whole, `{$type: "C", a: null, b: null}`,
		},
		{
			[]byte(remote + formattest.NRBFRecord(21, "\x12\x01f\x12\x01C\x02\x00\x00\x00\x01\x01\x11\x0b", 0x12)),
			format.Whole, `["f", "C", true, null]`,
		},
		{[]byte(remote + formattest.NRBFRecord(22, "\x12\x02ok\x0b", 0x811)), format.Whole, `["ok"]`},
	} {
		got, proof := formattest.Summary(t, c.data), formattest.Open(t, c.data).Proof
		if got != c.want || proof != c.proof {
			t.Errorf("got %s with proof %d, want %s with %d", got, proof, c.want, c.proof)
		}
	}
	v := format.Check([]byte(remote+formattest.NRBFRecord(15, "\x08", 0, 1000)), layer.Options{})
	if v.Format == "binaryformatter" {
		t.Errorf("a weak signature and no complete stream: %+v", v)
	}
}

// treeWeight is about how long a tree is when written out.
func treeWeight(n *tree.Node) int {
	weight := 1 + len(n.Key) + len(n.Text)
	for i := range n.Children {
		weight += treeWeight(&n.Children[i])
	}
	return weight
}

func TestNRBFGraphsStayLinear(t *testing.T) {
	const n = 20000
	graphs := map[string][]string{
		"one string": {
			formattest.NRBFRecord(16, "", 1, n), strings.Repeat(formattest.NRBFRecord(9, "", 2), n),
			formattest.NRBFRecord(6, "\x80\x80\x01"+strings.Repeat("s", 1<<14), 2),
		},
		"null runs": {formattest.NRBFRecord(16, "", 1, n)},
	}
	for id := 1; id <= n; id++ {
		next := formattest.NRBFRecord(9, "", id%n+1)
		graphs["ring"] = append(graphs["ring"], formattest.NRBFRecord(16, next, id, 1))
		graphs["doubling"] = append(graphs["doubling"], formattest.NRBFRecord(16, next+next, id, 2))
		graphs["nested"] = append(graphs["nested"], formattest.NRBFRecord(16, "", id, min(n-id, 1)))
		graphs["null runs"] = append(graphs["null runs"],
			formattest.NRBFRecord(16, formattest.NRBFRecord(14, "", 50000), id+1, 50000))
	}
	for name, records := range graphs {
		data := formattest.NRBFStream(records...)
		doc := format.Open(data, layer.Options{})
		if doc.Proof != format.Whole || doc.Tree == nil {
			t.Fatalf("%s: %+v", name, doc.Verdict)
		}
		weight := treeWeight(doc.Tree)
		if weight < n || weight > 30*len(data) || formattest.Depth(doc.Tree) > tree.MaxDepth {
			t.Errorf("%s of %d bytes weighs %d and is %d deep", name, len(data), weight, formattest.Depth(doc.Tree))
		}
	}
}

func TestNRBFCheckKeepsNoObjects(t *testing.T) {
	data := formattest.NRBFStream(formattest.NRBFRecord(16, "", 1, 5000),
		strings.Repeat(formattest.NRBFRecord(6, "\x02hi", 2), 5000))
	if used := testkit.Allocated(func() { format.Check(data, layer.Options{}) }); used.Objects > 200 {
		t.Errorf("checking allocates %v times", used.Objects)
	}
}

func TestNRBFCorpus(t *testing.T) {
	for _, path := range slices.Concat(testkit.Corpus(t, "binaryformatter/*"),
		testkit.Corpus(t, "pairs/binaryformatter/*")) {
		data := testkit.Read(t, path)
		doc := formattest.Open(t, data)
		if doc.Proof != format.Whole || doc.Tree == nil || doc.Tree.Child("$type") == nil {
			t.Fatalf("%s: %+v", path, doc.Verdict)
		}
		if got := formattest.Summary(t, data); strings.Contains(got, "_items") {
			t.Errorf("%s shows the inside of a list: %s", path, got)
		}
	}
}

func FuzzNRBF(f *testing.F) {
	for _, name := range []string{"primitives", "arrays", "collections", "graph", "play", "streams", "untyped"} {
		f.Add(fixture(f, name))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}

func TestSpansAreTheBytesOfTheValues(t *testing.T) {
	formattest.WantSpans(t, nrbf.Read, fixture(t, "primitives"), map[string]string{
		"yes": "\x01", "i16": "\xd4\xfe", "letter": "é", "money": "\x06-12.50", "text": "\x0bnaïve 😀",
		"mode": "\x07\x00\x00\x00", "at.y": "\x00\x00\x20\x40", "item.Name": "\x03axe",
		"guid": "\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xff",
	})
	formattest.WantSpans(t, nrbf.Read, fixture(t, "collections"), map[string]string{
		"list[2]": "\x03\x00\x00\x00", "bytes": "\x01\x02", "chars": "hi", "byName.gold": "\x05\x00\x00\x00",
		"queue[0]": "\x04\x00\x00\x00",
	})
}
