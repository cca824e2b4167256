package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

// idCommand is "savescope id".
type idCommand struct {
	console
	nodes *nodeFinder

	asJSON bool
}

func (cmd *idCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "id DIR",
		Short:   "Print a node's id, for its peers to trust",
		Args:    argCount(1, 1),
		Long:    "Print the id of the folder's node, creating its key if need be. The id is no secret.",
		Example: "  savescope id ~/saves",
	}
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *idCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if outer, ok := cmd.nodes.enclosing(ctx, args[0]); ok && host.IsRunning(outer) {
		return fmt.Errorf(`%s is part of a folder whose node is running; "%s" prints that one's id`,
			args[0], words.Command("id", outer.Folder))
	} else if ok {
		cmd.log.line("%s was part of the watched folder %s, and now has a node of its own", args[0], outer.Folder)
	}
	h, err := cmd.nodes.folder(ctx, args[0])
	if err != nil {
		return err
	}
	if cmd.asJSON {
		return printJSON(cmd.out, struct {
			ID string `json:"id"`
		}{h.ID()}, true)
	}
	cmd.out.line("%s", h.ID())
	return nil
}
