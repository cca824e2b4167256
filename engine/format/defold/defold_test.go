package defold_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

// table has keys and values by turns.
type table []any

type hash uint64

type userdata struct {
	subtype byte
	fields  any
}

// save writes a table as the engine's script_table.cpp describes it.
func save(version int, root table) []byte {
	w := saveWriter{version: version}
	if version > 0 {
		w.put([]byte("HDTB"), uint32(version))
	}
	w.table(root)
	return w.out
}

type saveWriter struct {
	version int
	out     []byte
}

func (w *saveWriter) put(values ...any) {
	for _, v := range values {
		var err error
		if w.out, err = binary.Append(w.out, binary.LittleEndian, v); err != nil {
			panic(fmt.Sprintf("%T: %v", v, err))
		}
	}
}

func (w *saveWriter) table(t table) {
	if w.put(uint16(len(t) / 2)); w.version >= 4 {
		w.put(uint16(0))
	}
	for pair := range slices.Chunk(t, 2) {
		at := len(w.out)
		w.put(uint16(0))
		keyType := w.key(pair[0])
		valueType := w.value(pair[1])
		w.out[at], w.out[at+1] = keyType, valueType
	}
}

func (w *saveWriter) key(key any) byte {
	n, isNumber := key.(int)
	switch h, isHash := key.(hash); {
	case isHash:
		w.put(h)
		return 65
	case !isNumber:
		return w.value(key)
	case n < 0:
		w.put(uint32(-n))
		return 64
	case w.version == 0:
		w.put(uint16(n))
	case w.version <= 2:
		w.out = binary.AppendUvarint(w.out, uint64(n))
	default:
		w.put(uint32(n))
	}
	return 3
}

func (w *saveWriter) value(value any) byte {
	switch v := value.(type) {
	case bool:
		w.put(v)
		return 1
	case float64:
		w.put(make([]byte, -len(w.out)&3), v)
		return 3
	case string:
		if w.version < 2 {
			w.put([]byte(v), byte(0))
		} else {
			w.put(uint32(len(v)), []byte(v))
		}
		return 4
	case userdata:
		w.put(v.subtype, make([]byte, -(len(w.out)+1)&3), v.fields)
		return 7
	}
	w.table(value.(table))
	return 5
}

func vector(x, y, z float32) userdata { return userdata{0, []float32{x, y, z}} }

func game(name string, items ...any) table {
	return table{"name", name, "gold", 5.0, "items", table(items), "at", vector(1, 2, 3), "won", true}
}

func TestEveryVersionOpens(t *testing.T) {
	const want = `{name: "Zoë", gold: 5, items: ["a", {300: 0.1}], at: (1, 2, 3), won: true}`
	for version := range 6 {
		data := save(version, game("Zoë", 2, table{300, 0.1}, 1, "a"))
		formattest.Want(t, data, "defold", format.Whole, want)
		if version == 0 {
			formattest.WantCuts(t, data, 0, format.Opaque)
			continue
		}
		formattest.WantCuts(t, data, 8, format.Broken)
		formattest.Want(t, append(data, 7), "defold", format.Unparsed, want[:len(want)-1]+", $trailing: <1 B> 07}")
	}
}

func TestTheEnginesOwnTypes(t *testing.T) {
	matrix := make([]float32, 16)
	matrix[13] = 9
	data := save(5, table{
		-2, userdata{2, []float32{1, 2, 3, 4}}, hash(255), userdata{4, hash(1)}, "m", userdata{3, matrix},
		"u", userdata{5, []hash{1, 0, 2, 3}}, "raw", "\xff",
	})
	formattest.Want(t, data, "defold", format.Whole, `{-2: (1, 2, 3, 4), `+
		`"hash:00000000000000ff": "hash:0000000000000001", `+
		`m: {c0: (0, 0, 0, 0), c1: (0, 0, 0, 0), c2: (0, 0, 0, 0), c3: (0, 9, 0, 0)}, `+
		`u: {socket: "hash:0000000000000001", path: "hash:0000000000000002", fragment: "hash:0000000000000003"}, `+
		`raw: <1 B> ff}`)
}

func TestWhatIsNotKnownIsNoDamage(t *testing.T) {
	formattest.Want(t, save(6, game("a")), "defold", format.Opaque, "")
	deep := append(save(4, table{1, table{}})[:8], strings.Repeat("\x01\x00\x00\x00\x03\x05\x01\x00\x00\x00", 1e4)...)
	formattest.Want(t, deep, "defold", format.Opaque, "")
	for seed := range uint64(2000) {
		data := append([]byte{byte(seed % 9), 0, 3 + byte(seed%2), 1}, testkit.Noise(seed, int(seed%60))...)
		if doc := formattest.Open(t, data); doc.Format == "defold" {
			t.Fatalf("%x opens as a table with no header", data)
		}
	}
}

