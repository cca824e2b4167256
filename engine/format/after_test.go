package format_test

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/Tnze/go-mc/nbt"
	"github.com/fxamacker/cbor/v2"
	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/layer"
)

// slot judges one file after another, and remembers what a node does of them.
type slot struct {
	shape history.Shape
	past  format.Past
}

// save returns why the file is damaged, or "".
func (s *slot) save(data []byte) string {
	v := format.CheckAfter(data, layer.Options{}, s.past)
	content := format.Earlier{Size: int64(len(data)), Load: func() []byte { return data }}
	if damage := whole.Damage(s.shape, v); damage != "" {
		s.past.Damaged = content
		return damage
	}
	s.past = format.Past{Good: content, Kind: v.Kind()}
	s.shape = history.Shape{
		Hash: [32]byte{1}, Kind: v.Kind(), Proved: v.Proof == format.Whole, Blank: v.Blank, Start: v.Start,
	}
	return ""
}

// after returns a slot that has had a sound save.
func after(t *testing.T, sound []byte) *slot {
	t.Helper()
	s := &slot{}
	if damage := s.save(sound); damage != "" {
		t.Fatalf("%q is held: %s", sound, damage)
	}
	return s
}

// then judges a file, and leaves the slot as it was.
func (s *slot) then(data []byte) string { return new(*s).save(data) }

// over returns a file after a write that did not truncate it.
func over(old, written []byte) []byte {
	return slices.Concat(written, old[min(len(written), len(old)):])
}

// item is one of the things in a game's state.
type item struct {
	Name  string
	Count int32
}

func someItems(r *rand.Rand, n int) []item {
	items := make([]item, n)
	for i := range items {
		name := oneOf(r, "axe", "red potion", "Zoë", "map of the north", "key") + fmt.Sprint(r.IntN(99))
		items[i] = item{name, r.Int32N(1 << r.IntN(20))}
	}
	return items
}

type writer func(items []item) []byte

// listing writes each item by a pattern, which may use its name, its count and its position.
func listing(start, pattern, between, end string) writer {
	return func(items []item) []byte {
		parts := make([]string, len(items))
		for i, it := range items {
			parts[i] = fmt.Sprintf(pattern, it.Name, it.Count, i)
		}
		return []byte(start + strings.Join(parts, between) + end)
	}
}

func (w writer) wide(t *testing.T) writer {
	return func(items []item) []byte {
		return []byte(xmlUTF16(t, string(w(items)), unicode.LittleEndian, unicode.UseBOM))
	}
}

var (
	writeJSON = listing(`{"version":1,"items":[`, `{"name":"%[1]s","count":%[2]d}`, ",", `],"scene":"docks"}`)
	writeXML  = listing(`<?xml version="1.0"?><save>`, `<item name="%[1]s"><count>%[2]d</count></item>`, "", "</save>")
)

// closingTexts are the text formats whose end shows.
func closingTexts(t *testing.T) map[string]writer {
	return map[string]writer{
		"JSON":           writeJSON,
		"indented JSON":  listing("[\r\n", "  {\r\n    \"%[1]s\": %[2]d\r\n  }", ",\r\n", "\r\n]"),
		"JSON in UTF-16": writeJSON.wide(t),
		"Odin":           listing(`{"$id":0,"$rcontent":[`, `{"$type":"1|T","%[1]s",%[2]d,$iref:%[3]d}`, ",", "]}"),
		"XML":            writeXML,
		"XML in UTF-16":  writeXML.wide(t),
		"Lua":            listing("return {version=1,", `{name="%[1]s",count=%[2]d}`, ",", "}"),
		"bare Lua":       listing("{version=1,", `["%[1]s"]=%[2]d`, ",", "}"),
	}
}

// lineTexts can end after any line.
var lineTexts = map[string]writer{
	"JSON Lines": listing("", `{"name":"%[1]s","count":%[2]d}`, "\n", "\n"),
	"INI":        listing("[items]\r\n", "item%[3]d_name=%[1]s x%[2]d", "\r\n", "\r\n"),
	"ConfigFile": listing("[items]\n\n", "item%[3]d={\n\"%[1]s\": Vector2( %[2]d, 1 )\n}", "\n", "\n"),
}

