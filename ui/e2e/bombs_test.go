//go:build linux

package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"savescope/engine/format"
	"savescope/engine/layer"
)

const bombPassword = "secret" // that of the layers' fixtures

// shape is a payload of about some size that takes as much memory as its format allows.
type shape struct {
	format, name string
	make         func(size int) string
}

func (s shape) file() string { return s.format + "-" + s.name + ".sav" }

// filled repeats a part between a start and an end.
func filled(start, part, end string) func(int) string {
	return func(size int) string { return start + strings.Repeat(part, size/len(part)) + end }
}

// numbered is filled for a part that takes a number.
func numbered(start, part, end string) func(int) string {
	return func(size int) string {
		out := []byte(start)
		for i := 0; len(out) < size; i++ {
			out = fmt.Appendf(out, part, i)
		}
		return string(out) + end
	}
}

// counted is filled for a start that says how many parts follow.
func counted(start func(count int) string, part, end string) func(int) string {
	return func(size int) string { return filled(start(size/len(part)), part, end)(size) }
}

func little(numbers ...int) string {
	var out []byte
	for _, n := range numbers {
		out = binary.LittleEndian.AppendUint32(out, uint32(n))
	}
	return string(out)
}

func big(n int) string { return string(binary.BigEndian.AppendUint32(nil, uint32(n))) }

func unrealString(text string) string { return little(len(text)+1) + text + "\x00" }

func unrealSave(kind, extra, value string) string {
	header := "GVAS" + little(2, 522) + "\x04\x00\x1b\x00\x02\x00" + little(7) + unrealString("main") + little(3, 0)
	tag := unrealString("v") + unrealString(kind) + little(len(value), 0) + extra + "\x00"
	return header + unrealString("/Script/Game.Save") + tag + value + unrealString("None") + little(0)
}

const dotnetHeader, dotnetEnd = "\x00\x01\x00\x00\x00\xff\xff\xff\xff\x01\x00\x00\x00\x00\x00\x00\x00", "\x0b"

func dotnetObjects(count int) string { return dotnetHeader + "\x10" + little(1, count) }

func dotnetPrimitives(kind string) func(int) string {
	return func(count int) string { return dotnetHeader + "\x0f" + little(1, count) + kind }
}

// dotnetRecords fills an array with records that each take an id.
func dotnetRecords(kind, rest string) func(int) string {
	return func(size int) string {
		count := size / (len(kind) + 4 + len(rest))
		out := []byte(dotnetObjects(count))
		for i := range count {
			out = append(binary.LittleEndian.AppendUint32(append(out, kind...), uint32(i+2)), rest...)
		}
		return string(out) + dotnetEnd
	}
}

func rubyArray(count int) string { return "\x04\x08[\x04" + little(count) }

// sharedInPlist makes a binary property list whose elements are all one object.
func sharedInPlist(object string) func(int) string {
	return func(size int) string {
		start := "bplist00" + object
		list := "\xaf\x12" + big(size) + strings.Repeat("\x00", size)
		table := string([]byte{8, byte(len(start))})
		return start + list + table + big(0) + big(0x0101) + big(0) + big(2) + big(0) + big(1) + big(0) +
			big(len(start)+len(list))
	}
}

var numbers = filled("[", "0,", "0]")

// longString takes little memory to open, and several times its size once it is escaped.
var longString = filled(`["`, "\x80", `"]`)

// inStrings puts JSON inside as many strings as are opened.
func inStrings(text string) string {
	for range 7 {
		text = `["` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"]`
	}
	return text
}

