package format_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func TestZerosAreDamage(t *testing.T) {
	t.Parallel()
	texts := closingTexts(t)
	for name, write := range lineTexts {
		texts[name] = write
	}
	texts["after its length"] = binaryWriters(t)["json, after its length"]
	eachWriter(t, texts, func(t *testing.T, r *rand.Rand, write writer) {
		s, save := after(t, write(someItems(r, 30))), write(someItems(r, 60))
		for at := 50; at < len(save)-600; at += 23 {
			toTheEnd, sector := slices.Clone(save), slices.Clone(save)
			clear(toTheEnd[at:])
			clear(sector[at : at+512])
			inLuaString := s.shape.Kind == "lua" && format.Check(sector, layer.Options{}).Proof == format.Whole
			if s.then(toTheEnd) == "" || s.then(sector) == "" && !inLuaString {
				t.Fatalf("zeros after %q are not called damaged", save[:at])
			}
		}
	})
	binaries := binaryWriters(t)
	for _, name := range []string{"msgpack", "cbor", "nbt", "gvas", "binaryformatter", "godot"} {
		r := rand.New(rand.NewPCG(1, 2))
		s, save := after(t, binaries[name](someItems(r, 8))), binaries[name](someItems(r, 40))
		for at := 150; at < len(save)/2; at++ {
			if s.then(slices.Concat(save[:at], make([]byte, len(save)-at))) == "" {
				t.Errorf("%s: zeros after %q are not called damaged", name, save[:at])
			}
		}
	}
}

// layeredWriters put JSON in layers that only what is under them, or a short header, gives away.
func layeredWriters(t *testing.T) map[string]writer {
	writers := map[string]writer{}
	fixtures := []string{"python.deflate", "python.zlib", "python.base64", "pako.rmmzsave", "lz-string-1.5.rpgsave"}
	for _, name := range fixtures {
		stack := layer.Unwrap(testkit.Read(t, "../layer/testdata/"+name), layer.Options{Recognise: format.Recognise})
		writers[name] = func(items []item) []byte {
			save, err := stack.Rewrap(writeJSON(items))
			testkit.Must(t, err)
			return save
		}
	}
	return writers
}

func TestZerosInALayerAreDamageAndPaddingIsNot(t *testing.T) {
	t.Parallel()
	eachWriter(t, layeredWriters(t), func(t *testing.T, r *rand.Rand, write writer) {
		s, save := after(t, write(someItems(r, 200))), write(someItems(r, 300))
		for at := 256; at < len(save)-600; at += 61 {
			toTheEnd, sector := slices.Clone(save), slices.Clone(save)
			clear(toTheEnd[at:])
			clear(sector[at : at+512])
			if s.then(toTheEnd) == "" || s.then(sector) == "" {
				t.Fatalf("zeros from byte %d of %d are not called damaged", at, len(save))
			}
		}
		padded := slices.Concat(save, make([]byte, 4000))
		otherFormat := slices.Concat(testkit.Noise(1, 900), make([]byte, 4000))
		if damage := s.then(padded) + s.then(otherFormat); damage != "" {
			t.Errorf("a sound save is called damaged: %s", damage)
		}
	})
}

func TestASoundSaveThatGainsZerosIsNotDamaged(t *testing.T) {
	zeros := strings.Repeat("\x00", 300)
	stored := func(name string) []byte {
		return formattest.VariantStored(formattest.VariantWords(4), formattest.VariantText(name))
	}
	for _, saves := range [][2][]byte{
		{[]byte(`{"name":"Bob"}`), []byte(`{"name":"Bob` + zeros + `"}`)},
		{[]byte(`{"name":"Bob"}`), []byte(`{"name":?}` + zeros + zeros)},
		{stored("Bob, of the north"), stored("Bob, of the north" + zeros + zeros)},
		{stored("Bob, of the north"), append(stored("Bob, of the north"), zeros+zeros...)},
	} {
		if damage := after(t, saves[0]).then(saves[1]); damage != "" {
			t.Errorf("%q is called damaged: %s", saves[1], damage)
		}
	}
}
