package cli

import (
	"github.com/spf13/cobra"
)

// exportCommand is "savescope export".
type exportCommand struct {
	nodes  *nodeFinder
	files  *fileReader
	writer *fileWriter

	output output
}

func (cmd *exportCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "export FILE -o OUT",
		Short: "Copy a version out of history, byte for byte",
		Args:  argCount(1, 1),
		Example: "  savescope export ~/saves/slot1.sav@12 -o before-the-crash.sav\n" +
			"  savescope export ~/saves/slot1.sav@9f2c41 -o - | sha256sum",
	}
	cmd.output.addFlags(c)
	c.RunE = cmd.run
	return c
}

func (cmd *exportCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.nodes.awaitNewest(ctx, copyWait, args); err != nil {
		return err
	}
	f, err := cmd.files.read(ctx, args[0])
	if err != nil {
		return err
	}
	return cmd.writer.put(ctx, &cmd.output, f.data)
}
