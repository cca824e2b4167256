package inspect

import (
	"slices"

	"savescope/engine/api"
	"savescope/engine/tree"
)

// Conflict is a slot's two sides, and their common ancestor.
type Conflict struct {
	Comparison       // from ours to theirs
	Ancestor   *Save // nil if history has none
	Fields     []ConflictField
	rivals     int
	slot       string
	reader     Reader
}

// ConflictField is a field that one side or both have changed. A side that has not is nil.
type ConflictField struct {
	Path         string
	Ours, Theirs *tree.Change
}

// Clashes reports whether both sides changed the field, in different ways.
func (f ConflictField) Clashes() bool {
	if f.Ours == nil || f.Theirs == nil {
		return false
	} else if f.Ours.New == nil || f.Theirs.New == nil {
		return f.Ours.New != f.Theirs.New
	}
	return len(tree.Diff(f.Ours.New, f.Theirs.New)) > 0
}

// Columns describes the field in the ancestor, in ours and in theirs.
func (f ConflictField) Columns(width int) (columns [3]string) {
	value := func(c *tree.Change, n *tree.Node, none string) string {
		if n == nil {
			return none
		} else if c.Op == tree.Move {
			return "position " + n.Text
		}
		return n.Summary(width)
	}
	for side, c := range []*tree.Change{f.Ours, f.Theirs} {
		columns[side+1] = "="
		if c != nil {
			columns[0], columns[side+1] = value(c, c.Old, "absent"), value(c, c.New, "removed")
		}
	}
	return columns
}

// Conflict opens a slot's conflict with one of its rivals, or returns false if that is a delete.
func (r Reader) Conflict(s api.SlotStatus, rival api.Rival) (c Conflict, exists bool, err error) {
	if rival.SHA256.IsZero() {
		return c, false, nil
	}
	c.rivals, c.slot, c.reader = len(s.Rivals), s.Name, r
	c.Comparison, err = r.Replacing(s.Version, api.Source{Slot: s.Name, Version: rival.SHA256.String()})
	if err != nil {
		return c, false, err
	}
	history, err := r.Node.History(s.Name)
	i := slices.IndexFunc(history.Versions, func(v api.Version) bool { return v.Ancestor })
	if err != nil || i < 0 || rival.SHA256 != s.Rivals[0].SHA256 {
		return c, true, err
	}
	c.Ancestor, err = r.Fetch(Version(s.Name, history.Versions[i].Version))
	if err == nil && c.ByField() && c.Ancestor.Tree != nil {
		c.Fields = conflictFields(tree.Diff(c.Ancestor.Tree, c.Before.Tree), tree.Diff(c.Ancestor.Tree, c.After.Tree))
	}
	return c, true, err
}

// conflictFields lists the clashes first.
func conflictFields(ours, theirs []tree.Change) []ConflictField {
	fields, at := make([]ConflictField, len(ours)), make(map[string]int, len(ours))
	for i := range ours {
		fields[i], at[ours[i].Path] = ConflictField{Path: ours[i].Path, Ours: &ours[i]}, i
	}
	for i := range theirs {
		if j, both := at[theirs[i].Path]; both && fields[j].Theirs == nil {
			fields[j].Theirs = &theirs[i]
		} else {
			fields = append(fields, ConflictField{Path: theirs[i].Path, Theirs: &theirs[i]})
		}
	}
	clashes := slices.DeleteFunc(slices.Clone(fields), func(f ConflictField) bool { return !f.Clashes() })
	return append(clashes, slices.DeleteFunc(fields, ConflictField.Clashes)...)
}
