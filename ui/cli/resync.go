package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/ui/control"
)

func (a *app) resyncCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "resync PATH", Short: "Compare with every peer afresh, and fetch snapshots", Args: takes(1, 1),
		Long:    "Drop the bases that diffs apply to, compare with every connected peer afresh, and fetch snapshots.\nSlots that are missing are refilled.",
		Example: "  savescope resync ~/saves",
	}
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		outcome, err := ask(ctx, a, args[0], func(node control.Node, scope string) (api.Outcome, error) {
			return control.Resync.Call(ctx, node, control.ResyncRequest{Scope: scope})
		})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(a.out, outcome, true)
		}
		a.out.line("resynced with %s", strings.Join(outcome.Peers, ", "))
		var rows [][]string
		for _, s := range outcome.Slots {
			rows = append(rows, []string{s.Name + versionMark(s.Version), string(s.State), s.Detail})
		}
		a.out.table(rows)
		return nil
	}
	return c
}
