// Package schema compares the shapes of two saves, whatever their values: which fields they have, and of what types.
// No save states its schema, so the package infers it. It does no decoding and no I/O.
package schema

import (
	"slices"
	"strings"

	"savescope/engine/tree"
)

// Rename is the one kind of change that a diff of values lacks. A change of type is a tree.Modify.
const Rename tree.Op = "rename"

// Change is one difference in shape. In a path, [*] stands for every element of a list and * for any id.
type Change struct {
	Op   tree.Op `json:"op"`
	Path string  `json:"path"`
	From string  `json:"from,omitempty"` // the earlier path of a field that was renamed
	Old  string  `json:"old,omitempty"`  // a type, such as "number" or "number or string"
	New  string  `json:"new,omitempty"`
}

// Dialect is what a format cannot tell apart.
type Dialect struct {
	Markup bool // an empty object is an empty text, as in XML
	Tables bool // a list is an object with numbers for keys, as in Lua
}

// Diff lists the changes in shape. A null, an empty list and an empty object say nothing of what they may hold.
func Diff(before, after *tree.Node, dialect Dialect) []Change {
	d := differ{Dialect: dialect}
	d.compare("", samples{before}, samples{after})
	return d.changes
}

// samples are all the values that one field has in one save.
type samples []*tree.Node

func (s samples) ofKind(kind tree.Kind) samples {
	return slices.DeleteFunc(slices.Clone(s), func(n *tree.Node) bool { return n.Kind != kind })
}

func (s samples) children() (all samples) {
	for _, n := range s {
		for i := range n.Children {
			all = append(all, &n.Children[i])
		}
	}
	return all
}

func isRepeated(n *tree.Node) bool { return n.Repeated }

// unrepeated puts the elements of a name that is written several times in the place of their list.
func (s samples) unrepeated() (all samples) {
	for _, n := range s {
		if n.Repeated {
			all = append(all, samples{n}.children()...)
		} else {
			all = append(all, n)
		}
	}
	return all
}

type differ struct {
	Dialect
	changes []Change
}

var kindNames = map[tree.Kind]string{
	tree.Bool: "boolean", tree.Number: "number", tree.String: "string",
	tree.Object: "object", tree.List: "list", tree.Bytes: "bytes",
}

// typeOf returns "" for a value that shows no type.
func (d *differ) typeOf(n *tree.Node) string {
	switch {
	case n.Kind == tree.String && (n.IsNaN() || strings.TrimPrefix(n.Text, "-") == "Infinity"):
		return "" // It is how strict JSON spells such a number.
	case d.Markup && (n.Kind == tree.String && strings.TrimSpace(n.Text) == "" || isNil(n)):
		return ""
	case d.Tables && n.Branch():
		return "table"
	}
	return kindNames[n.Kind]
}

// isNil reports whether an element is XML's null.
func isNil(n *tree.Node) bool {
	return slices.ContainsFunc(n.Children, func(c tree.Node) bool { return strings.HasSuffix(c.Key, ":nil") })
}

func (d *differ) typed(s samples) samples {
	return slices.DeleteFunc(slices.Clone(s), func(n *tree.Node) bool { return d.typeOf(n) == "" })
}

// types names all the types that a field has, or returns "".
func (d *differ) types(s samples) string {
	var names []string
	for _, n := range s {
		if name := d.typeOf(n); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " or ")
}

func (d *differ) compare(path string, before, after samples) {
	if slices.ContainsFunc(before, isRepeated) || slices.ContainsFunc(after, isRepeated) {
		path, before, after = tree.Join(path, "[*]"), before.unrepeated(), after.unrepeated()
	}
	before, after = d.typed(before), d.typed(after)
	if len(before) == 0 || len(after) == 0 {
		return
	}
	if old, now := d.types(before), d.types(after); old != now {
		d.changes = append(d.changes, Change{Op: tree.Modify, Path: path, Old: old, New: now})
	}
	d.compareMembers(path, before.ofKind(tree.Object), after.ofKind(tree.Object))
	before, after = before.ofKind(tree.List).children(), after.ofKind(tree.List).children()
	if len(before) > 0 && len(after) > 0 {
		d.compare(tree.Join(path, "[*]"), before, after)
	}
}

func (d *differ) compareMembers(path string, before, after samples) {
	isRoot := path == ""
	if len(before) == 0 || len(after) == 0 {
		return
	}
	fields := fieldsOf(before, after)
	hasBefore := slices.ContainsFunc(fields, func(f *field) bool { return len(f.before) > 0 })
	hasAfter := slices.ContainsFunc(fields, func(f *field) bool { return len(f.after) > 0 })
	if !isRoot && (!hasBefore || !hasAfter) {
		return
	}
	fields = joinEntries(fields, isRoot)
	d.findRenames(fields)
	for _, f := range fields {
		inner := tree.Join(path, f.step)
		switch {
		case f.renamedTo != nil:
		case f.renamedFrom != nil:
			old := f.renamedFrom
			d.changes = append(d.changes, Change{
				Op: Rename, Path: inner, From: tree.Join(path, old.step),
				Old: d.named(old.before), New: d.named(f.after),
			})
			d.compare(inner, old.before, f.after)
		case f.isAdded():
			d.changes = append(d.changes, Change{Op: tree.Add, Path: inner, New: d.named(f.after)})
		case f.isRemoved():
			d.changes = append(d.changes, Change{Op: tree.Remove, Path: inner, Old: d.named(f.before)})
		default:
			d.compare(inner, f.before, f.after)
		}
	}
}

// named is types for a field that must be given one.
func (d *differ) named(s samples) string {
	if types := d.types(s); types != "" {
		return types
	}
	return "null"
}
