package marshal

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

// Editor writes the streams again, so that every link gets the number that its object then has.
var Editor = graph.Editor(func() graph.Model[*value] { return &model{dumps: map[*object][]byte{}} })

type (
	newValue = graph.New[*value]
	children = graph.Children[*value]
)

// model is the streams of a payload that is being edited.
type model struct {
	maker
	rest  []byte
	dumps map[*object][]byte // those in which a number has changed
}

// Load implements graph.Model.
func (m *model) Load(payload []byte, b *decode.Builder) (*graph.Sites[*value], error) {
	p, v := newParser(payload, b), newView(b, len(payload))
	v.layout.KeepSites()
	roots := readStreams(p, v)
	if _, err := b.Root(); err != nil {
		return nil, err
	}
	if p.Err != nil {
		return nil, fmt.Errorf("it cannot be edited, since %w at byte %d", p.Err, p.At)
	}
	if m.roots == nil {
		m.rest = payload[p.At:]
		m.maker = maker{hasEncodings: p.hasEncodings, roots: roots}
	}
	return v.layout.Sites()
}

// Write implements graph.Model.
func (m *model) Write() (streams, rest []byte, err error) {
	for o, data := range m.dumps {
		o.data = string(data)
	}
	for _, root := range m.roots {
		if streams, err = appendStream(streams, root); err != nil {
			return nil, nil, err
		}
	}
	return streams, m.rest, nil
}

var errFixedDump = errors.New("its class dumps a fixed number of values, so only those can be set")

// Set implements graph.Model. It gives the place a new object, so that other links to the old one keep their value.
func (m *model) Set(at *value, old *tree.Node, v newValue) error {
	switch {
	case at.kind == partContent:
		return m.setContent(at.object, old, v)
	case at.kind == partCells:
		return errFixedDump
	case at.object != nil && !at.isWhole():
		return m.setDumpedNumber(at, v.Value)
	case at.to == 0: // the reader made it up
		return edit.ErrNotStored
	}
	made, err := m.makeNew(v, at, true)
	if err != nil {
		return err
	}
	at.object, at.kind, at.number = made.object, made.kind, made.number
	return nil
}

func (m *model) setContent(o *object, old *tree.Node, v newValue) error {
	switch {
	case o.kind == kindClass || o.kind == kindModule || o.kind == kindClassOrModule:
		return errors.New("it names a class, and Ruby cannot load a save with one that the game lacks")
	case old.Branch():
		return edit.ErrHasFields
	}
	return setString(o, old.Kind, v.Value)
}

func (m *model) setDumpedNumber(at *value, number edit.Value) error {
	packed, err := packNumber(at.kind, number)
	if err != nil {
		return err
	}
	if m.dumps[at.object] == nil {
		m.dumps[at.object] = []byte(at.object.data)
	}
	copy(m.dumps[at.object][at.number:], packed)
	return nil
}

// Children implements graph.Model.
func (m *model) Children(at *value, node *tree.Node, change children) error {
	o := at.object
	switch {
	case o == nil, o.isScalar():
		return edit.ErrNotStored
	case o.kind == kindDump:
		return errFixedDump
	case o.isCollection() && (at.kind == partContent || o.isBare()):
		return m.changeCollection(o, o, node, change)
	case o.kind == kindStruct:
		return errors.New("it is a Struct, and Ruby cannot load one whose members differ from the game's")
	case o.kind != kindObject:
		return errors.New("only the variables of a plain object can be added and removed; name its $value or $data")
	}
	return m.changeVariables(o, nil, change)
}

// nearest returns the value before a position, or else the first, or else nil.
func nearest(values []*value, at int) *value {
	if len(values) == 0 {
		return nil
	}
	return values[max(min(at, len(values))-1, 0)]
}

// commonType returns one of the values if all but the nils are of its type, and else no value.
func commonType(values []*value) (common *value) {
	for _, v := range values {
		switch {
		case v.kind == kindNil:
		case common == nil, v.object == nil && common.object == nil: // true, false and a fixnum are all natural
			common = v
		case v.object == nil || !common.is(v.object.kind) || common.object.className() != v.object.className():
			return nil
		}
	}
	return common
}

// changeCollection changes an array or a hash. New children take their types from those of like.
func (m *maker) changeCollection(o, like *object, node *tree.Node, change children) (err error) {
	var keys, items []*value
	usual := commonType(like.items)
	for _, a := range change.Add {
		if o.isHash() {
			key, err := m.entry(&a, node, nearest(like.keys, a.Before))
			if err != nil {
				return err
			}
			keys = append(keys, key)
		}
		if !o.isHash() && usual != nil && usual.isText() && a.Value.ByUser && isNumberOrBool(a.Value.Node) {
			a.Value = edit.Typed(a.Value.Typed, &tree.Node{Kind: tree.String})
		}
		item, err := m.makeNew(a, usual, false)
		if err != nil {
			return err
		}
		items = append(items, item)
	}
	if o.items, err = graph.Splice(o.items, 0, change, items); err != nil || !o.isHash() {
		return err
	}
	o.keys, err = graph.Splice(o.keys, 0, change, keys)
	return err
}

func isNumberOrBool(n *tree.Node) bool { return n.Kind == tree.Number || n.Kind == tree.Bool }

// entry returns the key of a hash's new entry, and leaves its value in the addition.
func (m *maker) entry(a *newValue, hash *tree.Node, like *value) (*value, error) {
	if a.Stored != nil && a.Stored.Key != nil {
		return a.Stored.Key, nil
	}
	key, item, err := graph.Entry(hash, a.Addition)
	if err != nil {
		return nil, err
	}
	a.Value = item
	// A key is text if it looks like none of the others. No game keys a hash by true or nil.
	isText := like != nil && like.isText() || key.Node.Kind != tree.Number && key.Node.Kind != tree.List
	if hash.Kind == tree.Object && isText {
		key = edit.Value{Node: &tree.Node{Kind: tree.String, Text: a.Key}}
	}
	if shown := key.Node.Summary(graph.SmallString); hash.Kind == tree.Object && key.Node.Branch() && shown != a.Key {
		return nil, fmt.Errorf("spell the key as it would be shown, which is %s", shown)
	}
	return m.make(key, like, false)
}

var variableName = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)

// changeVariables changes a plain object. New variables take their types from those of like, which may be nil.
func (m *maker) changeVariables(o, like *object, change children) (err error) {
	if class := o.className(); class == "Range" {
		return errors.New("it is a Range, which Ruby cannot load with other members")
	}
	var added []variable
	for _, a := range change.Add {
		if !variableName.MatchString(a.Key) {
			return fmt.Errorf("%q is no name for a variable in Ruby; use letters, digits and _, with no @", a.Key)
		}
		made, err := m.makeNew(a, like.variable(a.Key), false)
		if err != nil {
			return fmt.Errorf("%s: %w", a.Key, err)
		}
		added = append(added, variable{m.newText(kindSymbol, "@"+a.Key), made})
	}
	o.fields, err = graph.Splice(o.fields, 1+len(o.modifiers), change, added)
	return err
}

// variable returns the value of a variable, or nil. The object may be nil.
func (o *object) variable(name string) *value {
	if o == nil {
		return nil
	}
	if i := slices.IndexFunc(o.fields, func(v variable) bool { return v.fieldName() == name }); i >= 0 {
		return o.fields[i].value
	}
	return nil
}
