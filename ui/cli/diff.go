package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui/internal/words"
)

// difference is diff's JSON.
type difference struct {
	Changes []change `json:"changes"`
	Muted   int      `json:"muted"`
	ByField bool     `json:"by_field"`       // otherwise the changes are ranges of bytes
	Note    string   `json:"note,omitempty"` // which limit has made them less exact

	flat bool // It is too deep to be indented.
}

type change struct {
	File string        `json:"file,omitempty"` // in a set
	Op   tree.Op       `json:"op"`
	Path string        `json:"path"`
	Old  inspect.Plain `json:"old"`
	New  inspect.Plain `json:"new"`
}

// diffCommand is "savescope diff".
type diffCommand struct {
	console
	nodes *nodeFinder
	files *fileReader
	sets  *setReader

	mute   []string
	all    bool
	bound  byteBound
	asJSON bool
}

func (cmd *diffCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "diff FILE|SET [FILE|SET]",
		Short: "Say what changed between two saves, field by field",
		Args:  argCount(1, 2),
		Long: "Compare two saves, or one with its previous version. " +
			"Key order, indentation and layers make no difference.\n" +
			"Saves of an unknown format are compared by their bytes.\n" +
			"For a set, it lists the files that were added, removed or changed, and the fields in each.",
		Example: "  savescope diff slot1.sav\n  savescope diff slot1.sav@3 slot1.sav --mute '*.timestamp'",
	}
	passwordFlag(c)
	c.Flags().StringArrayVar(&cmd.mute, "mute", nil,
		"leave out changes to this `FIELD`, in which * stands for anything; repeatable")
	c.Flags().BoolVar(&cmd.all, "all", false, "include the fields that the folder's config mutes")
	cmd.bound.addFlag(c)
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *diffCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.nodes.awaitNewest(ctx, copyWait, args); err != nil {
		return err
	}
	before, after, err := cmd.sets.pair(ctx, args)
	if err != nil {
		return err
	}
	if after != nil {
		return cmd.diffSets(ctx, before, after)
	}
	files, err := cmd.files.pair(ctx, args)
	if err != nil {
		return err
	}
	if !cmd.all {
		cmd.mute = slices.Concat(cmd.mute, files[0].config.Mute, files[1].config.Mute)
	}
	comparison, err := cmd.compare(ctx, files)
	if err != nil {
		return err
	}
	return cmd.printDiff(comparison)
}

func (cmd *diffCommand) compare(ctx context.Context, files [2]file) (_ inspect.Comparison, err error) {
	var saves [2]*inspect.Save
	for i, f := range files {
		if saves[i], err = cmd.files.open(ctx, f); err != nil {
			return inspect.Comparison{}, err
		} else if s := saves[i]; s.Tree == nil && (s.Encrypted() || s.Decoder != "") {
			return inspect.Comparison{}, unreadableError(s)
		}
	}
	return inspect.Compare(saves[0], saves[1]).Mute(cmd.mute), nil
}

func (cmd *diffCommand) printDiff(c inspect.Comparison) (err error) {
	summary := c.Summary()
	if !c.ByField() {
		if c.Changes, err = c.ByteChanges(); err != nil {
			return err
		}
	}
	defer cmd.reportCutPaths(c.Changes)
	if !cmd.asJSON {
		cmd.out.changes(c, len(c.Changes))
		cmd.log.line("%s → %s: %s", c.Before.Name, c.After.Name, summary)
		return nil
	}
	report := difference{ByField: true}
	if c.Limited() {
		report.Note = summary
		cmd.log.line("%s → %s: %s", c.Before.Name, c.After.Name, summary)
	}
	cmd.addChanges(&report, "", c)
	err = printJSON(cmd.out, report, !report.flat)
	cmd.bound.reportJSON(cmd.log)
	return err
}

// addChanges adds a comparison to the JSON. Only one of a set's has a file.
func (cmd *diffCommand) addChanges(report *difference, file string, c inspect.Comparison) {
	plain := func(n *tree.Node) inspect.Plain { return inspect.Plain{Node: n, Abridger: cmd.bound.forJSON()} }
	report.Changes = slices.Grow(report.Changes, len(c.Changes))
	var indentation int64
	for _, one := range c.Changes {
		indentation += inspect.Indentation(one.Old) + inspect.Indentation(one.New)
		report.Changes = append(report.Changes, change{file, one.Op, one.Path, plain(one.Old), plain(one.New)})
	}
	report.Muted += c.Muted
	report.ByField = report.ByField && c.ByField()
	report.flat = report.flat || !mayIndent(indentation, c.Before, c.After)
}

func (cmd *diffCommand) reportCutPaths(changes []tree.Change) {
	cut := 0
	for _, c := range changes {
		if tree.IsCut(c.Path) {
			cut++
		}
	}
	if cut > 0 {
		const advice = `"savescope inspect FILE --json" shows what is above them`
		cmd.log.line("the start of %s is left out, where … stands; %s", words.Count(cut, "long path"), advice)
	}
}
