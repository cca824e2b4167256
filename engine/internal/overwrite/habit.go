package overwrite

import (
	"slices"
	"strings"

	"savescope/engine/tree"
)

// habit is how a field has behaved in a slot's recent versions. Health goes up and down, and a player comes back
// to the same places; a count of days only rises.
type habit struct {
	rises, falls int
	returns      bool // it has come back to an earlier value; of a list, it has both gained and lost elements

	values []string // that it has had
	ops    []tree.Op
}

// steadiness is the weight of a fall in a number that has only ever risen.
func (h habit) steadiness() float64 {
	if h.falls > 0 || h.rises < 3 {
		return 0
	}
	return float64(h.rises)
}

// habitKey is a change's path, but that of the list for an element that came or went.
func habitKey(c tree.Change) string {
	if at := strings.LastIndexByte(c.Path, '['); c.Op != tree.Modify && at >= 0 && strings.HasSuffix(c.Path, "]") {
		return c.Path[:at] + "[]"
	}
	return c.Path
}

// habitsOf goes back in time from the newest version.
func habitsOf(newest *tree.Node, earlier []Earlier) map[string]*habit {
	habits, later := map[string]*habit{}, newest
	for _, e := range earlier {
		before := e.Open().Tree
		if before == nil {
			break
		}
		for _, c := range tree.Diff(before, later) {
			key := habitKey(c)
			if habits[key] == nil {
				habits[key] = &habit{}
			}
			habits[key].note(c)
		}
		later = before
	}
	return habits
}

func (h *habit) note(c tree.Change) {
	const width = 200 // of a value, which is enough to tell it from others
	switch c.Op {
	case tree.Add, tree.Remove:
		if !slices.Contains(h.ops, c.Op) {
			h.ops = append(h.ops, c.Op)
		}
		h.returns = h.returns || len(h.ops) > 1
	case tree.Modify:
		h.returns = h.returns || slices.Contains(h.values, c.Old.Summary(width))
		h.values = append(h.values, c.New.Summary(width))
		if before, after, ok := numbers(c.Old, c.New); ok && after > before {
			h.rises++
		} else if ok {
			h.falls++
		}
	}
}
