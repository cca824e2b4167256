package cli

import (
	"context"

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

// diffSets opens one pair of files at a time, and holds no node while it does.
func (cmd *diffCommand) diffSets(ctx context.Context, before, after *setArg) (differs bool, _ error) {
	changes := inspect.CompareSets(before.SetSave, after.SetSave)
	var old, current []*inspect.SetFile
	for i, c := range changes {
		if c.Op == api.FileChanged {
			old, current = append(old, &changes[i].Before), append(current, &changes[i].After)
		}
	}
	if err := cmd.sets.load(ctx, before, old); err != nil {
		return false, err
	}
	if err := cmd.sets.load(ctx, after, current); err != nil {
		return false, err
	}
	view, files := cmd.view(before.config.Mute, after.config.Mute), []fileDifference{}
	for _, c := range changes {
		found, err := cmd.compareFile(ctx, view, c, before, after)
		if err != nil {
			return false, err
		}
		differs = differs || found.differs
		entry := fileDifference{Name: c.Name, Op: c.Op, Changes: found.changes, ByField: found.byField}
		if found.limited {
			entry.Note = found.summary
		}
		files = append(files, entry)
		if !cmd.asJSON {
			cmd.out.line("%s %s: %s", words.FileSign(c.Op), c.Name, found.summary)
			found.print(fileIndent)
		}
	}
	if cmd.asJSON {
		return differs, view.printJSON(files)
	}
	summary := "no change"
	if cmd.schema && !differs {
		summary = "no change in the schema"
	} else if len(changes) > 0 {
		summary = "changes in " + words.Count(len(changes), "file")
	}
	cmd.log.line("%s → %s: %s", before.Name, after.Name, summary)
	return differs, nil
}

// compareFile takes a file that comes or goes for no change of schema: a world gains files as it is explored.
func (cmd *diffCommand) compareFile(
	ctx context.Context, view diffView, c inspect.FileChange, before, after *setArg,
) (fileDiff, error) {
	if c.Op != api.FileChanged {
		return fileDiff{summary: c.Summary(), differs: !cmd.schema, print: func(string) {}}, nil
	}
	return cmd.compare(ctx, view, c.Name, [2]file{
		{path: c.Before.Source().String(), data: c.Before.Data, config: before.config, source: c.Before.Source()},
		{path: c.After.Source().String(), data: c.After.Data, config: after.config, source: c.After.Source()},
	})
}
