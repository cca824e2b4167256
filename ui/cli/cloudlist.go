package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/cloud"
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
		Short:   "List the uploads of a folder, a set or a slot, oldest first",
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
	if len(listing.Objects)+len(listing.Sets) == 0 {
		cmd.out.line("%s", uploads.noneFound())
	}
	cmd.printSlots(listing, uploads.query.Scope)
	cmd.printSets(listing.Sets)
	reportRefused(cmd.log, listing.Refused)
	return nil
}

// printSlots leaves out the files of sets, which can be thousands, unless one is asked for or there is no whole save.
func (cmd *cloudListCommand) printSlots(listing cloud.Listing, scope string) {
	rows, hidden := [][]string{{"SLOT", "TIME", "SIZE", "SHA-256", "NODE"}}, 0
	for _, o := range listing.Objects {
		if o.InSet && len(listing.Sets) > 0 && o.Slot != scope {
			hidden++
			continue
		}
		rows = append(rows, []string{o.Slot, uploadTime(o), words.Size(o.Size), o.SHA256.Short(), uploadedBy(o)})
	}
	if len(rows) > 1 {
		cmd.out.table(rows)
	}
	if len(rows) > 1 && len(listing.Sets) > 0 {
		cmd.out.line("")
	}
	if hidden > 0 {
		cmd.log.line("left out: %s of files in sets; name a file, or add --json", words.Count(hidden, "upload"))
	}
}

func (cmd *cloudListCommand) printSets(lists []cloud.Object) {
	rows := [][]string{{"SET", "TIME", "SHA-256", "NODE"}}
	for _, o := range lists {
		rows = append(rows, []string{o.Slot, uploadTime(o), o.SHA256.Short(), uploadedBy(o)})
	}
	if len(rows) > 1 {
		cmd.out.table(rows)
	}
}

func uploadTime(o cloud.Object) string { return o.Time.Local().Format(time.DateTime) }

func uploadedBy(o cloud.Object) string { return fmt.Sprintf("%s (%.8s)", o.Node, o.NodeID) }
