package gvas

import (
	"regexp"
	"strconv"
	"strings"

	"savescope/engine/format/internal/decode"
)

const longestName = 1024

// The flags of a tag since UE 5.4.
const (
	flagIndex      = 0x01
	flagGUID       = 0x02
	flagExtensions = 0x04
	flagTrue       = 0x10
)

// overridable is the one extension, of a tag or of an object, that brings more bytes.
const overridable = 0x02

// propertyType is a property's type and its parameters, as in MapProperty(NameProperty, StructProperty(Vector)).
type propertyType struct {
	name   string
	params []propertyType
}

// param has no name where the file does not give one.
func (t propertyType) param(i int) propertyType {
	if i < len(t.params) {
		return t.params[i]
	}
	return propertyType{}
}

// propertyTag is what comes before a value.
type propertyTag struct {
	name        string
	typ         propertyType
	size, index int32
	sizeAt      int
	truth       bool // a bool has its value in its tag
	truthAt     int  // the offset of the byte that holds it
	truthForm   uint8
}

// blueprintSuffix is what the editor appends to the members of a Blueprint struct.
var blueprintSuffix = regexp.MustCompile(`_\d+_[0-9A-F]{32}$`)

// key names the elements of a static array Name, Name#1, Name#2. They make no list, since the engine leaves
// out those that have their default value.
func (t *propertyTag) key() string {
	key := t.name
	if len(key) > 32 {
		key = blueprintSuffix.ReplaceAllString(key, "")
	}
	if t.index != 0 {
		key += "#" + strconv.Itoa(int(t.index))
	}
	return key
}

// tag returns false at the None that ends a list of properties.
func (r *reader) tag() (tag propertyTag, more bool) {
	if tag.name = r.name(); tag.name == "None" {
		return tag, false
	}
	if tag.typ.name = r.name(); strings.HasSuffix(tag.typ.name, "Property") {
		r.tags++
	} else {
		r.Fail(decode.ErrSyntax)
	}
	if r.ue5 >= sinceCompleteTypes {
		r.completeTag(&tag)
	} else {
		r.earlyTag(&tag)
	}
	return tag, true
}

func (r *reader) completeTag(tag *propertyTag) {
	room := 64
	tag.typ.params = r.typeParams(&room)
	tag.sizeAt = r.At
	tag.size = r.i32()
	tag.truthAt, tag.truthForm = r.At, formFlag
	flags := r.U8()
	tag.truth = flags&flagTrue != 0
	if flags&flagIndex != 0 {
		tag.index = r.i32()
	}
	if flags&flagGUID != 0 {
		r.Take(16)
	}
	if flags&flagExtensions != 0 {
		r.extensions()
	}
}

// typeParams reads a tree of names, of which it takes no more than there is room for.
func (r *reader) typeParams(room *int) (params []propertyType) {
	for n := r.U32(); n > 0 && r.Err == nil; n-- {
		*room--
		if *room < 0 {
			r.Fail(decode.ErrSyntax)
		}
		params = append(params, propertyType{r.name(), r.typeParams(room)})
	}
	return params
}

func (r *reader) earlyTag(tag *propertyTag) {
	tag.sizeAt = r.At
	tag.size, tag.index = r.i32(), r.i32()
	switch name := tag.typ.name; {
	case name == "BoolProperty":
		tag.truthAt, tag.truthForm = r.At, formBool
		tag.truth = r.U8() != 0
	case name == "StructProperty":
		tag.typ.params = []propertyType{{name: r.name()}}
		if r.ue4 >= sinceStructGUID {
			r.Take(16)
		}
	case name == "ByteProperty", name == "EnumProperty", name == "ArrayProperty", name == "OptionalProperty",
		name == "SetProperty" && r.ue4 >= sinceSetAndMapTags:
		tag.typ.params = []propertyType{{name: r.name()}}
	case name == "MapProperty" && r.ue4 >= sinceSetAndMapTags:
		tag.typ.params = []propertyType{{name: r.name()}, {name: r.name()}}
	}
	if r.ue4 >= sincePropertyGUID && r.U8() != 0 {
		r.Take(16)
	}
	if r.ue5 >= sinceExtensions {
		r.extensions()
	}
}

func (r *reader) extensions() {
	if r.U8()&overridable != 0 {
		r.Take(1 + 4) // an operation and a bool
	}
}
