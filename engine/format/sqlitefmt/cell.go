package sqlitefmt

import (
	"errors"
	"fmt"
	"math"

	sqlite "modernc.org/sqlite/lib"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// cell is one value in one of SQLite's storage classes.
type cell struct {
	class   int32
	integer int64
	float   float64
	data    string // Of a text or a blob.
}

var classOfKind = map[tree.Kind]int32{
	tree.Null: sqlite.SQLITE_NULL, tree.Number: sqlite.SQLITE_INTEGER,
	tree.String: sqlite.SQLITE_TEXT, tree.Bytes: sqlite.SQLITE_BLOB,
}

// classOf returns the storage class of a value in a database's tree.
func classOf(src *edit.Source, n *tree.Node) int32 {
	if noted := src.Layout(n).Note; noted != 0 {
		return int32(noted)
	}
	return classOfKind[n.Kind]
}

// storedCell returns a value of a database's tree as that has it.
func storedCell(src *edit.Source, n *tree.Node) (cell, error) {
	return cellOfClass(classOf(src, n), edit.Value{Node: n})
}

// newCell returns what is to take the place of an old value, whose storage class it keeps. Where there is no old value,
// or that is NULL, it gets the class that suits it. One from another database stays as it is there.
func newCell(src *edit.Source, old *tree.Node, value edit.Value) (cell, error) {
	switch {
	case value.From != nil:
		return storedCell(value.From, value.Node)
	case old != nil && old.Kind != tree.Null:
		return cellOfClass(classOf(src, old), value)
	case value.Node.Kind == tree.Bool && value.Node.Text == "true":
		return cell{class: sqlite.SQLITE_INTEGER, integer: 1}, nil
	case value.Node.Kind == tree.Bool:
		return cell{class: sqlite.SQLITE_INTEGER}, nil
	case value.Node.Kind == tree.Number && !value.IsInteger():
		return cellOfClass(sqlite.SQLITE_FLOAT, value)
	}
	return cellOfClass(classOfKind[value.Node.Kind], value)
}

func cellOfClass(class int32, value edit.Value) (c cell, err error) {
	c.class = class
	switch kind := value.Node.Kind; {
	case value.Node.Branch():
		err = errors.New("a column holds one value, and no object or list")
	case class == sqlite.SQLITE_INTEGER:
		c.integer, err = value.Int(64)
	case class == sqlite.SQLITE_FLOAT:
		if c.float, err = value.Float(64); math.IsNaN(c.float) {
			err = errors.New("SQLite cannot store NaN")
		}
	case class == sqlite.SQLITE_BLOB && kind != tree.Bytes:
		err = fmt.Errorf("it is bytes, in hex or Base64, and %s is neither", value)
	default:
		c.data = value.Node.Text
	}
	return c, err
}
