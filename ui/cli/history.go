package cli

import (
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

func (a *app) historyCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "history SLOT", Short: "List a slot's versions, oldest first", Args: takes(1, 1),
		Example: "  savescope history ~/saves/slot1.sav",
	}
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		history, err := ask(ctx, a, args[0], func(node control.Node, name string) (api.History, error) {
			return control.History.Call(ctx, node, control.HistoryRequest{Slot: source(ctx, node, args[0], name).Slot})
		})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(a.out, history, true)
		}
		rows := [][]string{{"VERSION", "TIME", "SIZE", "DELTA", "SHA-256", "FROM"}}
		for _, v := range history.Versions {
			rows = append(rows, []string{
				versionMark(v.Version), v.Time.Local().Format(time.DateTime), words.Size(v.Size), words.Size(v.DeltaBytes), v.SHA256.Short(), v.Origin, words.VersionNote(v),
			})
		}
		a.out.table(rows)
		return nil
	}
	return c
}
