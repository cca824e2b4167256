package pickle

import (
	"cmp"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

type field = graph.Field[value]

// view shows objects as a tree.
type view struct {
	b      *decode.Builder
	layout *graph.Layout[value]
}

func newView(b *decode.Builder, size int) *view {
	v := &view{b: b}
	v.layout = graph.NewLayout(b, v, size)
	return v
}

// add adds a pickle's tree to the builder.
func (v *view) add(root value, oneOfMany bool) {
	place := v.layout.Begin(root, oneOfMany)
	if root.object != nil {
		root.object.shown = place
	}
	v.layout.Finish()
}

// Show implements graph.Format.
func (v *view) Show(parent *graph.Place, i int, val value) {
	o := val.object
	switch {
	case v.IsSmall(val):
		v.Expand(val, parent.Child(i))
	case o.shown == nil:
		o.shown = v.layout.Enqueue(val, parent, i)
	case o.shape == shapeText && v.layout.Repeats(len(o.content.text)):
		v.Expand(val, parent.Child(i))
	default:
		v.layout.Refer(&parent.Node.Children[i], o.shown)
	}
}

// IsSmall implements graph.Format. What can change is never small, since it matters that it is shared.
func (v *view) IsSmall(val value) bool {
	room := graph.SmallObject
	return fits(val, &room)
}

func fits(v value, room *int) bool {
	if v.object == nil || v.is(shapeName) {
		return true
	}
	*room -= len(v.object.items)
	tooLarge := func(item value) bool { return !fits(item, room) }
	return v.is(shapeTuple) && *room >= 0 && !slices.ContainsFunc(v.object.items, tooLarge)
}

// Expand implements graph.Format.
func (v *view) Expand(val value, at *graph.Place) {
	val = val.scalar()
	o := val.object
	switch {
	case o == nil:
		at.Node.Kind, at.Node.Text = val.kind, val.text
	case o.shape == shapeName:
		v.layout.Note(at.Node, "$global", tree.String, o.name)
	case isRenPyLog(val):
		v.renPyLog(o, at)
	case o.shape == shapeDict:
		v.layout.Table(at, o.keys, o.values)
	case o.shape == shapeSet:
		v.set(at, o.items)
	case o.shape != shapeInstance:
		v.layout.List(at, o.items)
	case !v.collection(o, at):
		v.instance(o, at)
	}
}

// set puts a set's elements in order, since Python's own order changes with each run of the game.
func (v *view) set(at *graph.Place, items []value) {
	if !slices.ContainsFunc(items, func(item value) bool { return !v.IsSmall(item) }) {
		items = graph.Append(v.b, nil, items...)
		slices.SortFunc(items, compareSmall)
	}
	v.layout.List(at, items)
}

func compareSmall(a, b value) int {
	switch {
	case a.object != nil && b.object != nil:
		byName := cmp.Compare(a.object.name, b.object.name)
		return cmp.Or(byName, slices.CompareFunc(a.elements(), b.elements(), compareSmall))
	case a.object != nil:
		return 1
	case b.object != nil:
		return -1
	case a.kind == tree.Number && b.kind == tree.Number:
		return cmp.Or(cmp.Compare(len(a.text), len(b.text)), cmp.Compare(a.text, b.text))
	}
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.text, b.text))
}

// collections are the classes that show as plain lists and objects.
var collections = map[string]shape{
	"builtins.set": shapeSet, "builtins.frozenset": shapeSet, "collections.deque": shapeList,
	"collections.OrderedDict": shapeDict, "collections.defaultdict": shapeDict,
	"renpy.revertable.RevertableList": shapeList, "renpy.python.RevertableList": shapeList,
	"renpy.revertable.RevertableDict": shapeDict, "renpy.python.RevertableDict": shapeDict,
	"renpy.revertable.RevertableSet": shapeSet, "renpy.python.RevertableSet": shapeSet,
}

