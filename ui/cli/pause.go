package cli

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// pauseCommand is "savescope pause" and "savescope resume".
type pauseCommand struct {
	console
	nodes  *nodeFinder
	resume bool // It is the command that ends a pause.

	asJSON bool
}

func (cmd *pauseCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "pause DIR",
		Short:   "Stop syncing, but keep recording",
		Example: "  savescope pause ~/saves",
		Long:    "End every link and close the port, until resume. Saves are still recorded. It lasts across restarts.",
	}
	if cmd.resume {
		c = &cobra.Command{
			Use:     "resume DIR",
			Short:   "Sync again after a pause",
			Example: "  savescope resume ~/saves",
		}
	}
	c.Args = argCount(1, 1)
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *pauseCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.nodes.bundles.refuse(args[0]); err != nil {
		return err
	}
	status, err := withNode(ctx, cmd.nodes, args[0], func(node control.Node, name string) (api.Status, error) {
		if name != "" {
			status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
			return status, cmp.Or(err, usage(`%s is part of a watched folder, which can only %s as a whole, with "%s"`,
				args[0], c.Name(), words.Command(c.Name(), status.Folder)))
		}
		changes := []config.Setting{{Key: "paused", Value: strconv.FormatBool(!cmd.resume)}}
		if _, err := control.Configure.Call(ctx, node, control.ConfigureRequest{Changes: changes}); err != nil {
			return api.Status{}, err
		}
		return control.Status.Call(ctx, node, control.StatusRequest{})
	})
	switch {
	case err != nil:
		return err
	case cmd.asJSON:
		return printJSON(cmd.out, status, true)
	case !cmd.resume:
		cmd.out.line(`paused: saves are recorded and not synced, until "%s"`, words.Command("resume", args[0]))
	case status.Running:
		cmd.out.line("syncing again")
	default:
		cmd.out.line("no longer paused; it syncs when its node starts")
	}
	return nil
}
