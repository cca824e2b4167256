package nrbf

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/graph"
	"savescope/engine/tree"
)

const pairClass = "System.Collections.Generic.KeyValuePair`2"

var errUnknownElements = errors.New("it is empty, and the save does not say what type its elements would have")

// giveArray adds the member that an empty set or dictionary leaves out.
func (m *maker) giveArray(o *graphObject) error {
	if o.class == nil || o.class.items != "" {
		return nil
	}
	class := *o.class.definition
	arguments := typeArguments(class.name)
	if !strings.HasPrefix(class.name, "System.Collections.") || len(arguments) == 0 || class.types == nil {
		return errUnknownElements
	}
	element := arguments[0]
	if o.class.shape == shapeDictionary {
		element = typeArgument{name: pairClass + class.name[strings.IndexByte(class.name, '['):]}
	}
	class.members = append(slices.Clip(class.members), o.class.lacks)
	class.types = append(slices.Clip(class.types), typeNamed(element.name+"[]", element.library))
	o.class, o.values = newClass(class), append(o.values, emptyArray(element.declared()))
	return nil
}

// sibling returns the value that a new element of an array is modelled on: one that has the fields which are given.
// Where the array holds any object, it is null unless all are of one type.
func sibling(values []graphValue, declared declaredType, v edit.Value) graphValue {
	found := null
	for _, each := range values {
		switch {
		case each.object == nil && each.primitive == 0:
		case found.isNull(), !hasFields(found, v.Node) && hasFields(each, v.Node):
			found = each
		case declared.binary == binaryObject && typeOf(each) != typeOf(found) && v.Node.Kind != tree.Object:
			return null
		}
	}
	if declared.binary == binaryObject && found.object.isString() != (v.Node.Kind == tree.String) {
		return null
	}
	return found
}

func hasFields(v graphValue, given *tree.Node) bool {
	if given.Kind != tree.Object || v.object == nil || v.object.class == nil {
		return given.Kind != tree.Object
	}
	class := v.object.class
	return !slices.ContainsFunc(given.Children, func(field tree.Node) bool {
		if field.Key == graph.TypeKey {
			return field.Text != class.name
		}
		return !slices.Contains(class.members, field.Key)
	})
}

// typeOf tells the types of boxed values apart.
func typeOf(v graphValue) string {
	switch {
	case v.object == nil:
		return fmt.Sprint(v.primitive)
	case v.object.class != nil:
		return v.object.class.name
	case v.object.isString():
		return "string"
	}
	return "array"
}

// column is the place of a collection's keys, or of its values.
type column struct {
	declared declaredType
	siblings []graphValue
}

func (m *maker) makeFor(c column, v newValue) (graphValue, error) {
	if v.Stored != nil {
		return m.makeNew(v, c.declared, null)
	}
	return m.make(v.Value, c.declared, sibling(c.siblings, c.declared, v.Value))
}

// newElements makes what is added to a collection. It has keys only if the collection has an array for them.
func (m *maker) newElements(
	o *graphObject, c, like contents, node *tree.Node, change children,
) (keys, items []graphValue, err error) {
	keyColumn, itemColumn := column{}, column{c.items.stored.element, like.items.values}
	var pair *classInfo
	if c.keys != nil {
		keyColumn = column{c.keys.stored.element, like.keys.values}
	} else if o.isTable() {
		if pair, keyColumn, itemColumn = pairColumns(itemColumn); pair == nil {
			return nil, nil, errUnknownElements
		}
	}
	for _, a := range change.Add {
		var key graphValue
		if o.isTable() {
			if key, err = m.newKey(&a, node, keyColumn); err != nil {
				return nil, nil, fmt.Errorf("its key: %w", err)
			}
		}
		item, err := m.makeFor(itemColumn, a)
		if err != nil {
			return nil, nil, err
		}
		if pair != nil {
			item = graphValue{object: newInstance(pair, []graphValue{key, item})}
		}
		keys, items = append(keys, key), append(items, item)
	}
	return keys, items, nil
}

// pairColumns takes apart the entries of a dictionary. The class is nil if it cannot be known.
func pairColumns(pairs column) (class *classInfo, keys, values column) {
	for _, pair := range pairs.siblings {
		if pair.isPair() && pair.object.class.members[0] == "key" {
			class = pair.object.class
			keys.siblings = append(keys.siblings, pair.object.member("key"))
			values.siblings = append(values.siblings, pair.object.member("value"))
		}
	}
	arguments := typeArguments(pairs.declared.name)
	if !strings.HasPrefix(pairs.declared.name, pairClass) || len(arguments) != 2 {
		return nil, keys, values
	}
	keys.declared, values.declared = arguments[0].declared(), arguments[1].declared()
	if class == nil {
		class = newClass(classDefinition{
			record: recordTypedSystemClass, name: pairs.declared.name,
			members: []string{"key", "value"}, types: []declaredType{keys.declared, values.declared},
		})
	}
	return class, keys, values
}

