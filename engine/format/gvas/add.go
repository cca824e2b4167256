package gvas

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

var errThere = errors.New("it is there already; Unreal does not tell capitals from small letters")

// newProperty takes the tag from the same property of another element, since only that has its true type and name.
// Where there is none, the type is that of the value. The engine converts it to the type of the class's own member.
func (w writer) newProperty(at *edit.Place, a edit.Addition) ([]byte, error) {
	if holds(at.Node, edit.Children{}, a.Key) {
		return nil, errThere
	}
	if model := w.sameProperty(at, a.Key); model != nil {
		return w.modelled(model, w.src.Layout(model.Node).Member, a.Value)
	}
	if a.Key == "" || strings.EqualFold(a.Key, "None") || strings.ContainsAny(a.Key, "#$\x00") {
		return nil, fmt.Errorf("%q cannot be the name of a new property", a.Key)
	}
	inBlueprint := func(n tree.Node) bool { return w.isMember(&n) && blueprintSuffix.MatchString(w.tagOf(&n).name) }
	if slices.ContainsFunc(at.Node.Children, inBlueprint) {
		return nil, errors.New("a member of a Blueprint struct has an id in its name, and the save lacks this one's")
	}
	t, err := w.naturalType(a.Value)
	if err != nil {
		return nil, err
	}
	value, err := w.fresh(t, a.Value)
	if err != nil {
		return nil, err
	}
	return w.property(a.Key, t, value), nil
}

// sameProperty finds a property in the other elements of the nearest container, at the same path. It may return nil.
func (w writer) sameProperty(at *edit.Place, key string) *edit.Place {
	keys := []string{key}
	for ; at.Parent != nil && w.form(at.Parent.Node) == formProperties; at = at.Parent {
		keys = append(keys, at.Node.Key)
	}
	if at.Parent == nil {
		return nil
	}
	for i := range at.Parent.Node.Children {
		found := at.Parent.Child(i)
		for _, key := range slices.Backward(keys) {
			found = memberOf(found, key)
		}
		if found != nil && w.isMember(found.Node) && w.form(found.Parent.Node) == formProperties {
			return found
		}
	}
	return nil
}

// memberOf returns nil if the place is nil, or lacks the key.
func memberOf(at *edit.Place, key string) *edit.Place {
	if at == nil || at.Node.Kind != tree.Object {
		return nil
	}
	i := slices.IndexFunc(at.Node.Children, func(n tree.Node) bool { return n.Key == key })
	if i < 0 {
		return nil
	}
	return at.Child(i)
}

// sibling returns the child that a new one is modelled on, which is the one before it if there is one, or nil.
func (w writer) sibling(at *edit.Place, before int) *edit.Place {
	for _, i := range []int{before - 1, before} {
		if i >= 0 && i < len(at.Node.Children) && w.isMember(&at.Node.Children[i]) {
			return at.Child(i)
		}
	}
	return nil
}

// valueRange returns where a member is, without its tag or key.
func (w writer) valueRange(n *tree.Node) decode.Range {
	layout := w.src.Layout(n)
	return decode.Range{From: layout.Note, To: layout.Member.To}
}

// newValue returns an element, or the value of an entry. Its type is one of the container's parameters.
func (w writer) newValue(at *edit.Place, a edit.Addition, param int) ([]byte, error) {
	t, form := w.typeAt(at).param(param), w.form(at.Node)
	model := w.sibling(at, a.Before)
	switch {
	case form == formNames:
		return w.scalar(formEnum, nil, a.Value)
	case model != nil && (form == formList || t.name != "TextProperty"): // a text would keep its model's translation
		return w.modelled(model, w.valueRange(model.Node), a.Value)
	case form == formList:
		return nil, errNoModel
	}
	return w.fresh(t, a.Value)
}

func (w writer) newElement(at *edit.Place, a edit.Addition, change edit.Children) ([]byte, error) {
	data, err := w.newValue(at, a, 0)
	if err != nil || w.form(at.Node) != formSet {
		return data, err
	}
	for i := range at.Node.Children {
		if bytes.Equal(w.src.Member(&at.Node.Children[i]), data) && !slices.Contains(change.Remove, i) {
			return nil, errors.New("it is a set, which has that value already")
		}
	}
	if !a.Value.Node.Branch() && holds(at.Node, change, a.Value.Node.Text) {
		return nil, errThere
	}
	return data, nil
}

func (w writer) newEntry(at *edit.Place, a edit.Addition, change edit.Children) ([]byte, error) {
	if holds(at.Node, change, a.Key) {
		return nil, errThere
	}
	key, err := w.newKey(at, a)
	if err != nil {
		return nil, fmt.Errorf("its key does not fit: %w", err)
	}
	value, err := w.newValue(at, a, 1)
	return append(key, value...), err
}

