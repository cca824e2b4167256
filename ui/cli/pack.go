package cli

import (
	"github.com/spf13/cobra"

	"savescope/engine/pipeline"
)

// packCommand is "savescope pack".
type packCommand struct {
	console
	passwords *passwords
	files     *fileReader
	writer    *fileWriter

	encrypt      bool
	authenticate bool
	output       output
	layers       pipeline.Layers
}

func (cmd *packCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "pack FILE -o OUT",
		Short:   "Take any file through the pipeline's layers",
		Args:    argCount(1, 1),
		Example: "  savescope pack slot1.json -o slot1.sav --gzip --encrypt",
	}
	passwordFlag(c)
	c.Flags().BoolVar(&cmd.layers.Gzip, "gzip", false, "compress")
	c.Flags().BoolVar(&cmd.encrypt, "encrypt", false, "encrypt with AES-256-CBC, and authenticate")
	c.Flags().BoolVar(&cmd.authenticate, "hmac", false, "authenticate with HMAC-SHA256, without encrypting")
	cmd.output.addFlags(c)
	c.RunE = cmd.run
	return c
}

func (cmd *packCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	f, err := cmd.files.readAsFile(ctx, args[0])
	if err == nil && (cmd.encrypt || cmd.authenticate) {
		cmd.layers.AuthenticateOnly = !cmd.encrypt
		cmd.layers.Password, err = cmd.passwords.get(ctx, f.config, true)
	}
	if err != nil {
		return err
	}
	err = cmd.writer.convert(ctx, f, cmd.layers, (*pipeline.Packer).Pack, &cmd.output)
	if err == nil && cmd.layers.Password == "" && cmd.passwords.keys.Given() != "" {
		cmd.log.line("the password was not used; add --encrypt or --hmac for that")
	}
	return err
}
