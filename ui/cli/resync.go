package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// resyncCommand is "savescope resync".
type resyncCommand struct {
	console
	nodes *nodeFinder

	asJSON bool
}

func (cmd *resyncCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "resync PATH",
		Short: "Compare with every peer afresh, and fetch snapshots",
		Args:  argCount(1, 1),
		Long: "Drop the bases that diffs apply to, compare with every connected peer afresh, " +
			"and fetch snapshots.\nSlots that are missing are refilled.",
		Example: "  savescope resync ~/saves",
	}
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *resyncCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	outcome, err := withNode(ctx, cmd.nodes, args[0], func(node control.Node, scope string) (api.Outcome, error) {
		return control.Resync.Call(ctx, node, control.ResyncRequest{Scope: scope})
	})
	if err != nil {
		return err
	}
	if cmd.asJSON {
		return printJSON(cmd.out, outcome, true)
	}
	cmd.out.line("resynced with %s", strings.Join(outcome.Peers, ", "))
	var rows [][]string
	for _, s := range words.BySave(outcome.Slots) {
		rows = append(rows, []string{s.Name + versionMark(s.Version), string(s.State), s.Detail})
	}
	cmd.out.table(rows)
	return nil
}
