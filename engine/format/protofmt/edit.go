package protofmt

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// Editor edits a message. An empty one cannot be told from an empty string.
var Editor = edit.Editor{Set: set, Children: children, RepeatsKeys: true, EmptyIsAny: true}

var wireTypes = [...]protowire.Type{
	formVarint: protowire.VarintType, formLength: protowire.BytesType, formGroup: protowire.StartGroupType,
	formFixed32: protowire.Fixed32Type, formFloat: protowire.Fixed32Type,
	formFixed64: protowire.Fixed64Type, formDouble: protowire.Fixed64Type,
}

func set(src *edit.Source, at *edit.Place, value edit.Value) ([]edit.Patch, error) {
	span, err := src.Span(at.Node)
	switch {
	case err != nil, value.Node.Repeated:
		return nil, edit.ErrHasFields
	case value.From != nil:
		member := src.Layout(at.Node).Member
		return []edit.Patch{{From: member.From, To: member.To, Data: value.From.Member(value.Node)}}, nil
	}
	content, err := contentOf(value, like{src, at.Node}, span.Form)
	if err != nil {
		return nil, err
	}
	return src.Replace(at.Node, content)
}

func children(src *edit.Source, at *edit.Place, change edit.Children) (patches []edit.Patch, err error) {
	parent := at.Node
	for _, i := range change.Remove {
		for _, n := range occurrences(&parent.Children[i]) {
			member := src.Layout(&n).Member
			patches = append(patches, edit.Patch{From: member.From, To: member.To})
		}
	}
	for _, addition := range change.Add {
		key, sibling := addition.Key, parent.Child(addition.Key)
		if parent.Repeated {
			key, sibling = parent.Key, parent
		}
		data, err := appendField(nil, key, addition.Value, like{src, sibling})
		if err != nil {
			return nil, err
		}
		patches = append(patches, edit.Insert(placeFor(src, parent, addition), data))
	}
	return patches, nil
}

// occurrences returns the fields that a child of a message stands for.
func occurrences(n *tree.Node) []tree.Node {
	if n.Kind == tree.List {
		return n.Children
	}
	return []tree.Node{*n}
}

// placeFor returns the offset of a new field: in a message, after the last one whose number is not higher.
func placeFor(src *edit.Source, parent *tree.Node, addition edit.Addition) int {
	member := func(fields []tree.Node, i int) decode.Range { return src.Layout(&fields[i]).Member }
	switch {
	case parent.Repeated && addition.Before < len(parent.Children):
		return member(parent.Children, addition.Before).From
	case parent.Repeated:
		return member(parent.Children, len(parent.Children)-1).To
	}
	span, _ := src.Spans.Of(parent) // the root has none, and starts at 0
	at := span.From
	for i := range parent.Children {
		key := parent.Children[i].Key
		if len(key) < len(addition.Key) || len(key) == len(addition.Key) && key <= addition.Key {
			fields := occurrences(&parent.Children[i])
			at = member(fields, len(fields)-1).To
		}
	}
	return at
}

// like is the value in the save whose type a new one takes. Its node is nil if there is none.
type like struct {
	src  *edit.Source
	node *tree.Node
}

func (l like) child(key string) like {
	if l.node != nil {
		l.node = l.node.Child(key)
	}
	return l
}

// appendField writes a value with its tag, or each element of a list.
func appendField(out []byte, key string, value edit.Value, model like) (_ []byte, err error) {
	parsed, err := strconv.ParseInt(key, 10, 32)
	number := protowire.Number(parsed)
	if err != nil || !number.IsValid() || key != strconv.Itoa(int(number)) {
		return nil, fmt.Errorf("a key is a field number from 1 to %d, and %q is not one", protowire.MaxValidNumber, key)
	}
	if value.Node.Kind == tree.List {
		return appendList(out, key, value, model)
	}
	if value.From != nil {
		return append(out, value.From.Member(value.Node)...), nil
	}
	form := naturalForm(value)
	if model.node != nil {
		model.node = &occurrences(model.node)[0]
		span, _ := model.src.Spans.Of(model.node) // every field has one
		form = span.Form
	}
	content, err := contentOf(value, model, form)
	if err != nil {
		return nil, err
	}
	out = protowire.AppendTag(out, number, wireTypes[form])
	switch form {
	case formLength:
		return protowire.AppendBytes(out, content), nil
	case formGroup:
		return protowire.AppendGroup(out, number, content), nil
	}
	return append(out, content...), nil
}

func appendList(out []byte, key string, list edit.Value, model like) (_ []byte, err error) {
	for i := range list.Node.Children {
		element := list.Child(i)
		if element.Node.Kind == tree.List {
			return nil, errors.New("protobuf has no list of lists")
		}
		if out, err = appendField(out, key, element, model); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func naturalForm(value edit.Value) uint8 {
	switch {
	case value.IsInteger(), value.Node.Kind == tree.Bool:
		return formVarint
	case value.Node.Kind == tree.Number:
		return formFloat
	}
	return formLength
}

// contentOf returns a value's bytes, without a tag or a length.
func contentOf(value edit.Value, model like, form uint8) ([]byte, error) {
	switch form {
	case formVarint:
		bits, err := integer(value, 64)
		return protowire.AppendVarint(nil, bits), err
	case formFixed32:
		bits, err := integer(value, 32)
		return protowire.AppendFixed32(nil, uint32(bits)), err
	case formFixed64:
		bits, err := integer(value, 64)
		return protowire.AppendFixed64(nil, bits), err
	case formFloat:
		f, err := value.Float(32)
		return protowire.AppendFixed32(nil, math.Float32bits(float32(f))), err
	case formDouble:
		f, err := value.Float(64)
		return protowire.AppendFixed64(nil, math.Float64bits(f)), err
	}
	return delimitedContent(value, model)
}

// integer takes the signed and the unsigned range, since the file does not say which its field has.
func integer(value edit.Value, bits int) (uint64, error) {
	if truth, err := value.Bool(); err == nil {
		return protowire.EncodeBool(truth), nil
	}
	if n, err := value.Int(bits); err == nil {
		return uint64(n), nil
	}
	if n, err := value.Uint(bits); err == nil {
		return n, nil
	}
	least, most := int64(math.MinInt64)>>(64-bits), uint64(math.MaxUint64)>>(64-bits)
	return 0, fmt.Errorf("it is a whole number from %d to %d, and %s is not one", least, most, value)
}

func delimitedContent(value edit.Value, model like) (content []byte, err error) {
	kind := value.Node.Kind
	if model.node != nil && (model.node.Branch() || model.node.Text != "") {
		kind = model.node.Kind
	}
	switch {
	case kind == tree.Null && model.node == nil:
		return nil, errors.New("protobuf has no null")
	case kind == tree.Bytes:
		return value.Bytes()
	case kind != tree.Object:
		text, err := value.Text()
		return []byte(text), err
	case value.Node.Kind != tree.Object:
		return nil, fmt.Errorf(`it is a message, such as {"1": 5}, and %s is not one`, value)
	}
	for i := range value.Node.Children {
		key := value.Node.Children[i].Key
		if content, err = appendField(content, key, value.Child(i), model.child(key)); err != nil {
			return nil, err
		}
	}
	return content, nil
}
