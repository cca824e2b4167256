package inspect

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"savescope/engine/tree"
)

// Plain is a tree as plain JSON. Bytes are Base64, and a number that JSON cannot spell, such as NaN, is a string.
type Plain struct {
	*tree.Node
	Abridger *Abridger // nil to write all Bytes in full
}

// MarshalJSONTo implements json.MarshalerTo.
func (p Plain) MarshalJSONTo(out *jsontext.Encoder) error { return p.encode(out, nil) }

func (p Plain) encode(out *jsontext.Encoder, long *longTexts) error {
	switch {
	case p.Node == nil, p.Kind == tree.Null:
		return out.WriteToken(jsontext.Null)
	case p.Branch():
		return p.branch(out, long)
	case p.Kind == tree.Bool:
		return out.WriteToken(jsontext.Bool(p.Text[0]|0x20 == 't'))
	case p.Kind == tree.Bytes:
		return p.Abridger.write(out, p.Text)
	case p.Kind == tree.Number && jsontext.Value(p.Text).IsValid():
		return long.number(out, p.Text)
	}
	return long.string(out, p.Text)
}

func (p Plain) branch(out *jsontext.Encoder, long *longTexts) error {
	begin, end := jsontext.BeginArray, jsontext.EndArray
	if p.Kind == tree.Object {
		begin, end = jsontext.BeginObject, jsontext.EndObject
	}
	err := out.WriteToken(begin)
	for i := 0; i < len(p.Children) && err == nil; i++ {
		if p.Kind == tree.Object {
			err = long.string(out, p.Children[i].Key)
		}
		if err == nil {
			err = Plain{&p.Children[i], p.Abridger}.encode(out, long)
		}
	}
	if err != nil {
		return err
	}
	return out.WriteToken(end)
}

// WriteJSON encodes a value that may have a Plain in it, in memory that does not grow with that tree or its strings.
func WriteJSON[T any](w io.Writer, value T, options ...json.Options) error {
	long := newLongTexts(w)
	plain := json.MarshalToFunc(func(out *jsontext.Encoder, p Plain) error { return p.encode(out, long) })
	return json.MarshalWrite(long, value, json.JoinOptions(options...), json.WithMarshalers(plain),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// ErrTooLong is JSON's error for a value that does not fit.
var ErrTooLong = errors.New("the value is too long")

// JSON writes a value as Plain does, in at most so many bytes.
func JSON(n *tree.Node, most int) (string, error) {
	out := boundedText{most: most}
	err := WriteJSON(&out, Plain{Node: n})
	return out.text.String(), err
}

type boundedText struct {
	text strings.Builder
	most int
}

func (b *boundedText) Write(data []byte) (int, error) {
	if len(data) > b.most-b.text.Len() {
		return 0, ErrTooLong
	}
	return b.text.Write(data)
}

// Indentation is about how many levels of indentation it takes to write a value, on all of its lines together.
func Indentation(n *tree.Node) int64 {
	if n == nil {
		return 0
	}
	return indentation(n, 0)
}

func indentation(n *tree.Node, depth int64) int64 {
	sum := depth
	for i := range n.Children {
		sum += indentation(&n.Children[i], depth+1)
	}
	return sum
}