func binaryWriters(t *testing.T) map[string]writer {
	must := func(data []byte, err error) []byte {
		testkit.Must(t, err)
		return data
	}
	type save struct{ Items []item }
	return map[string]writer{
		"msgpack": func(items []item) []byte { return must(msgpack.Marshal(save{items})) },
		"msgpack, as arrays": func(items []item) []byte {
			var out bytes.Buffer
			encoder := msgpack.NewEncoder(&out)
			encoder.UseArrayEncodedStructs(true)
			testkit.Must(t, encoder.Encode(save{items}))
			return out.Bytes()
		},
		"cbor": func(items []item) []byte { return must(cbor.Marshal(save{items})) },
		"nbt":  func(items []item) []byte { return must(nbt.Marshal(save{items})) },
		"gvas": func(items []item) []byte {
			var properties [][]byte
			for _, it := range items {
				properties = append(properties, gvasProperty(it.Name, "Int", nil, int(it.Count)))
			}
			return gvasFile(0, properties...)
		},
		"godot": func(items []item) []byte {
			parts := [][]byte{variantWords(18, uint32(len(items)))}
			for _, it := range items {
				parts = append(parts, variantWords(4), variantText(it.Name), variantWords(2, uint32(it.Count)))
			}
			return variantStored(parts...)
		},
		"binaryformatter": func(items []item) []byte {
			records := []string{nrbfRecord(17, "", 1, len(items))}
			for i, it := range items {
				records = append(records, nrbfRecord(6, string(lengthStyles["7 bits"](it.Name)), 2+i))
			}
			return nrbfStream(records...)
		},
		"json, in gzip": func(items []item) []byte { return testkit.Gzip(t, writeJSON(items)) },
		"json, in zlib": func(items []item) []byte {
			var out bytes.Buffer
			w := zlib.NewWriter(&out)
			_, err := w.Write(writeJSON(items))
			testkit.Must(t, err)
			testkit.Must(t, w.Close())
			return out.Bytes()
		},
		"json, after its length": func(items []item) []byte { return lengthStyles["7 bits"](string(writeJSON(items))) },
	}
}

// eachWriter runs a seeded test for each writer.
func eachWriter(t *testing.T, writers map[string]writer, test func(t *testing.T, r *rand.Rand, write writer)) {
	t.Helper()
	for name, write := range writers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, rand.New(rand.NewPCG(1, 2)), write)
		})
	}
}

// oddValues are what games write in place of a value, and no parser of ours reads.
var oddValues = []string{
	`"5" disk"`, `"C:\saves\"`, `"a "[b" c"`, `"hi","`, `"<a href="//x.com">"`, `":-"}"`, `'it is {'`, `'it's'`,
	`undefined`, `0x1F`, `1,5`, `12f`, `(1, 2)`, `<null>`, `1 # don't {` + "\n", `"Bob` + "\x00\x00\x00\"",
	"\"\x00\"", "\"\x95\x5c\"", `@"x"`, `a<b`, `<?`, `<!--`, `1 2`, `?`, ``, `function: 0x55d0c8a0`,
}

func TestASoundSaveInAnUnknownDialectIsNeverHeld(t *testing.T) {
	t.Parallel()
	for _, around := range []string{
		`{"name":"Ada","odd":%s}`, `{"odd":%s,"items":[{"n":1},"x"],"name":"Ada"}`, `["Ada, the first",%s]`,
		"{\"name\":\"Ada\"}\n{\"odd\":%s}\n", `return {name="Ada",odd=%s}`, `{odd=%s,name="Ada"}`,
		`<?xml version="1.0"?><save><odd>%s</odd></save>`, `<save v="1"><a odd=%s/><b>1</b></save>`,
		"[save]\n\nname=\"Ada\"\nodd=%s\nlast=[1,2;3,4]",
	} {
		s := after(t, fmt.Appendf(nil, around, `"an ordinary value, of another size"`))
		for _, value := range oddValues {
			save := fmt.Appendf(nil, around, value)
			if damage := new(slot).save(save) + s.then(save); damage != "" {
				t.Errorf("%q is held: %s", save, damage)
			}
		}
	}
}

