package marshal

import (
	"fmt"
	"slices"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/graph"
	"savescope/engine/internal/ascii"
	"savescope/engine/tree"
)

// maker turns typed values into Ruby's.
type maker struct {
	hasEncodings bool
	roots        []*value
}

func (m *maker) makeNew(v newValue, like *value, strict bool) (*value, error) {
	if v.Stored != nil && (v.Stored.Value.object == nil || v.Stored.Value.isWhole()) {
		return new(*v.Stored.Value), nil
	}
	return m.make(v.Value, like, strict)
}

func (v *value) is(kind byte) bool { return v.kind == kind || v.isWhole() && v.object.kind == kind }

func (v *value) isText() bool { return v.is(kindSymbol) || v.is(kindString) && v.object.isBare() }

// make returns a value of the type that like has, which may be nil. Where it cannot be of that type, it is refused
// if strict, and else takes its natural type, since Ruby's arrays and hashes hold anything.
func (m *maker) make(v edit.Value, like *value, strict bool) (*value, error) {
	switch {
	case like == nil, like.kind == kindNil:
		return m.natural(v)
	case like.object != nil && !like.object.isScalar():
		return m.branch(v, like.object, strict)
	case !strict && like.isText() != (v.Node.Kind == tree.String):
		return m.natural(v)
	}
	made, err := m.scalar(v, like)
	if err != nil && !strict && !like.isText() {
		return m.natural(v)
	}
	return made, err
}

func (m *maker) scalar(v edit.Value, like *value) (*value, error) {
	switch {
	case like.is(kindFixnum), like.is(kindBignum):
		n, ok := v.Whole()
		if !ok {
			return nil, fmt.Errorf("it is a whole number, and %s is not one", v)
		}
		return newInteger(n), nil
	case like.is(kindFloat):
		f, err := v.Float(64)
		return newFloat(f), err
	case like.is(kindSymbol):
		text, err := v.Text()
		return &value{object: m.newText(kindSymbol, text)}, err
	case like.is(kindString):
		o := &object{kind: kindString, extras: like.object.extras}
		kind, _ := like.object.text()
		return &value{object: o}, setString(o, kind, v)
	}
	yes, err := v.Bool()
	if yes {
		return &value{kind: kindTrue}, err
	}
	return &value{kind: kindFalse}, err
}

// setString changes the content of an object that shows as text or as bytes.
func setString(o *object, shown tree.Kind, v edit.Value) error {
	if shown == tree.Bytes || v.Node.Kind == tree.Bytes {
		data, err := v.Bytes()
		o.data = string(data)
		return err
	}
	text, err := v.Text()
	if err != nil {
		return err
	}
	return o.setText(text)
}

// newText returns a string or a symbol as the save's own Ruby would write it.
func (m *maker) newText(kind byte, text string) *object {
	o := &object{kind: kind, data: text}
	if m.hasEncodings && (kind == kindString || !ascii.Only(text)) {
		o.extras = []variable{encodingExtra(kindTrue)}
	}
	return o
}

func (m *maker) natural(v edit.Value) (*value, error) {
	switch v.Node.Kind {
	case tree.Null:
		return &value{kind: kindNil}, nil
	case tree.Bool:
		return m.scalar(v, &value{kind: kindTrue})
	case tree.Number:
		if v.IsInteger() {
			return m.scalar(v, &value{kind: kindFixnum})
		}
		return m.scalar(v, newFloat(0))
	case tree.String:
		return &value{object: m.newText(kindString, v.Node.Text)}, nil
	case tree.Bytes:
		return &value{object: &object{kind: kindString, data: v.Node.Text}}, nil
	case tree.List:
		return m.branch(v, &object{kind: kindArray}, false)
	}
	return m.branch(v, &object{kind: kindHash}, false)
}

func (m *maker) branch(v edit.Value, like *object, strict bool) (*value, error) {
	if class := v.Node.Child(graph.TypeKey); class != nil && class.Text != like.className() {
		if like = m.findInstance(class.Text); like == nil {
			return nil, fmt.Errorf("the save has no object of the class %s to model a new one on", class.Text)
		}
	}
	bare := like.isBare()
	switch kind := v.Node.Kind; {
	case kind == tree.List && like.kind == kindArray && bare, kind == tree.Object && like.kind == kindHash && bare:
		o := &object{kind: like.kind}
		return &value{object: o}, m.changeCollection(o, like, v.Node, graph.Additions[*value](v))
	case kind == tree.Object && like.kind == kindObject:
		return m.instance(v, like)
	case kind == tree.Null, !strict && (kind != tree.Object || like.kind == kindArray):
		return m.natural(v)
	case strict:
		return nil, edit.ErrHasFields
	}
	return nil, fmt.Errorf("it would be a %s, whose fields only the game's code knows how to write", like.className())
}

// instance makes an object of like's class. The variables that are not given are blank.
func (m *maker) instance(v edit.Value, like *object) (*value, error) {
	o := &object{kind: kindObject, class: like.class, modifiers: like.modifiers}
	change := graph.Additions[*value](v)
	change.Add = slices.DeleteFunc(change.Add, func(a newValue) bool { return a.Key == graph.TypeKey })
	if err := m.changeVariables(o, like, change); err != nil {
		return nil, err
	}
	for _, field := range like.fields {
		if v.Node.Child(field.fieldName()) == nil {
			o.fields = append(o.fields, variable{field.name, m.blank(field.value)})
		}
	}
	return &value{object: o}, nil
}

// blank returns zero, false or an empty value of the type that like has, and nil for an object.
func (m *maker) blank(like *value) *value {
	switch {
	case like.is(kindFixnum), like.is(kindBignum):
		return &value{kind: kindFixnum}
	case like.is(kindTrue), like.is(kindFalse):
		return &value{kind: kindFalse}
	case like.is(kindFloat):
		return newFloat(0)
	case like.is(kindString):
		return &value{object: m.newText(kindString, "")}
	case like.is(kindArray), like.is(kindHash):
		return &value{object: &object{kind: like.object.kind}}
	}
	return &value{kind: kindNil}
}

// findInstance returns any object of a class, or nil.
func (m *maker) findInstance(class string) *object {
	seen := map[*object]bool{nil: true}
	for waiting := slices.Clone(m.roots); len(waiting) > 0; waiting = waiting[1:] {
		o := waiting[0].object
		if seen[o] {
			continue
		}
		seen[o] = true
		if o.class != nil && o.class.data == class {
			return o
		}
		waiting = append(waiting, o.items...)
		for _, field := range o.fields {
			waiting = append(waiting, field.value)
		}
	}
	return nil
}
