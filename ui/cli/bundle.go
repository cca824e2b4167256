package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"savescope/engine/bundle"
	"savescope/engine/registry"
	"savescope/engine/slot"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// bundleCommand is "savescope bundle".
type bundleCommand struct {
	console
	nodes *nodeFinder

	output string
	slots  []string
	asJSON bool
}

func (cmd *bundleCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "bundle PATH... -o OUT",
		Short: "Put saves and their history in one file, for a bug report",
		Args:  argCount(1, math.MaxInt),
		Long: "Write slots, sets or folders to one file, with every version, label and alert.\n" +
			"It has no key, password or peer, and an encrypted save stays encrypted.\n" +
			"On any machine, the file serves as a read-only PATH for the screen and for every command that reads.",
		Example: "  savescope bundle ~/saves/slot1.sav -o bug.zip\n" +
			"  savescope bundle ~/playtest --slots 'ada/*.sav' -o bug.zip\n" +
			"  savescope diff bug.zip/slot1.sav@12",
	}
	c.Flags().StringVarP(&cmd.output, "output", "o", "",
		"write the bundle to `OUT`, or with - to standard output; it replaces only another bundle")
	c.Flags().StringArrayVar(&cmd.slots, "slots", nil, "take only the slots that match this `GLOB`; repeatable")
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *bundleCommand) run(c *cobra.Command, paths []string) error {
	if err := cmd.checkFlags(); err != nil {
		return err
	}
	for _, path := range paths {
		if cmd.nodes.bundles.holds(cmd.output, path) {
			return cmd.nodes.bundles.refuseOutput(cmd.output)
		}
	}
	if err := cmd.nodes.awaitNewest(c.Context(), copyWait, paths); err != nil {
		return err
	}
	h, scopes, err := cmd.findScopes(c.Context(), paths)
	if err != nil {
		return err
	}
	ctx, stop := untilStopped(c.Context())
	defer stop()
	node := h.Sharing()
	report, err := cmd.write(ctx, control.Bind(ctx, node), scopes)
	if err != nil && ctx.Err() != nil {
		err = errors.New("the bundle was stopped before its end; run the command again to make one")
	}
	if err := errors.Join(err, node.Close()); err != nil {
		return err
	}
	return cmd.print(report)
}

func (cmd *bundleCommand) checkFlags() error {
	switch err := slot.Globs(cmd.slots).Check(); {
	case err != nil:
		return UsageError{err}
	case cmd.output == "":
		return usage("say where the bundle goes, with -o OUT")
	case cmd.output == "-" && cmd.asJSON:
		return usage("--json and -o - cannot both have standard output")
	case cmd.output == "-" && term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("a bundle is not for a terminal; give -o a file, or pipe it")
	case cmd.output == "-":
		return nil
	}
	if err := bundle.CheckTarget(cmd.output); err != nil {
		return err
	}
	place, _, err := host.Find(cmd.nodes.home, cmd.output)
	if errors.Is(err, registry.ErrNotWatched) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("%s is in the watched folder %s, where it would be taken for a save and synced; "+
		"give -o a file outside it", cmd.output, place.Folder)
}

// findScopes returns the one node that has all of the paths, and their names there. It has that node record the
// latest saves.
func (cmd *bundleCommand) findScopes(ctx context.Context, paths []string) (first host.Host, scopes []string, _ error) {
	for i, path := range paths {
		if path == "" {
			return first, nil, usage("a path is empty")
		}
		h, _, err := cmd.nodes.find(ctx, path)
		if err != nil {
			return first, nil, err
		}
		if i == 0 {
			first = h
		} else if h.Folder != first.Folder {
			return first, nil, fmt.Errorf("%s and %s are in two watched folders; make a bundle of each", paths[0], path)
		}
		scope, err := withNode(ctx, cmd.nodes, path, func(node control.Node, name string) (string, error) {
			return name, cmd.checkScope(ctx, node, path, name)
		})
		if err != nil {
			return first, nil, err
		}
		scopes = append(scopes, scope)
	}
	return first, scopes, nil
}

// checkScope returns an error unless a path names some recorded saves.
func (cmd *bundleCommand) checkScope(ctx context.Context, node control.Node, path, name string) error {
	if parseSource(ctx, node, path, name).Version != "" {
		return fmt.Errorf("%s is one version, and a bundle has them all; leave out the @", path)
	}
	status, err := statusOf(ctx, node, path, name)
	switch {
	case err != nil:
		return err
	case len(status.Slots) == 0:
		return fmt.Errorf(`%s has no recorded save; "savescope status" says what is left out`, path)
	case status.Unread > 0:
		cmd.log.line("left out of %s: %s that the node has not read yet", path, words.Count(status.Unread, "file"))
	}
	return nil
}

func (cmd *bundleCommand) write(ctx context.Context, node control.Bound, scopes []string) (bundle.Report, error) {
	choice, err := bundle.Choose(node, scopes, cmd.slots)
	if err != nil {
		return bundle.Report{}, err
	}
	total, told := choice.Versions(), time.Now()
	if total == 0 {
		what := words.Join(" that matches ", "no recorded save", strings.Join(cmd.slots, " or "))
		return bundle.Report{}, fmt.Errorf(`there is %s; "savescope status" lists the slots`, what)
	}
	for _, set := range choice.Ungrouped {
		cmd.log.line("the set %s is not in the bundle as one save; its chosen files go in by themselves", set)
	}
	writer := bundle.Writer{Node: node, Choice: choice, Progress: func(done int) {
		if time.Since(told) > progressEvery {
			told = time.Now()
			cmd.log.line("bundled %d of %d versions", done, total)
		}
	}}
	if cmd.output != "-" {
		return writer.WriteFile(ctx, cmd.output)
	}
	out := bufio.NewWriter(cmd.out.file)
	report, err := writer.Write(ctx, out)
	return report, errors.Join(err, out.Flush())
}

func (cmd *bundleCommand) print(report bundle.Report) error {
	for _, v := range report.Unread[:min(len(report.Unread), lossesShown)] {
		cmd.log.line("%s@%d cannot be read: %s", v.Slot, v.Version, v.Cause)
	}
	if len(report.Unread) > 0 {
		cmd.log.line(`the bundle lacks the bytes of %s; "savescope verify" checks history`,
			words.Count(len(report.Unread), "version"))
	}
	if cmd.asJSON {
		return printJSON(cmd.out, report, true)
	}
	cmd.log.line("wrote %s (%s): %s of %s", cmd.output, words.Size(report.Bytes),
		words.Count(report.Versions, "version"), words.Count(report.Slots, "slot"))
	return nil
}
