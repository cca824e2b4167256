package cli

import (
	"cmp"
	"fmt"

	"savescope/engine/inspect"
	"savescope/ui/internal/words"
)

// diffSummary is the JSON of diff --summary.
type diffSummary struct {
	Subtrees []subtree        `json:"subtrees"`
	Total    int              `json:"total"`
	Muted    int              `json:"muted"`
	ByField  bool             `json:"by_field"`
	Files    []fileDifference `json:"files,omitzero"`
}

type subtree struct {
	File string `json:"file,omitempty"` // in a set
	inspect.Subtree
}

// summaryView counts the changes by subtree.
type summaryView struct {
	console
	mute   []string
	report diffSummary
}

func (v *summaryView) compare(file string, before, after *inspect.Save) (fileDiff, error) {
	c, found := compareValues(before, after, v.mute)
	subtrees := c.Subtrees()
	for _, s := range subtrees {
		v.report.Subtrees = append(v.report.Subtrees, subtree{file, s})
	}
	v.report.Total += len(c.Changes)
	v.report.Muted += c.Muted
	v.report.ByField = v.report.ByField && c.ByField()
	found.print = func(indent string) { v.print(indent, subtrees) }
	return found, nil
}

func (v *summaryView) print(indent string, subtrees []inspect.Subtree) {
	const mostRows = 30
	var rows [][]string
	for _, s := range subtrees[:min(len(subtrees), mostRows)] {
		size := ""
		if s.OldBytes != s.NewBytes {
			size = words.Size(s.OldBytes) + " → " + words.Size(s.NewBytes)
		}
		kinds := words.Join(", ", countIfAny(s.Changed, "changed"), countIfAny(s.Added, "added"),
			countIfAny(s.Removed, "removed"), countIfAny(s.Moved, "moved"))
		rows = append(rows, []string{indent + cmp.Or(s.Path, wholeSave), words.Count(s.Changes, "change"), kinds, size})
	}
	v.out.table(rows)
	if more := len(subtrees) - mostRows; more > 0 {
		v.out.line("%sand %d more, which --json lists", indent, more)
	}
}

// wholeSave stands for the empty path.
const wholeSave = "(the whole save)"

func countIfAny(count int, what string) string {
	if count == 0 {
		return ""
	}
	return fmt.Sprintf("%d %s", count, what)
}

func (v *summaryView) printJSON(files []fileDifference) error {
	v.report.Files = files
	return printJSON(v.out, v.report, true)
}
