package cli

import (
	"slices"

	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// difference is diff's JSON.
type difference struct {
	Changes []change         `json:"changes"`
	Muted   int              `json:"muted"`
	ByField bool             `json:"by_field"`       // otherwise the changes are ranges of bytes
	Note    string           `json:"note,omitempty"` // which limit has made them less exact
	Files   []fileDifference `json:"files,omitzero"`
}

type change struct {
	File string        `json:"file,omitempty"` // in a set
	Op   tree.Op       `json:"op"`
	Path string        `json:"path"`
	Old  inspect.Plain `json:"old"`
	New  inspect.Plain `json:"new"`
}

// compareValues compares two saves by field, or else by their bytes. It leaves the fileDiff's print to the view.
func compareValues(before, after *inspect.Save, mute []string) (inspect.Comparison, fileDiff) {
	c := inspect.Compare(before, after).Mute(mute)
	found := fileDiff{summary: c.Summary(), byField: c.ByField(), limited: c.Limited()}
	if !c.ByField() {
		c.Changes = c.ByteChanges()
	}
	found.changes, found.differs = len(c.Changes), len(c.Changes) > 0
	return c, found
}

// changesView lists every change.
type changesView struct {
	console
	mute   []string
	bound  *byteBound
	asJSON bool

	report difference
	flat   bool // The report is too deep to be indented.
}

func (v *changesView) compare(file string, before, after *inspect.Save) (fileDiff, error) {
	c, found := compareValues(before, after, v.mute)
	found.print = func(indent string) { v.out.changesUnder(indent, c, len(c.Changes)) }
	if v.asJSON {
		v.add(file, c)
	}
	if found.limited && file == "" {
		v.report.Note = found.summary
	}
	v.reportCutPaths(c.Changes)
	return found, nil
}

func (v *changesView) add(file string, c inspect.Comparison) {
	plain := func(n *tree.Node) inspect.Plain { return inspect.Plain{Node: n, Abridger: v.bound.forJSON()} }
	report := &v.report
	report.Changes = slices.Grow(report.Changes, len(c.Changes))
	var indentation int64
	for _, one := range c.Changes {
		indentation += inspect.Indentation(one.Old) + inspect.Indentation(one.New)
		report.Changes = append(report.Changes, change{file, one.Op, one.Path, plain(one.Old), plain(one.New)})
	}
	report.Muted += c.Muted
	report.ByField = report.ByField && c.ByField()
	v.flat = v.flat || !mayIndent(indentation, c.Before, c.After)
}

func (v *changesView) printJSON(files []fileDifference) error {
	defer v.bound.reportJSON(v.log)
	v.report.Files = files
	return printJSON(v.out, v.report, !v.flat)
}

func (v *changesView) reportCutPaths(changes []tree.Change) {
	cut := 0
	for _, c := range changes {
		if tree.IsCut(c.Path) {
			cut++
		}
	}
	if cut > 0 {
		const advice = `"savescope inspect FILE --json" shows what is above them`
		v.log.line("the start of %s is left out, where … stands; %s", words.Count(cut, "long path"), advice)
	}
}