func TestAnEditGivesTheBytesThatTheEngineWrites(t *testing.T) {
	const foo = hash(0x97b476b3e71147f7) // from the engine's own tests
	for _, c := range []struct {
		since         int
		before, after table
		command       string
	}{
		{0, game("a"), game("é \n"), "set name é \n"},
		{0, game("a"), slices.Delete(game("a"), 0, 2), "remove name"},
		{0, game("a"), append(game("a"), "new", table{"on", true, 7, table{1, 0.5}}), `add new {"on":true,"7":[0.5]}`},
		{0, game("a"), game("a", 1, "x"), "add items x"},
		{0, game("a", 1, "x", 2, "y"), game("a", 1, "5", 2, "x", 3, "y"), "add items[0] 5"},
		{0, game("a", 2, "y", 1, "x"), game("a", 2, "y", 1, "z"), "set items[0] z"},
		{0, game("a", 1, "x", 2, "y"), game("a", 1, "y"), "remove items[0]"},
		{0, game("a", 1, "x", 3, "y"), game("a", 1, "x"), "remove items.3"},
		{0, game("a", 1, "x", 3, "y"), game("a", 1, "x", 3, "y", 2, "z"), "add items.2 z"},
		{0, game("a", "9", 1.0), game("a", "9", 1.0, "8", 2.0), "add items.8 2"},
		{0, game("a", 1, vector(1, 2, 3)), game("a", 1, vector(1, 0.1, 3)), "set items[0].y 0.1"},
		{0, game("a", 1, vector(1, 2, 3)), game("a", 1, vector(1, 2, 3), 2, vector(4, 5, 6)), "add items [4,5,6]"},
		{0, game("a", 1, userdata{4, hash(1)}), game("a", 1, userdata{4, foo}), "set items[0] foo"},
		{3, game("a", 5, true), game("a", 5, true, -1, false), `add items."-1" false`},
		{5, game("a", hash(1), true), game("a", hash(1), true, foo, 1.0), `add items."hash:97b476b3e71147f7" 1`},
	} {
		for version := c.since; version <= 5; version++ {
			formattest.WantCommand(t, save(version, c.before), c.command, save(version, c.after))
		}
	}
}

func TestAnEditKeepsPaddingThatDoesNotMove(t *testing.T) {
	dirty := func(gold float64) []byte {
		data := save(4, table{"g", gold, "h", 1.0})
		data[19], data[35] = 0xaa, 0xbb
		return data
	}
	formattest.WantCommand(t, dirty(1), "set g 2", dirty(2))
}

func TestEditsThatAreRefused(t *testing.T) {
	for command, words := range map[string]string{
		"set gold much":     "it is a number",
		"set at.x 1e39":     "it is a number from",
		"remove at.x":       "same fields",
		"add pet null":      "no nil",
		`add "-1" 1`:        "cannot have the key",
		`set name "\u0000"`: "zero byte",
	} {
		formattest.WantCommandRefused(t, save(1, game("a")), command, words)
	}
}

func TestAKeyThatIsAHash(t *testing.T) {
	const foo = `"hash:97b476b3e71147f7"`
	formattest.WantCommandRefused(t, save(5, table{hash(1), true}), "add foo true", foo)
	formattest.WantCommand(t, save(4, table{1, true, 3, true}), "add "+foo+" true",
		save(5, table{1, true, 3, true, hash(0x97b476b3e71147f7), true}))
}

func TestAMergeAlignsTheirValues(t *testing.T) {
	formattest.WantCommandsMerged(t, save(4, game("a", 1, vector(1, 2, 3))),
		[]string{"set name Bo"},
		[]string{"set gold 9", "add items [4,5,6]", "set at.z 7", "remove won", `add pet {"hp":1}`})
}

func TestCorpus(t *testing.T) {
	data := testkit.Read(t, testkit.Corpus(t, "defold/*")[0])
	doc := formattest.Want(t, data, "defold", format.Whole, "")
	if got := doc.Tree.Child("savefile").Child("promo_launches").Text; got != "31" {
		t.Errorf("promo_launches is %s", got)
	}
	formattest.WantCommand(t, formattest.AfterCommands(t, data, "add savefile.unlocked_weapons.77 true"),
		"remove savefile.unlocked_weapons.77", data)
}

func FuzzDefold(f *testing.F) {
	for version := range 6 {
		f.Add(save(version, game("a", 1, table{"id", userdata{4, hash(1)}})))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
