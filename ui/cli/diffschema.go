package cli

import (
	"cmp"

	"savescope/engine/inspect"
	"savescope/engine/inspect/schema"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// schemaDifference is the JSON of diff --schema.
type schemaDifference struct {
	Changes []schemaChange   `json:"changes"`
	Muted   int              `json:"muted"`
	Files   []fileDifference `json:"files,omitzero"`
}

type schemaChange struct {
	File string `json:"file,omitempty"` // in a set
	schema.Change
}

// schemaView lists the changes in shape.
type schemaView struct {
	console
	mute   []string
	report schemaDifference
}

// compare fails for a save that it cannot read to its end, since "no change" would then be a guess. The exception is
// a set's file of an unknown format, such as a thumbnail.
func (v *schemaView) compare(file string, before, after *inspect.Save) (fileDiff, error) {
	isUnknown := func(s *inspect.Save) bool { return s.Tree == nil && s.Cause == "" }
	if file != "" && isUnknown(before) && isUnknown(after) {
		return fileDiff{summary: "not compared, since " + after.Unreadable(), print: func(string) {}}, nil
	}
	for _, s := range []*inspect.Save{before, after} {
		if s.Tree == nil || s.Damaged() || s.Refusal != nil {
			return fileDiff{}, unreadableError(s)
		}
	}
	changes, muted := inspect.SchemaChanges(before, after, v.mute)
	for _, c := range changes {
		v.report.Changes = append(v.report.Changes, schemaChange{file, c})
	}
	v.report.Muted += muted
	summary := "no change in the schema"
	if len(changes) > 0 {
		summary = words.Count(len(changes), "change") + " in the schema"
	}
	return fileDiff{
		summary: words.Join(", ", summary, countIfAny(muted, "muted")), byField: true,
		changes: len(changes), differs: len(changes) > 0, print: func(indent string) { v.print(indent, changes) },
	}, nil
}

func (v *schemaView) print(indent string, changes []schema.Change) {
	var rows [][]string
	for _, c := range changes {
		path := cmp.Or(c.Path, wholeSave)
		switch c.Op {
		case tree.Add:
			rows = append(rows, []string{indent + "+ " + path, "added", c.New})
		case tree.Remove:
			rows = append(rows, []string{indent + "- " + path, "removed", c.Old})
		case schema.Rename:
			rows = append(rows, []string{indent + "> " + c.From + " → " + path, "renamed", c.New})
		default:
			rows = append(rows, []string{indent + "~ " + path, "changed type", c.Old + " → " + c.New})
		}
	}
	v.out.table(rows)
}

func (v *schemaView) printJSON(files []fileDifference) error {
	v.report.Files = files
	return printJSON(v.out, v.report, true)
}
