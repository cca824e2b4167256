package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"savescope/ui/demo"
	"savescope/ui/internal/terminal"
	"savescope/ui/internal/words"
)

func (a *app) demoCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "demo", Short: "Watch a simulated game sync between two real nodes", Args: takes(0, 0),
		Long: "A simulated game saves into a temporary folder, and two real nodes sync it over QUIC on loopback.\n" +
			"With no terminal, the story is told in lines of text.",
		Example: "  savescope demo\n  savescope demo --keep /tmp/demo",
	}
	keep := c.Flags().String("keep", "", "play in `DIR`, which must be new or empty, and leave it there")
	c.RunE = func(c *cobra.Command, _ []string) error {
		ctx, stop := untilStopped(c.Context())
		defer stop()
		stage, err := demo.Open(c.Context(), *keep)
		if err != nil {
			return err
		}
		if terminal.Interactive(os.Stdout) {
			err = stage.Show(ctx)
		} else {
			err = stage.Tell(ctx, func(line string) { a.out.line("%s", line) })
		}
		if err = errors.Join(err, stage.Close()); err == nil && *keep != "" {
			a.log.line(`kept; with SAVESCOPE_HOME=%s, "%s" opens it again`, words.Quote(string(stage.Home)), screenOn(stage.Saves))
		}
		return err
	}
	return c
}
