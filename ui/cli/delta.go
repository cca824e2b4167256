package cli

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"savescope/engine/delta"
	"savescope/engine/layer"
	"savescope/ui/internal/words"
)

// deltaSizes is delta's JSON. Each is the length of an envelope's payload.
type deltaSizes struct {
	Size       int      `json:"size"`
	Snapshot   int      `json:"snapshot_bytes"`
	Delta      int      `json:"delta_bytes"`      // the smaller of Own and the one under Layers
	Own        int      `json:"own_bytes"`        // a delta of the files as they are
	Positional int      `json:"positional_bytes"` // Size, where that codec gives up
	Layers     []string `json:"layers"`
}

func (a *app) deltaCommand() *cobra.Command {
	c := takesPassword(&cobra.Command{
		Use: "delta FILE FILE", Short: "Say how many bytes it takes to send one save to a peer that has another", Args: takes(2, 2),
		Long: "Encode the second file as a snapshot, and as each kind of delta from the first. Each is applied and checked.\n" +
			"With its password, an encrypted save is diffed as it is between peers that both hold the password.",
		Example: "  savescope delta slot1.sav.bak slot1.sav\n  savescope delta slot1.sav@3 slot1.sav@4 --json",
	})
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		files, err := a.pair(ctx, args)
		if err != nil {
			return err
		}
		opts, err := a.keys.Opener(files[1].config).Layers()
		if err != nil {
			return err
		}
		sizes, err := measureDeltas(files[0].data, files[1].data, opts)
		if err != nil {
			return fmt.Errorf("delta %s %s: %w", args[0], args[1], err)
		} else if *asJSON {
			return printJSON(a.out, sizes, true)
		}
		a.printDeltas(sizes)
		return nil
	}
	return c
}

func measureDeltas(base, target []byte, opts layer.Options) (s deltaSizes, err error) {
	s.Size, s.Snapshot = len(target), min(len(target), len(delta.Compress(target)))
	if bytes.Equal(base, target) {
		return s, nil
	}
	own, err := provenDelta(delta.CopyInsert{}, base, target)
	if err != nil {
		return s, err
	}
	s.Own, s.Delta, s.Positional = len(own), len(own), len(target)
	if positional, err := provenDelta(delta.Positional{}, base, target); err != nil {
		return s, err
	} else if positional != nil {
		s.Positional = len(positional)
	}
	layered, err := provenDelta(delta.Layered{Options: opts}, base, target)
	if err != nil || layered == nil || len(layered) >= len(own) {
		return s, err
	}
	head, err := delta.ReadLayered(layered)
	s.Delta, s.Layers = len(layered), head.Layers
	return s, err
}

// provenDelta returns a delta that has been seen to give the target, or nil if the codec gives up.
func provenDelta(codec delta.Codec, base, target []byte) ([]byte, error) {
	patch, ok := codec.Diff(base, target)
	if !ok {
		return nil, nil
	}
	rebuilt, err := codec.Apply(base, patch, int64(len(target)))
	if err != nil {
		return nil, fmt.Errorf("the %s delta does not apply: %w", codec.Name(), err)
	} else if !bytes.Equal(rebuilt, target) {
		return nil, fmt.Errorf("the %s delta gives other bytes", codec.Name())
	}
	return patch, nil
}

func (a *app) printDeltas(s deltaSizes) {
	row := func(name string, n int, note string) {
		share := words.Percent(float64(n) / float64(max(s.Size, 1)))
		a.out.line("%s", strings.TrimRight(fmt.Sprintf("%-10s %11s B %6s  %s", name, humanize.Comma(int64(n)), share, note), " "))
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
