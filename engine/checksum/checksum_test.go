package checksum_test

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/adler32"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/checksum"
	"savescope/engine/format"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/tree"
)

func open(data string) checksum.Save {
	return checksum.Open([]byte(data), new(format.Open([]byte(data), layer.Options{})), layer.Options{})
}

func set(t *testing.T, data, path, value string, opts checksum.Options) (checksum.Result, error) {
	t.Helper()
	s := open(data)
	if s.Body.Tree == nil {
		t.Fatalf("%q does not open", data)
	}
	field, err := tree.ParseField(path)
	testkit.Must(t, err)
	trail, err := s.Body.Tree.Find(field)
	testkit.Must(t, err)
	return s.Edit(format.Request{At: trail, Value: value}, opts)
}

func md5Hex(text string) string { return fmt.Sprintf("%x", md5.Sum([]byte(text))) }
func crc(text string) uint32    { return crc32.ChecksumIEEE([]byte(text)) }

// keyed stands for a digest with a secret, which nothing reproduces.
const keyed = "5f1d0c3e9a7b4d2c8e6f0a1b3c5d7e9f"

// A game writes a save for an amount of gold. An edit must give what the game would have written.
type game func(gold string) string

// covering is a game whose checksum, at SUM in its layout, is of a subject. Both have the amount at GOLD.
func covering(layout, subject string, sum func(string) string) game {
	return func(gold string) string {
		digest := sum(strings.ReplaceAll(subject, "GOLD", gold))
		return strings.NewReplacer("GOLD", gold, "SUM", digest).Replace(layout)
	}
}

func (g game) edits(t *testing.T, path string) {
	t.Helper()
	for gold := 11; gold < 20; gold++ {
		result, err := set(t, g("10"), path, strconv.Itoa(gold), checksum.Options{})
		if want := g(strconv.Itoa(gold)); err != nil || string(result.Data) != want || len(result.Recomputed) == 0 {
			t.Fatalf("got %q, %+v (%v), want %q", result.Data, result.Report, err, want)
		}
	}
}