// collection shows an instance as its content. It returns false if that would hide something.
func (v *view) collection(o *object, at *graph.Place) bool {
	s, known := collections[o.name]
	args, state := o.content.elements(), o.state.elements()
	// A defaultdict's argument is the function that makes a missing value.
	bare := len(args) == 0 || len(args) == 1 && o.name == "collections.defaultdict"
	stateless := isEmpty(o.state)
	switch {
	case !known:
		return false
	case s == shapeDict && bare && stateless && len(o.items) == 0:
		v.layout.Table(at, o.keys, o.values)
	case len(o.keys) > 0:
		return false
	case s == shapeList && bare && stateless:
		v.layout.List(at, o.items)
	case s != shapeSet:
		return false
	case len(state) == 1 && state[0].is(shapeDict) && absorb(state[0], at): // Ren'Py saves the keys of a dict
		v.set(at, state[0].object.keys)
	case stateless && len(args) == 1 && args[0].is(shapeList) && absorb(args[0], at):
		v.set(at, args[0].object.items)
	case stateless && bare:
		v.set(at, o.items)
	default:
		return false
	}
	return true
}

// isEmpty reports whether a part of an instance is absent, or is a container with nothing in it.
func isEmpty(v value) bool {
	if v.is(shapeTuple) || v.is(shapeDict) {
		return len(v.object.items)+len(v.object.keys) == 0
	}
	return v == value{}
}

// absorb lets a container be shown as a part of the object at a place, unless it is shown somewhere already.
func absorb(v value, at *graph.Place) bool {
	if v.object.shown != nil {
		return false
	}
	v.object.shown = at
	return true
}

func (v *view) instance(o *object, at *graph.Place) {
	var fields []field
	add := func(name string, part value) {
		if !isEmpty(part) {
			fields = graph.Append(v.b, fields, field{Name: name, Value: part})
		}
	}
	add("$args", o.content)
	add("$keywords", o.keywords)
	if dicts, ok := attributeDicts(o.state); ok {
		for _, dict := range dicts {
			absorb(dict, at)
			fields = v.appendAttributes(fields, dict.object, "")
		}
	} else {
		add("$state", o.state)
	}
	if len(o.items) > 0 {
		add("$items", value{object: &object{shape: shapeList, items: o.items}})
	}
	if len(o.keys) > 0 {
		add("$entries", value{object: &object{shape: shapeDict, keys: o.keys, values: o.values}})
	}
	v.layout.Instance(at, o.name, fields)
}

// attributeDicts returns the dicts of a state that is an instance's __dict__, or that and its __slots__.
func attributeDicts(state value) (dicts []value, ok bool) {
	parts := []value{state}
	if state.is(shapeTuple) && len(state.object.items) == 2 && state.object.items[1].is(shapeDict) {
		parts = state.object.items
	}
	for _, part := range parts {
		if part == none {
			continue
		}
		if !part.is(shapeDict) || part.object.shown != nil || part.object.hasOddKeys {
			return nil, false
		}
		dicts = append(dicts, part)
	}
	return dicts, true
}

func (v *view) appendAttributes(fields []field, dict *object, prefix string) []field {
	for i, key := range dict.keys {
		fields = graph.Append(v.b, fields, field{Name: strings.TrimPrefix(key.text, prefix), Value: dict.values[i]})
	}
	return fields
}

const storePrefix = "store."

// isRenPyLog reports whether a value is what Ren'Py saves: the game's variables, and its log for rolling back.
func isRenPyLog(v value) bool {
	parts := v.elements()
	if len(parts) != 2 || !parts[0].is(shapeDict) || !parts[1].is(shapeInstance) {
		return false
	}
	class, variables := parts[1].object.name, parts[0].object
	isLog := class == "renpy.rollback.RollbackLog" || class == "renpy.python.RollbackLog"
	isOther := func(key value) bool { return !strings.HasPrefix(key.text, storePrefix) }
	return isLog && v.object.shown.IsRoot() && !slices.ContainsFunc(variables.keys, isOther)
}

// renPyLog shows the variables as a game's script names them. They go first, so that an object which the rollback log
// also has is shown under its variable.
func (v *view) renPyLog(o *object, at *graph.Place) {
	if !v.layout.Branch(at.Node, tree.Object, 2) {
		return
	}
	at.Node.Children[0].Key, at.Node.Children[1].Key = "store", "rollback"
	variables := o.items[0].object
	variables.shown = at.Child(0)
	v.layout.Instance(variables.shown, "", v.appendAttributes(nil, variables, storePrefix))
	v.layout.Drain()
	v.Show(at, 1, o.items[1])
}
