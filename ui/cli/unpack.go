package cli

import (
	"github.com/spf13/cobra"

	"savescope/engine/inspect"
	"savescope/engine/layer"
	"savescope/engine/pipeline"
)

// unpackCommand is "savescope unpack".
type unpackCommand struct {
	console
	passwords *passwords
	files     *fileReader
	writer    *fileWriter

	output output
	layers pipeline.Layers
}

func (cmd *unpackCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "unpack FILE -o OUT",
		Short: "Take the pipeline's layers off a file",
		Args:  argCount(1, 1),
		Long: "Undo pack, or the layers of a save that the pipeline wrote. " +
			"Given a password, it refuses a file with no HMAC.",
		Example: "  savescope unpack slot1.sav -o slot1.json --password-file key.txt",
	}
	passwordFlag(c)
	c.Flags().BoolVar(&cmd.layers.AllowUnauthenticated, "allow-unauthenticated", false,
		"take a file whose HMAC is absent, or cannot be checked for want of a password")
	cmd.output.addFlags(c)
	c.RunE = cmd.run
	return c
}

func (cmd *unpackCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	f, err := cmd.files.read(ctx, args[0])
	if err != nil {
		return err
	}
	hasPassword := cmd.passwords.keys.Given() != "" || f.config.PasswordFile != ""
	if hasPassword || inspect.NeedsPassword(f.data, cmd.layers.AllowUnauthenticated) {
		if cmd.layers.Password, err = cmd.passwords.get(ctx, f.config, false); err != nil {
			return err
		}
	}
	err = cmd.writer.convert(ctx, f, cmd.layers, (*pipeline.Packer).Unpack, &cmd.output)
	if err == nil && !layer.IsSealed(f.data) && !layer.IsGzip(f.data) {
		const advice = `"savescope inspect" opens other layers`
		cmd.log.line("%s has none of the pipeline's layers, so that is a plain copy; %s", f.path, advice)
	}
	return err
}
