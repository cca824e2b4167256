package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"savescope/ui/demo"
	"savescope/ui/internal/terminal"
	"savescope/ui/internal/words"
)

// demoCommand is "savescope demo".
type demoCommand struct {
	console

	keep string
}

func (cmd *demoCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "demo",
		Short: "Watch a simulated game sync between two real nodes",
		Args:  argCount(0, 0),
		Long: "A simulated game saves into a temporary folder, and two real nodes sync it over QUIC on loopback.\n" +
			"With no terminal, the story is told in lines of text.",
		Example: "  savescope demo\n  savescope demo --keep /tmp/demo",
	}
	c.Flags().StringVar(&cmd.keep, "keep", "", "play in `DIR`, which must be new or empty, and leave it there")
	c.RunE = cmd.run
	return c
}

func (cmd *demoCommand) run(c *cobra.Command, _ []string) error {
	ctx, stop := untilStopped(c.Context())
	defer stop()
	stage, err := demo.Open(c.Context(), cmd.keep)
	if err != nil {
		return err
	}
	if terminal.Interactive(os.Stdout) {
		err = stage.Show(ctx)
	} else {
		err = stage.Tell(ctx, func(line string) { cmd.out.line("%s", line) })
	}
	if err = errors.Join(err, stage.Close()); err == nil && cmd.keep != "" {
		cmd.log.line(`kept; with SAVESCOPE_HOME=%s, "%s" opens it again`,
			words.Quote(string(stage.Home)), screenCommandLine(stage.Saves))
	}
	return err
}
