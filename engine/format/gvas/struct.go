package gvas

import (
	"math"

	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// tupleLayout is a struct that is written as bare numbers.
type tupleLayout struct {
	keys  string // one letter a number, in the file's order
	bits  int    // of each; 0 where that goes by the engine's version
	whole bool
}

var tuples = map[string]tupleLayout{
	"Vector": {keys: "xyz"}, "Vector2D": {keys: "xy"}, "Vector4": {keys: "xyzw"},
	"Quat": {keys: "xyzw"}, "Plane": {keys: "xyzw"},
	"Vector_NetQuantize": {keys: "xyz"}, "Vector_NetQuantize10": {keys: "xyz"},
	"Vector_NetQuantize100": {keys: "xyz"}, "Vector_NetQuantizeNormal": {keys: "xyz"},
	"Vector2f": {keys: "xy", bits: 32}, "Vector3f": {keys: "xyz", bits: 32}, "Vector4f": {keys: "xyzw", bits: 32},
	"Vector3d": {keys: "xyz", bits: 64}, "Vector4d": {keys: "xyzw", bits: 64},
	"Quat4f": {keys: "xyzw", bits: 32}, "Quat4d": {keys: "xyzw", bits: 64},
	// Pitch, yaw and roll, under the letters that the editor gives them.
	"Rotator": {keys: "yzx"}, "Rotator3f": {keys: "yzx", bits: 32}, "Rotator3d": {keys: "yzx", bits: 64},
	"LinearColor": {keys: "rgba", bits: 32}, "Color": {"bgra", 8, true},
	"IntPoint": {"xy", 32, true}, "Int32Point": {"xy", 32, true}, "Int64Point": {"xy", 64, true},
	"IntVector2": {"xy", 32, true}, "IntVector": {"xyz", 32, true}, "IntVector4": {"xyzw", 32, true},
	"Int32Vector": {"xyz", 32, true}, "Int64Vector": {"xyz", 64, true},
}

// positions orders a tuple's members in the tree.
var positions = [...]int{'x': 0, 'y': 1, 'z': 2, 'w': 3, 'r': 0, 'g': 1, 'b': 2, 'a': 3}

// structReadings starts with tagged properties whatever the name, since nothing else passes for them and a
// game's own struct may share a name with one of the engine's.
func (r *reader) structReadings(name string, place placement) []readFunc {
	all := []readFunc{readTagged}
	bits, otherBits := 32, 64
	if r.wide {
		bits, otherBits = 64, 32
	}
	if tuple, ok := tuples[name]; ok {
		return append(all, tuple.reading(bits, nil), tuple.reading(otherBits, nil))
	}
	switch name {
	case "":
		return append(all, r.guesses(bits, place)...)
	case "Guid":
		return append(all, readGUID)
	case "DateTime":
		return append(all, readDate)
	case "Timespan":
		return append(all, readDuration)
	case "FrameNumber":
		return append(all, readInt32)
	case "Box", "Box3f", "Box3d":
		return append(all, boxReading("xyz", bits), boxReading("xyz", otherBits))
	case "Box2D", "Box2f":
		return append(all, boxReading("xy", bits), boxReading("xy", otherBits))
	case "GameplayTagContainer":
		return append(all, readStrings)
	case "SoftObjectPath", "SoftClassPath", "StringAssetReference", "StringClassReference":
		return append(all, r.softPathReadings()...)
	case "TopLevelAssetPath":
		return append(all, readAssetPath)
	case "InstancedStruct":
		return append(all, readInstanced)
	}
	return all
}

// guesses are the readings of a struct in a set or a map, whose type is not in the file before UE 5.4.
// Where two have the same size, the one that can tell unlikely values comes first.
func (r *reader) guesses(bits int, place placement) []readFunc {
	measure := func(v float64) bool { return v == 0 || math.Abs(v) > 1e-20 && math.Abs(v) < 1e12 }
	share := func(v float64) bool { return v == 0 || v > 1e-6 && v <= 1 }
	var all []readFunc
	if place == asKey {
		all = append(all, readGUID)
	}
	all = append(all, readRecentDate, tuples["LinearColor"].reading(32, share),
		tuples["Vector"].reading(bits, measure), tuples["Vector2D"].reading(bits, measure))
	if place != asKey {
		all = append(all, readGUID)
	}
	return append(all, tuples["Quat"].reading(bits, measure), r.softPathReadings()[0],
		readEnums,
		tuples["IntPoint"].reading(32, nil), tuples["IntVector"].reading(32, nil), tuples["Color"].reading(8, nil))
}

func readTagged(r *reader) {
	var inner decode.Range
	r.nest(tree.Object, func() { inner = r.properties() })
	r.tagged(inner)
}

func readInstanced(r *reader) {
	var inner decode.Range
	r.nest(tree.Object, func() {
		r.field("$type", readString)
		if size := r.i32(); size != 0 {
			inner = r.properties()
		}
	})
	if inner != (decode.Range{}) {
		r.tagged(inner)
		r.b.Length(size32(inner.From-4), inner.From, r.At)
	}
}

func readRecentDate(r *reader) {
	const year1970, year2200 = 621355968000000000, 693937152000000000
	ahead := r.Cursor
	if ticks := ahead.U64(); ticks < year1970 || ticks > year2200 {
		r.Fail(decode.ErrSyntax)
	}
	readDate(r)
}

// reading returns the reading of the tuple. If likely is not nil, it fails on a float for which likely is false.
func (t tupleLayout) reading(bits int, likely func(float64) bool) readFunc {
	if t.bits != 0 {
		bits = t.bits
	}
	return func(r *reader) {
		mark := r.b.Mark()
		for i := range t.keys {
			if t.whole {
				readComponent(r, bits)
			} else if v := readFloatBits(r, bits); likely == nil || likely(v) {
				r.b.Float(v, bits)
				r.span(floatForm(bits))
			} else {
				r.Fail(decode.ErrSyntax)
			}
			r.b.Name(t.keys[i : i+1])
		}
		r.b.Close(tree.Object, mark)
		if tuple := r.b.Last(); tuple != nil {
			var ordered [4]tree.Node
			for _, member := range tuple.Children {
				ordered[positions[member.Key[0]]] = member
			}
			copy(tuple.Children, ordered[:])
		}
	}
}

func readComponent(r *reader, bits int) {
	switch bits {
	case 8:
		readByte(r)
	case 32:
		readInt32(r)
	default:
		readInt64(r)
	}
}

func readFloatBits(r *reader, bits int) float64 {
	if bits == 32 {
		return float64(math.Float32frombits(r.U32()))
	}
	return math.Float64frombits(r.U64())
}

func boxReading(keys string, bits int) readFunc {
	corner := tupleLayout{keys: keys}.reading(bits, nil)
	return func(r *reader) {
		r.nest(tree.Object, func() {
			r.field("min", corner)
			r.field("max", corner)
			readBool(r)
			r.b.Name("valid")
		})
	}
}
