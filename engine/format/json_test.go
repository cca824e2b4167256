package format_test

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

func TestJSONKeepsOrderAndSpelling(t *testing.T) {
	for text, want := range map[string]string{
		`{"z":18446744073709551615,"a":1.50,"m":-1E+3}`: `{z: 18446744073709551615, a: 1.50, m: -1E+3}`,
		`["\u00e9\ud83d\ude00\n", true, null]`:          `["é😀\n", true, null]`,
		`{1:NaN, {"x":1}:-Infinity, "p":"C:\qux"}`:      `{1: NaN, "{x: 1}": -Infinity, p: "C:qux"}`,
		"{ // note\n\"a\": [1, 2,], /* more */ }":       `{a: [1, 2]}`,
	} {
		if got := summary(t, []byte(text)); got != want {
			t.Errorf("%s reads as %s, want %s", text, got, want)
		}
	}
}

func TestJSONReadsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "{\n \"name\": \"Zoë\",\n \"hp\": 3\n}\n"
	saved := [][]byte{[]byte("\xef\xbb\xbf" + clean), []byte(strings.ReplaceAll(clean, "\n", "\r\n")), []byte(clean + "\x00\x00"), testkit.Gzip(t, []byte(clean))}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		wide, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(clean))
		testkit.Must(t, err)
		saved = append(saved, wide)
	}
	for _, data := range saved {
		if got, v := summary(t, data), format.Check(data, layer.Options{}); got != `{name: "Zoë", hp: 3}` || v.Proof != format.Whole {
			t.Errorf("%q reads as %s, with proof %d", data, got, v.Proof)
		}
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

// Check has a short cut for plain JSON, and Open has none.
func TestCheckAgreesWithOpenOnEveryNearMissOfPlainJSON(t *testing.T) {
	const plain = `{"a":[1,-2.5,3e4,{},[],{"b":"x\"y"}], "c" : {"d":true,"e":null}}`
	for at := range len(plain) + 1 {
		openChecked(t, []byte(plain[:at]))
		for _, c := range "{}[],:\"\\ \x00-.1ex" {
			openChecked(t, []byte(plain[:at]+string(c)+plain[at:]))
			openChecked(t, []byte(plain[:at]+string(c)+plain[min(at+1, len(plain)):]))
		}
	}
	for _, depth := range []int{63, 64, 65} {
		for _, last := range []string{"}", "]"} {
			openChecked(t, []byte(`{"a":`+strings.Repeat("[", depth)+strings.Repeat("]", depth)+last))
		}
	}
}

// Whatever the standard library calls a JSON object or list, we call whole.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e3,"x\u00e9",null]}`, `[{1:NaN}]`, `{"a":"\`, "[/*"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		doc := openChecked(t, data)
		if json.Valid(data) && (data[0] == '{' || data[0] == '[') && len(data) < 1024 && (doc.Proof != format.Whole || doc.Tree == nil) {
			t.Errorf("%q: %+v", data, doc.Verdict)
		}
	})
}
