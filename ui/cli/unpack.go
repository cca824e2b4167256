package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"savescope/engine/packing"
	"savescope/ui/internal/words"
)

// unpackCommand is "savescope unpack".
type unpackCommand struct {
	console
	files    *fileReader
	unpacker *unpacker
	writer   *fileWriter

	output  output
	options packing.Options
}

func (cmd *unpackCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "unpack FILE -o OUT",
		Short: "Take the layers off a save, to edit it by hand",
		Args:  argCount(1, 1),
		Long: "Take off compression, encryption, Base64 and any other layers, and say which they were.\n" +
			"\"savescope pack --like\" puts the same ones back. A file that pack has packed comes back as it was.\n" +
			"Given a password, it refuses a file that is neither authenticated nor encrypted under it.",
		Example: "  savescope unpack save.jkr -o save.lua\n" +
			"  savescope unpack slot1.sav -o slot1.json --password-file key.txt\n" +
			"  savescope unpack world.zip --member player.json -o player.json",
	}
	passwordFlag(c)
	addDecoderFlag(c)
	memberFlag(c, &cmd.options.Member)
	c.Flags().BoolVar(&cmd.options.AllowUnauthenticated, "allow-unauthenticated", false,
		"take a file whose HMAC is absent, or cannot be checked for want of a password")
	c.Flags().BoolVar(&cmd.options.PipelineOnly, "pipeline", false,
		"take off only the pipeline's layers, as its Load does, and copy a file that has none")
	cmd.output.addFlags(c)
	c.RunE = cmd.run
	return c
}

func (cmd *unpackCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if cmd.files.decoders.typed.TypedCommand {
		return usage(`unpack runs no program; "savescope inspect --decoder" shows what one prints`)
	}
	f, err := cmd.files.read(ctx, args[0])
	if err != nil {
		return err
	}
	opened, err := cmd.unpacker.open(ctx, f, cmd.options, packing.Unpack)
	if errors.Is(err, packing.ErrNoLayers) {
		return withAdvice(err, "to copy it all the same, add --pipeline")
	} else if err != nil {
		return err
	}
	if err := cmd.writer.put(ctx, &cmd.output, opened.Payload); err != nil {
		return err
	}
	cmd.describe(f, opened)
	return nil
}

func (cmd *unpackCommand) describe(f file, o *packing.Opened) {
	if len(o.Layers) == 0 {
		cmd.log.line("there was no layer to take off %s, so that is a plain copy", f.path)
		return
	}
	what := "what is left"
	if o.Member != "" {
		what = "its member " + words.Quote(o.Member)
	}
	content := words.Join(": ", o.Content.Kind(), o.Content.Cause)
	cmd.log.line("took %s off %s; %s is %s", o.Kind(), f.path, what, content)
	if len(o.Content.Layers) > 0 {
		cmd.log.line("that has layers of its own, which unpacking it in turn takes off")
	} else if err := o.CannotRepack(); err != nil {
		cmd.log.line("an edit cannot be packed again, since %s", err)
	}
}
