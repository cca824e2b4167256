package defold

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// entry is a key and its value, as they are to be written.
type entry struct {
	key  key
	item item
	at   int // where a stored one was
}

// entries returns those of a table after the changes.
func (w *writer) entries(table item) ([]entry, error) {
	if table.From == nil {
		return w.typedEntries(table), nil
	}
	n := table.Node
	var entries []entry
	removes := false
	for i := range n.Children {
		child := table.Child(i)
		removes = removes || w.removed[child.Node]
		if member := table.From.Layout(child.Node).Member; member.To > 0 {
			entries = append(entries, entry{storedKey(child), w.changed(child), member.From})
		}
	}
	if !removes && len(w.added[n]) == 0 {
		slices.SortFunc(entries, func(a, b entry) int { return a.at - b.at })
		return entries, nil
	}
	return w.rearranged(n, entries)
}

// rearranged adds and removes entries of one of our tables. A list is numbered again.
func (w *writer) rearranged(table *tree.Node, stored []entry) (entries []entry, _ error) {
	additions := slices.Clone(w.added[table])
	slices.SortStableFunc(additions, func(a, b edit.Addition) int { return a.Before - b.Before })
	isList := table.Kind == tree.List || len(stored) == 0 && additions[0].Key == ""
	var like *tree.Node
	if isList {
		like = w.typical(table.Children[:len(stored)])
	}
	for i := 0; i <= len(stored); i++ {
		for ; len(additions) > 0 && (additions[0].Before <= i || i == len(stored)); additions = additions[1:] {
			a := additions[0]
			k, err := newKey(a, stored)
			if err != nil {
				return nil, err
			}
			entries = append(entries, entry{key: k, item: item{a.Value, like}})
		}
		if i < len(stored) && !w.removed[&table.Children[i]] {
			entries = append(entries, stored[i])
		}
	}
	if isList {
		number(entries)
	}
	return entries, nil
}

func number(entries []entry) {
	for i := range entries {
		entries[i].key = key{kind: typeNumber, number: uint64(i + 1)}
	}
}

// typedEntries returns those of a JSON object or list. Each takes the type that its model has for it.
func (w *writer) typedEntries(table item) (entries []entry) {
	model := table.like
	if model == nil {
		model = &tree.Node{}
	}
	usual := w.typical(model.Children)
	for i := range table.Node.Children {
		child := table.Child(i)
		e := entry{key: typedKey(child.Node.Key, nil), item: item{Value: child}}
		if table.Node.Kind == tree.List {
			e.item.like = usual
		} else if e.item.like = model.Child(child.Node.Key); e.item.like != nil {
			e.key = storedKey(edit.Value{Node: e.item.like, From: w.src})
		}
		entries = append(entries, e)
	}
	if table.Node.Kind == tree.List {
		number(entries)
	}
	return entries
}

// typical returns the last of some values if they all have one type, or else nil.
func (w *writer) typical(values []tree.Node) (model *tree.Node) {
	for i := range values {
		n := &values[i]
		if model != nil && !w.sameType(n, model) {
			return nil
		}
		model = n
	}
	return model
}

func (w *writer) sameType(a, b *tree.Node) bool {
	return formOf(w.src, a) == formOf(w.src, b) && w.src.Layout(a).Note == w.src.Layout(b).Note
}

// newKey returns the key of an addition.
func newKey(a edit.Addition, siblings []entry) (key, error) {
	switch {
	case a.Value.From != nil && a.Value.From.Member(a.Value.Node) == nil:
		return key{}, errors.New("one save has a table there, and the other a vector or a URL")
	case a.Value.From != nil:
		return storedKey(a.Value), nil
	}
	k := typedKey(a.Key, siblings)
	isOther := func(e entry) bool { return e.key.kind != typeHash }
	if k.kind == typeString && len(siblings) > 0 && !slices.ContainsFunc(siblings, isOther) {
		return key{}, fmt.Errorf("the keys there are hashes, so name it %q", spellHash(hashOf(a.Key)))
	}
	return k, nil
}

func storedKey(value edit.Value) key {
	r := newReader(value.From.Data, nil)
	r.At = value.From.Layout(value.Node).Member.From
	k, _ := r.entryHead()
	return k
}

// typedKey returns the key that a text stands for.
// A whole number is a number, unless the table has such a key as a text.
func typedKey(text string, siblings []entry) key {
	if hash, spelled := parseHash(text); spelled {
		return key{kind: typeHash, number: hash}
	}
	isNumeral := func(e entry) bool {
		_, ok := numberKey(string(e.key.text))
		return ok
	}
	if k, ok := numberKey(text); ok && !slices.ContainsFunc(siblings, isNumeral) {
		return k
	}
	return key{kind: typeString, text: []byte(text)}
}

func numberKey(text string) (key, bool) {
	n, err := strconv.ParseInt(text, 10, 64)
	k := key{kind: typeNumber, number: uint64(max(n, -n))}
	if n < 0 {
		k.kind = typeNegative
	}
	return k, err == nil && k.number <= math.MaxUint32 && k.String() == text
}
