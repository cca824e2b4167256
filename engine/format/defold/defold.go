// Package defold reads and edits the tables that Defold's sys.save and sys.serialize write.
// It knows nothing of layers or of other formats.
package defold

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

const (
	magic      = "HDTB"
	headerSize = 8 // with the version
	alignment  = 4 // of numbers and of the engine's own types, from the start of the payload
)

// The versions at which the layout changed. The first, 0, has no header.
const (
	sinceVarintKeys   = 1
	sinceStringLength = 2
	sinceNegativeKeys = 3
	sinceLongCounts   = 4
	sinceHashKeys     = 5
	newest            = sinceHashKeys
)

// The types of keys and values, most of which are Lua's. A value's Form is its type.
const (
	typeBool     = 1
	typeNumber   = 3
	typeString   = 4
	typeTable    = 5
	typeUserdata = 7 // one of the engine's own, whose Note is its subtype
	typeNegative = 64
	typeHash     = 65
	typeFloat    = 66 // no type of the file's: a number in a vector
)

// The subtypes.
const (
	subVector3 = iota
	subVector4
	subQuat
	subMatrix4
	subHash
	subURL
)

// reader reads tables.
type reader struct {
	decode.Cursor
	b       *decode.Builder
	version uint32
	words   int  // keys that are readable text
	odd     int  // keys that are other text
	urls    bool // it has met one
}

// newReader returns a reader that is after the header, if there is one.
func newReader(payload []byte, b *decode.Builder) *reader {
	r := &reader{Cursor: decode.Cursor{Data: payload, Order: binary.LittleEndian}, b: b}
	if bytes.HasPrefix(payload, []byte(magic)) {
		r.At = len(magic)
		r.version = r.U32()
	}
	return r
}

// Read reads a table of any version.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	if !bytes.HasPrefix(payload, []byte(magic)) {
		return readHeaderless(payload, b)
	}
	r := newReader(payload, b)
	switch {
	case r.Err != nil || r.version == 0 || r.version > math.MaxUint8: // it may be text
		return decode.Reading{}, false
	case r.version > newest:
		return decode.Reading{Cause: "it is a Defold table of a newer version, " + strconv.Itoa(int(r.version))}, true
	}
	r.table(0)
	reading := decode.End("the Defold table", &r.Cursor, b)
	if r.urls && r.version < sinceLongCounts { // a URL is the engine's struct as it was, with no size
		return reading.Doubted(), true
	}
	return reading, true
}

// readHeaderless claims a table of version 0 only if it ends with the payload, and has enough entries to tell.
func readHeaderless(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	const enoughWords, enoughEntries = 2, 8
	if len(payload) < headerSize || payload[2] != typeNumber && payload[2] != typeString {
		return decode.Reading{}, false
	}
	trial := newReader(payload, nil)
	trial.table(0)
	convincing := trial.words >= enoughWords || binary.LittleEndian.Uint16(payload) >= enoughEntries
	if trial.Err != nil || trial.Left() > 0 || trial.odd > 0 || !convincing {
		return decode.Reading{}, false
	}
	if b != nil {
		newReader(payload, b).table(0)
	}
	return decode.Reading{Proof: decode.Whole}, true
}

// key is what names an entry.
type key struct {
	kind   byte
	text   []byte
	number uint64 // a hash, or the size of a number
}

func (k key) String() string {
	switch k.kind {
	case typeString:
		return strings.ToValidUTF8(string(k.text), "\ufffd")
	case typeHash:
		return spellHash(k.number)
	case typeNegative:
		return "-" + strconv.FormatUint(k.number, 10)
	}
	return strconv.FormatUint(k.number, 10)
}

// entryHead reads what comes before a value.
func (r *reader) entryHead() (k key, valueType byte) {
	k.kind, valueType = r.U8(), r.U8()
	switch {
	case k.kind == typeString:
		k.text = r.string()
	case k.kind == typeHash && r.version >= sinceHashKeys:
		k.number = r.U64()
	case (k.kind == typeNumber || k.kind == typeNegative) && r.version >= sinceNegativeKeys:
		k.number = uint64(r.U32())
	case k.kind != typeNumber:
		r.Fail(decode.ErrSyntax)
	case r.version >= sinceVarintKeys:
		k.number = r.varint()
	default:
		k.number = uint64(r.U16())
	}
	return k, valueType
}

func (r *reader) varint() (n uint64) {
	for shift := 0; shift < 32; shift += 7 {
		part := r.U8()
		n |= uint64(part&0x7f) << shift
		if part < 0x80 {
			return n
		}
	}
	r.Fail(decode.ErrSyntax)
	return 0
}

func (r *reader) string() []byte {
	if r.version >= sinceStringLength {
		return r.Take(int64(r.U32()))
	}
	size := bytes.IndexByte(r.Data[r.At:], 0)
	if size < 0 {
		r.Fail(decode.ErrEarlyEnd)
	}
	text := r.Take(int64(size))
	r.U8()
	return text
}

// table adds a List if the keys are exactly 1 to n, and else an Object.
func (r *reader) table(depth int) {
	if depth >= tree.MaxDepth {
		r.Fail(decode.ErrTooDeep)
	}
	start, mark := r.At, r.b.Mark()
	count := uint64(r.U16())
	if r.version >= sinceLongCounts {
		count |= uint64(r.U16()) << 16
	}
	positions := count > 0
	for i := uint64(0); i < count && r.Err == nil; i++ {
		from := r.At
		k, valueType := r.entryHead()
		r.weigh(k)
		positions = positions && k.kind == typeNumber && k.number >= 1 && k.number <= count
		if r.Err == nil && r.value(valueType, depth) && r.b != nil {
			r.b.Name(k.String())
			r.b.Member(from, r.At)
		}
	}
	if positions && arrange(r.b.Since(mark)) {
		r.b.Close(tree.List, mark)
	} else {
		r.b.Close(tree.Object, mark)
	}
	r.b.SpanAs(start, r.At, typeTable)
}

// weigh counts the keys that tell a table with no header from other bytes.
func (r *reader) weigh(k key) {
	switch {
	case k.kind != typeString || r.version > 0:
	case len(k.text) > 0 && utf8.Valid(k.text) && !slices.ContainsFunc(k.text, func(c byte) bool { return c < ' ' }):
		r.words++
	default:
		r.odd++
	}
}

// arrange sorts entries whose keys are numbers from 1 on. If they are 1 to n, it takes them off and returns true.
func arrange(entries []tree.Node) bool {
	slices.SortStableFunc(entries, func(a, b tree.Node) int {
		if len(a.Key) != len(b.Key) {
			return len(a.Key) - len(b.Key)
		}
		return strings.Compare(a.Key, b.Key)
	})
	for i := range entries {
		if entries[i].Key != strconv.Itoa(i+1) {
			return false
		}
	}
	for i := range entries {
		entries[i].Key = ""
	}
	return true
}

// align steps over padding, which a release build leaves as it found it in memory.
func (r *reader) align() { r.Take(int64(-r.At & (alignment - 1))) }

// value reports whether it left a value: of one that is cut, only a table is kept.
func (r *reader) value(valueType byte, depth int) bool {
	start, mark := r.At, r.b.Mark()
	switch valueType {
	case typeTable:
		r.table(depth + 1)
		return true
	case typeBool:
		r.b.Bool(r.U8() != 0)
	case typeNumber:
		r.align()
		start = r.At
		r.b.Float(math.Float64frombits(r.U64()), 64)
	case typeString:
		if text := r.string(); r.b == nil || utf8.Valid(text) {
			r.b.Text(tree.String, text)
		} else {
			r.b.Text(tree.Bytes, text)
		}
	case typeUserdata:
		subtype := r.U8()
		r.align()
		start = r.At
		r.userdata(subtype)
		r.b.Note(int(subtype))
	default:
		r.Fail(decode.ErrSyntax)
	}
	if r.Err != nil {
		r.b.Drop(mark)
		return false
	}
	r.b.SpanAs(start, r.At, valueType)
	return true
}

func (r *reader) userdata(subtype byte) {
	mark := r.b.Mark()
	switch subtype {
	case subVector3:
		r.vector("xyz")
	case subVector4, subQuat:
		r.vector("xyzw")
	case subMatrix4:
		for _, column := range []string{"c0", "c1", "c2", "c3"} {
			r.vector("xyzw")
			r.b.Name(column)
		}
		r.b.Close(tree.Object, mark)
	case subHash:
		r.hash("")
	case subURL:
		r.urls = true
		r.hash("socket")
		r.U64() // the engine keeps it for later use
		r.hash("path")
		r.hash("fragment")
		r.b.Close(tree.Object, mark)
	default:
		r.Fail(decode.ErrSyntax)
		r.b.Null()
	}
}

func (r *reader) vector(keys string) {
	mark := r.b.Mark()
	for i := range keys {
		r.b.Float(float64(math.Float32frombits(r.U32())), 32)
		r.b.SpanAs(r.At-4, r.At, typeFloat)
		r.b.Name(keys[i : i+1])
	}
	r.b.Close(tree.Object, mark)
}

func (r *reader) hash(name string) {
	hash := r.U64()
	if r.b != nil {
		r.b.Leaf(tree.String, spellHash(hash))
		r.b.SpanAs(r.At-8, r.At, typeHash)
		r.b.Name(name)
	}
}