func TestASoundSaveOfTheSameSizeIsNotTakenForAnOverwrite(t *testing.T) {
	for _, saves := range [][]string{
		{`{"hp":1.5,"gold":1}`, `{"hp":?.?,"gold":1}`, `{"hp":?.?,"gold":2}`, `{"hp":1.5,"gold":2}`},
		{`{"gold":1,"hp":?}`, `{"gold":2,"hp":?}`},
		{`{"gold":10}9f2c`, `{"gold":11}017c`, `{"gold":1}1017c`},
		{`{"gold":10};END`, `{"gold":11};END`},
		{`{"gold":100000}`, `{"gold":1}9f2c1`},
		{"{\"gold\":1000}\x00", "{\"gold\":1}\x000}\x00"},
		{`{"gold":1000,"a":1}`, "{\"gold\":1}\n{\"ab\":1}"},
		{"[s]\nhp=5\nmax_hp=5\n", "[s]\nmax_hp=5\nhp=5\n", "[s]\nmax_hp=x\nhp=5\n"},
		{"[s]\n\na=Vector2( 1, 2 )\nb={\n1: 2\n}\n", "[s]\n\na=Vector2( ?, 2 )\nb={\n1: 2\n}\n"},
	} {
		s := &slot{}
		for _, save := range saves {
			if damage := s.save([]byte(save)); damage != "" {
				t.Errorf("%q is held: %s", save, damage)
			}
		}
	}
}

func TestSoundSavesInARowAreNeverHeld(t *testing.T) {
	t.Parallel()
	for _, writers := range []map[string]writer{closingTexts(t), lineTexts, binaryWriters(t)} {
		eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
			s, items := &slot{}, someItems(r, 4)
			for range 200 { // many are of the same size as the one before
				items[r.IntN(len(items))].Count = r.Int32N(200)
				if damage := s.save(write(items)); damage != "" {
					t.Fatalf("%q is held: %s", write(items), damage)
				}
			}
		})
	}
}

func TestNoLengthBeforeATextGetsItHeld(t *testing.T) {
	t.Parallel()
	for style, prefixed := range lengthStyles {
		for _, pattern := range []string{`{"s":"%s"}`, `["%s"]`, `<a>%s</a>`, `return{s="%s"}`, "%s", "1,2,%s", `"%s`} {
			s, untruncated := &slot{}, &slot{}
			var file []byte
			for length := 300; length >= len(pattern); length-- {
				save := prefixed(ofLength(pattern, length))
				file = over(file, save)
				if damage := s.save(save); damage != "" {
					t.Errorf("%s: %q is held: %s", style, save, damage)
				}
				if damage := untruncated.save(file); damage != "" && len(pattern) > len("1,2,%s") {
					t.Errorf("%s: %q is held: %s", style, file, damage)
				}
			}
		}
	}
}

func TestEveryCutIsHeld(t *testing.T) {
	t.Parallel()
	writers := closingTexts(t)
	for name, write := range binaryWriters(t) {
		if name != "msgpack, as arrays" { // with no keys, a part of it shows no format
			writers[name] = write
		}
	}
	writers["a dialect that we lack"] = listing(`{"items":[`, `{"name":'%[1]s',"count":0x%[2]x}`, ",", "]}")
	writers["JSON after 32 bits"] = func(items []item) []byte {
		return lengthStyles["little"](string(writeJSON(items)))
	}
	eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
		const recognisable = 90
		s, save := after(t, write(someItems(r, 8))), write(someItems(r, 9))
		for size := range len(save) {
			if bytes.HasSuffix(save[:size], []byte{0, 0, 0xff, 0xff}) {
				continue // some games flush a stream and never close it
			}
			if v := format.Check(save[:size], layer.Options{}); v.Proof == format.Whole {
				t.Errorf("%q is whole", save[:size])
			}
			endsGVAS := s.shape.Kind == "gvas" && size >= len(save)-4 // the four zeros are optional
			if size >= recognisable && s.then(save[:size]) == "" && !endsGVAS {
				t.Errorf("%q is not held", save[:size])
			}
		}
	})
}

func TestAListThatIsCutWhereItLooksLikeALengthIsHeld(t *testing.T) {
	cut := []byte("[" + ofLength(`{"s":"%s"}`, '['))
	if after(t, []byte(`[{"s":"a"},{}]`)).then(cut) == "" {
		t.Error("it is not held")
	}
}

