package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

func (a *app) idCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "id DIR", Short: "Print a node's id, for its peers to trust", Args: takes(1, 1),
		Long:    "Print the id of the folder's node, creating its key if need be. The id is no secret.",
		Example: "  savescope id ~/saves",
	}
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		if outer, ok := a.enclosing(ctx, args[0]); ok && host.IsRunning(outer) {
			return fmt.Errorf(`%s is part of a folder whose node is running; "%s" prints that one's id`, args[0], words.Command("id", outer.Folder))
		} else if ok {
			a.log.line("%s was part of the watched folder %s, and now has a node of its own", args[0], outer.Folder)
		}
		h, err := a.folder(ctx, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(a.out, struct {
				ID string `json:"id"`
			}{h.ID()}, true)
		}
		a.out.line("%s", h.ID())
		return nil
	}
	return c
}
