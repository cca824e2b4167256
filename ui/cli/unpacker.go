package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/packing"
	"savescope/engine/pipeline"
	"savescope/engine/slot"
)

// unpacker takes the layers off a FILE argument, with its folder's limits and the password that it needs.
type unpacker struct {
	passwords *passwords
	decoders  *decoderFlags
}

// memberFlag gives a command --member.
func memberFlag(c *cobra.Command, name *string) {
	c.Flags().StringVar(name, "member", "", "the `NAME` of the file in an archive that has several")
}

// open asks for a password if the file surely needs one.
func (u *unpacker) open(
	ctx context.Context, f file, opts packing.Options, open func([]byte, packing.Options) (*packing.Opened, error),
) (_ *packing.Opened, err error) {
	name := strings.TrimSuffix(f.source.Slot, slot.BackupSuffix)
	settings, err := u.decoders.apply(f.config, name)
	if err != nil {
		return nil, err
	}
	if opts.Password = u.passwords.keys.Given(); opts.Password == "" {
		if opts.Password, err = settings.Password(); err != nil {
			return nil, err
		}
	}
	if opts.Layers, err = u.passwords.keys.Opener(settings).Layers(); err != nil {
		return nil, err
	}
	decoder, _ := settings.DecoderFor(name)
	opts.Layers.Format = decoder.Format
	opened, err := open(f.data, opts)
	if errors.Is(err, pipeline.ErrNoPassword) && opts.Password == "" {
		password, err := u.passwords.get(ctx, settings, false)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.path, err)
		}
		u.passwords.keys.Give(password)
		return u.open(ctx, f, opts, open)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", f.path, withUnpackAdvice(err))
	}
	return opened, nil
}

func withUnpackAdvice(err error) error {
	switch {
	case errors.Is(err, packing.ErrNoLayers):
		return err
	case errors.Is(err, pipeline.ErrUnauthenticated):
		return fmt.Errorf("%w; a password was given, so add --allow-unauthenticated if you trust it", err)
	case errors.Is(err, pipeline.ErrWrongPassword), errors.Is(err, packing.ErrMayBeEncrypted):
		return withAdvice(err, passwordHint)
	case errors.Is(err, pipeline.ErrDamaged):
		return withAdvice(err, earlierHint)
	case errors.As(err, new(*packing.MemberError)):
		return fmt.Errorf("%w; name one with --member", err)
	}
	return withAdvice(err, `"savescope inspect FILE" shows what it is`)
}
