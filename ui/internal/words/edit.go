package words

import (
	"fmt"

	"savescope/engine/format"
	"savescope/engine/tree"
)

// EditVerb names what an edit does.
func EditVerb(op format.Op) string {
	return [...]string{format.Set: "set", format.Add: "add", format.Remove: "remove"}[op]
}

// FieldEdit words the change of one field. The old value is nil if it is added, and the new one if it is removed.
func FieldEdit(path string, old, now *tree.Node, width int) string {
	spell := func(n *tree.Node) string {
		if n == nil {
			return "(none)"
		}
		return n.Summary(width)
	}
	return fmt.Sprintf("%s: %s → %s", path, spell(old), spell(now))
}
