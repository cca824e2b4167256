package cli

import (
	"github.com/spf13/cobra"
)

// exportCommand is "savescope export".
type exportCommand struct {
	nodes  *nodeFinder
	files  *fileReader
	sets   *setReader
	writer *fileWriter

	output output
}

func (cmd *exportCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "export FILE|SET -o OUT",
		Short: "Copy a version out of history, byte for byte",
		Args:  argCount(1, 1),
		Long:  "Write a version of a slot to a file, or all the files of a set's save to a directory.",
		Example: "  savescope export ~/saves/slot1.sav@12 -o before-the-crash.sav\n" +
			"  savescope export ~/saves/world1@3 -o before-the-crash\n" +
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
	set, err := cmd.sets.find(ctx, args[0])
	if err != nil {
		return err
	}
	if set != nil {
		if err := cmd.sets.loadAll(ctx, set); err != nil {
			return err
		}
		return cmd.writer.putSave(ctx, &cmd.output, set.SetSave)
	}
	f, err := cmd.files.read(ctx, args[0])
	if err != nil {
		return err
	}
	return cmd.writer.put(ctx, &cmd.output, f.data)
}
