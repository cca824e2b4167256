package format_test

import (
	"bytes"
	"compress/zlib"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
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
		t.Fatalf("%q is called damaged: %s", sound, damage)
	}
	return s
}

// then judges a file, and leaves the slot as it was.
func (s *slot) then(data []byte) string { return new(*s).save(data) }

// over returns a file after a write that did not truncate it.
func over(old, written []byte) []byte {
	return slices.Concat(written, old[min(len(written), len(old)):])
}

// oddValues are what games write in place of a value, and no parser of ours reads.
var oddValues = []string{
	`"5" disk"`, `"C:\saves\"`, `"a "[b" c"`, `"hi","`, `"<a href="//x.com">"`, `":-"}"`, `'it is {'`, `'it's'`,
	`undefined`, `0x1F`, `1,5`, `12f`, `(1, 2)`, `<null>`, `1 # don't {` + "\n", `"Bob` + "\x00\x00\x00\"",
	"\"\x00\"", "\"\x95\x5c\"", `@"x"`, `a<b`, `<?`, `<!--`, `1 2`, `?`, ``, `function: 0x55d0c8a0`,
}

func TestASoundSaveInAnUnknownDialectIsNeverDamaged(t *testing.T) {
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
				t.Errorf("%q is called damaged: %s", save, damage)
			}
		}
	}
}

func TestSoundSavesInARowAreNeverDamaged(t *testing.T) {
	t.Parallel()
	for _, writers := range []map[string]writer{closingTexts(t), lineTexts, binaryWriters(t)} {
		eachWriter(t, writers, func(t *testing.T, r *rand.Rand, write writer) {
			s, items := &slot{}, someItems(r, 4)
			for range 200 { // many are of the same size as the one before
				items[r.IntN(len(items))].Count = r.Int32N(200)
				if damage := s.save(write(items)); damage != "" {
					t.Fatalf("%q is called damaged: %s", write(items), damage)
				}
			}
		})
	}
}

func TestNoLengthBeforeATextMakesItDamaged(t *testing.T) {
	t.Parallel()
	for style, prefixed := range lengthStyles {
		for _, pattern := range []string{`{"s":"%s"}`, `["%s"]`, `<a>%s</a>`, `return{s="%s"}`, "%s", "1,2,%s", `"%s`} {
			s, untruncated := &slot{}, &slot{}
			var file []byte
			for length := 300; length >= len(pattern); length-- {
				save := prefixed(ofLength(pattern, length))
				file = over(file, save)
				if damage := s.save(save); damage != "" {
					t.Errorf("%s: %q is called damaged: %s", style, save, damage)
				}
				if damage := untruncated.save(file); damage != "" && len(pattern) > len("1,2,%s") {
					t.Errorf("%s: %q is called damaged: %s", style, file, damage)
				}
			}
		}
	}
}

func TestEveryCutIsDamaged(t *testing.T) {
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
				t.Errorf("%q is not called damaged", save[:size])
			}
		}
	})
}

func TestAListThatIsCutWhereItLooksLikeALengthIsDamaged(t *testing.T) {
	cut := []byte("[" + ofLength(`{"s":"%s"}`, '['))
	if after(t, []byte(`[{"s":"a"},{}]`)).then(cut) == "" {
		t.Error("it is not called damaged")
	}
}

func TestACutIsDamagedWhereNoSaveOfTheSlotProvesItself(t *testing.T) {
	var stream bytes.Buffer
	w := zlib.NewWriter(&stream)
	_, err := w.Write(testkit.Noise(1, 900))
	testkit.Must(t, errors.Join(err, w.Close()))
	signed := append(stream.Bytes(), "a signature"...)
	ini := []byte("[player]\nhp=5\ngold=7\n[time]\nday=2\n")
	for _, saves := range [][2][]byte{{signed, signed[:600]}, {ini, ini[:bytes.LastIndexByte(ini, '[')+3]}} {
		if after(t, saves[0]).then(saves[1]) == "" {
			t.Errorf("%q is not called damaged", saves[1])
		}
	}
}

// opaqueSave is a game's own layout: small numbers, floats and names, with no signature.
func opaqueSave(r *rand.Rand) (save []byte) {
	for range 2 + r.IntN(40) {
		switch r.IntN(6) {
		case 0:
			save = append(save, lengthStyles["7 bits"](someItems(r, 1)[0].Name)...)
		case 1:
			save = append(save, formattest.VariantFloats(0, r.Float64()*100)[4:]...)
		case 2:
			save = append(save, byte(r.IntN(256)))
		default:
			save = append(save, formattest.VariantWords(r.Uint32N(1<<r.IntN(14)))...)
		}
	}
	return append(save, 1)
}

func TestAGuessNeverDamagesAnOpaqueSave(t *testing.T) {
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
			save = formattest.VariantWords(4*(500+r.Uint32N(500)), 19, 200, 0, 1, 1, 2, 7, 0, 1, 0, 2, 9,
				1, 1, 2, 0, 1, 0, 2, 3)
		}
		if damage := s.save(save); damage != "" {
			t.Errorf("%q is called damaged: %s", save, damage)
		}
	}
	// As Base64 these start like a Lua table, and as deflate they are a run of brackets.
	lookalikes := []string{"e03f2dc991c2dcb3a180aa5b1e7f", "e244e5d64d498b28", "\x8b\x1e\x00\x00\x00\x00\x00\x00\x9a"}
	for _, save := range lookalikes {
		if damage := new(slot).save([]byte(save)); damage != "" {
			t.Errorf("%q is called damaged: %s", save, damage)
		}
	}
}

func TestAFinishedBinarySaveThatWeMisreadIsNotCut(t *testing.T) {
	const misread = 1 << 20
	for name, save := range map[string][]byte{
		"GVAS": formattest.GVASFile(0, formattest.GVASBytes("hp", "IntProperty", misread, 0, byte(0), 7)),
		"NBT":  formattest.Hex(t, "0a0000 01000161 01 01000162 02 01000163 03 01000164 04 05 7f00 0000"),
	} {
		if damage := new(slot).save(save); damage != "" {
			t.Errorf("%s is called damaged: %s", name, damage)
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

func TestWithThePastLostOnlyATextOfItsSizeIsDamaged(t *testing.T) {
	s := after(t, []byte(`{"gold":100}`))
	s.past.Good.Load = func() []byte { return nil }
	if s.then([]byte(`{"gold":1}0}`)) == "" || s.then([]byte(`{"gold":?}`)) != "" {
		t.Error("the old tail is not called damaged, or the dialect is")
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
				t.Errorf("%q is called damaged after itself: %s", file, s.then(file))
			}
		}
	})
}
