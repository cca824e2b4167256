package cli

import (
	"bytes"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"savescope/engine/packing"
	"savescope/engine/pipeline"
)

// packCommand is "savescope pack".
type packCommand struct {
	console
	passwords *passwords
	files     *fileReader
	writer    *fileWriter
	like      *packLike

	encrypt      bool
	authenticate bool
	output       output
	layers       pipeline.Layers
}

func (cmd *packCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "pack FILE -o OUT",
		Short: "Put a save's layers back on a file, or the pipeline's",
		Args:  argCount(1, 1),
		Long: "With --like, put the layers of SAVE around FILE, which unpack took out and you have edited.\n" +
			"FILE must still be in that save's format. It gets the save's encoding and line ends, " +
			"and its checksums are recomputed.\n" +
			"Without --like, take any file through the pipeline's layers.",
		Example: "  savescope pack save.lua --like save.jkr -o save.jkr\n" +
			"  savescope pack player.json --like world.zip --member player.json -o world.zip\n" +
			"  savescope pack slot1.json -o slot1.sav --gzip --encrypt",
	}
	passwordFlag(c)
	cmd.like.addFlags(c)
	c.Flags().BoolVar(&cmd.layers.Gzip, "gzip", false, "compress")
	c.Flags().BoolVar(&cmd.encrypt, "encrypt", false, "encrypt with AES-256-CBC, and authenticate")
	c.Flags().BoolVar(&cmd.authenticate, "hmac", false, "authenticate with HMAC-SHA256, without encrypting")
	cmd.output.addFlags(c)
	c.RunE = cmd.run
	return c
}

func (cmd *packCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := cmd.like.checkFlags(c, args[0]); err != nil {
		return err
	}
	f, err := cmd.files.readAsFile(ctx, args[0])
	switch {
	case err != nil:
		return err
	case cmd.like.save != "":
		return cmd.like.pack(ctx, f, &cmd.output)
	}
	return cmd.throughPipeline(ctx, f)
}

func (cmd *packCommand) throughPipeline(ctx context.Context, f file) (err error) {
	if cmd.encrypt || cmd.authenticate {
		cmd.layers.AuthenticateOnly = !cmd.encrypt
		if cmd.layers.Password, err = cmd.passwords.get(ctx, f.config, true); err != nil {
			return err
		}
	}
	cmd.layers.MaxSize = f.config.MaxPayloadSize.Bytes
	data, err := packing.Pack(f.data, cmd.layers, f.config.LayerOptions(nil))
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	if err := cmd.writer.put(ctx, &cmd.output, data); err != nil {
		return err
	}
	if bytes.Equal(data, f.data) {
		cmd.log.line("no layer was asked for, so that is a plain copy; --like SAVE puts back those of a save")
	}
	if cmd.layers.Password == "" && cmd.passwords.keys.Given() != "" {
		cmd.log.line("the password was not used; add --encrypt or --hmac for that")
	}
	return nil
}
