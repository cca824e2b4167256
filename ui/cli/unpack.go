package cli

import (
	"github.com/spf13/cobra"

	"savescope/engine/inspect"
	"savescope/engine/layer"
	"savescope/engine/pipeline"
)

func (a *app) unpackCommand() *cobra.Command {
	c := takesPassword(&cobra.Command{
		Use: "unpack FILE -o OUT", Short: "Take the pipeline's layers off a file", Args: takes(1, 1),
		Long:    "Undo pack, or the layers of a save that the pipeline wrote. Given a password, it refuses a file with no HMAC.",
		Example: "  savescope unpack slot1.sav -o slot1.json --password-file key.txt",
	})
	var layers pipeline.Layers
	c.Flags().BoolVar(&layers.AllowUnauthenticated, "allow-unauthenticated", false, "take a file whose HMAC is absent, or cannot be checked for want of a password")
	out := outputFlags(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		f, err := a.read(ctx, args[0])
		if err != nil {
			return err
		}
		if a.keys.Given() != "" || f.config.PasswordFile != "" || inspect.NeedsPassword(f.data, layers.AllowUnauthenticated) {
			if layers.Password, err = a.password(ctx, f.config, false); err != nil {
				return err
			}
		}
		if err = a.convert(ctx, f, layers, (*pipeline.Packer).Unpack, out); err == nil && !layer.IsSealed(f.data) &&
			!layer.IsGzip(f.data) {
			a.log.line(
				`%s has none of the pipeline's layers, so that is a plain copy; "savescope inspect" opens other layers`,
				f.path)
		}
		return err
	}
	return c
}
