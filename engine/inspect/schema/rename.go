package schema

import (
	"cmp"
	"slices"
	"strings"

	"savescope/engine/tree"
)

// mostPairs bounds the search for renames in one object. Past it, fields are only added and removed.
const mostPairs = 10_000

// findRenames pairs the fields that one object has lost with those that it has gained, the most alike first.
func (d *differ) findRenames(fields []*field) {
	var removed, added []*field
	for _, f := range fields {
		if f.isRemoved() {
			removed = append(removed, f)
		} else if f.isAdded() {
			added = append(added, f)
		}
	}
	if len(removed) > mostPairs/max(1, len(added)) {
		return
	}
	type candidate struct {
		from, to *field
		likeness int
	}
	var candidates []candidate
	for _, from := range removed {
		for _, to := range added {
			if likeness := d.likeness(from, to); likeness > 0 {
				candidates = append(candidates, candidate{from, to, likeness})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, c := range candidates {
		if c.from.renamedTo == nil && c.to.renamedFrom == nil {
			c.from.renamedTo, c.to.renamedFrom = c.to, c.from
		}
	}
}

// What each sign of a rename weighs.
const (
	samePlace = 1 << iota
	similarName
	sameContent
	sameName
)

// likeness is 0 for two fields that are surely not one, or that show no sign of it.
func (d *differ) likeness(from, to *field) (weight int) {
	oldName, newName := bareName(from.key), bareName(to.key)
	if oldName == newName {
		return sameName
	}
	before, after := from.before[0], to.after[0]
	if d.types(samples{before}) != d.types(samples{after}) {
		return 0
	}
	if isSameContent(before, after) {
		weight += sameContent
	}
	const shortest = 2
	if min(len(oldName), len(newName)) >= shortest &&
		(strings.Contains(oldName, newName) || strings.Contains(newName, oldName)) {
		weight += similarName
	}
	if from.follows[0] == to.follows[1] && before.Kind != tree.Object {
		weight += samePlace
	}
	return weight
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", "@", "")

func bareName(key string) string {
	return separators.Replace(strings.TrimPrefix(strings.ToLower(key), "m_"))
}

// isSameContent is false for the values that many fields have by chance.
func isSameContent(a, b *tree.Node) bool {
	switch {
	case a.Kind == tree.List && len(a.Children) > 0 && len(b.Children) > 0:
		return isSameContent(&a.Children[0], &b.Children[0])
	case a.Kind == tree.Object:
		return shareMostKeys(a, b)
	}
	return a.Text == b.Text && a.Kind != tree.Bool && !slices.Contains([]string{"", "0", "0.0", "1", "null"}, a.Text)
}
