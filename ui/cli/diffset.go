package cli

import (
	"context"
	"slices"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/ui/internal/words"
)

// fileDifference is one file in diff's JSON for a set.
type fileDifference struct {
	Name    string     `json:"name"`
	Op      api.FileOp `json:"op"`
	Changes int        `json:"changes"`
	ByField bool       `json:"by_field"`
	Note    string     `json:"note,omitempty"`
}

// setDifference is diff's JSON for a set.
type setDifference struct {
	difference
	Files []fileDifference `json:"files"`
}

// diffSets opens one pair of files at a time, and holds no node while it does.
func (cmd *diffCommand) diffSets(ctx context.Context, before, after *setArg) error {
	changes := inspect.CompareSets(before.SetSave, after.SetSave)
	var old, current []*inspect.SetFile
	for i, c := range changes {
		if c.Op == api.FileChanged {
			old, current = append(old, &changes[i].Before), append(current, &changes[i].After)
		}
	}
	if err := cmd.sets.load(ctx, before, old); err != nil {
		return err
	}
	if err := cmd.sets.load(ctx, after, current); err != nil {
		return err
	}
	if !cmd.all {
		cmd.mute = slices.Concat(cmd.mute, before.config.Mute, after.config.Mute)
	}
	report := setDifference{difference: difference{ByField: true}}
	for _, c := range changes {
		if err := cmd.compareFile(ctx, &c, before, after); err != nil {
			return err
		}
		if err := cmd.reportFile(c, &report); err != nil {
			return err
		}
	}
	if cmd.asJSON {
		defer cmd.bound.reportJSON(cmd.log)
		return printJSON(cmd.out, report, !report.flat)
	}
	summary := "no change"
	if len(changes) > 0 {
		summary = "changes in " + words.Count(len(changes), "file")
	}
	cmd.log.line("%s → %s: %s", before.Name, after.Name, summary)
	return nil
}

// compareFile gives a file that has changed its Fields.
func (cmd *diffCommand) compareFile(ctx context.Context, c *inspect.FileChange, before, after *setArg) error {
	if c.Op != api.FileChanged {
		return nil
	}
	comparison, err := cmd.compare(ctx, [2]file{
		{path: c.Before.Source().String(), data: c.Before.Data, config: before.config, source: c.Before.Source()},
		{path: c.After.Source().String(), data: c.After.Data, config: after.config, source: c.After.Source()},
	})
	c.Fields = &comparison
	return err
}

// reportFile prints one file's changes, or adds them to the JSON.
func (cmd *diffCommand) reportFile(c inspect.FileChange, report *setDifference) (err error) {
	entry, summary := fileDifference{Name: c.Name, Op: c.Op}, c.Summary()
	if !cmd.asJSON {
		cmd.out.line("%s %s: %s", words.FileSign(c.Op), c.Name, summary)
	}
	if c.Fields != nil {
		fields := *c.Fields
		if entry.ByField = fields.ByField(); !entry.ByField {
			if fields.Changes, err = fields.ByteChanges(); err != nil {
				return err
			}
		}
		if fields.Limited() {
			entry.Note = summary
		}
		entry.Changes = len(fields.Changes)
		if cmd.asJSON {
			cmd.addChanges(&report.difference, c.Name, fields)
		} else {
			cmd.out.changesUnder(fileIndent, fields, entry.Changes)
		}
		cmd.reportCutPaths(fields.Changes)
	}
	report.Files = append(report.Files, entry)
	return nil
}
