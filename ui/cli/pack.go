package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"savescope/engine/pipeline"
)

func (a *app) packCommand() *cobra.Command {
	c := takesPassword(&cobra.Command{
		Use: "pack FILE -o OUT", Short: "Take any file through the pipeline's layers", Args: takes(1, 1),
		Example: "  savescope pack slot1.json -o slot1.sav --gzip --encrypt",
	})
	var layers pipeline.Layers
	c.Flags().BoolVar(&layers.Gzip, "gzip", false, "compress")
	encrypt := c.Flags().Bool("encrypt", false, "encrypt with AES-256-CBC, and authenticate")
	authenticate := c.Flags().Bool("hmac", false, "authenticate with HMAC-SHA256, without encrypting")
	out := outputFlags(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		f, err := a.read(ctx, args[0])
		if err == nil && (*encrypt || *authenticate) {
			layers.AuthenticateOnly = !*encrypt
			layers.Password, err = a.password(ctx, f.config, true)
		}
		if err != nil {
			return err
		}
		if err = a.convert(ctx, f, layers, (*pipeline.Packer).Pack, out); err == nil && layers.Password == "" &&
			a.keys.Given() != "" {
			a.log.line("the password was not used; add --encrypt or --hmac for that")
		}
		return err
	}
	return c
}

func (a *app) convert(
	ctx context.Context, f file, layers pipeline.Layers, through func(*pipeline.Packer, []byte) ([]byte, error),
	out *output,
) error {
	layers.MaxSize = f.config.MaxPayloadSize.Bytes
	packer, err := pipeline.NewPacker(layers)
	if err != nil {
		return err
	}
	data, err := through(packer, f.data)
	switch {
	case errors.Is(err, pipeline.ErrUnauthenticated):
		err = fmt.Errorf("%w; a password was given, so add --allow-unauthenticated if you trust it", err)
	case errors.Is(err, pipeline.ErrWrongPassword):
		err = orElse(err, passwordHint)
	case errors.Is(err, pipeline.ErrDamaged):
		err = orElse(err, earlierHint)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	return a.put(ctx, out, data)
}
