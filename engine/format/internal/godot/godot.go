// Package godot has what Godot's binary and text formats share: how its math types, objects and references look
// in a tree, and which type a new value takes. It reads and writes no bytes.
package godot

import (
	"savescope/engine/format/internal/decode"
	"savescope/engine/tree"
)

// Shape lays out the numbers of one of Godot's math types, which its binary and text forms give in the same order.
type Shape struct {
	axes  string   // a letter for each number of a vector
	parts []string // the names of its vectors; none if it is only one
	rows  bool     // it starts with a 3×3 basis, stored by rows, whose x, y and z are the columns
}

// Shapes are the math types, by name.
var Shapes = map[string]Shape{
	"Vector2":     {axes: "xy"},
	"Vector3":     {axes: "xyz"},
	"Vector4":     {axes: "xyzw"},
	"Quaternion":  {axes: "xyzw"},
	"Plane":       {axes: "xyzd"},
	"Color":       {axes: "rgba"},
	"Rect2":       {axes: "xy", parts: []string{"position", "size"}},
	"AABB":        {axes: "xyz", parts: []string{"position", "size"}},
	"Transform2D": {axes: "xy", parts: []string{"x", "y", "origin"}},
	"Basis":       {axes: "xyz", parts: []string{"x", "y", "z"}, rows: true},
	"Transform3D": {axes: "xyz", parts: []string{"x", "y", "z", "origin"}, rows: true},
	"Projection":  {axes: "xyzw", parts: []string{"x", "y", "z", "w"}},
}

// Size is how many numbers it has. The zero shape is a single number.
func (s Shape) Size() int { return max(len(s.axes), 1) * max(len(s.parts), 1) }

// Arrange turns the numbers since a mark, a multiple of the shape's size, into values of the shape.
func (s Shape) Arrange(b *decode.Builder, mark int) {
	if b.Last() == nil || s.axes == "" {
		return
	}
	numbers := b.Remove(mark)
	for ; len(numbers) >= s.Size(); numbers = numbers[s.Size():] {
		if s.parts == nil {
			s.vector(b, numbers, 1)
			continue
		}
		first := b.Mark()
		for i, part := range s.parts {
			if s.rows && i < 3 {
				s.vector(b, numbers[i:], 3)
			} else {
				s.vector(b, numbers[i*len(s.axes):], 1)
			}
			b.Name(part)
		}
		b.Close(tree.Object, first)
	}
}

func (s Shape) vector(b *decode.Builder, numbers []tree.Node, stride int) {
	first := b.Mark()
	for i := range len(s.axes) {
		b.Add(numbers[i*stride])
		b.Name(s.axes[i : i+1])
	}
	b.Close(tree.Object, first)
}

// ClassKey is the key under which an object shows its class.
const ClassKey = "$type"

// AddClass starts an object with its class.
func AddClass(b *decode.Builder, class []byte) {
	b.Text(tree.String, class)
	b.Name(ClassKey)
}