func TestACutIsHeldWhereNoSaveOfTheSlotProvesItself(t *testing.T) {
	var stream bytes.Buffer
	w := zlib.NewWriter(&stream)
	_, err := w.Write(testkit.Noise(1, 900))
	testkit.Must(t, errors.Join(err, w.Close()))
	signed := append(stream.Bytes(), "a signature"...)
	ini := []byte("[player]\nhp=5\ngold=7\n[time]\nday=2\n")
	for _, saves := range [][2][]byte{{signed, signed[:600]}, {ini, ini[:bytes.LastIndexByte(ini, '[')+3]}} {
		if after(t, saves[0]).then(saves[1]) == "" {
			t.Errorf("%q is not held", saves[1])
		}
	}
}

func TestAShorterTextWithTheOldTailIsHeld(t *testing.T) {
	t.Parallel()
	writers := closingTexts(t)
	writers["a dialect that we lack"] = listing(`{"items":[`, `{"name":"%[1]s","count":0x%[2]x}`, ",", "]}")
	writers["with a checksum"] = listing(`{"items":[`, `{"name":"%[1]s","count":%[2]d}`, ",", "]}9f2c")
	writers["Base64"] = func(items []item) []byte { return base64.StdEncoding.AppendEncode(nil, writeJSON(items)) }
	eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
		for range 100 {
			file := write(someItems(r, 12))
			s, good := after(t, file), file
			for range 3 { // in a row, and also as if only the last were seen
				next := write(someItems(r, 1+r.IntN(8)))
				if len(next) > len(file)-len("]}9f2c") {
					continue
				}
				file = over(file, next)
				if s.save(file) == "" || after(t, good).save(file) == "" {
					t.Fatalf("%q is not held after %q", file, good)
				}
			}
			if damage := s.save(write(someItems(r, 12))); damage != "" {
				t.Fatalf("the next sound save is held: %s", damage)
			}
		}
	})
}

func TestTheTailOfAVersionThatNobodySawIsHeld(t *testing.T) {
	t.Parallel()
	writers := map[string]writer{"JSON": listing("[", `{"%[1]s":%[2]d}`, ",", "]"), "XML": writeXML}
	eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
		for range 100 {
			file := over(write(someItems(r, 20)), write(someItems(r, 5)))
			if after(t, write(someItems(r, 3))).save(file) == "" {
				t.Fatalf("%q is not held", file)
			}
		}
	})
}

func TestShorterLinesWithTheOldTailAreHeld(t *testing.T) {
	t.Parallel()
	eachWriter(t, lineTexts, func(t *testing.T, r *rand.Rand, write writer) {
		for range 300 {
			old, next := write(someItems(r, 12)), write(someItems(r, 1+r.IntN(6)))
			// Where the tail starts with a whole line, the file is one that the game could have meant.
			atLine := bytes.ContainsAny(old[len(next)-1:len(next)+1], "\r\n")
			if file := over(old, next); !atLine && after(t, old).save(file) == "" {
				t.Fatalf("%q is not held", file)
			}
		}
	})
}

func TestAnOverwriteThatIsCutShortIsHeldIfItStopsParsing(t *testing.T) {
	t.Parallel()
	writers := closingTexts(t)
	writers["JSON Lines"] = lineTexts["JSON Lines"]
	eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
		old, first, second := write(someItems(r, 9)), write(someItems(r, 9)), write(someItems(r, 9))
		held := 0
		for at := 60; at < min(len(old), len(first), len(second)); at++ {
			s, file := after(t, old), old
			for _, written := range [][]byte{first[:at], second[:at-10]} {
				file = over(file, written)
				if v := format.Check(file, layer.Options{}); v.Cause == "" || v.Proof == format.Whole {
					break // nothing can tell that
				}
				if held++; s.save(file) == "" {
					t.Fatalf("%q is not held after %q", file, old)
				}
			}
		}
		if held < 100 {
			t.Errorf("only %d were tried", held)
		}
	})
}

func TestAShorterBinarySaveWithTheOldTailSyncsAndOpens(t *testing.T) {
	t.Parallel()
	eachWriter(t, binaryWriters(t), func(t *testing.T, r *rand.Rand, write writer) {
		for range 30 {
			file := write(someItems(r, 30))
			s, kind := after(t, file), openChecked(t, file).Kind()
			for range 5 {
				items := someItems(r, 6+r.IntN(20))
				file = over(file, write(items))
				if damage := s.save(file); damage != "" {
					t.Fatalf("%q is held: %s", file, damage)
				}
				last := items[len(items)-1].Name
				if got := openChecked(t, file).Kind(); got != kind || !strings.Contains(summary(t, file), last) {
					t.Fatalf("%q opens as %s, without %s", file, got, last)
				}
			}
		}
	})
}

