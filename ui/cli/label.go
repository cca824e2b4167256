package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// labelCommand is "savescope label".
type labelCommand struct {
	console
	nodes *nodeFinder

	asJSON bool
}

func (cmd *labelCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "label FILE TEXT",
		Short: "Name a version, and keep it from pruning",
		Args:  argCount(2, 2),
		Long: "Label SLOT@N or SET@N, or what a slot or a set holds now.\nAn empty TEXT takes the label away. " +
			"SLOT@TEXT then names it. Labels stay on this node.",
		Example: "  savescope label ~/saves/slot1.sav 'before the boss'\n  savescope label ~/saves/slot1.sav@12 ''",
	}
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *labelCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	var slot string
	labelled, err := withNode(ctx, cmd.nodes, args[0], func(node control.Node, name string) (api.Version, error) {
		version := parseSource(ctx, node, args[0], name)
		slot = version.Slot
		return control.Label.Call(ctx, node, api.LabelRequest{Version: version, Text: args[1]})
	})
	switch {
	case err != nil:
		return err
	case cmd.asJSON:
		return printJSON(cmd.out, labelled, true)
	}
	cmd.out.line("%s", words.Labelled(slot, labelled))
	if _, err := strconv.Atoi(labelled.Label); err == nil {
		cmd.log.line("a version's number wins over a label, so name this one as @%s%s", api.LabelPrefix, labelled.Label)
	}
	return nil
}