var shapes = []shape{
	{"json", "numbers", numbers},
	{"json", "objects", filled("[", `{"a":1},`, "0]")},
	{"json", "keys", numbered("{", `"%x":0,`, `"end":0}`)},
	{"json", "chains", filled("[", strings.Repeat("[", 400)+"0"+strings.Repeat("]", 400)+",", "0]")},
	{"json", "string", func(size int) string { return inStrings(longString(size)) }},
	{"json", "embedded", func(size int) string {
		return inStrings(filled("[", `"`+strings.Repeat("a", 1000)+`",`, "0]")(size * 2 / 3))
	}},
	{"json", "utf16", filled("\xff\xfe[\x00", "0\x00,\x00", "0\x00]\x00")},
	{"jsonl", "lines", filled("", "[0]\n", "")},
	{"xml", "repeated", filled(`<?xml version="1.0"?><r>`, "<a/>", "</r>")},
	{"xml", "names", numbered(`<?xml version="1.0"?><r>`, "<a%x/>", "</r>")},
	{"xml", "mixed", filled(`<?xml version="1.0"?><r>`, "<b>x<a/>y<a/></b>", "</r>")},
	{"lua", "numbers", filled("return {", "0,", "0}")},
	{"lua", "tables", filled("return {", "{a=0},", "0}")},
	{"toml", "numbers", filled("a = [", "0,", "0]")},
	{"toml", "keys", numbered("[[t]]\n", "k%x.a=0\n", "")},
	{"toml", "tables", filled("", "[[t]]\n", "")},
	{"yaml", "numbers", filled("a: [", "0,", "0]")},
	{"yaml", "pairs", filled("a: [", "{a,b},", "0]")},
	{"yaml", "aliases", filled("a: &a [1]\nb:\n", "- *a #\n", "")},
	{"text", "lines", filled("0", "\n", "")},
	{"text", "legacy", filled("", "ab \x80\n", "")},
	{"reg", "values", filled("REGEDIT4\n[HKEY_USERS]\n", "@=-\n", "")},
	{"reg", "western", filled("REGEDIT4\n[HKEY_USERS]\n@=\"\\\\", "\x80", `"`)},
	{"paradox", "numbers", filled("EU4txt\na={", "0 ", "}")},
	{"paradox", "repeated", filled("EU4txt\n", "a=0 ", "")},
	{"paradox", "keys", numbered("EU4txt\n", "k%x=0 ", "")},
	{"paradox", "western", filled("EU4txt\na=\"\\\\", "\x80", `"`)},
	{"ron", "numbers", filled("(a:[", "0,", "])")},
	{"ron", "variants", filled("(a:[", "A(1.),", "])")},
	{"unity-prefs", "values", filled("<unity_prefs>", `<pref name="" type="string"/>`, "</unity_prefs>")},
	{"android-prefs", "set", filled("<?xml standalone='yes'?><map><set name=''>", "<string/>", "</set></map>")},
	{"plist", "flags", filled("<plist><array>", "<true/>", "</array></plist>")},
	{"bplist", "numbers", sharedInPlist("\x10\x07")},
	{"bplist", "strings", sharedInPlist("\x6e" + strings.Repeat("\x30\xc6", 14))},
	{"ini", "repeated", filled("[s]\n", "a=0\n", "")},
	{"ini", "sections", numbered("", "[s%x]\na=0\n", "")},
	{"ini", "vectors", filled("[s]\n\na=PackedVector2Array(", "0,0,", "0,0)\n")},
	{
		"nbt", "bytes",
		counted(func(n int) string { return "\x0a\x00\x00\x09\x00\x04list\x01" + big(n) }, "\x00", "\x00"),
	},
	{"godot", "nulls", counted(func(n int) string { return little(8+4*n, 19, n) }, little(0), "")},
	{"godot", "bare", counted(func(n int) string { return little(28, n) }, little(2, 1), "")},
	{"godot-resource", "numbers", counted(godotResource, little(3, 1), "RSRC")},
	{"godot-resource", "paths", counted(godotResource, little(22, 2, 0, 0), "RSRC")},
	{"godot-text", "vectors", filled("[", "Vector2(0,0),", "0]")},
	{"godot", "vectors", counted(func(n int) string { return little(8+8*n, 24, n) }, little(1, 1), "")},
	{"cbor", "numbers", counted(func(n int) string { return "\xd9\xd9\xf7\x9a" + big(n) }, "\x01", "")},
	{"cbor", "tags", counted(func(n int) string { return "\xd9\xd9\xf7\x9a" + big(n) }, "\xc6\xc6\xc6\x01", "")},
	{"msgpack", "numbers", counted(func(n int) string { return "\xdd" + big(n) }, "\x01", "")},
	{"msgpack", "lists", counted(func(n int) string { return "\xdd" + big(n) }, "\x91\x91\x91\x01", "")},
	{"gvas", "flags", func(size int) string {
		return unrealSave("ArrayProperty", unrealString("BoolProperty"), little(size)+strings.Repeat("\x01", size))
	}},
	{"gvas", "actors", func(size int) string { // each of which is opened as properties
		actor := unrealString("v") + unrealString("ArrayProperty") + little(13, 0) + unrealString("ByteProperty") +
			"\x00" + little(9) + unrealString("None")
		actors := strings.Repeat(actor, size/len(actor)) + unrealString("None")
		return unrealSave("ArrayProperty", unrealString("ByteProperty"), little(len(actors))+actors)
	}},
	{"gvas", "string", func(size int) string {
		return unrealSave("StrProperty", "", unrealString(strings.Repeat("\xe9", size)))
	}},
	{
		"defold", "flags",
		counted(func(n int) string { return "HDTB" + little(4, n) }, "\x03\x01"+little(1)+"\x01", ""),
	},
	{"binaryformatter", "flags", counted(dotnetPrimitives("\x01"), "\x01", dotnetEnd)},
	{"binaryformatter", "characters", counted(dotnetPrimitives("\x03"), "a", dotnetEnd)},
	{"binaryformatter", "nulls", counted(dotnetObjects, "\x0a", dotnetEnd)},
	{"binaryformatter", "strings", dotnetRecords("\x06", "\x00")},
	{"binaryformatter", "classes", dotnetRecords("\x04", "\x00"+little(0))},
	{"binaryformatter", "references", func(size int) string { // each of which shows a small array in full
		small := "\x0f" + little(2, 16) + "\x01" + strings.Repeat("\x01", 16)
		return counted(dotnetObjects, "\x09"+little(2), small+dotnetEnd)(size)
	}},
	{"marshal", "nulls", counted(rubyArray, "0", "")},
	{"marshal", "arrays", counted(rubyArray, "[\x00", "")},
	{"marshal", "links", counted(rubyArray, "@\x00", "")},
	{"marshal", "table", counted(func(n int) string {
		return "\x04\x08u:\x0aTable\x04" + little(20+2*n, 1, n, 1, 1, n)
	}, "\x01\x01", "")},
	{"pickle", "nulls", filled("\x80\x02(", "N", "l.")},
	{"pickle", "lists", filled("\x80\x04(", "]\x94", "l.")},
	{"pickle", "chain", filled("\x80\x02N", "\x85", ".")},
	{"pickle", "references", filled("\x80\x02(("+strings.Repeat("N", 16)+"t", "2", "l.")},
	{"sqlite", "nulls", sqliteRows("create table t(a, b, c, d, e, f, g, h)", "null"+strings.Repeat(", null", 7), 16)},
	{"sqlite", "blob", func(size int) string { // whose key is spelled in hex
		return sqliteRows("create table t(k primary key) without rowid", fmt.Sprintf("zeroblob(%d)", size), size)(size)
	}},
}

