package cli

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"savescope/engine/inspect"
	"savescope/ui/internal/words"
)

// deltaCommand is "savescope delta".
type deltaCommand struct {
	console
	passwords *passwords
	files     *fileReader

	asJSON bool
}

func (cmd *deltaCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "delta FILE FILE",
		Short: "Say how many bytes it takes to send one save to a peer that has another",
		Args:  argCount(2, 2),
		Long: "Encode the second file as a snapshot, and as each kind of delta from the first. " +
			"Each is applied and checked.\n" +
			"With its password, an encrypted save is diffed as it is between peers that both hold the password.",
		Example: "  savescope delta slot1.sav.bak slot1.sav\n  savescope delta slot1.sav@3 slot1.sav@4 --json",
	}
	passwordFlag(c)
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *deltaCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	files, err := cmd.files.pair(ctx, args)
	if err != nil {
		return err
	}
	opts, err := cmd.passwords.keys.Opener(files[1].config).Layers()
	if err != nil {
		return err
	}
	sizes, err := inspect.MeasureDeltas(files[0].data, files[1].data, opts)
	if err != nil {
		return fmt.Errorf("delta %s %s: %w", args[0], args[1], err)
	} else if cmd.asJSON {
		return printJSON(cmd.out, sizes, true)
	}
	cmd.printDeltas(sizes)
	return nil
}

func (cmd *deltaCommand) printDeltas(s inspect.DeltaSizes) {
	row := func(name string, n int, note string) {
		share := words.Percent(float64(n) / float64(max(s.Size, 1)))
		line := fmt.Sprintf("%-10s %11s B %6s  %s", name, humanize.Comma(int64(n)), share, note)
		cmd.out.line("%s", strings.TrimRight(line, " "))
	}
	row("file", s.Size, "")
	row("snapshot", s.Snapshot, "")
	switch {
	case s.Delta == 0:
		row("delta", 0, "the files are the same")
		return
	case s.Layers != nil:
		row("delta", s.Delta, "under "+strings.Join(s.Layers, " › "))
		row("own bytes", s.Own, "a delta with the layers left on")
	case s.Delta*10 >= s.Snapshot*9:
		row("delta", s.Delta, "too near the snapshot, which is sent instead")
	default:
		row("delta", s.Delta, "")
	}
	if s.Positional == s.Size {
		row("positional", s.Positional, "it gives up, and the file goes whole")
	} else {
		row("positional", s.Positional, "")
	}
}
