package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
)

// movedCommand is "savescope moved".
type movedCommand struct {
	moves *moveTracker

	no bool
}

func (cmd *movedCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "moved OLD NEW",
		Short: "Give a moved folder the node that it had",
		Long: "Give the folder NEW the key, peers, settings and history of the node that had the folder OLD.\n" +
			"Most moves are recognised without this. When savescope is unsure, it prints this command for you.\n" +
			"OLD need not exist, and may also be the node's state directory. A node that NEW had is set aside.",
		Example: "  savescope moved /media/old/saves ~/saves\n  savescope moved --no ~/saves",
	}
	c.Flags().BoolVar(&cmd.no, "no", false, "say that the one folder given was not moved, and keeps its own node")
	c.Args = func(c *cobra.Command, args []string) error {
		switch {
		case slices.Contains(args, ""):
			return errors.New("the path is empty")
		case cmd.no && len(args) != 1:
			return errors.New("usage: savescope moved --no DIR")
		case cmd.no:
			return nil
		}
		return argCount(2, 2)(c, args)
	}
	c.RunE = cmd.run
	return c
}

func (cmd *movedCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if !cmd.no {
		return cmd.moves.move(ctx, args[0], args[1])
	}
	result, err := cmd.moves.registry.Prepare(args[0])
	err = errors.Join(err, cmd.moves.report(ctx, result))
	if err != nil {
		return err
	}
	return cmd.moves.registry.Decline(result.Folder)
}
