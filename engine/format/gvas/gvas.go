// Package gvas reads and edits Unreal Engine's SaveGame files. It knows nothing of layers or of other formats.
package gvas

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// The package versions at which the layout changed.
const (
	sinceStructGUID    = 441
	sinceInnerTag      = 500
	sincePropertyGUID  = 503
	sinceSetAndMapTags = 509
	sinceSubpaths      = 514
	sinceInvariantText = 518 // by 4.24; it has a custom version of its own
	sinceLargeWorld    = 1004
	sinceTopLevelAsset = 1007
	sinceExtensions    = 1011
	sinceCompleteTypes = 1012
	sinceUTF8Subpaths  = 1017
)

// lastBytes end a finished save: the name None, and a flag that says that the object has no GUID.
const lastBytes = "\x05\x00\x00\x00None\x00\x00\x00\x00\x00"

// reader reads an Unreal Engine SaveGame. Without a builder it steps over every tagged value by its
// stated size, so what a value holds never bears on the proof.
type reader struct {
	decode.Cursor
	b        *decode.Builder
	ue4, ue5 int32 // package versions
	wide     bool  // vectors are doubles
	depth    int
	tags     int    // how many have named their type
	lastType string // of the tag that was read last
}

// Read reads the header and the properties of one saved object.
func Read(payload []byte, b *decode.Builder) (decode.Reading, bool) {
	// The version after the magic is one small byte and three zeros, which rules out text.
	if len(payload) < 5 || string(payload[:4]) != "GVAS" || payload[4] == 0 || len(payload) < 8 && payload[4] > 3 ||
		!allZeros(payload[5:min(len(payload), 8)]) {
		return decode.Reading{}, false
	}
	r := afterHeader(payload, b)
	if r.Err != nil {
		b.Drop(0)
		if errors.Is(r.Err, decode.ErrSyntax) {
			return decode.Reading{Cause: "its GVAS header has a layout of the game's own"}, true
		}
		return decode.Stopped("GVAS", r.Err, r.At, len(payload)), true
	}
	result, inner := r.body()
	b.Close(tree.Object, 0)
	r.tagged(inner)
	return result, true
}

// afterHeader returns a reader that has read a payload's header.
func afterHeader(payload []byte, b *decode.Builder) *reader {
	r := &reader{Cursor: decode.Cursor{Data: payload, At: 4, Order: binary.LittleEndian}, b: b}
	readHeader(r)
	return r
}

// body reads the properties, and returns where they are.
func (r *reader) body() (decode.Reading, decode.Range) {
	start := r.At
	r.objectExtensions()
	inner := r.properties()
	result := r.judge(start, inner.To)
	if r.Err != nil {
		return result, decode.Range{}
	}
	return result, inner
}

// objectExtensions steps over what an object has before its first property.
func (r *reader) objectExtensions() {
	if r.ue5 >= sinceExtensions && r.U8()&overridable != 0 {
		r.U8()
	}
}

// judge adds and judges what follows the properties. The last complete one ends at end.
func (r *reader) judge(start, end int) decode.Reading {
	switch {
	case r.Err == nil && r.Left() == 4 && allZeros(r.Data[r.At:]): // the object says that it has no GUID
		return decode.Reading{Proof: decode.Whole}
	case r.Err == nil:
		r.rest("$trailing", r.At)
		return decode.Reading{Proof: decode.Opaque}
	case r.tags > 0 || start == len(r.Data):
		r.rest("$unread", end)
		result := decode.Stopped("GVAS", r.Err, end, len(r.Data))
		if r.looksFinished() {
			return result.Doubted()
		}
		return result
	}
	r.rest("$body", start)
	if r.Early() { // cut in its first tag, or a short body of its own
		return decode.Stopped("GVAS", r.Err, start, len(r.Data)).Doubted()
	}
	if allZeros(r.Data[start:]) {
		return decode.Stopped("GVAS", decode.ErrSyntax, start, len(r.Data))
	}
	return decode.Reading{Cause: "what follows its GVAS header has a layout of the game's own"}
}

