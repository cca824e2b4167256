package look

import (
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
func (p Plain) MarshalJSONTo(out *jsontext.Encoder) error {
	switch {
	case p.Node == nil, p.Kind == tree.Null:
		return out.WriteToken(jsontext.Null)
	case p.Branch():
		return p.branch(out)
	case p.Kind == tree.Bool:
		return out.WriteToken(jsontext.Bool(p.Text[0]|0x20 == 't'))
	case p.Kind == tree.Bytes:
		return p.Abridger.write(out, p.Text)
	case p.Kind == tree.Number && jsontext.Value(p.Text).IsValid():
		return out.WriteValue(jsontext.Value(p.Text))
	}
	return out.WriteToken(jsontext.String(p.Text))
}

func (p Plain) branch(out *jsontext.Encoder) error {
	begin, end := jsontext.BeginArray, jsontext.EndArray
	if p.Kind == tree.Object {
		begin, end = jsontext.BeginObject, jsontext.EndObject
	}
	err := out.WriteToken(begin)
	for i := 0; i < len(p.Children) && err == nil; i++ {
		if p.Kind == tree.Object {
			err = out.WriteToken(jsontext.String(p.Children[i].Key))
		}
		if err == nil {
			err = Plain{&p.Children[i], p.Abridger}.MarshalJSONTo(out)
		}
	}
	if err != nil {
		return err
	}
	return out.WriteToken(end)
}

// JSON writes a value as Plain does.
func JSON(n *tree.Node) (string, error) {
	text, err := json.Marshal(Plain{Node: n}, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return string(text), err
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