// newKey returns the bytes of a map's key. The tree keeps no key as a value, so that of a sibling is read again.
func (w writer) newKey(at *edit.Place, a edit.Addition) ([]byte, error) {
	t := w.typeAt(at).param(0)
	sibling := w.sibling(at, a.Before)
	if sibling == nil {
		return w.fresh(t, keyValue(a.Key))
	}
	layout := w.src.Layout(sibling.Node)
	stored := decode.Range{From: layout.Member.From, To: layout.Note}
	key, err := w.reread(t, stored)
	if err != nil {
		return nil, err
	}
	root, value := &edit.Place{Node: key.src.Root}, keyValue(a.Key)
	if only := root.Node.Children; root.Node.Kind == tree.Object && len(only) == 1 { // as shortenKey shows it
		member := *value.Node
		member.Key = only[0].Key
		value = edit.Value{Node: &tree.Node{Kind: tree.Object, Children: []tree.Node{member}}}
	}
	return key.modelled(root, stored, value)
}

// keyValue returns the value that a key spells. A vector is shown in round brackets.
func keyValue(key string) edit.Value {
	if strings.HasPrefix(key, "(") && strings.HasSuffix(key, ")") {
		return edit.Value{Node: edit.Typed("["+key[1:len(key)-1]+"]", nil).Node, Typed: key}
	}
	return edit.Typed(key, nil)
}

// reread returns a writer whose tree is only one key of a map.
func (w writer) reread(t propertyType, stored decode.Range) (writer, error) {
	start := w.readerAt(stored.From)
	start.Data = start.Data[:stored.To]
	for _, read := range start.readings(t, asKey) {
		r := *start
		root, spans, err := decode.Record(func(_ []byte, b *decode.Builder) (decode.Reading, bool) {
			r.b = b
			read(&r)
			return decode.Reading{}, true
		}, nil)
		if err != nil || r.Err == nil && r.Left() == 0 {
			return writer{&edit.Source{Data: w.src.Data, Root: root, Spans: spans}, w.versions}, err
		}
	}
	return writer{}, errNoModel
}

// modelled returns a copy of the bytes in or around a value, changed to hold another. The fields that the other does
// not give keep the model's content.
func (w writer) modelled(model *edit.Place, stored decode.Range, value edit.Value) ([]byte, error) {
	changes, err := w.changesTo(model, value)
	if err != nil {
		return nil, err
	}
	result, err := Editor().Apply(w.src, changes)
	if refused, ok := errors.AsType[*edit.PlaceError](err); ok {
		err = refused.Err // its place is in the model
		if field := model.Node.PathOf(refused.At[len(trailOf(model)):]); field != "" {
			err = fmt.Errorf("%s does not fit: %w", field, err)
		}
	}
	if err != nil {
		return nil, err
	}
	// Every length has four bytes, so nothing before the model has moved.
	return bytes.Clone(result.Payload[stored.From : stored.To+len(result.Payload)-len(w.src.Data)]), nil
}

func trailOf(at *edit.Place) tree.Trail {
	if at.Parent == nil {
		return nil
	}
	return append(trailOf(at.Parent), at.Index)
}

// changesTo returns what gives a model the content of a value.
func (w writer) changesTo(model *edit.Place, value edit.Value) (changes []edit.Change, _ error) {
	old, given, form := model.Node, value.Node, w.form(model.Node)
	byPosition := old.IsVector() && given.Kind == tree.List && len(given.Children) == len(old.Children)
	switch {
	case !old.Branch() && value.Is(old):
		return nil, nil
	case !old.Branch():
		return []edit.Change{{Op: edit.Set, At: trailOf(model), Addition: edit.Addition{Value: value}}}, nil
	case old.Kind != given.Kind && !byPosition:
		name := cmp.Or(old.Key, "each element")
		return nil, fmt.Errorf("%s is like %s, and %s is not; give JSON", name, old.Summary(60), value)
	case form > formProperties:
		for i := range old.Children {
			if w.isMember(&old.Children[i]) {
				changes = append(changes, edit.Change{Op: edit.Remove, At: trailOf(model.Child(i))})
			}
		}
	}
	for i := range given.Children {
		key := given.Children[i].Key
		member := memberOf(model, key)
		if byPosition {
			member = model.Child(i)
		}
		if member == nil || form > formProperties {
			addition := edit.Addition{Before: len(old.Children), Key: key, Value: value.Child(i)}
			changes = append(changes, edit.Change{Op: edit.Add, At: trailOf(model), Addition: addition})
			continue
		}
		below, err := w.changesTo(member, value.Child(i))
		if err != nil {
			return nil, err
		}
		changes = append(changes, below...)
	}
	return changes, nil
}