func TestEachAlgorithmKeepsItsSpelling(t *testing.T) {
	for name, sum := range map[string]func(string) string{
		"MD5":        func(s string) string { return `"` + md5Hex(s) + `"` },
		"upper":      func(s string) string { return fmt.Sprintf(`"%X"`, sha1.Sum([]byte(s))) },
		"labelled":   func(s string) string { return fmt.Sprintf(`"sha256:%x"`, sha256.Sum256([]byte(s))) },
		"SHA-512":    func(s string) string { return fmt.Sprintf(`"%x"`, sha512.Sum512([]byte(s))) },
		"CRC":        func(s string) string { return fmt.Sprint(crc(s)) },
		"CRC, text":  func(s string) string { return fmt.Sprintf(`"%d"`, crc(s)) },
		"CRC, hex":   func(s string) string { return fmt.Sprintf(`"0x%08X"`, crc(s)) },
		"Adler":      func(s string) string { return fmt.Sprint(adler32.Checksum([]byte(s))) },
		"CRC, float": func(s string) string { return fmt.Sprintf("%d.0", crc(s)) },
		"GUID": func(s string) string {
			b := md5.Sum([]byte(s))
			return fmt.Sprintf(`"%x-%x-%x-%x-%x"`, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		},
		".NET's GUID": func(s string) string {
			b, le := md5.Sum([]byte(s)), binary.LittleEndian
			return fmt.Sprintf(`"{%08X-%04X-%04X-%X-%X}"`,
				le.Uint32(b[:]), le.Uint16(b[4:]), le.Uint16(b[6:]), b[8:10], b[10:])
		},
		"dashes": func(s string) string {
			return strings.ReplaceAll(fmt.Sprintf(`"% X"`, md5.Sum([]byte(s))), " ", "-")
		},
		"Base64": func(s string) string {
			sum := sha256.Sum256([]byte(s))
			return `"` + base64.StdEncoding.EncodeToString(sum[:]) + `"`
		},
	} {
		t.Run(name, func(t *testing.T) {
			covering(`{"data":{"gold":GOLD},"checksum":SUM}`, `{"gold":GOLD}`, sum).edits(t, "data.gold")
		})
	}
}

func TestANegativeCRCStaysSigned(t *testing.T) {
	g := covering(`{"data":[GOLD],"crc":SUM}`, `[GOLD]`, func(s string) string { return fmt.Sprint(int32(crc(s))) })
	var negative []string
	for gold := 0; len(negative) < 2; gold++ {
		if strings.Contains(g(strconv.Itoa(gold)), "-") {
			negative = append(negative, strconv.Itoa(gold))
		}
	}
	result, err := set(t, g(negative[0]), "data[0]", negative[1], checksum.Options{})
	if err != nil || string(result.Data) != g(negative[1]) {
		t.Fatalf("got %s (%v), want %s", result.Data, err, g(negative[1]))
	}
}

func TestWhatAChecksumCovers(t *testing.T) {
	const pretty = "{\r\n  \"data\": {\r\n    \"z\": \"é \\u00e9\",\r\n    \"gold\": GOLD\r\n  }," +
		"\r\n  \"hash\": \"SUM\"\r\n}\r\n"
	for name, c := range map[string]struct{ path, layout, subject string }{
		"raw":     {"data.gold", pretty, "{\r\n    \"z\": \"é \\u00e9\",\r\n    \"gold\": GOLD\r\n  }"},
		"compact": {"data.gold", "\ufeff" + pretty, `{"z":"é \u00e9","gold":GOLD}`},
		"spaced":  {"data.gold", pretty, `{"z": "é \u00e9", "gold": GOLD}`},
		"alone":   {"data.gold", pretty, "{\r\n  \"z\": \"é \\u00e9\",\r\n  \"gold\": GOLD\r\n}"},
		"sorted":  {"data.gold", pretty, `{"gold":GOLD,"z":"é \u00e9"}`},
		"blank":   {"data.gold", pretty, strings.Replace(pretty, "SUM", "", 1)},

		"a string":       {"json.gold", `{"json":"{\"gold\":GOLD}","MD5":"SUM"}`, `{"gold":GOLD}`},
		"in a string":    {"s.d.gold", `{"s":"{\"d\":{\"gold\":GOLD},\"hash\":\"SUM\"}"}`, `{"gold":GOLD}`},
		"removed, first": {"gold", `{ "saveHash": "SUM", "gold": GOLD }`, `{ "gold": GOLD }`},
		"removed, last":  {"gold", `{ "gold": GOLD, "hp": 1, "digest": "SUM" }`, `{"gold":GOLD,"hp":1}`},
		"removed, amid": {
			"gold", "{\n \"a\": 1,\n \"md5\": \"SUM\",\n \"gold\": GOLD\n}", "{\n \"a\": 1,\n \"gold\": GOLD\n}",
		},
		"a dialect": {"d.gold", `{"on":{"__type":"bool"true},"d":{"gold":GOLD},"md5":"SUM"}`, `{"gold":GOLD}`},
		"null":      {"gold", `{"gold":GOLD,"checksum":"SUM"}`, `{"gold":GOLD,"checksum":null}`},
		"one value": {"gold", `{"gold":GOLD,"gems":10,"goldHash":"SUM"}`, `GOLD`},
		"far above": {"d.a[0].gold", `{"d":{"a":[{"gold":GOLD}]},"sig":"SUM"}`, `{"a":[{"gold":GOLD}]}`},
		"any name":  {"d.gold", `{"d":{"gold":GOLD},"h":"SUM"}`, `{"gold":GOLD}`},
		"a header":  {"d.gold", `{"meta":{"v":1,"checksum":"SUM"},"d":{"gold":GOLD}}`, `{"gold":GOLD}`},
		"a wrapper": {"d.gold", `{"hash":{"algorithm":"md5","value":"SUM"},"d":{"gold":GOLD}}`, `{"gold":GOLD}`},
		"in a list": {"s[1].d.gold", `{"s":[{},{"d":{"gold":GOLD},"hash":"SUM"}]}`, `{"gold":GOLD}`},
		"a line":    {"[1].d.gold", "{\"a\":1}\n{\"d\":{\"gold\":GOLD},\"md5\":\"SUM\"}\n", `{"gold":GOLD}`},

		"an element": {
			"d.gold", `<s><d><gold>GOLD</gold></d><Checksum>SUM</Checksum></s>`, `<d><gold>GOLD</gold></d>`,
		},
		"an attribute": {"gold", `<s v="1" hash='SUM'><a/><gold>GOLD</gold><a/></s>`, `<a/><gold>GOLD</gold><a/>`},
		"blank attribute": {
			"@gold", `<?xml version="1.0"?><s gold="GOLD" md5="SUM"/>`, `<?xml version="1.0"?><s gold="GOLD" md5=""/>`,
		},
		"removed element": {
			"gold", "<s>\n <gold>GOLD</gold>\n <hash t=\"md5\">SUM</hash>\n</s>", "<s>\n <gold>GOLD</gold>\n</s>",
		},
		"XML text": {"gold", `<s><gold>GOLD</gold><goldHash>SUM</goldHash></s>`, `GOLD`},

		"after":           {"gold", "{\"gold\":GOLD}\nSUM\n", `{"gold":GOLD}`},
		"after its line":  {"gold", "{\"gold\":GOLD}\r\nmd5=SUM", "{\"gold\":GOLD}\r\n"},
		"before":          {"gold", "SUM\n{\"gold\":GOLD}\n", "{\"gold\":GOLD}\n"},
		"before, touches": {"gold", `SUM{"gold":GOLD}`, `{"gold":GOLD}`},
		"after XML": {
			"gold", `<?xml version="1.0"?><s><gold>GOLD</gold></s>SUM`, `<?xml version="1.0"?><s><gold>GOLD</gold></s>`,
		},
		"in a comment": {"gold", "<s><gold>GOLD</gold></s>\n<!-- md5: SUM -->", `<s><gold>GOLD</gold></s>`},
	} {
		t.Run(name, func(t *testing.T) { covering(c.layout, c.subject, md5Hex).edits(t, c.path) })
	}
}

func TestAChecksumInAHeaderOrAListIsRecomputedOrStopsTheEdit(t *testing.T) {
	const data = `{"gold":GOLD}`
	for _, c := range []struct{ path, layout, subject string }{
		{"d.gold", `{"meta":{"checksum":{"algo":"md5","value":"SUM"}},"d":DATA}`, data},
		{"d.gold", `{"meta":{"__type":"M","value":{"checksum":"SUM"}},"d":DATA}`, data},
		{"d.gold", `{"meta":{"integrity":{"md5":"SUM"}},"d":DATA}`, data},
		{"d.gold", `{"meta":{"v":1,"hash":{"value":"SUM"}},"d":DATA}`, `{"meta":{"v":1},"d":DATA}`},
		{"d.gold", `{"meta":"{\"security\":{\"crc\":\"SUM\"}}","d":DATA}`, data},
		{"d.gold", `{"meta":[{"key":"v","value":1},{"key":"hash","value":"SUM"}],"d":DATA}`, data},
		{"d.gold", `{"manifest":{"checksum":"SUM"},"v":1,"d":DATA}`, `{"v":1,"d":DATA}`},
		{"d.gold", `{"d":DATA,"checksums":["SUM"]}`, data},
		{"d.gold", `{"d":DATA,"hashes":[{"of":"d","md5":"SUM"}]}`, data},
		{"gold", `<s><header><checksum type="md5">SUM</checksum></header><gold>GOLD</gold></s>`, `GOLD`},
		{"[1].gold", `[{"version":1,"checksum":"SUM"},DATA]`, data},
		{"[1].gold", `[{"header":{"checksum":"SUM"}},DATA]`, data},
		{"[1].gold", "{\"version\":1,\"checksum\":\"SUM\"}\nDATA\n{}\n", "DATA\n{}\n"},
		{"[1].gold", "{\"v\":1}\nDATA\n{\"checksum\":\"SUM\",\"count\":1}\n", data},
	} {
		t.Run(c.layout, func(t *testing.T) {
			layout, subject := strings.ReplaceAll(c.layout, "DATA", data), strings.ReplaceAll(c.subject, "DATA", data)
			covering(layout, subject, md5Hex).edits(t, c.path)
			salted := covering(layout, "salt"+subject, md5Hex)
			_, err := set(t, salted("10"), c.path, "11", checksum.Options{})
			if !errors.As(err, new(*checksum.UnverifiedError)) {
				t.Errorf("with a salt, got %v", err)
			}
		})
	}
}

// measuring is covering for a layout that also has the length of some text, at LEN.
func measuring(layout, subject, measured string) game {
	return func(gold string) string {
		length := strconv.Itoa(len(strings.ReplaceAll(measured, "GOLD", gold)))
		fill := strings.NewReplacer("LEN", length).Replace
		return covering(fill(layout), fill(subject), md5Hex)(gold)
	}
}

func TestALengthBesideAChecksumFollowsWhatItMeasures(t *testing.T) {
	const data, element = `{"gold":GOLD}`, `<d><gold>GOLD</gold></d>`
	for _, g := range []game{
		measuring(`{"length":LEN,"md5":"SUM","d":`+data+`}`, data, data),
		measuring(`{"header":{"dataSize":LEN.0,"md5":"SUM"},"d":`+data+`}`, data, data),
		measuring(`{"size":LEN,"d":`+data+`,"md5":"SUM"}`, `{"size":LEN,"d":`+data+`}`, data),
		measuring(`<s size="LEN" md5="SUM">`+element+`</s>`, element, element),
		covering(`{"size":40,"fontSize":11,"md5":"SUM","d":`+data+`}`, data, md5Hex), // neither is its length
	} {
		result, err := set(t, g("10"), "d.gold", "12345", checksum.Options{})
		if err != nil || string(result.Data) != g("12345") {
			t.Errorf("got %s (%v), want %s", result.Data, err, g("12345"))
		}
	}

	g := measuring(`{"length":LEN,"md5":"SUM","d":{GOLD}}`, `{GOLD}`, `{GOLD}`)
	base, ours, theirs := open(g(`"a":1,"b":1`)), open(g(`"a":22,"b":1`)), open(g(`"a":1,"b":333`))
	merged, err := checksum.Merge(base, ours, theirs, checksum.Options{})
	if want := g(`"a":22,"b":333`); err != nil || string(merged.Data) != want {
		t.Errorf("a merge gives %s (%v), want %s", merged.Data, err, want)
	}

	g = measuring(`{"length":LEN,"md5":"SUM","d":{"name":"GOLD"}}`, `{"name":"GOLD"}`, `{"name":"GOLD"}`)
	_, err = set(t, g("Ada"), "d.name", "Zoë", checksum.Options{}) // bytes, or characters?
	if refusal, ok := errors.AsType[*checksum.UnverifiedError](err); !ok || refusal.Names[0] != "length" {
		t.Errorf("got %v, want a refusal for length", err)
	}
}

func TestADigestAsBytes(t *testing.T) {
	asBytes := map[string]func(string) string{
		"MD5": func(s string) string { sum := md5.Sum([]byte(s)); return string(sum[:]) },
		"CRC": func(s string) string { return string(binary.LittleEndian.AppendUint32(nil, crc(s))) },
	}
	for name, sum := range asBytes {
		for _, layout := range []string{`SUM{"gold":GOLD}`, `{"gold":GOLD}SUM`} {
			t.Run(name, func(t *testing.T) { covering(layout, `{"gold":GOLD}`, sum).edits(t, "gold") })
		}
	}
}

func TestChecksumsInsideChecksumsAndOtherEncodings(t *testing.T) {
	nested := game(func(gold string) string {
		inner := covering(`{"bag":{"gold":GOLD},"hash":"SUM"}`, `{"gold":GOLD}`, md5Hex)(gold)
		rest := fmt.Sprintf(`"player":%s,"crc":%d}`, inner, crc(inner))
		return fmt.Sprintf(`{"md5":"%s",%s`, md5Hex("{"+rest), rest)
	})
	nested.edits(t, "player.bag.gold")
	game(func(gold string) string {
		encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
		text, err := encoder.String(nested(gold) + "\n" + md5Hex(nested(gold)))
		testkit.Must(t, err)
		return text
	}).edits(t, "player.bag.gold")

	result, err := set(t, string(testkit.Gzip(t, []byte(nested("1")))), "player.bag.gold", "2", checksum.Options{})
	testkit.Must(t, err)
	doc := format.Open(result.Data, layer.Options{})
	if string(doc.Payload) != nested("2") || doc.Kind() != "gzip › json" {
		t.Errorf("got %s: %s", doc.Kind(), doc.Payload)
	}
}

func TestAChecksumThatCannotBeReproducedStopsAnEdit(t *testing.T) {
	for _, c := range []struct{ layout, path, name string }{
		{`{"data":{"gold":10},"checksum":"SUM"}`, "data.gold", "checksum"},
		{`{"gold":10,"CheckSum":77}`, "gold", "CheckSum"},
		{`{"gold":10,"hash":-1234567890}`, "gold", "hash"},
		{`{"gold":10,"hash":"5f1d0c3e9a7b"}`, "gold", "hash"},
		{`{"gold":10,"hash":[1,2,3,4,5,6,7,8,9,0,1,2,3,4,5,255]}`, "gold", "hash"},
		{`{"gold":10,"hash":1234567899.0}`, "gold", "hash"},
		{`{"gold":10,"hash":1.234567899E9}`, "gold", "hash"},
		{`{"gold":10,"hash":"5f1d0c3e-9a7b-4d2c-8e6f-0a1b3c5d7e9f"}`, "gold", "hash"},
		{`{"gold":10,"checksums":[` + strings.Repeat(`"SUM",`, 20) + `"SUM"]}`, "gold", "checksums"},
		{`{"gold":10,"_crc32":"1a2b3c4d"}`, "gold", "_crc32"},
		{`{"gold":10,"SAVE_HMAC":"SUM"}`, "gold", "SAVE_HMAC"},
		{`{"gold":10,"m_DataHash":"SUM"}`, "gold", "m_DataHash"},
		{`{"gold":10,"signature":"q83vEjRWeJCrze8SNFZ4kKvN7xI="}`, "gold", "signature"},
		{`{"gold":10,"integrity":"SUM"}`, "gold", "integrity"},
		{`{"a":{"b":[{"gold":10}]},"sha256":"SUMSUM"}`, "a.b[0].gold", "sha256"},
		{`{"player":{"gold":10},"playerHash":"SUM"}`, "player.gold", "playerHash"},
		{`{"header":{"crc":12345678},"gold":10}`, "gold", "header.crc"},
		{`{"hashes":{"player":"SUM"},"player":{"gold":10}}`, "player.gold", "hashes.player"},
		{`{"gold":{"__type":"int","value":10},"hash":{"__type":"string","value":"SUM"}}`, "gold", "hash.value"},
		{`[{"key":"gold","value":10},{"key":"checksum","value":"SUM"}]`, "[0].value", "[key=checksum].value"},
		{`<s checksum="SUM"><p><gold>10</gold></p></s>`, "p.gold", "@checksum"},
		{`<s><gold>10</gold><Hash>SUM</Hash></s>`, "gold", "Hash"},
		{`{"gold":10}SUM`, "gold", "the digest after the document"},
		{"SUM\n{\"gold\":10}", "gold", "the digest before the document"},
		{"{\"gold\":10}\n// checksum SUM\n", "gold", "the digest after the document"},
		{`{"a":{"gold":10},"b":{"gold":10},"md5":"` + md5Hex(`{"gold":10}`) + `"}`, "a.gold", "md5"}, // of which?
	} {
		save := strings.ReplaceAll(c.layout, "SUM", keyed)
		_, err := set(t, save, c.path, "99", checksum.Options{})
		refusal, ok := errors.AsType[*checksum.UnverifiedError](err)
		if !ok || !slices.Equal(refusal.Names, []string{c.name}) {
			t.Errorf("%s: got %v, want a refusal for %s", save, err, c.name)
		}
		forced, err := set(t, save, c.path, "99", checksum.Options{Force: true})
		if err != nil || string(forced.Data) != strings.Replace(save, "10", "99", 1) || len(forced.Unverified) != 1 {
			t.Errorf("%s: by force, got %s (%v)", save, forced.Data, err)
		}
		if _, err := set(t, save, c.path, "10", checksum.Options{}); err != nil {
			t.Errorf("%s: the same value again: %v", save, err)
		}
	}
}

func TestWhatIsNoChecksumOfTheValueStopsNothing(t *testing.T) {
	const commit = "9196c85f3a26cb2877f34ffcd34c39c1fb8b1072"
	for _, c := range []struct{ layout, path string }{
		{`{"items":[{"n":10,"prefabHash":-1234567890,"nameHash":"SUM","hash":987654321}]}`, "items[0].n"},
		{`{"n":10,"stateHash":1234567890,"animatorStateHash":-234567890,"shortNameHash":34567890}`, "n"},
		{`{"animator":{"n":10,"hash":1234567890}}`, "animator.n"},
		{`{"n":10,"commit":"` + commit + `","gitHash":"` + commit + `","build_sha1":"` + commit + `"}`, "n"},
		{`{"n":10,"build":{"hash":"` + commit + `"},"seed":"SUM","seedHash":"SUM","guid":"SUM"}`, "n"},
		{`{"n":10,"passwordHash":"SUM","avatarHash":"SUM","signature":"Yours, Ada","hashtag":"SUM"}`, "n"},
		{`{"n":10,"checksum":"","crc":0,"useChecksum":true,"checksumType":"md5","checksumVersion":2}`, "n"},
		{
			`{"n":10,"sum":1234567,"integrity":250000,"checkpoint":"SUM","signatureMove":"FireballOfTheAncientKing"}`,
			"n",
		},
		{`{"player":{"n":10},"world":{"tiles":[1],"checksum":"SUM"}}`, "player.n"},
		{`{"n":10,"world":{},"worldChecksum":"SUM"}`, "n"},
		{`{"n":10,"data":[1],"checksum":"` + md5Hex("[1]") + `"}`, "n"},
		{`{"meta":{"n":10,"checksum":"` + md5Hex("[1]") + `"},"data":[1]}`, "meta.n"},
		{`{"mods":[{"n":10,"md5":"SUM"}]}`, "mods[0].n"},
		{`{"n":10,"meta":{"screenshot":{"md5":"SUM"},"mods":[{"name":"a","checksum":"SUM"}]}}`, "n"},
		{`{"n":10,"hashes":[123456789,987654321],"seenHashes":["SUM"],"checksums":[],"crc":0.0}`, "n"},
		{`{"n":10,"owner":"5f1d0c3e-9a7b-4d2c-8e6f-0a1b3c5d7e9f","sum":1234567.0,"hash":12345.5}`, "n"},
		{`{"items":[{"n":10},{"id":2,"hash":"SUM"}]}`, "items[0].n"},
		{`[{"a":1,"crc":"SUM"},{"n":10},{"a":2,"crc":"SUM"}]`, "[1].n"},
		{`[{"a":[1],"md5":"` + md5Hex("[1]") + `"},{"n":10}]`, "[1].n"},
		{"<!-- 5f1d0c3e-9a7b-4d2c-8e6f-0a1b3c5d7e9f -->\n<s><n>10</n></s>", "n"},
		{`{"gold":1,"checksum":10,"hmac":"SUM"}`, "checksum"},
		{"<!-- saved 20260101 by build SUM -->\n<s><n>10</n></s>", "n"},
	} {
		save := strings.ReplaceAll(c.layout, "SUM", keyed)
		want := strings.NewReplacer(":10,", ":99,", ":10}", ":99}", ">10<", ">99<").Replace(save)
		result, err := set(t, save, c.path, "99", checksum.Options{})
		if err != nil || string(result.Data) != want || len(result.Notes()) > 0 {
			t.Errorf("%s: got %s, %q (%v)", save, result.Data, result.Notes(), err)
		}
	}
}