// wrapping puts a kind of layer on a payload. One that does not compress goes over one that does.
type wrapping struct {
	layer, name string
	wrap        func(t *testing.T, payload []byte) []byte
}

func (w wrapping) file() string { return strings.Trim(w.layer+"-"+w.name, "-") + ".sav" }

// likeFixture puts on the layers of one of the layer package's files, over some other wrapping if that is not nil.
func likeFixture(name string, under func(*testing.T, []byte) []byte) func(*testing.T, []byte) []byte {
	return func(t *testing.T, payload []byte) []byte {
		data, err := os.ReadFile(filepath.Join(repoRoot, "engine/layer/testdata", name))
		must(t, err)
		if under != nil {
			payload = under(t, payload)
		}
		opts := layer.Options{Password: layer.NewPassword(bombPassword), Recognise: format.Recognise}
		file, err := layer.Unwrap(data, opts).Rewrap(payload)
		must(t, err)
		return file
	}
}

func written(t *testing.T, w io.WriteCloser, payload []byte) {
	_, err := w.Write(payload)
	must(t, errors.Join(err, w.Close()))
}

func asGzip(t *testing.T, payload []byte) []byte {
	var out bytes.Buffer
	written(t, gzip.NewWriter(&out), payload)
	return out.Bytes()
}

func asZstd(t *testing.T, payload []byte) []byte {
	var out bytes.Buffer
	w, err := zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1))
	must(t, err)
	written(t, w, payload)
	return out.Bytes()
}

// zstdZeros is a frame that does not state its size. It asks for the largest window, and its blocks are runs of zeros.
func zstdZeros(size int) []byte {
	const block, runOfOneByte = 128 << 10, 1 << 1
	frame := []byte("\x28\xb5\x2f\xfd\x00\x88")
	for ; size > 0; size -= block {
		header := min(size, block)<<3 | runOfOneByte
		if size <= block {
			header |= 1
		}
		frame = append(frame, byte(header), byte(header>>8), byte(header>>16), 0)
	}
	return frame
}

func asZip(members int) func(*testing.T, []byte) []byte {
	return func(t *testing.T, payload []byte) []byte {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		for part := range slices.Chunk(payload, len(payload)/members+1) {
			member, err := w.Create(fmt.Sprint(out.Len(), "-", cap(part)))
			must(t, err)
			_, err = member.Write(part)
			must(t, err)
		}
		must(t, w.Close())
		return out.Bytes()
	}
}

