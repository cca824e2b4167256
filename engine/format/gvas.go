package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/tree"
)

// The package versions at which the layout changed.
const (
	gvasStructGUID    = 441
	gvasInnerTag      = 500
	gvasPropertyGUID  = 503
	gvasSetAndMapTags = 509
	gvasLargeWorld    = 1004
	gvasTopLevelAsset = 1007
	gvasExtensions    = 1011
	gvasCompleteTypes = 1012
)

// gvasLastBytes end a finished save: the name None, and a flag that says that the object has no GUID.
const gvasLastBytes = "\x05\x00\x00\x00None\x00\x00\x00\x00\x00"

// gvasReader reads an Unreal Engine SaveGame. Without a builder it steps over every tagged value by its
// stated size, so what a value holds never bears on the proof.
type gvasReader struct {
	cursor
	b        *builder
	ue4, ue5 int32 // package versions
	wide     bool  // vectors are doubles
	depth    int
	tags     int    // how many have named their type
	lastType string // of the tag that was read last
}

func readGVAS(payload []byte, b *builder) (reading, bool) {
	// The version after the magic is one small byte and three zeros, which rules out text.
	if len(payload) < 5 || string(payload[:4]) != "GVAS" || payload[4] == 0 || len(payload) < 8 && payload[4] > 3 ||
		!gvasZeros(payload[5:min(len(payload), 8)]) {
		return reading{}, false
	}
	r := &gvasReader{cursor: cursor{data: payload, at: 4, order: binary.LittleEndian}, b: b}
	if r.header(); r.err != nil {
		if b.drop(0); errors.Is(r.err, errSyntax) {
			return reading{cause: "its GVAS header has a layout of the game's own"}, true
		}
		return stopped("GVAS", r.err, r.at, len(payload)), true
	}
	result := r.body()
	b.close(tree.Object, 0)
	return result, true
}

func (r *gvasReader) header() {
	const customVersionsSince, ue5Since, guidAndNumber, mostCustomVersions = 2, 3, 3, 4096
	version := r.u32()
	r.nest(tree.Object, func() {
		r.b.uint(uint64(version))
		r.b.name("saveVersion")
		r.ue4 = r.i32()
		r.b.int(int64(r.ue4))
		r.b.name("packageVersion")
		if version == ue5Since {
			r.ue5 = r.i32()
			r.b.int(int64(r.ue5))
			r.b.name("packageVersionUE5")
		}
		r.engine()
		if version < customVersionsSince {
			return
		}
		layout, count := r.u32(), r.u32()
		if layout != guidAndNumber || count > mostCustomVersions {
			r.fail(errSyntax)
		}
		r.repeat(tree.Object, int64(count), func(r *gvasReader) {
			r.guid()
			r.b.int(int64(r.i32()))
			r.b.pair()
		})
		r.b.name("customVersions")
	})
	r.b.name("$header")
	r.b.leaf(tree.String, gvasDecode(r.rawString(gvasLongestName)))
	r.b.name("$class")
}

func (r *gvasReader) engine() {
	major, minor, patch, change := r.u16(), r.u16(), r.u16(), r.u32()
	branch := gvasDecode(r.rawString(gvasLongestName))
	r.wide = r.ue5 >= gvasLargeWorld || r.ue5 == 0 && major >= 5
	r.b.leaf(tree.String, fmt.Sprintf("%d.%d.%d", major, minor, patch))
	r.b.name("engine")
	r.b.uint(uint64(change))
	r.b.name("changelist")
	r.b.leaf(tree.String, branch)
	r.b.name("branch")
}

// body reads the properties and judges what follows them.
func (r *gvasReader) body() reading {
	start := r.at
	if r.ue5 >= gvasExtensions && r.u8()&gvasOverridable != 0 {
		r.u8()
	}
	end := r.properties()
	switch {
	case r.err == nil && r.left() == 4 && gvasZeros(r.data[end:]): // the object says that it has no GUID
		return reading{proof: Whole}
	case r.err == nil:
		r.rest("$trailing", end)
		return reading{proof: Opaque}
	case r.tags > 0 || start == len(r.data):
		r.rest("$unread", end)
		result := stopped("GVAS", r.err, end, len(r.data))
		if r.looksFinished() {
			return result.doubted()
		}
		return result
	}
	r.rest("$body", start)
	if r.early() { // cut in its first tag, or a short body of its own
		return stopped("GVAS", r.err, start, len(r.data)).doubted()
	}
	if gvasZeros(r.data[start:]) {
		return stopped("GVAS", errSyntax, start, len(r.data))
	}
	return reading{cause: "what follows its GVAS header has a layout of the game's own"}
}

// looksFinished reports whether a file ends as a whole one does, so that a size past its end is our misreading of a
// tag. A value that holds properties of its own has the same bytes inside, and may have been cut after them.
func (r *gvasReader) looksFinished() bool {
	nests := slices.Contains([]string{"StructProperty", "ArrayProperty", "MapProperty", "SetProperty"}, r.lastType)
	return !nests && bytes.HasSuffix(r.data, []byte(gvasLastBytes))
}

func (r *gvasReader) rest(key string, from int) {
	if from < len(r.data) {
		r.b.text(tree.Bytes, r.data[from:])
		r.b.name(key)
	}
}

// properties adds tagged values up to None. It returns where the last complete one, or the None, ends.
func (r *gvasReader) properties() int {
	for {
		start := r.at
		tag, more := r.tag()
		r.lastType = tag.typ.name
		from := r.at
		if r.take(int64(tag.size)); r.err != nil {
			return start
		}
		if !more {
			return r.at
		}
		if r.b != nil && r.b.room >= 0 {
			r.value(&tag, from)
			r.b.name(tag.key())
		}
	}
}

// value adds the value that lies between from and the cursor, by the first reading that fills it exactly, or
// else as bytes. Trials have no builder and so step over nested values: no byte is retried at two levels.
func (r *gvasReader) value(tag *gvasTag, from int) {
	if tag.typ.name == "BoolProperty" && tag.size == 0 {
		r.b.bool(tag.truth)
		return
	}
	start := *r
	start.data, start.at = r.data[:r.at], from
	trial := new(gvasReader)
	for _, read := range start.readings(tag.typ, gvasAlone) {
		*trial = start
		trial.b = nil
		if read(trial); trial.err == nil && trial.left() == 0 {
			*trial = start
			read(trial)
			return
		}
	}
	r.b.text(tree.Bytes, r.data[from:r.at])
}

// nest adds one Object or List of whatever fill adds.
func (r *gvasReader) nest(kind tree.Kind, fill func()) {
	mark := r.b.mark()
	if r.depth++; r.depth >= tree.MaxDepth {
		r.fail(errTooDeep)
	}
	if r.err == nil {
		fill()
	}
	r.depth--
	r.b.close(kind, mark)
}

func (r *gvasReader) repeat(kind tree.Kind, count int64, read gvasRead) {
	r.nest(kind, func() {
		for n := r.count(count, 1); n > 0 && r.err == nil; n-- {
			read(r)
		}
	})
}

func (r *gvasReader) list(read gvasRead) { r.repeat(tree.List, int64(r.i32()), read) }

func (r *gvasReader) field(key string, read gvasRead) {
	read(r)
	r.b.name(key)
}

func (r *gvasReader) i32() int32 { return int32(r.u32()) }

// flag reads a bool as an archive writes it, in four bytes.
func (r *gvasReader) flag() bool {
	v := r.u32()
	if v > 1 {
		r.fail(errSyntax)
	}
	return v == 1
}

func gvasZeros(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }
