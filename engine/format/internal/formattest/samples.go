package formattest

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/Tnze/go-mc/nbt"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"savescope/engine/internal/testkit"
)

// PackedSave is the start of the tree of what ../packed/testdata/cbor-msgpack.py writes in both formats.
const PackedSave = `{name: "Zoë", id: 18446744073709551615, debt: -9223372036854775808, hp: 0.1, alive: true, ` +
	`pet: null, pos: (1.5, -2), slots: {7: "axe", 3: [300, 70000, -33]}, icon: <2 B> 00 ff, ` +
	`at: "2024-02-29T12:00:01.5`

// Hex decodes hex digits, which may have spaces between them.
func Hex(t testing.TB, spaced string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(spaced, " ", ""))
	testkit.Must(t, err)
	return data
}

// PackedValue draws a value for a library to write, with the summary that it must have when keys are sorted.
func PackedValue(t *rapid.T, depth int) (value any, want string) {
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case depth == 0 || kind == 0 && depth < 4:
		members, parts := map[string]any{}, []string{}
		for i := range rapid.IntRange(1, 20).Draw(t, "members") {
			key := "key" + string(rune('a'+i))
			members[key], want = PackedValue(t, depth+2)
			parts = append(parts, key+": "+want)
		}
		return members, "{" + strings.Join(parts, ", ") + "}"
	case kind == 1 && depth < 4:
		elements, parts := []any{}, []string{}
		for range rapid.IntRange(0, 30).Draw(t, "elements") {
			value, want = PackedValue(t, depth+1)
			elements, parts = append(elements, value), append(parts, want)
		}
		return elements, "[" + strings.Join(parts, ", ") + "]"
	case kind == 2:
		s := rapid.String().Draw(t, "string")
		return s, strconv.Quote(s)
	case kind == 3:
		f := math.Round(rapid.Float64Range(-1e9, 1e9).Draw(t, "float")) / 1000
		return f, strconv.FormatFloat(f, 'f', -1, 64)
	}
	n := rapid.Int64().Draw(t, "integer")
	return n, strconv.FormatInt(n, 10)
}

// NBTSave returns a save with every kind of tag, written by a library.
func NBTSave(t testing.TB) []byte {
	type item struct{ ID string }
	type data struct {
		Byte   int8
		Short  int16
		Int    int32
		Long   int64
		Float  float32
		Double float64
		Bytes  []byte
		Items  []item
		None   []item
		Ints   []int32
		Longs  []int64
	}
	out, err := nbt.Marshal(struct{ Data data }{data{
		-1, -300, 70000, math.MinInt64, 0.1, 0.2, []byte{1, 2}, []item{{"axe"}, {"é"}}, nil, []int32{-1, 2},
		[]int64{math.MaxInt64},
	}})
	testkit.Must(t, err)
	return out
}

const nrbfStart = "\x00\x01\x00\x00\x00\xff\xff\xff\xff\x01\x00\x00\x00\x00\x00\x00\x00"

// NRBFRecord joins a record's type, its leading Int32s and the rest.
func NRBFRecord(kind byte, rest string, numbers ...int) string {
	record := []byte{kind}
	for _, n := range numbers {
		record = binary.LittleEndian.AppendUint32(record, uint32(n))
	}
	return string(record) + rest
}

// NRBFStream puts a header and an end around records.
func NRBFStream(records ...string) []byte {
	return []byte(nrbfStart + strings.Join(records, "") + "\x0b")
}

// VariantAll is what variant/testdata/variant3.gd stores, after its first member.
const VariantAll = `yes: true, int: -7, id: 9007199254740993, half: 0.5, tenth: 0.1, ` +
	`text: "Zoë says \"hi\"\\\nbye", v2: (1.5, -2), rect: {position: (1, 2), size: (3, 4)}, v3: (1, 2, ` +
	`3), t2: {x: (1, 2), y: (3, 4), origin: (5, 6)}, plane: {x: 1, y: 2, z: 3, d: 4}, quat: (1, 2, 3, ` +
	`4), box: {position: (1, 2, 3), size: (4, 5, 6)}, basis: {x: (1, 2, 3), y: (4, 5, 6), z: (7, 8, 9)}, ` +
	`t3: {x: (1, 2, 3), y: (4, 5, 6), z: (7, 8, 9), origin: (10, 11, 12)}, color: (1, 0.5, 0.25, 1), ` +
	`path: "/root/Main:position:x", map: {1: "one", "(1, 2)": [{}, []]}, bytes: <3 B> 01 02 ff, ` +
	`ints: [1, -2], reals: [0.25], names: ["a", "four"], v2s: [(1, 2), (3, 4)], v3s: [(1, 2, 3)], ` +
	`colors: [(0, 0, 0, 1)], object: {$type: "Reference", script: null}`

// VariantWords writes numbers of 32 bits as Godot does.
func VariantWords(words ...uint32) (data []byte) {
	for _, w := range words {
		data = binary.LittleEndian.AppendUint32(data, w)
	}
	return data
}

// VariantText writes a string with its length and its padding.
func VariantText(s string) []byte {
	return slices.Concat(VariantWords(uint32(len(s))), []byte(s), make([]byte, -len(s)&3))
}

// VariantFloats writes a header and floats, which have 64 bits if the header says so.
func VariantFloats(header uint32, values ...float64) []byte {
	data := VariantWords(header)
	for _, v := range values {
		if header>>16 == 1 {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		} else {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(float32(v)))
		}
	}
	return data
}

// VariantStored puts the length before a value, as store_var does.
func VariantStored(parts ...[]byte) []byte {
	value := slices.Concat(parts...)
	return append(VariantWords(uint32(len(value))), value...)
}

// UTF16 encodes a text.
func UTF16(t testing.TB, src string, order unicode.Endianness, mark unicode.BOMPolicy) string {
	out, err := unicode.UTF16(order, mark).NewEncoder().String(src)
	testkit.Must(t, err)
	return out
}