// godotResource is the start of a resource whose one property is a list of n values. Its table has one long name.
func godotResource(n int) string {
	text := func(s string) string { return little(len(s)+1) + s + "\x00" }
	head := "RSRC" + little(0, 0, 3, 2, 3) + text("Resource") + strings.Repeat("\x00", 64) +
		little(1) + text(strings.Repeat("a", 4000)) + little(0, 1) + text("res://a")
	return head + little(len(head)+8, 0) + text("Resource") + little(1, 0, 30, n)
}

// asGodotBlock is Godot's compressed file with all of the payload in its first block.
func asGodotBlock(t *testing.T, payload []byte) []byte {
	const zstdMode = 2
	block := asZstd(t, payload)
	return []byte("GCPF" + little(zstdMode, len(payload)+1, len(payload), len(block)) + string(block) + "GCPF")
}

func sealed(sealing layer.Sealing) func(*testing.T, []byte) []byte {
	return func(t *testing.T, payload []byte) []byte {
		file, err := layer.NewPassword(bombPassword).Seal(asZstd(t, payload), sealing)
		must(t, err)
		return file
	}
}

var wrappings = []wrapping{
	{"gzip", "", asGzip},
	{"gzip", "nested", func(t *testing.T, payload []byte) []byte { return asGzip(t, asZstd(t, payload)) }},
	{"zstd", "", asZstd},
	{"zip", "", asZip(1)},
	{"zip", "members", asZip(200)},
	{"zip", "nested", func(t *testing.T, payload []byte) []byte { return asZip(1)(t, asZstd(t, payload)) }},
	{"zlib", "", likeFixture("python.zlib", asZstd)},
	{"deflate", "", func(t *testing.T, payload []byte) []byte {
		const header, footer = 10, 8
		file := asGzip(t, payload)
		return file[header : len(file)-footer]
	}},
	{"godot-compressed", "", asGodotBlock},
	{"godot-encrypted", "", likeFixture("godot3.gdec", asZstd)},
	{"lz-string", "", likeFixture("lz-string-1.5.rpgsave", nil)},
	{"utf8-bytes", "", likeFixture("pako.rmmzsave", asZstd)},
	{"base64", "", likeFixture("python.base64", asZstd)},
	{"paradox-header", "", func(t *testing.T, payload []byte) []byte {
		return append([]byte("SAV0104aabbccdd00000000\n"), asZip(1)(t, payload)...)
	}},
	{"header", "", likeFixture("python.plz1", asZstd)},
	{"aes", "easy-save", likeFixture("openssl.es3", asZstd)},
	{"aes", "sealed", sealed(layer.Encrypted)},
	{"hmac", "", sealed(0)},
	{"lz4", "frame", likeFixture("lz4.lz4", nil)},
	{"lz4", "love", likeFixture("love.lz4", nil)},
	{"lz4", "block", likeFixture("python-block.msgpack", nil)},
	{"lz4", "array", likeFixture("python-array.msgpack", asZstd)},
	{"unreal-chunks", "", likeFixture("python-ue5.chunks", asZstd)},
	{layer.PartsName, "", func(t *testing.T, payload []byte) []byte {
		part := base64.StdEncoding.EncodeToString(asZstd(t, payload))
		return []byte(part + "||" + part)
	}},
	{"xor", "", func(t *testing.T, payload []byte) []byte {
		file := asZstd(t, payload)
		for i := range file {
			file[i] ^= bombPassword[i%len(bombPassword)]
		}
		return file
	}},
	{"digest", "", func(t *testing.T, payload []byte) []byte {
		stream := asGzip(t, payload)
		return binary.LittleEndian.AppendUint32(stream, crc32.ChecksumIEEE(stream))
	}},
	{layer.LengthName, "", func(t *testing.T, payload []byte) []byte { // it takes only text, so it goes under gzip
		return asGzip(t, append([]byte(little(len(payload))), payload...))
	}},
}

func TestEveryLayerAndFormatHasABomb(t *testing.T) {
	t.Parallel()
	for _, name := range layer.Names() {
		if !slices.ContainsFunc(wrappings, func(w wrapping) bool { return w.layer == name }) {
			t.Errorf("the layer %s has no row in wrappings", name)
		}
	}
	for _, name := range format.Names() {
		if !slices.ContainsFunc(shapes, func(s shape) bool { return s.format == name }) {
			t.Errorf("the format %s has no row in shapes", name)
		}
	}
	// A bomb that its decoder turned down would prove nothing.
	for _, s := range shapes {
		if doc := format.Open([]byte(s.make(4000)), layer.Options{}); doc.Format != s.format || doc.Tree == nil ||
			doc.Cause != "" {
			t.Errorf("a small %s opens as %s: %s", s.file(), doc.Format, doc.Cause)
		}
	}
}
