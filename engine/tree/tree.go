// Package tree is a decoded save, whatever its format: values, paths to them, and the changes between two.
// It does no decoding and no I/O.
package tree

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxDepth is how deeply a decoder may nest values.
const MaxDepth = 512

// Kind is a value's type.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Bool
	Number
	String
	Object
	List
	Bytes // what is no text, or could not be decoded
)

// Node is one value.
type Node struct {
	Key      string // its name in its parent, if that is an Object
	Text     string // a string's content; a number, true, false or null as the file spells it; the bytes of Bytes
	Children []Node // in the file's order
	Kind     Kind
	Embedded bool // the file has it as a document inside a string or a byte array
	Repeated bool // a List that is a name written several times; once, it would be no List
	Primary  bool // the file declares that this member identifies its object, in a List whose order means nothing
	// SpanID is 0 unless a decoder was asked where the values are in the file. It then numbers this value's span in
	// a table beside the tree. It lies in what would be padding, so it does not make a Node larger.
	SpanID uint32
}

// Branch reports whether the node is an Object or a List.
func (n *Node) Branch() bool { return n.Kind == Object || n.Kind == List }

// HasEmbedded reports whether the node, or any below it, is Embedded.
func (n *Node) HasEmbedded() bool {
	for i := range n.Children {
		if n.Children[i].HasEmbedded() {
			return true
		}
	}
	return n.Embedded
}

// Clone returns a copy that shares no memory with the node's tree, or nil for a nil node.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	clone := *n
	clone.Key, clone.Text, clone.Children = strings.Clone(n.Key), strings.Clone(n.Text), slices.Clone(n.Children)
	for i := range n.Children {
		clone.Children[i] = *n.Children[i].Clone()
	}
	return &clone
}

// Child returns the member with this key, or nil.
func (n *Node) Child(key string) *Node {
	for i := range n.Children {
		if n.Kind == Object && n.Children[i].Key == key {
			return &n.Children[i]
		}
	}
	return nil
}

// IsVector reports whether the node is two to four numbers named as a position, a rotation or a colour is.
func (n *Node) IsVector() bool {
	if n.Kind != Object || len(n.Children) < 2 || len(n.Children) > 4 {
		return false
	}
	names := "xyzw"
	if len(n.Children) > 2 && strings.EqualFold(n.Children[0].Key, "r") {
		names = "rgba"
	}
	for i := range n.Children {
		if c := &n.Children[i]; c.Kind != Number || !strings.EqualFold(c.Key, names[i:i+1]) {
			return false
		}
	}
	return true
}

// Summary writes the value on one line of roughly this many bytes or fewer.
func (n *Node) Summary(width int) string {
	var b strings.Builder
	n.summarize(&b, width)
	return b.String()
}

func (n *Node) summarize(b *strings.Builder, width int) {
	if n.Kind == Bytes {
		shown := n.Text[:min(len(n.Text), max(width/3, 1))]
		fmt.Fprintf(b, "<%d B> % x", len(n.Text), shown)
		if len(shown) < len(n.Text) {
			b.WriteString("…")
		}
		return
	}
	if !n.Branch() {
		text := n.Text
		if len(text) > 4*width {
			text = fmt.Sprintf("%.*s…", width, text)
		}
		if n.Kind == String {
			text = strconv.Quote(text)
		}
		b.WriteString(text)
		return
	}
	brackets := "[]"
	if n.IsVector() {
		brackets = "()"
	} else if n.Kind == Object {
		brackets = "{}"
	}
	b.WriteByte(brackets[0])
	for i := range n.Children {
		if i > 0 {
			b.WriteString(", ")
		}
		if b.Len() >= width {
			b.WriteString("…")
			break
		}
		if brackets == "{}" {
			b.WriteString(quoteOdd(n.Children[i].Key) + ": ")
		}
		n.Children[i].summarize(b, width)
	}
	b.WriteByte(brackets[1])
}