// opaqueSave is a game's own layout: small numbers, floats and names, with no signature.
func opaqueSave(r *rand.Rand) (save []byte) {
	for range 2 + r.IntN(40) {
		switch r.IntN(6) {
		case 0:
			save = append(save, lengthStyles["7 bits"](someItems(r, 1)[0].Name)...)
		case 1:
			save = append(save, variantFloats(0, r.Float64()*100)[4:]...)
		case 2:
			save = append(save, byte(r.IntN(256)))
		default:
			save = append(save, variantWords(r.Uint32N(1<<r.IntN(14)))...)
		}
	}
	return append(save, 1)
}

func TestAGuessNeverHoldsAnOpaqueSave(t *testing.T) {
	t.Parallel()
	r, s := rand.New(rand.NewPCG(1, 2)), &slot{}
	for i := range 20_000 {
		save := opaqueSave(r)
		switch i % 4 {
		case 0:
			save = append([]byte{byte(i / 4)}, save...)
		case 1:
			save = append([]byte{0x78, 0x9c}, save...)
		case 2: // gold, a level that is the number of Godot's Array, a count, and flags
			save = variantWords(4*(500+r.Uint32N(500)), 19, 200, 0, 1, 1, 2, 7, 0, 1, 0, 2, 9, 1, 1, 2, 0, 1, 0, 2, 3)
		}
		if damage := s.save(save); damage != "" {
			t.Errorf("%q is held: %s", save, damage)
		}
	}
	// As Base64 these start like a Lua table, and as deflate they are a run of brackets.
	lookalikes := []string{"e03f2dc991c2dcb3a180aa5b1e7f", "e244e5d64d498b28", "\x8b\x1e\x00\x00\x00\x00\x00\x00\x9a"}
	for _, save := range lookalikes {
		if damage := new(slot).save([]byte(save)); damage != "" {
			t.Errorf("%q is held: %s", save, damage)
		}
	}
}

func TestAFinishedBinarySaveThatWeMisreadIsNotCut(t *testing.T) {
	const misread = 1 << 20
	for name, save := range map[string][]byte{
		"GVAS": gvasFile(0, gvasBytes("hp", "IntProperty", misread, 0, byte(0), 7)),
		"NBT":  packedHex(t, "0a0000 01000161 01 01000162 02 01000163 03 01000164 04 05 7f00 0000"),
	} {
		if damage := new(slot).save(save); damage != "" {
			t.Errorf("%s is held: %s", name, damage)
		}
	}
}

func TestThePastIsLoadedOnlyWhenItMatters(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, write := range []writer{writeJSON, lineTexts["INI"], func([]item) []byte { return testkit.Noise(1, 99) }} {
		s := after(t, write(someItems(r, 3)))
		s.past.Good.Load = func() []byte {
			t.Errorf("%s: it was loaded", s.past.Kind)
			return nil
		}
		s.save(write(someItems(r, 9)))
	}
}

func TestWithThePastLostOnlyATextOfItsSizeIsHeld(t *testing.T) {
	s := after(t, []byte(`{"gold":100}`))
	s.past.Good.Load = func() []byte { return nil }
	if s.then([]byte(`{"gold":1}0}`)) == "" || s.then([]byte(`{"gold":?}`)) != "" {
		t.Error("the old tail is not held, or the dialect is")
	}
}

func FuzzCheckAfter(f *testing.F) {
	for _, save := range []string{`{"a":[1,"b"]}`, "<a><b>1</b></a>", "[s]\na=1\n", "\x08{\"a\":12}", "return {a=1}"} {
		f.Add([]byte(save), []byte(save[:7]), []byte(save[2:]))
	}
	f.Fuzz(func(t *testing.T, good, first, second []byte) {
		s := &slot{}
		for _, file := range [][]byte{good, over(good, first), over(good, second), second} {
			if s.save(file) == "" && s.then(file) != "" {
				t.Errorf("%q is held after itself: %s", file, s.then(file))
			}
		}
	})
}