// looksFinished reports whether a file ends as a whole one does, so that a size past its end is our misreading of a
// tag. A value that holds properties of its own has the same bytes inside, and may have been cut after them.
func (r *reader) looksFinished() bool {
	nests := slices.Contains([]string{"StructProperty", "ArrayProperty", "MapProperty", "SetProperty"}, r.lastType)
	return !nests && bytes.HasSuffix(r.Data, []byte(lastBytes))
}

func (r *reader) rest(key string, from int) {
	if from < len(r.Data) {
		r.b.Text(tree.Bytes, r.Data[from:])
		r.b.SpanAs(from, len(r.Data), formRaw)
		r.b.Name(key)
	}
}

// properties adds tagged values up to None. It returns where the complete ones are, without the None.
func (r *reader) properties() decode.Range {
	for first := r.At; ; {
		start := r.At
		tag, more := r.tag()
		r.lastType = tag.typ.name
		from := r.At
		r.Take(int64(tag.size))
		if r.Err != nil || !more {
			return decode.Range{From: first, To: start}
		}
		if r.b.Budget().Room() >= 0 {
			r.value(&tag, from)
			r.b.Name(tag.key())
			r.member(start, from)
			r.b.Length(size32(tag.sizeAt), from, r.At)
		}
	}
}

// value adds the value that lies between from and the cursor, by the first reading that fills it exactly, or
// else as bytes. Trials have no builder and so step over nested values: no byte is retried at two levels.
func (r *reader) value(tag *propertyTag, from int) {
	if tag.typ.name == "BoolProperty" && tag.size == 0 {
		r.b.Bool(tag.truth)
		r.b.SpanAs(tag.truthAt, tag.truthAt+1, tag.truthForm)
		return
	}
	start := *r
	start.Data, start.At = r.Data[:r.At], from
	trial := new(reader)
	for _, read := range start.readings(tag.typ, afterTag) {
		*trial = start
		trial.b = nil
		read(trial)
		if trial.Err == nil && trial.Left() == 0 {
			*trial = start
			read(trial)
			return
		}
	}
	r.b.Text(tree.Bytes, r.Data[from:r.At])
	r.b.SpanAs(from, r.At, formRaw)
}

// nest adds one Object or List of whatever fill adds.
func (r *reader) nest(kind tree.Kind, fill func()) {
	mark := r.b.Mark()
	r.depth++
	if r.depth >= tree.MaxDepth {
		r.Fail(decode.ErrTooDeep)
	}
	if r.Err == nil {
		fill()
	}
	r.depth--
	r.b.Close(kind, mark)
}

func (r *reader) repeat(kind tree.Kind, count int64, read readFunc) {
	r.nest(kind, func() {
		for n := r.Count(count, 1); n > 0 && r.Err == nil; n-- {
			read(r)
		}
	})
}

// elements adds a list whose count has been read at countAt.
func (r *reader) elements(form uint8, countAt int, count int32, read readFunc) {
	first := r.At
	r.repeat(tree.List, int64(count), func(r *reader) {
		start := r.At
		read(r)
		r.member(start, start)
	})
	r.counted(form, countAt, first)
}

func (r *reader) list(form uint8, read readFunc) {
	countAt := r.At
	r.elements(form, countAt, r.i32(), read)
}

func readList(r *reader, read readFunc) { r.list(formList, read) }

func readArray(r *reader, read readFunc) { r.list(formArray, read) }

func (r *reader) field(key string, read readFunc) {
	read(r)
	r.b.Name(key)
}

func (r *reader) i32() int32 { return int32(r.U32()) }

// flag reads a bool as an archive writes it, in four bytes.
func (r *reader) flag() bool {
	v := r.U32()
	if v > 1 {
		r.Fail(decode.ErrSyntax)
	}
	return v == 1
}

func allZeros(data []byte) bool { return len(bytes.TrimLeft(data, "\x00")) == 0 }
