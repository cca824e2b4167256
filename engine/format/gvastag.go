package format

import (
	"encoding/binary"
	"iter"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const gvasLongestName = 1024

// The flags of a tag since UE 5.4.
const (
	gvasHasIndex      = 0x01
	gvasHasGUID       = 0x02
	gvasHasExtensions = 0x04
	gvasTrue          = 0x10
)

// gvasOverridable is the one extension, of a tag or of an object, that brings more bytes.
const gvasOverridable = 0x02

// gvasType is a property's type and its parameters, as in MapProperty(NameProperty, StructProperty(Vector)).
type gvasType struct {
	name   string
	params []gvasType
}

// param has no name where the file does not give one.
func (t gvasType) param(i int) gvasType {
	if i < len(t.params) {
		return t.params[i]
	}
	return gvasType{}
}

// gvasTag is what stands before a value.
type gvasTag struct {
	name        string
	typ         gvasType
	size, index int32
	truth       bool // a bool has its value in its tag
}

// gvasBlueprintSuffix is what the editor appends to the members of a Blueprint struct.
var gvasBlueprintSuffix = regexp.MustCompile(`_\d+_[0-9A-F]{32}$`)

// key names the elements of a static array Name, Name#1, Name#2. They make no list, since the engine leaves
// out those that have their default value.
func (t *gvasTag) key() string {
	key := t.name
	if len(key) > 32 {
		key = gvasBlueprintSuffix.ReplaceAllString(key, "")
	}
	if t.index != 0 {
		key += "#" + strconv.Itoa(int(t.index))
	}
	return key
}

// tag returns false at the None that ends a list of properties.
func (r *gvasReader) tag() (tag gvasTag, more bool) {
	if tag.name = r.name(); tag.name == "None" {
		return tag, false
	}
	if tag.typ.name = r.name(); strings.HasSuffix(tag.typ.name, "Property") {
		r.tags++
	} else {
		r.fail(errSyntax)
	}
	if r.ue5 >= gvasCompleteTypes {
		r.completeTag(&tag)
	} else {
		r.earlyTag(&tag)
	}
	return tag, true
}

func (r *gvasReader) completeTag(tag *gvasTag) {
	room := 64
	tag.typ.params = r.typeParams(&room)
	tag.size = r.i32()
	flags := r.u8()
	tag.truth = flags&gvasTrue != 0
	if flags&gvasHasIndex != 0 {
		tag.index = r.i32()
	}
	if flags&gvasHasGUID != 0 {
		r.take(16)
	}
	if flags&gvasHasExtensions != 0 {
		r.extensions()
	}
}

// typeParams reads a tree of names, of which it takes no more than there is room for.
func (r *gvasReader) typeParams(room *int) (params []gvasType) {
	for n := r.u32(); n > 0 && r.err == nil; n-- {
		if *room--; *room < 0 {
			r.fail(errSyntax)
		}
		params = append(params, gvasType{r.name(), r.typeParams(room)})
	}
	return params
}

func (r *gvasReader) earlyTag(tag *gvasTag) {
	tag.size, tag.index = r.i32(), r.i32()
	switch name := tag.typ.name; {
	case name == "BoolProperty":
		tag.truth = r.u8() != 0
	case name == "StructProperty":
		if tag.typ.params = []gvasType{{name: r.name()}}; r.ue4 >= gvasStructGUID {
			r.take(16)
		}
	case name == "ByteProperty", name == "EnumProperty", name == "ArrayProperty", name == "OptionalProperty",
		name == "SetProperty" && r.ue4 >= gvasSetAndMapTags:
		tag.typ.params = []gvasType{{name: r.name()}}
	case name == "MapProperty" && r.ue4 >= gvasSetAndMapTags:
		tag.typ.params = []gvasType{{name: r.name()}, {name: r.name()}}
	}
	if r.ue4 >= gvasPropertyGUID && r.u8() != 0 {
		r.take(16)
	}
	if r.ue5 >= gvasExtensions {
		r.extensions()
	}
}

func (r *gvasReader) extensions() {
	if r.u8()&gvasOverridable != 0 {
		r.take(1 + 4) // an operation and a bool
	}
}

// name reads a string that must be short and not empty, which is what tells a tag from other bytes.
func (r *gvasReader) name() string {
	name := gvasDecode(r.rawString(gvasLongestName))
	if name == "" {
		r.fail(errSyntax)
	}
	return name
}

// rawString returns an FString without its terminator. A negative length counts UTF-16 units.
func (r *gvasReader) rawString(longest int64) (data []byte, wide bool) {
	n, unit := int64(r.i32()), 1
	if n < 0 {
		n, unit = -n, 2
	}
	if n > longest {
		r.fail(errSyntax)
	}
	if data = r.take(n * int64(unit)); len(data) == 0 {
		return nil, false
	}
	if !gvasZeros(data[len(data)-unit:]) {
		r.fail(errSyntax)
	}
	return data[:len(data)-unit], unit == 2
}

func (r *gvasReader) string() string { return gvasDecode(r.rawString(math.MaxInt32)) }

// gvasDecode takes narrow text for Latin-1, as the engine does, unless it is UTF-8, as other tools write it.
func gvasDecode(data []byte, wide bool) string {
	if !wide && utf8.Valid(data) {
		return string(data)
	}
	characters := latin1(data)
	if wide {
		characters = littleUTF16(data)
	}
	size := 0
	for r := range characters {
		size += utf8.RuneLen(r)
	}
	var text strings.Builder
	text.Grow(size) // one string may be most of the save, so it is made with no other copy
	for r := range characters {
		text.WriteRune(r)
	}
	return text.String()
}

func latin1(data []byte) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		for _, c := range data {
			if !yield(rune(c)) {
				return
			}
		}
	}
}

// littleUTF16 gives U+FFFD for half of a surrogate pair.
func littleUTF16(data []byte) iter.Seq[rune] {
	unit := func(at int) rune {
		if at+2 > len(data) {
			return 0
		}
		return rune(binary.LittleEndian.Uint16(data[at:]))
	}
	return func(yield func(rune) bool) {
		for at := 0; at < len(data); {
			r := unit(at)
			if utf16.IsSurrogate(r) {
				r = utf16.DecodeRune(r, unit(at+2))
			}
			if !yield(r) {
				return
			}
			at += 2 * utf16.RuneLen(r)
		}
	}
}
