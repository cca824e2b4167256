package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"savescope/engine/checksum"
	"savescope/engine/packing"
	"savescope/engine/savefile"
)

// packLike is "savescope pack --like".
type packLike struct {
	console
	nodes    *nodeFinder
	files    *fileReader
	unpacker *unpacker
	writer   *fileWriter

	save   string
	member string
	force  bool
}

func (p *packLike) addFlags(c *cobra.Command) {
	c.Flags().StringVar(&p.save, "like", "", "put on the layers that this `SAVE` has, under the same password")
	memberFlag(c, &p.member)
	addDecoderFlag(c)
	c.Flags().BoolVar(&p.force, "force", false,
		"go ahead with content that does not parse, or beside a checksum that cannot be recomputed")
}

func (p *packLike) checkFlags(c *cobra.Command, content string) error {
	given := func(names ...string) bool { return slices.ContainsFunc(names, c.Flags().Changed) }
	switch {
	case p.save == "" && given("like"):
		return usage("the path of --like is empty")
	case p.save == "" && given("member", "force", decoderFlag):
		return usage("--member, --force and --decoder go with --like SAVE")
	case p.save != "" && given("gzip", "encrypt", "hmac"):
		return usage("--like says which layers to put on, so leave out --gzip, --encrypt and --hmac")
	case p.save == "-" && content == "-":
		return usage("only one of the two can be standard input")
	}
	return nil
}

func (p *packLike) pack(ctx context.Context, content file, out *output) error {
	save, err := p.files.read(ctx, p.save)
	if err != nil {
		return err
	}
	opened, err := p.unpacker.open(ctx, save, packing.Options{Member: p.member}, packing.OpenToRepack)
	if err != nil {
		return err
	}
	inPlace := save.source.Version == "" && isSameFile(save.path, out.path)
	var beside sidecars
	if inPlace {
		if beside, err = p.files.sidecarsOf(ctx, save); err != nil {
			return err
		}
	}
	result, err := opened.Repack(content.data, checksum.Options{Sidecars: beside.contents(), Force: p.force})
	if err == nil && !p.force {
		err = p.askDecoder(ctx, save, result.Data)
	}
	if err != nil {
		return fmt.Errorf("cannot pack %s like %s: %w", content.path, save.path, withRepackAdvice(err))
	}
	if inPlace && bytes.Equal(result.Data, save.data) {
		p.log.line("%s has that content already; nothing was written", save.path)
		return nil
	}
	p.log.notes(result.Report)
	write := func() error { return p.replace(ctx, out.path, result.Data) }
	if inPlace {
		write = func() error { return p.rewrite(ctx, save, result.Data, beside.edits(result.Sidecars)) }
	}
	if err := p.writer.putWith(out, result.Data, write); err != nil {
		return err
	}
	if len(opened.Layers) > 0 && !out.dryRun {
		p.log.line("it has %s around it, as %s has", opened.Kind(), save.path)
	}
	return nil
}

func withRepackAdvice(err error) error {
	if errors.As(err, new(packing.ContentError)) {
		return fmt.Errorf("%w; nothing was written, so correct that, or add --force", err)
	}
	return withAdvice(forceHint(err), "nothing was written")
}

// askDecoder fails if a studio's program reads the save, and not the result.
func (p *packLike) askDecoder(ctx context.Context, save file, result []byte) error {
	packed := save
	packed.data = result
	after, err := p.files.open(ctx, packed)
	if err != nil || after.Failure == nil {
		return err
	}
	before, err := p.files.open(ctx, save)
	if err != nil || before.Failure != nil {
		return err
	}
	return packing.ContentError{Err: after.Failure}
}

// replace writes a file other than the save itself.
func (p *packLike) replace(ctx context.Context, path string, data []byte) error {
	if !exists(path) {
		return savefile.Replace(path, data, nil, true)
	}
	old, err := p.files.readOwn(ctx, path)
	if err != nil {
		return err
	}
	return p.rewrite(ctx, old, data, nil)
}

func (p *packLike) rewrite(ctx context.Context, save file, data []byte, beside []sidecarEdit) error {
	const why = "packed by hand"
	if save.watched {
		if err := p.nodes.warnIfPlaying(ctx, save.path); err != nil {
			return err
		}
	}
	if _, err := p.writer.rewrite(ctx, save, data, why); err != nil {
		return err
	}
	return p.writer.rewriteSidecars(ctx, save, beside, why)
}

func isSameFile(a, b string) bool {
	one, oneErr := os.Stat(a)
	other, otherErr := os.Stat(b)
	return a != "-" && oneErr == nil && otherErr == nil && os.SameFile(one, other)
}
