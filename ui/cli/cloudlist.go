package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"savescope/ui/internal/words"
)

// cloudListCommand is "savescope cloud list".
type cloudListCommand struct {
	console
	nodes *nodeFinder

	asJSON bool
	node   string
}

func (cmd *cloudListCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "list PATH",
		Short:   "List the uploads of a folder or a slot, oldest first",
		Args:    argCount(1, 1),
		Example: "  savescope cloud list ~/saves\n  savescope cloud list ~/saves/slot1.sav --node deck --json",
	}
	jsonFlag(c, &cmd.asJSON)
	uploaderFlag(c, &cmd.node)
	c.RunE = cmd.run
	return c
}

func (cmd *cloudListCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	uploads, err := openUploads(ctx, cmd.nodes, args[0], cmd.node)
	if err != nil {
		return err
	}
	defer uploads.bucket.Close()
	listing, err := uploads.query.Find(ctx, uploads.bucket)
	if err != nil {
		return queryError(err)
	} else if cmd.asJSON {
		return printJSON(cmd.out, listing, true)
	}
	rows := [][]string{{"SLOT", "TIME", "SIZE", "SHA-256", "NODE"}}
	for _, o := range listing.Objects {
		rows = append(rows, []string{
			o.Slot, o.Time.Local().Format(time.DateTime), words.Size(o.Size), o.SHA256.Short(),
			fmt.Sprintf("%s (%.8s)", o.Node, o.NodeID),
		})
	}
	if len(rows) > 1 {
		cmd.out.table(rows)
	} else {
		cmd.out.line("%s", uploads.noneFound())
	}
	reportRefused(cmd.log, listing.Refused)
	return nil
}
