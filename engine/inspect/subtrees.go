package inspect

import (
	"cmp"
	"regexp"
	"slices"

	"savescope/engine/tree"
)

// Subtree counts the changes in one part of a save.
type Subtree struct {
	Path    string `json:"path"`
	Changes int    `json:"changes"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	Changed int    `json:"changed"`
	Moved   int    `json:"moved"`
	// Both are 0 where the size is not known.
	OldBytes int64 `json:"old_bytes"`
	NewBytes int64 `json:"new_bytes"`
}

// Subtrees counts the changes by the top-level fields that they are in, with the most changed first. A field that has
// most of many changes is counted by its own fields instead, if those are few. Each change is counted once.
func (c Comparison) Subtrees() (rows []Subtree) {
	all := changeGroup{}
	for _, change := range c.Changes {
		all.changes = append(all.changes, pendingChange{change.Op, tree.AnyElement(change.Path)})
	}
	if c.ByField() && len(c.Changes) > 0 {
		before, errBefore := c.Before.Measure()
		after, errAfter := c.After.Measure()
		if errBefore == nil && errAfter == nil { // The counts are right without the sizes.
			all.sizes = sizedPair{before, after}
		}
	}
	const manyChanges, fewFields = 10, 12
	for groups := all.split(); len(groups) > 0; groups = groups[1:] {
		g := groups[0]
		if len(g.changes) > manyChanges && 2*len(g.changes) > len(c.Changes) {
			parts := g.split()
			isNoField := func(part changeGroup) bool { return part.step == "" || part.step == anyElement }
			if len(parts) <= fewFields && !slices.ContainsFunc(parts, isNoField) {
				groups = append(groups, parts...)
				continue
			}
		}
		rows = append(rows, g.count())
	}
	slices.SortStableFunc(rows, func(a, b Subtree) int { return cmp.Compare(b.Changes, a.Changes) })
	return rows
}

const anyElement = "[*]"

// pendingChange has the part of its path that is below its group.
type pendingChange struct {
	op   tree.Op
	rest string
}

type changeGroup struct {
	path, step string // The step is the last of the path. It is empty for changes to the parent itself.
	changes    []pendingChange
	sizes      sizedPair
}

var firstStep = regexp.MustCompile(`^\.?("(?:\\.|[^"\\])*"|\[\*\]|[^.\[]*)`)

// split groups the changes by their next step.
func (g changeGroup) split() (parts []changeGroup) {
	places := map[string]int{}
	before, now := g.sizes.before.childByStep(), g.sizes.now.childByStep()
	for _, c := range g.changes {
		match := firstStep.FindStringSubmatch(c.rest)
		step := match[1]
		if _, known := places[step]; !known {
			places[step] = len(parts)
			part := changeGroup{path: g.path, step: step, sizes: g.sizes}
			if step != "" {
				part.path, part.sizes = tree.Join(g.path, step), sizedPair{before(step), now(step)}
			}
			parts = append(parts, part)
		}
		part := &parts[places[step]]
		part.changes = append(part.changes, pendingChange{c.op, c.rest[len(match[0]):]})
	}
	return parts
}

func (g changeGroup) count() Subtree {
	row := Subtree{Path: g.path, Changes: len(g.changes), OldBytes: g.sizes.before.Bytes, NewBytes: g.sizes.now.Bytes}
	for _, c := range g.changes {
		switch c.op {
		case tree.Add:
			row.Added++
		case tree.Remove:
			row.Removed++
		case tree.Modify:
			row.Changed++
		case tree.Move:
			row.Moved++
		}
	}
	return row
}
