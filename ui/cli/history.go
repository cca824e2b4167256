package cli

import (
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// historyCommand is "savescope history".
type historyCommand struct {
	console
	nodes *nodeFinder

	asJSON bool
}

func (cmd *historyCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "history SLOT|SET",
		Short:   "List the versions of a slot or a set, oldest first",
		Args:    argCount(1, 1),
		Example: "  savescope history ~/saves/slot1.sav\n  savescope history ~/saves/world1",
	}
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *historyCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.nodes.awaitNewest(ctx, listWait, args); err != nil {
		return err
	}
	history, err := withNode(ctx, cmd.nodes, args[0], func(node control.Node, name string) (api.History, error) {
		return control.History.Call(ctx, node, control.HistoryRequest{Slot: parseSource(ctx, node, args[0], name).Slot})
	})
	if err != nil {
		return err
	}
	if cmd.asJSON {
		return printJSON(cmd.out, history, true)
	}
	rows := [][]string{{"VERSION", "TIME", "SIZE", "DELTA", "SHA-256", "FROM"}}
	for _, v := range history.Versions {
		rows = append(rows, []string{
			versionMark(v.Version), v.Time.Local().Format(time.DateTime),
			words.Size(v.Size), words.Size(v.DeltaBytes), v.SHA256.Short(), v.Origin,
			words.Join("; ", words.SaveFiles(history.Slot, v.Files, filesShown), words.VersionNote(v)),
		})
	}
	cmd.out.table(rows)
	if history.Set != "" && !history.IsSet() {
		h, name, err := cmd.nodes.find(ctx, args[0])
		if err != nil {
			return err
		}
		command := words.Command("history", pathIn(typedFolder(args[0], name, h.Folder), history.Set))
		cmd.log.line(`%s is one file of the set %s; "%s" lists its saves`, history.Slot, history.Set, command)
	}
	return nil
}
