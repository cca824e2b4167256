package cli

import (
	"savescope/engine/inspect"
	"savescope/engine/planner"
	"savescope/engine/replica"
	"savescope/ui/internal/words"
)

// previewSetConflict lists each file in which two sides differ, what becomes of it, and its first fields.
func previewSetConflict(p *printer, preview planner.SetPreview) {
	set, origin := preview.Set.Name, preview.Side.Origin
	amount := words.Count(len(preview.Files), "file")
	switch preview.Keep {
	case replica.Ours:
		p.line("%s on %s would be replaced by ours; they differ in %s", set, origin, amount)
	case replica.Merge:
		p.line("%s would be merged with the one from %s; they differ in %s", set, origin, amount)
	default:
		p.line("%s here would be replaced by the one from %s; they differ in %s", set, origin, amount)
	}
	for _, f := range preview.Files {
		p.line("%s: %s; %s", f.Name, words.SideFile(f.SideFile, origin), words.Fate(f.SideFile, preview.Keep))
		switch c := f.Conflict; {
		case f.Problem != nil:
			p.line("%s%s", fileIndent, f.Problem)
		case c == nil:
		case len(c.Fields) > 0:
			printConflictFields(p, f.Name, *c)
		case !c.ByField():
			p.line("%s%s", fileIndent, c.Summary())
		case words.OursStays(f.SideFile, preview.Keep):
			p.changesUnder(fileIndent, inspect.Compare(c.After, c.Before), shortPreviewRows)
		default:
			p.changesUnder(fileIndent, c.Comparison, shortPreviewRows)
		}
		p.notes(preview.Checksums[f.Name])
	}
}
