package gvas

import (
	"fmt"

	"savescope/engine/tree"
)

// readFunc is one way to read a value. It adds exactly one.
type readFunc func(*reader)

// placement is where a value is.
type placement uint8

const (
	afterTag   placement = iota // after its tag
	inOptional                  // in an optional
	asElement                   // in an array, or as a map's value
	asKey                       // in a set, or as a map's key
)

// readings returns the ways in which a value of a type may have been written, the likeliest first.
// The reader is at the property's value, and does not move.
func (r *reader) readings(t propertyType, place placement) []readFunc {
	switch t.name {
	case "StructProperty":
		return r.structReadings(t.param(0).name, place)
	case "SoftObjectProperty", "SoftClassProperty", "AssetObjectProperty", "AssetClassProperty":
		return r.softPathReadings()
	case "OptionalProperty":
		if t.param(0).name == t.name {
			return nil
		}
		return containerReadings(r.readings(t.param(0), max(place, inOptional)), readOptional)
	}
	if place >= asElement { // the engine has no container directly inside another
		return leafReadings[t.name]
	}
	switch t.name {
	case "ArrayProperty":
		return r.arrayReadings(t.param(0))
	case "SetProperty":
		return containerReadings(r.readings(t.param(0), asKey), readSet)
	case "MapProperty":
		var all []readFunc
		values := r.readings(t.param(1), asElement)
		for _, key := range r.readings(t.param(0), asKey) {
			all = append(all, containerReadings(values, func(r *reader, value readFunc) { readMap(r, key, value) })...)
		}
		return all
	}
	return leafReadings[t.name]
}

// containerReadings turns the readings of an element into those of its container.
func containerReadings(elements []readFunc, container func(*reader, readFunc)) []readFunc {
	all := make([]readFunc, len(elements))
	for i, element := range elements {
		all[i] = func(r *reader) { container(r, element) }
	}
	return all
}

var leafReadings = map[string][]readFunc{
	"BoolProperty":   {readBool},
	"Int8Property":   {readInt8},
	"Int16Property":  {readInt16},
	"IntProperty":    {readInt32},
	"Int64Property":  {readInt64},
	"UInt8Property":  {readByte},
	"UInt16Property": {readUint16},
	"UInt32Property": {readUint32},
	"UInt64Property": {readUint64},
	"FloatProperty":  {readFloat},
	"DoubleProperty": {readDouble},
	"ByteProperty":   {readEnum, readByte},
	"EnumProperty":   {readEnum, readByte},
	"TextProperty":   textReadings,

	"StrProperty":        {readString},
	"AnsiStrProperty":    {readUTF8},
	"Utf8StrProperty":    {readUTF8},
	"NameProperty":       {readName},
	"ObjectProperty":     {readString, readInt32},
	"ClassProperty":      {readString},
	"InterfaceProperty":  {readString},
	"WeakObjectProperty": {readString},
	"LazyObjectProperty": {readString, readGUID},
	"FieldPathProperty":  {readFieldPath, readStrings},

	"DelegateProperty":                {readDelegate},
	"MulticastDelegateProperty":       {readDelegates},
	"MulticastInlineDelegateProperty": {readDelegates},
	"MulticastSparseDelegateProperty": {readDelegates},
}

func readStrings(r *reader) { r.list(formNames, readName) }

func readEnums(r *reader) { r.list(formNames, readEnum) }

func readDelegates(r *reader) { readList(r, readDelegate) }

func readDelegate(r *reader) {
	r.nest(tree.Object, func() {
		r.field("object", readString)
		r.field("function", readString)
	})
}

func readFieldPath(r *reader) {
	r.nest(tree.Object, func() {
		r.field("path", readStrings)
		r.field("owner", readString)
	})
}

// softPathReadings join the one, two or three strings that engines of different ages write.
func (r *reader) softPathReadings() []readFunc {
	join := func(head, separator, tail string) string {
		if tail == "" || tail == "None" {
			return head
		}
		return head + separator + tail
	}
	two := func(r *reader) {
		addString(r, formShortPath, func(r *reader) string { return join(r.name(), ":", r.string()) })
	}
	three := func(r *reader) {
		addString(r, formLongPath, func(r *reader) string {
			return join(join(r.name(), ".", r.name()), ":", r.unterminated())
		})
	}
	if r.ue5 >= sinceTopLevelAsset {
		return []readFunc{three, two, readString}
	}
	return []readFunc{two, three, readString}
}

func readOptional(r *reader, read readFunc) {
	if r.flag() {
		read(r)
	} else {
		r.b.Null()
		r.span(formUnset)
	}
}

func (r *reader) arrayReadings(element propertyType) []readFunc {
	switch {
	case element.name == "ByteProperty":
		return []readFunc{readBytes, readEnums}
	case element.name == "StructProperty" && r.ue4 >= sinceInnerTag && r.ue5 < sinceCompleteTypes:
		// A second tag, after the count, names the struct.
		ahead := *r
		ahead.U32()
		inner, _ := ahead.tag()
		elements := r.structReadings(inner.typ.param(0).name, asElement)
		return containerReadings(elements, readStructArray)
	}
	return containerReadings(r.readings(element, asElement), readArray)
}

// readStructArray reads an array that has a second tag, whose size is that of all the elements.
func readStructArray(r *reader, read readFunc) {
	countAt := r.At
	count := r.i32()
	if count == 0 && r.Left() == 0 {
		r.repeat(tree.List, 0, read)
		return
	}
	inner, _ := r.tag()
	first := r.At
	r.elements(formArray, countAt, count, read)
	if int(inner.size) == r.At-first {
		r.b.Length(size32(inner.sizeAt), first, r.At)
	}
}

// readRemoved adds the keys that a set or a map lacks and its class's default has, and reports whether there are any.
func readRemoved(r *reader, key readFunc) bool {
	const replacesDefault = -1
	countAt := r.At
	count := r.i32()
	if count == 0 || count == replacesDefault {
		return false
	}
	r.elements(formSet, countAt, count, key)
	r.b.Name("$removed")
	return true
}

func readSet(r *reader, element readFunc) {
	mark := r.b.Mark()
	some := readRemoved(r, element)
	r.list(formSet, element)
	if some {
		r.b.Name("$added")
		r.b.Close(tree.Object, mark)
	}
}

func readMap(r *reader, key, value readFunc) {
	var countAt int
	r.nest(tree.Object, func() {
		readRemoved(r, key)
		countAt = r.At
		for n := r.Count(int64(r.i32()), 2); n > 0 && r.Err == nil; n-- {
			start := r.At
			key(r)
			shortenKey(r.b.Last())
			valueAt := r.At
			value(r)
			r.b.Pair()
			r.member(start, valueAt)
		}
	})
	r.counted(formMap, countAt, countAt+4)
}

// shortenKey makes a struct fit to name a member. Keys within keys are quoted again at each level, and
// would double each time if they were not cut.
func shortenKey(key *tree.Node) {
	const longest = 400
	if key == nil || key.Kind != tree.Object {
		return
	}
	if len(key.Children) == 1 { // a struct round one value, such as a gameplay tag
		*key = key.Children[0]
	}
	if key.Branch() {
		*key = tree.Node{Kind: tree.String, Text: fmt.Sprintf("%.*s", longest, key.Summary(longest))}
	}
}
