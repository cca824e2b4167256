package overwrite

import (
	"slices"
	"strings"

	"savescope/engine/tree"
)

// trend is how a field has behaved in a slot's recent versions. Health goes up and down, and a player comes back
// to the same places; a count of days only rises.
type trend struct {
	rises, falls int
	returns      bool // it has come back to an earlier value; of a list, it has both gained and lost elements

	values []string // that it has had
	ops    []tree.Op
}

// steadiness is the weight of a fall in a number that has only ever risen.
func (h trend) steadiness() float64 {
	if h.falls > 0 || h.rises < 3 {
		return 0
	}
	return float64(h.rises)
}

// trendKey is a change's path, but that of the list for an element that came or went.
func trendKey(c tree.Change) string {
	if at := strings.LastIndexByte(c.Path, '['); c.Op != tree.Modify && at >= 0 && strings.HasSuffix(c.Path, "]") {
		return c.Path[:at] + "[]"
	}
	return c.Path
}

// trendsOf goes back in time from the newest version.
func trendsOf(newest *tree.Node, earlier []Earlier) map[string]*trend {
	trends, later := map[string]*trend{}, newest
	for _, e := range earlier {
		before := e.Open().Tree
		if before == nil {
			break
		}
		for _, c := range tree.Diff(before, later) {
			key := trendKey(c)
			if trends[key] == nil {
				trends[key] = &trend{}
			}
			trends[key].note(c)
		}
		later = before
	}
	return trends
}

func (h *trend) note(c tree.Change) {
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
