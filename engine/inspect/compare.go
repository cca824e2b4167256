package inspect

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"savescope/engine/memory"
	"savescope/engine/tree"
)

// A comparison lists one change for so many bytes of max_memory. That leaves most of it to the two trees.
const memoryPerChange, leastChanges = 2 << 10, 10_000

// Comparison is what differs between two saves.
type Comparison struct {
	Before, After *Save // Before is nil where there was no file
	Changes       []tree.Change
	Muted         int  // how many more there are
	Coarse        bool // there were too many to list, so some objects or lists are one change as a whole
}

// Compare goes field by field where both saves can be decoded, and line by line where both are other text.
func Compare(before, after *Save) Comparison {
	c := Comparison{Before: before.ForViewing(), After: after.ForViewing()}
	if before != nil && c.Before.IsLines() != c.After.IsLines() { // lines and fields have nothing in common
		c = Comparison{Before: before, After: after}
	}
	if c.ByField() {
		most := max(cmp.Or(after.options.MaxMemory, memory.DefaultLimit)/memoryPerChange, leastChanges)
		c.Changes, c.Coarse = tree.DiffUpTo(c.Before.Tree, c.After.Tree, int(min(most, math.MaxInt32)))
	}
	return c
}

// Mute leaves out the changes to some fields.
func (c Comparison) Mute(patterns []string) Comparison {
	muted, all := tree.NewPatterns(patterns...), len(c.Changes)
	isMuted := func(change tree.Change) bool { return muted.Match(change.Path) }
	c.Changes = slices.DeleteFunc(slices.Clone(c.Changes), isMuted)
	c.Muted += all - len(c.Changes)
	return c
}

// ByField reports whether both saves could be decoded, to their ends.
func (c Comparison) ByField() bool { return c.Before != nil && c.unreadable() == nil }

// unreadable returns a save whose fields cannot be compared, or nil.
func (c Comparison) unreadable() *Save {
	for _, s := range []*Save{c.After, c.Before} {
		if s.Tree == nil || s.Damaged() {
			return s
		}
	}
	return nil
}

// Limited reports whether a limit has made the comparison less exact. Summary then says which.
func (c Comparison) Limited() bool {
	return c.Coarse || c.After.Refusal != nil || c.Before != nil && c.Before.Refusal != nil
}

// Summary says what differs, in a few words.
func (c Comparison) Summary() string {
	summary := c.summary()
	for _, s := range []*Save{c.After, c.Before} {
		if s != nil && s.Refusal != nil && !strings.Contains(summary, s.Refusal.Setting) {
			summary += fmt.Sprintf("; %s: %s", s.Name, s.Cause)
		}
	}
	return summary
}

func (c Comparison) summary() string {
	switch {
	case c.Before == nil:
		return "a new file of " + sizeText(len(c.After.Data))
	case bytes.Equal(c.Before.Data, c.After.Data):
		return "no change"
	case c.Coarse:
		return fmt.Sprintf("%s, with whole objects or lists as one; to list every field, raise max_memory",
			c.countText())
	case c.Muted > 0:
		return fmt.Sprintf("%s, %d muted", c.countText(), c.Muted)
	case len(c.Changes) > 0:
		return c.countText()
	case c.ByField():
		return "the bytes differ, but no field does"
	}
	return fmt.Sprintf("the bytes differ (%s → %s); %s has no fields to compare: %s",
		sizeText(len(c.Before.Data)), sizeText(len(c.After.Data)), c.unreadable().Name, c.unreadable().Unreadable())
}

// countText reads like "1 change" or "5,000 changes".
func (c Comparison) countText() string {
	if len(c.Changes) == 1 {
		return "1 change"
	}
	return humanize.Comma(int64(len(c.Changes))) + " changes"
}

// sizeText reads like "2.5 kB".
func sizeText(bytes int) string { return humanize.Bytes(uint64(bytes)) }
