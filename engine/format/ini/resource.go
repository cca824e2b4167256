package ini

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"savescope/engine/format/internal/decode"
	"savescope/engine/format/internal/edit"
	"savescope/engine/format/internal/godot"
	"savescope/engine/layer/textenc"
	"savescope/engine/tree"
)

// isResource reports whether a tree is that of a .tres or a .tscn.
func isResource(root *tree.Node) bool {
	return len(root.Children) > 0 && slices.Contains([]string{"gd_resource", "gd_scene"}, root.Children[0].Key)
}

var errNoProperties = errors.New("only resource, a sub_resource and a node can have properties")

// hasProperties reports whether Godot reads keys in a section of a resource.
func hasProperties(at *edit.Place) bool {
	if at.Parent != nil && at.Parent.Node.Repeated {
		at = at.Parent
	}
	return slices.Contains([]string{"resource", godot.Internals, "node"}, at.Node.Key)
}

// checkRemoval refuses to remove what Godot cannot load a resource without.
func (e editor) checkRemoval(parent *edit.Place, child *tree.Node) error {
	if !isResource(e.src.Root) {
		return nil
	}
	key := strings.TrimPrefix(child.Key, "@")
	needed := parent.Parent == nil && (key == "resource" || key == "node" || strings.HasPrefix(key, "gd_"))
	if lineOf(e.src, child) == attribute {
		needed = slices.Contains([]string{"type", "id", "path", "name", "format"}, key)
	}
	if needed {
		return fmt.Errorf("without its %s, Godot could not load the resource", key)
	}
	return nil
}

// checkReferences refuses a changed resource that has a fault in its references which it did not have before.
func checkReferences(before *edit.Source, payload []byte) error {
	root, spans, err := decode.Record(Read, payload)
	if root == nil {
		return err // with no error, the caller finds that it does not read back
	}
	known := map[string]bool{}
	for _, fault := range referenceFaults(before) {
		known[fault] = true
	}
	for _, fault := range referenceFaults(&edit.Source{Data: textenc.Text(payload), Root: root, Spans: spans}) {
		if !known[fault] {
			return errors.New(fault)
		}
	}
	return nil
}

var reference = regexp.MustCompile(`(?:Ext|Sub)Resource\([^()\n]{0,200}\)`)

// referenceFaults looks at the text, since the tree leaves out the references that are the types of arrays.
func referenceFaults(src *edit.Source) (faults []string) {
	ends := map[[2]string]int{} // of each resource, by its list and its id
	for _, list := range []string{godot.Externals, godot.Internals} {
		resources := src.Root.Child(list)
		for i := 0; resources != nil && i < len(resources.Children); i++ {
			n := &resources.Children[i]
			id := godot.Attribute(n, "id")
			if _, taken := ends[[2]string{list, id}]; taken || id == "" || godot.Attribute(n, "type") == "" {
				faults = append(faults, fmt.Sprintf("the %s %q would lack a type, or an id of its own", list, id))
			}
			ends[[2]string{list, id}] = src.Layout(n).Member.To
		}
	}
	for _, at := range reference.FindAllIndex(src.Data, -1) {
		text := string(src.Data[at[0]:at[1]])
		list, id, _ := godot.ParseReference(text)
		if end, defined := ends[[2]string{list, id}]; !defined || end > at[0] {
			faults = append(faults, fmt.Sprintf("%s would then refer to no %s above it", text, list))
		}
	}
	return faults
}
