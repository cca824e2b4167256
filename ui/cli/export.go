package cli

import "github.com/spf13/cobra"

func (a *app) exportCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "export FILE -o OUT", Short: "Copy a version out of history, byte for byte", Args: takes(1, 1),
		Example: "  savescope export ~/saves/slot1.sav@12 -o before-the-crash.sav\n  savescope export ~/saves/slot1.sav@9f2c41 -o - | sha256sum",
	}
	out := outputFlags(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		f, err := a.read(ctx, args[0])
		if err != nil {
			return err
		}
		return a.put(ctx, out, f.data)
	}
	return a.onNewest(copyPatience, c)
}
