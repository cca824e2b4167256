package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	slashpath "path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/query"
	"savescope/engine/slot"
	"savescope/ui/control"
	"savescope/ui/internal/loader"
	"savescope/ui/internal/words"
)

// bisection is bisect's JSON. A version that was not found is null.
type bisection struct {
	Slot     string `json:"slot"`
	LastGood *int   `json:"last_good"`
	FirstBad *int   `json:"first_bad"`
	Skipped  []int  `json:"skipped"` // between the two
}

// bisectCommand is "savescope bisect".
type bisectCommand struct {
	console
	nodes   *nodeFinder
	environ []string

	asJSON bool

	// These are set while the command runs.
	path    string
	history api.History
	loader  loader.Loader
}

func (cmd *bisectCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "bisect SLOT|SET [flags] -- COMMAND [ARG]... {file}",
		Short: "Find the first version that the game's own loader rejects",
		Long: "Run COMMAND, with no shell, on copies of a slot's versions, halving the range each time.\n" +
			"{file} stands for the copy's path. A set's other files lie beside it; for a SET, it is their folder.\n" +
			"As for \"git bisect run\", exit code 0 means good, 125 skip, and any other up to 127 bad. " +
			"A crash is bad too.\nAnything else stops the search.",
		Example: "  savescope bisect ~/saves/slot1.sav -- ./foundry --headless --load {file}",
		Args: func(c *cobra.Command, args []string) error {
			if c.ArgsLenAtDash() != 1 || len(args) < 2 {
				return fmt.Errorf("usage: %s", c.UseLine())
			}
			namesCopy := func(arg string) bool { return strings.Contains(arg, loader.Placeholder) }
			if !slices.ContainsFunc(args[2:], namesCopy) {
				return fmt.Errorf("put %s in the command's arguments, where the save's path goes", loader.Placeholder)
			}
			return argCount(1, 1)(c, args[:1])
		},
	}
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *bisectCommand) run(c *cobra.Command, args []string) error {
	ctx, stop := untilStopped(c.Context())
	defer stop()
	cmd.path, cmd.loader = args[0], loader.Loader{Command: args[1:], Environ: cmd.environ, Output: os.Stderr}
	versions, err := cmd.listVersions(ctx)
	if err != nil {
		return err
	}
	if name := slashpath.Base(cmd.history.Slot); cmd.loader.NameFor(name) != name {
		cmd.log.line("the copy is named %s, since a script could obey %s; as an argument by itself, %s keeps the name",
			cmd.loader.NameFor(name), name, loader.Placeholder)
	}
	found, err := query.Bisect(versions, func(version int) (query.Trial, error) { return cmd.try(ctx, version) })
	if ctx.Err() != nil {
		return errors.New("the search was stopped; no save was changed")
	} else if err != nil {
		return err
	}
	return errors.Join(cmd.report(found), cmd.whyNoAnswer(found))
}

// listVersions lists the versions that were in the slot, and the damaged ones, which a peer's slot never takes. The
// other side of a conflict and a game's .bak do not lead to this node's save.
func (cmd *bisectCommand) listVersions(ctx context.Context) (versions []int, err error) {
	if err := cmd.nodes.awaitNewest(ctx, copyWait, []string{cmd.path}); err != nil {
		return nil, err
	}
	cmd.history, err = withNode(ctx, cmd.nodes, cmd.path, func(node control.Node, name string) (api.History, error) {
		source := parseSource(ctx, node, cmd.path, name)
		history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: source.Slot})
		if err == nil && source.Version != "" { // The search ends with that version.
			var last api.Version
			last, err = history.Find(source.Version)
			isLater := func(v api.Version) bool { return v.Version > last.Version }
			history.Versions = slices.DeleteFunc(history.Versions, isLater)
		}
		return history, err
	})
	for _, v := range cmd.history.Versions {
		wasHeldBack := v.Damaged && !v.Conflict && !v.Backup
		if (v.InSlot || wasHeldBack) && !v.Deleted && !v.SHA256.IsZero() {
			versions = append(versions, v.Version)
		}
	}
	return versions, err
}

