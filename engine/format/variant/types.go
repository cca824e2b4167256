package variant

// valueKind is a way in which Godot encodes a value.
type valueKind uint8

const (
	kindNil valueKind = iota
	kindBool
	kindNumbers
	kindString
	kindNodePath
	kindHandle // a RID or a Callable, which means nothing outside the run that wrote it
	kindSignal
	kindObject
	kindDictionary
	kindArray
	kindBytes
	kindStrings
	kindPacked
)

// valueType is what the low byte of a value's header stands for.
type valueType struct {
	kind    valueKind
	name    string // of its shape, or of a handle
	integer bool
	size    int    // of a number or a handle, in bytes
	flags   uint32 // the header's other bits that it may have
}

// flagWide marks numbers of 64 bits, and an object that is given by its id.
const flagWide = 1 << 16

func reals(kind valueKind, shape string) valueType {
	return valueType{kind: kind, name: shape, size: 4, flags: flagWide}
}

func ints(kind valueKind, shape string, size int) valueType {
	return valueType{kind: kind, name: shape, size: size, integer: true}
}

var types3 = []valueType{
	0:  {kind: kindNil},
	1:  {kind: kindBool},
	2:  {kind: kindNumbers, size: 4, integer: true, flags: flagWide},
	3:  reals(kindNumbers, ""),
	4:  {kind: kindString},
	5:  reals(kindNumbers, "Vector2"),
	6:  reals(kindNumbers, "Rect2"),
	7:  reals(kindNumbers, "Vector3"),
	8:  reals(kindNumbers, "Transform2D"),
	9:  reals(kindNumbers, "Plane"),
	10: reals(kindNumbers, "Quaternion"),
	11: reals(kindNumbers, "AABB"),
	12: reals(kindNumbers, "Basis"),
	13: reals(kindNumbers, "Transform3D"),
	14: {kind: kindNumbers, name: "Color", size: 4},
	15: {kind: kindNodePath},
	16: {kind: kindHandle, name: "RID"},
	17: {kind: kindObject, flags: flagWide},
	18: {kind: kindDictionary},
	19: {kind: kindArray},
	20: {kind: kindBytes},
	21: ints(kindPacked, "", 4),
	22: {kind: kindPacked, size: 4},
	23: {kind: kindStrings},
	24: {kind: kindPacked, name: "Vector2", size: 4},
	25: {kind: kindPacked, name: "Vector3", size: 4},
	26: {kind: kindPacked, name: "Color", size: 4},
}

var types4 = []valueType{
	0:  {kind: kindNil},
	1:  {kind: kindBool},
	2:  {kind: kindNumbers, size: 4, integer: true, flags: flagWide},
	3:  reals(kindNumbers, ""),
	4:  {kind: kindString},
	5:  reals(kindNumbers, "Vector2"),
	6:  ints(kindNumbers, "Vector2", 4),
	7:  reals(kindNumbers, "Rect2"),
	8:  ints(kindNumbers, "Rect2", 4),
	9:  reals(kindNumbers, "Vector3"),
	10: ints(kindNumbers, "Vector3", 4),
	11: reals(kindNumbers, "Transform2D"),
	12: reals(kindNumbers, "Vector4"),
	13: ints(kindNumbers, "Vector4", 4),
	14: reals(kindNumbers, "Plane"),
	15: reals(kindNumbers, "Quaternion"),
	16: reals(kindNumbers, "AABB"),
	17: reals(kindNumbers, "Basis"),
	18: reals(kindNumbers, "Transform3D"),
	19: reals(kindNumbers, "Projection"),
	20: {kind: kindNumbers, name: "Color", size: 4},
	21: {kind: kindString}, // StringName
	22: {kind: kindNodePath},
	23: {kind: kindHandle, name: "RID", size: 8},
	24: {kind: kindObject, flags: flagWide},
	25: {kind: kindHandle, name: "Callable"},
	26: {kind: kindSignal},
	27: {kind: kindDictionary, flags: 0b1111 << 16}, // two bits each for how its keys and values are typed
	28: {kind: kindArray, flags: 0b11 << 16},
	29: {kind: kindBytes},
	30: ints(kindPacked, "", 4),
	31: ints(kindPacked, "", 8),
	32: {kind: kindPacked, size: 4},
	33: {kind: kindPacked, size: 8},
	34: {kind: kindStrings},
	35: reals(kindPacked, "Vector2"),
	36: reals(kindPacked, "Vector3"),
	37: {kind: kindPacked, name: "Color", size: 4},
	38: reals(kindPacked, "Vector4"),
}
