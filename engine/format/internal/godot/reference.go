package godot

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"savescope/engine/format/internal/edit"
	"savescope/engine/tree"
)

// The keys of a resource's lists: that of the other files which it uses, and that of the resources inside it.
const (
	Externals = "ext_resource"
	Internals = "sub_resource"
)

// ParseReference reads ExtResource("1") or SubResource( 1 ). It returns the key of the list that the id is in.
func ParseReference(text string) (list, id string, ok bool) {
	name, rest, _ := strings.Cut(text, "(")
	id, closed := strings.CutSuffix(rest, ")")
	switch name {
	case "ExtResource":
		list = Externals
	case "SubResource":
		list = Internals
	}
	return list, strings.Trim(id, ` "`), closed && list != ""
}

// Attribute returns the text of a resource's attribute, which has an @ if a property has its name.
func Attribute(resource *tree.Node, name string) string {
	for _, key := range []string{"@" + name, name} {
		if n := resource.Child(key); n != nil {
			return n.Text
		}
	}
	return ""
}

// ID returns what references call an element of a list of resources. A binary file names other files by position.
func ID(list *tree.Node, index int) string {
	return cmp.Or(Attribute(&list.Children[index], "id"), strconv.Itoa(index))
}

// MarkAttributes puts an @ before each of the first n members whose key a later one has too.
func MarkAttributes(members []tree.Node, n int) {
	const mostAttributes = 32
	n = min(n, len(members))
	for i := range min(n, mostAttributes) {
		for later := n; later < len(members); later++ {
			if members[later].Key == members[i].Key {
				members[i].Key = "@" + members[i].Key
				break
			}
		}
	}
}

var errRenumbered = errors.New("the two saves use the same id for different files")

// CheckMerge refuses to take a reference from a save in which its id stands for another file, and to give an id that
// other file.
func CheckMerge(ours *tree.Node, changes []edit.Change) error {
	paths := externalPaths(ours)
	others := map[*edit.Source]map[string]string{}
	for _, c := range changes {
		from := c.Value.From
		if from == nil {
			continue
		}
		if others[from] == nil {
			others[from] = externalPaths(from.Root)
		}
		theirs := others[from]
		renumbered := func(id string) bool { return paths[id] != "" && paths[id] != theirs[id] }
		inTable := len(c.At) > 1 && ours.Children[c.At[0]].Key == Externals
		if inTable && renumbered(ID(&ours.Children[c.At[0]], c.At[1])) || usesExternal(c.Value.Node, renumbered) {
			return &edit.PlaceError{At: c.At, Err: errRenumbered}
		}
	}
	return nil
}

func externalPaths(root *tree.Node) map[string]string {
	paths := map[string]string{}
	if list := root.Child(Externals); list != nil {
		for i := range list.Children {
			paths[ID(list, i)] = Attribute(&list.Children[i], "path")
		}
	}
	return paths
}

func usesExternal(n *tree.Node, wanted func(id string) bool) bool {
	for _, text := range []string{n.Key, n.Text} {
		if list, id, ok := ParseReference(text); ok && list == Externals && wanted(id) {
			return true
		}
	}
	for i := range n.Children {
		if usesExternal(&n.Children[i], wanted) {
			return true
		}
	}
	return false
}

// SplitNodePath takes /a/b:c:d apart.
func SplitNodePath(path string) (names, subnames []string, absolute bool) {
	nodes, properties, _ := strings.Cut(path, ":")
	names = strings.FieldsFunc(nodes, func(r rune) bool { return r == '/' })
	subnames = strings.FieldsFunc(properties, func(r rune) bool { return r == ':' })
	return names, subnames, strings.HasPrefix(path, "/")
}

// AppendPathPart adds the part at an index to a node path that has so many names before its subnames.
func AppendPathPart(path []byte, part string, index, names int) []byte {
	switch {
	case index >= names:
		path = append(path, ':')
	case index > 0:
		path = append(path, '/')
	}
	return append(path, part...)
}