// try has let go of the node by the time that the command runs.
func (cmd *bisectCommand) try(ctx context.Context, version int) (query.Trial, error) {
	source := inspect.Version(cmd.history.Slot, version)
	var unreadable error
	save, err := withNode(ctx, cmd.nodes, cmd.path, func(node control.Node, _ string) (save loader.Save, _ error) {
		save, unreadable = cmd.load(cmd.nodes.reader(ctx, node), source)
		return save, ctx.Err()
	})
	if err != nil {
		return 0, err
	} else if unreadable != nil {
		cmd.log.line("%s is skipped: %s", source, unreadable)
		return query.TrialSkipped, nil //nolint:nilerr // The search goes on around it, and the result lists it.
	}
	result, err := cmd.loader.Try(ctx, save)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", source, err)
	}
	verdict := [...]string{query.TrialGood: "good", query.TrialBad: "bad", query.TrialSkipped: "skipped"}[result.Trial]
	cmd.log.line("%s is %s", source, words.Join(": ", verdict, result.How))
	return result.Trial, nil
}

// load reads a version, with the other files of its set as they were then.
func (cmd *bisectCommand) load(reader inspect.Reader, source api.Source) (loader.Save, error) {
	if cmd.history.Set == "" {
		name := slashpath.Base(source.Slot)
		data, err := reader.Node.Content(source)
		return loader.Save{Files: []api.FileContent{{Name: name, Data: data}}, Target: name}, err
	}
	set, err := reader.SetSave(source)
	if err == nil {
		err = reader.LoadAll(set)
	}
	dir := slashpath.Base(set.Dir) // Some games find a file by the name of its directory.
	save := loader.Save{Files: set.Contents(dir), Target: dir}
	for i, f := range set.Files {
		if slot.Fold(f.Name) == slot.Fold(source.Slot) {
			save.Target = save.Files[i].Name
		}
	}
	return save, err
}

func (cmd *bisectCommand) report(found query.Bisection) error {
	if cmd.asJSON {
		orNull := func(version int) *int {
			if version == 0 {
				return nil
			}
			return &version
		}
		report := bisection{cmd.history.Slot, orNull(found.LastGood), orNull(found.FirstBad), found.Skipped}
		return printJSON(cmd.out, report, true)
	}
	if found.LastGood == 0 || found.FirstBad == 0 {
		return nil
	}
	cmd.out.table([][]string{cmd.row("last good", found.LastGood), cmd.row("first bad", found.FirstBad)})
	if skipped := found.Skipped; len(skipped) > 0 {
		cmd.out.line("%s between them could not be tested, so it broke in one of @%d to @%d",
			words.Count(len(skipped), "version"), skipped[0], found.FirstBad)
	}
	return nil
}

func (cmd *bisectCommand) row(title string, version int) []string {
	v := cmd.history.Versions[slices.IndexFunc(cmd.history.Versions, func(v api.Version) bool {
		return v.Version == version
	})]
	name := inspect.Version(cmd.history.Slot, version).String()
	return []string{title, name, words.Clock(v.Time), words.Join("; ", v.Label, v.Cause)}
}

func (cmd *bisectCommand) whyNoAnswer(found query.Bisection) error {
	name, which := cmd.history.Slot, "version"
	if len(found.Skipped) > 0 {
		which = "version that could be tested"
	}
	switch {
	case found.LastGood == 0 && found.FirstBad == 0:
		return fmt.Errorf("no version of %s could be tested; check when the command exits with 125", name)
	case found.LastGood == 0:
		return fmt.Errorf("the oldest %s, %s@%d, is already bad; check that the command accepts a good save",
			which, name, found.FirstBad)
	case found.FirstBad == 0:
		return fmt.Errorf("the newest %s, %s@%d, is good; to search up to an earlier one, name it as SLOT@N",
			which, name, found.LastGood)
	}
	return nil
}
