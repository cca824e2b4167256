// Package edit is the one way in which a payload is changed. A format's Editor says which bytes spell a change. This
// package puts them in place, corrects the lengths around them, and checks that nothing else reads differently.
// It may not import a format, and it does no I/O.
//
// For a list of 32-bit numbers after its size in bytes and its count, the reader records:
//
//	b.SpanAs(from, to, formInt32) // after each number
//	b.Member(from, to)
//	b.Close(tree.List, mark) // after all of them
//	b.Inner(start+8, end)
//	b.Length(decode.Number{At: start, Width: 4}, start+4, end)
//
// Its Set turns value.Int(32) into bytes and returns src.Replace(at.Node, bytes). Its Children returns the patches
// of src.Packed, and src.Adjust for the count. The size needs no code.
package edit

import (
	"errors"

	"savescope/engine/memory"
	"savescope/engine/tree"
)

// Editor makes a format editable.
type Editor struct {
	// Set gives a value other content. The Value may be of any kind, and Set refuses what the place cannot hold.
	// It is not called for the value that is there already.
	Set func(src *Source, at *Place, value Value) ([]Patch, error)
	// Children removes children of one object or list, and adds others. Its patches may not touch a child that stays.
	Children func(src *Source, at *Place, change Children) ([]Patch, error)
	// Rewrite takes the place of both, in a format that cannot be patched. It returns the new payload.
	Rewrite func(src *Source, changes []Change) ([]byte, error)
	// RewriteGraph is Rewrite for a format whose tree may show one object twice. It also returns the changes that the
	// tree then shows besides those that were asked for.
	// It pays the claim for the objects that it reads.
	RewriteGraph func(claim *memory.Claim, src *Source, changes []Change) (payload []byte, echoes []Change, err error)
	// Verify may refuse all the changes together, by the tree that they lead to.
	Verify func(src *Source, changes []Change, after *tree.Node) error
	// Refusal says why a format that has no way to write cannot be edited.
	Refusal string

	// Text says that offsets and patches are in the payload's text, as UTF-8 with no byte order mark.
	Text bool
	// RepeatsKeys says that a key may be added to an object that has it, which makes a Repeated list.
	RepeatsKeys bool
	// EmptyIsAny says that an empty value does not show whether it is an object, a list or text. It then takes
	// additions with a key and with none.
	EmptyIsAny bool
}

// Edits reports whether it can change anything.
func (e Editor) Edits() bool { return e.Set != nil || e.Rewrite != nil || e.RewriteGraph != nil }

// Op is what a Change does.
type Op uint8

// The ops.
const (
	Set Op = iota
	Add
	Remove
)

// Change is one change to a tree. All that are made together name places in the tree as it was before any of them.
type Change struct {
	Op Op
	At tree.Trail // of the value; for Add, of the object or list
	// Addition has the Value of a Set too.
	Addition
}

// Addition is a new child.
type Addition struct {
	Before int    // the index of the child that it comes before, or the number of children
	Key    string // in an object
	Value  Value
}

// Children is all that is removed from one object or list, and added to it.
type Children struct {
	Remove []int      // in rising order
	Add    []Addition // in the order in which they are to come
}

// Growth returns how many more children there will be.
func (c Children) Growth() int { return len(c.Add) - len(c.Remove) }

// Place is a value in a Source's tree, and the way to it.
type Place struct {
	Node   *tree.Node
	Parent *Place // nil for the root
	Index  int    // among the parent's children
}

// Child returns the place of a child.
func (p *Place) Child(index int) *Place {
	return &Place{Node: &p.Node.Children[index], Parent: p, Index: index}
}

// Patch puts other bytes in a range of a Source's Data. Patches that insert at one offset keep their order.
type Patch struct {
	From, To int
	Data     []byte
}

// Insert returns the patch that puts bytes at an offset.
func Insert(at int, data []byte) Patch { return Patch{at, at, data} }

// What editors often refuse with.
var (
	ErrNotStored = errors.New("the save has no bytes of its own for that value")
	ErrHasFields = errors.New("it has fields of its own; name one of them")
)
