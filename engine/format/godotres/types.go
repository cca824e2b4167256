package godotres

import "savescope/engine/format/internal/godotbin"

// anyFloat stands for the engine's own floats, which have 64 bits in some builds.
const anyFloat = 0xFF

func math(shape string, number uint8) godotbin.Type {
	return godotbin.Type{Kind: godotbin.Math, Name: shape, Number: number}
}

func packed(shape string, number uint8) godotbin.Type {
	return godotbin.Type{Kind: godotbin.Packed, Name: shape, Number: number}
}

// The headers of the lone numbers that have 64 bits.
const (
	wideInt   = 40
	wideFloat = 41
)

// types has the same numbers in Godot 3 and 4.
var types = []godotbin.Type{
	1:         {Kind: godotbin.Nil},
	2:         {Kind: godotbin.Bool},
	3:         {Kind: godotbin.Int, Number: godotbin.Int32},
	4:         {Kind: godotbin.Float, Number: anyFloat},
	5:         {Kind: godotbin.String},
	10:        math("Vector2", anyFloat),
	11:        math("Rect2", anyFloat),
	12:        math("Vector3", anyFloat),
	13:        math("Plane", anyFloat),
	14:        math("Quaternion", anyFloat),
	15:        math("AABB", anyFloat),
	16:        math("Basis", anyFloat),
	17:        math("Transform3D", anyFloat),
	18:        math("Transform2D", anyFloat),
	20:        math("Color", godotbin.Float32),
	22:        {Kind: godotbin.NodePath},
	23:        {Kind: godotbin.Handle, Name: "RID", Number: godotbin.Uint32},
	24:        {Kind: godotbin.Reference},
	26:        {Kind: godotbin.Dictionary},
	30:        {Kind: godotbin.Array},
	31:        {Kind: godotbin.Bytes},
	32:        packed("", godotbin.Int32),
	33:        packed("", godotbin.Float32),
	34:        {Kind: godotbin.Strings},
	35:        packed("Vector3", anyFloat),
	36:        packed("Color", godotbin.Float32),
	37:        packed("Vector2", anyFloat),
	wideInt:   {Kind: godotbin.Int, Number: godotbin.Int64},
	wideFloat: {Kind: godotbin.Float, Number: godotbin.Float64},
	42:        {Kind: godotbin.Handle, Name: "Callable"},
	43:        {Kind: godotbin.Handle, Name: "Signal"},
	44:        {Kind: godotbin.String}, // StringName
	45:        math("Vector2", godotbin.Int32),
	46:        math("Rect2", godotbin.Int32),
	47:        math("Vector3", godotbin.Int32),
	48:        packed("", godotbin.Int64),
	49:        packed("", godotbin.Float64),
	50:        math("Vector4", anyFloat),
	51:        math("Vector4", godotbin.Int32),
	52:        math("Projection", anyFloat),
	53:        packed("Vector4", anyFloat),
}

// typeOf returns what a header stands for in a file with some flags.
func typeOf(header, flags uint32) godotbin.Type {
	if header >= uint32(len(types)) {
		return godotbin.Type{}
	}
	t := types[header]
	t.Header = header
	if t.Number == anyFloat && flags&flagDoubles != 0 {
		t.Number = godotbin.Float64
	} else if t.Number == anyFloat {
		t.Number = godotbin.Float32
	}
	return t
}
