package inspect

import (
	"slices"

	"savescope/engine/inspect/schema"
	"savescope/engine/tree"
)

// SchemaChanges compares the shapes of two saves that have trees, and counts the changes that are muted.
func SchemaChanges(before, after *Save, mute []string) (changes []schema.Change, muted int) {
	either := func(format string) bool { return before.Format == format || after.Format == format }
	changes = schema.Diff(before.Tree, after.Tree, schema.Dialect{Markup: either("xml"), Tables: either("lua")})
	patterns, all := tree.NewPatterns(mute...), len(changes)
	changes = slices.DeleteFunc(changes, func(c schema.Change) bool {
		return patterns.Match(c.Path) || c.From != "" && patterns.Match(c.From)
	})
	return changes, all - len(changes)
}
