package format_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func TestCBORMessagePackAndNBTLeaveOtherBytesAlone(t *testing.T) {
	const files = 10_000
	claimed := 0
	for seed := range uint64(files) {
		doc := format.Check(testkit.Noise(seed, 2+int(seed%40)), layer.Options{})
		if slices.Contains([]string{"cbor", "msgpack", "nbt"}, doc.Format) {
			claimed++
			if doc.Proof == format.Broken {
				t.Errorf("seed %d: %s", seed, doc.Cause)
			}
		}
	}
	t.Logf("claimed %d of %d", claimed, files)
	if claimed > files/2000 {
		t.Error("that is too many")
	}
	for _, other := range []string{
		"\x80", "\xa0", "\x91\x00", "\x93\x00\x00\x00", "\x0a\x00\x00\x00", "\xdcber allen Gipfeln",
		"\n\x05hello\x10\x01",
	} {
		formattest.Want(t, []byte(other), format.Binary, format.Opaque, "")
	}
}

func TestProofs(t *testing.T) {
	zipped := testkit.Gzip(t, testkit.Save(20, 0))
	flipped := append([]byte{}, zipped...)
	flipped[len(flipped)-6] ^= 1
	for name, c := range map[string]struct {
		data []byte
		want format.Proof
	}{
		"whole":               {[]byte(`{"a":1}`), format.Whole},
		"cut":                 {[]byte(`{"a":[1,`), format.Broken},
		"cut, then zeros":     {[]byte("{\"a\":\"b\x00\x00\x00"), format.Broken},
		"a checksum after it": {[]byte(`{"a":1}9f2c`), format.Unparsed},
		"too deep":            {[]byte(strings.Repeat("[", 600) + strings.Repeat("]", 600)), format.Opaque},
		"noise":               {testkit.Noise(1, 500), format.Opaque},
		"gzip of noise":       {testkit.Gzip(t, testkit.Noise(1, 500)), format.Whole},
		"gzip of cut JSON":    {testkit.Gzip(t, []byte(`{"a":[1,`)), format.Broken},
		"gzip, cut":           {zipped[:len(zipped)-1], format.Broken},
		"gzip, bad checksum":  {flipped, format.Broken},
	} {
		if v := format.Check(c.data, layer.Options{}); v.Proof != c.want {
			t.Errorf("%s: proof %d (%s), want %d", name, v.Proof, v.Cause, c.want)
		}
	}
}

func TestAPayloadPastItsLimitStaysWrappedAndIsNotDamage(t *testing.T) {
	v := format.Check(testkit.Gzip(t, make([]byte, 1<<20)), layer.Options{MaxPayload: 1000})
	if v.Proof != format.Opaque || !strings.Contains(v.Cause, "max_payload_size") {
		t.Errorf("got %+v", v)
	}
}

// embedded puts JSON inside a string some times over, with the escapes that grow least.
func embedded(text string, times int) []byte {
	for range times {
		text = `["` + strings.NewReplacer(`\`, `\u005c`, `"`, `\u0022`).Replace(text) + `"]`
	}
	return []byte(text)
}

func TestOpeningCostsAFewTimesTheSize(t *testing.T) {
	for name, c := range map[string]struct {
		data []byte
		most float64
	}{
		"a save":                {testkit.Save(objectsPerMB, 0), 8},
		"strings, 100 deep":     {embedded(`["`+strings.Repeat("x", 200_000)+`"]`, 100), 20},
		"brackets":              {bytes.Repeat([]byte("["), 1<<20), 2},
		"more values than room": {[]byte("[" + strings.Repeat("0,", 17<<20) + "0]"), 0.1},
	} {
		if allocated, _ := openingCost(c.data); allocated > c.most {
			t.Errorf("%s: %.1f times its size is allocated, want at most %v", name, allocated, c.most)
		}
	}
}
