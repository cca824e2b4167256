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

func (a *app) pauseCommand() *cobra.Command {
	return a.pausing(true, &cobra.Command{
		Use: "pause DIR", Short: "Stop syncing, but keep recording", Example: "  savescope pause ~/saves",
		Long: "End every link and close the port, until resume. Saves are still recorded. It lasts across restarts.",
	})
}

func (a *app) resumeCommand() *cobra.Command {
	return a.pausing(false, &cobra.Command{Use: "resume DIR", Short: "Sync again after a pause", Example: "  savescope resume ~/saves"})
}

func (a *app) pausing(paused bool, c *cobra.Command) *cobra.Command {
	c.Args = takes(1, 1)
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		status, err := ask(ctx, a, args[0], func(node control.Node, name string) (api.Status, error) {
			if name != "" {
				status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: name})
				return status, cmp.Or(err, usage(`%s is part of a watched folder, which can only %s as a whole, with "%s"`, args[0], c.Name(), words.Command(c.Name(), status.Folder)))
			}
			if _, err := control.Configure.Call(ctx, node,
				control.ConfigureRequest{
					Changes: []config.Setting{{Key: "paused", Value: strconv.FormatBool(paused)}},
				}); err != nil {
				return api.Status{}, err
			}
			return control.Status.Call(ctx, node, control.StatusRequest{})
		})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a.out, status, true)
		case paused:
			a.out.line(`paused: saves are recorded and not synced, until "%s"`, words.Command("resume", args[0]))
		case status.Running:
			a.out.line("syncing again")
		default:
			a.out.line("no longer paused; it syncs when its node starts")
		}
		return nil
	}
	return c
}
