package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"savescope/engine/inspect"
)

// diffView is one way to report what differs. It is given one pair of saves, or each pair of a set's files in turn.
type diffView interface {
	// compare takes the file's name if it is one of a set's.
	compare(file string, before, after *inspect.Save) (fileDiff, error)
	// printJSON prints all that has been compared. files is nil unless those were sets.
	printJSON(files []fileDifference) error
}

// fileDiff is what a view has found in one pair of saves.
type fileDiff struct {
	summary string
	changes int
	differs bool
	byField bool
	limited bool // the summary names a limit that has made it less exact
	print   func(indent string)
}

// diffCommand is "savescope diff".
type diffCommand struct {
	console
	nodes *nodeFinder
	files *fileReader
	sets  *setReader

	mute     []string
	all      bool
	summary  bool
	schema   bool
	exitCode bool
	bound    byteBound
	asJSON   bool
}

func (cmd *diffCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "diff FILE|SET [FILE|SET]",
		Short: "Say what changed between two saves, field by field",
		Args:  argCount(1, 2),
		Long: "Compare two saves, or one with its previous version. " +
			"Key order, indentation and layers make no difference.\n" +
			"A text of no known format is compared by its lines, and any other such save by its bytes.\n" +
			"For a set, it lists the files that were added, removed or changed, and the fields in each.",
		Example: "  savescope diff slot1.sav\n  savescope diff slot1.sav@3 slot1.sav --mute '*.timestamp'\n" +
			"  savescope diff slot1.sav@-5 slot1.sav --summary\n" +
			"  savescope diff last-release.sav this-build.sav --schema --exit-code",
	}
	passwordFlag(c)
	addDecoderFlag(c)
	c.Flags().StringArrayVar(&cmd.mute, "mute", nil,
		"leave out changes to this `FIELD`, in which * stands for anything; repeatable")
	c.Flags().BoolVar(&cmd.all, "all", false, "include the fields that the folder's config mutes")
	c.Flags().BoolVar(&cmd.summary, "summary", false, "count the changes by subtree, and show how each has grown")
	c.Flags().BoolVar(&cmd.schema, "schema", false,
		"list the fields that were added, removed, renamed or changed in type, whatever the values")
	c.Flags().BoolVar(&cmd.exitCode, "exit-code", false, "exit with 1 if the saves differ")
	cmd.bound.addFlag(c)
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *diffCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if cmd.summary && cmd.schema {
		return usage("give --summary or --schema, not both")
	}
	if err := cmd.nodes.awaitNewest(ctx, copyWait, args); err != nil {
		return err
	}
	before, after, err := cmd.sets.pair(ctx, args)
	if err != nil {
		return err
	}
	var differs bool
	if after != nil {
		differs, err = cmd.diffSets(ctx, before, after)
	} else {
		differs, err = cmd.diffFiles(ctx, args)
	}
	if err == nil && differs && cmd.exitCode {
		return ExitCode(exitFailed)
	}
	return err
}

// view takes the mute settings of both sides. A setting hides values that always change, so it hides no schema.
func (cmd *diffCommand) view(settings ...[]string) diffView {
	mute := cmd.mute
	if !cmd.all {
		mute = slices.Concat(mute, slices.Concat(settings...))
	}
	switch {
	case cmd.schema:
		return &schemaView{console: cmd.console, mute: cmd.mute}
	case cmd.summary:
		return &summaryView{console: cmd.console, mute: mute, report: diffSummary{ByField: true}}
	}
	return &changesView{
		console: cmd.console, mute: mute, bound: &cmd.bound, asJSON: cmd.asJSON, report: difference{ByField: true},
	}
}

func (cmd *diffCommand) diffFiles(ctx context.Context, args []string) (differs bool, _ error) {
	files, err := cmd.files.pair(ctx, args)
	if err != nil {
		return false, err
	}
	view := cmd.view(files[0].config.Mute, files[1].config.Mute)
	found, err := cmd.compare(ctx, view, "", files)
	if err != nil {
		return false, err
	}
	if cmd.asJSON {
		err = view.printJSON(nil)
	} else {
		found.print("")
	}
	if !cmd.asJSON || found.limited {
		cmd.log.line("%s → %s: %s", files[0].path, files[1].path, found.summary)
	}
	return found.differs, err
}

func (cmd *diffCommand) compare(
	ctx context.Context, view diffView, name string, files [2]file,
) (_ fileDiff, err error) {
	var saves [2]*inspect.Save
	for i, f := range files {
		if saves[i], err = cmd.files.open(ctx, f); err != nil {
			return fileDiff{}, err
		} else if s := saves[i]; s.Tree == nil && (s.Encrypted() || s.NeedsDecoder()) {
			return fileDiff{}, unreadableError(s)
		}
	}
	return view.compare(name, saves[0], saves[1])
}
