package format_test

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/Tnze/go-mc/nbt"
	"github.com/fxamacker/cbor/v2"
	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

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
		return []byte(formattest.UTF16(t, string(w(items)), unicode.LittleEndian, unicode.UseBOM))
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
				properties = append(properties, formattest.GVASProperty(it.Name, "Int", nil, int(it.Count)))
			}
			return formattest.GVASFile(0, properties...)
		},
		"godot": func(items []item) []byte {
			parts := [][]byte{formattest.VariantWords(18, uint32(len(items)))}
			for _, it := range items {
				parts = append(parts, formattest.VariantWords(4), formattest.VariantText(it.Name),
					formattest.VariantWords(2, uint32(it.Count)))
			}
			return formattest.VariantStored(parts...)
		},
		"binaryformatter": func(items []item) []byte {
			records := []string{formattest.NRBFRecord(17, "", 1, len(items))}
			for i, it := range items {
				records = append(records, formattest.NRBFRecord(6, string(lengthStyles["7 bits"](it.Name)), 2+i))
			}
			return formattest.NRBFStream(records...)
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