// newKey returns the key of a table's new entry, and leaves its value in the addition.
func (m *maker) newKey(a *newValue, table *tree.Node, keys column) (graphValue, error) {
	if a.Stored != nil {
		return a.Stored.Key, nil
	}
	key, item, err := graph.Entry(table, a.Addition)
	if err != nil {
		return null, err
	}
	a.Value = item
	hasTextKeys := len(keys.siblings) > 0 && keys.siblings[0].object.isString()
	isText := keys.declared.binary == binaryString || hasTextKeys || key.Node.Kind == tree.Null
	if table.Kind == tree.Object && isText {
		key = edit.Value{Node: &tree.Node{Kind: tree.String, Text: a.Key}}
	}
	if key.Node.Kind == tree.Null {
		return null, errors.New("it cannot be null")
	}
	return m.makeFor(keys, newValue{Addition: edit.Addition{Value: key}})
}

// hasUsualComparer reports whether a collection compares its keys as their own type does.
func hasUsualComparer(o *graphObject) bool {
	for _, member := range []string{"Comparer", "comparer", "KeyComparer"} {
		if comparer := o.member(member).object; comparer != nil && comparer.class != nil {
			return strings.HasPrefix(comparer.class.name, "System.Collections.")
		}
	}
	return true
}

// sortEntries puts a SortedList in order, since the runtime takes it as it is stored.
func (m *maker) sortEntries(o *graphObject, keys, items []graphValue) error {
	type entry struct {
		number    *big.Rat
		key, item graphValue
	}
	entries := make([]entry, len(keys))
	for i, key := range keys {
		number := key
		if key.object != nil && key.object.class != nil {
			number = key.object.member("value__")
		}
		p := m.parserAt(number.n)
		if number.primitive != 0 && hasUsualComparer(o) {
			if kind, text := p.spell(number.primitive); kind == tree.Number {
				entries[i].number, _ = new(big.Rat).SetString(text)
			}
		}
		if entries[i].number == nil {
			return errors.New("it is a SortedList, and only the game knows the order of keys that are no numbers")
		}
		entries[i].key, entries[i].item = key, items[i]
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.number.Cmp(b.number) })
	for i, e := range entries {
		keys[i], items[i] = e.key, e.item
	}
	return nil
}

// countDuplicates counts the keys that their set or dictionary has already. Under a comparer that we do not know,
// letter case is taken not to matter.
func (m *maker) countDuplicates(streams []*storedStream) (count int) {
	for _, s := range streams {
		if root := s.holder.values[0].object; root != nil {
			for o := range reachableFrom(root) {
				count += m.duplicatesIn(o)
			}
		}
	}
	return count
}

func (m *maker) duplicatesIn(o *graphObject) int {
	c, ok := m.contents(o)
	if !ok || o.class == nil || !o.class.unique && !o.isTable() {
		return 0
	}
	array := c.items
	if c.keys != nil {
		array = c.keys
	}
	if array.primitive == 0 && c.size > 2*len(array.values) { // it is mostly nulls, which no runtime writes
		return 0
	}
	seen, exact := map[string]bool{}, hasUsualComparer(o)
	for _, key := range m.inUse(array, 0, c.size) {
		if key.isPair() {
			key = key.object.member("key")
		}
		seen[m.signature(key, exact)] = true
	}
	return c.size - len(seen)
}

// signature is the same for two keys that are surely equal.
func (m *maker) signature(v graphValue, exact bool) string {
	o := v.object
	switch {
	case v.primitive != 0:
		return fmt.Sprintf("%d:%x", v.primitive, m.primitives(v.primitive, v.n, 1))
	case o.isString() && len(o.text) <= graph.SmallString && exact:
		return "=" + o.text
	case o.isString() && len(o.text) <= graph.SmallString:
		return "=" + strings.ToLower(o.text)
	case o == nil || o.class == nil || v.reference && !o.isScalar() || len(o.values) > graph.SmallObject:
		return fmt.Sprintf("%p", o)
	}
	parts := []string{o.class.name}
	for _, member := range o.values {
		member.reference = member.object != nil // so that it goes no deeper than an enum
		if member.reference && o.isScalar() {
			member = null
		}
		parts = append(parts, m.signature(member, exact))
	}
	return fmt.Sprintf("%q", parts)
}
