package inspect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"savescope/engine/config"
	"savescope/engine/format"
	"savescope/engine/layer"
	"savescope/engine/memory"
)

const (
	decoderTimeout = 10 * time.Second
	filePlace      = "{file}"
	stderrKept     = 300
)

// decode gives a save the tree that a studio's program makes of it. A failure of that program never marks the
// save as damaged.
func (o Opener) decode(s *Save, slot string, d config.Decoder) {
	s.Decoder, s.Tree, s.Locked = d.Command[0], nil, false
	var err error
	var doc format.Document
	o.options.Within(s.Data, func(opts layer.Options) { doc, err = decoded(d, s.Data, path.Ext(slot), opts) })
	s.Tree, s.printed = doc.Tree, len(doc.Payload)
	s.Refusal, _ = errors.AsType[*memory.Refusal](err)
	switch {
	case s.Refusal != nil:
		s.Cause = fmt.Sprintf("what the decoder %s printed is too large: %v", s.Decoder, err)
	case err != nil:
		s.Cause = fmt.Sprintf("the decoder %s failed: %v", s.Decoder, err)
	default:
		s.Format, s.Cause = "decoder", ""
	}
}

func decoded(d config.Decoder, data []byte, extension string, opts layer.Options) (format.Document, error) {
	output, err := runDecoder(d, data, extension, opts)
	if err != nil {
		return format.Document{}, err
	}
	switch doc := format.Open(output, opts); {
	case doc.Refusal != nil:
		return format.Document{}, doc.Refusal
	case doc.IsJSON() && doc.Cause == "":
		return doc, nil
	}
	return format.Document{}, fmt.Errorf("it printed %.40q, which is not a JSON object or list", output)
}

// runDecoder runs the program in an empty directory, with the save on its input and in a file there.
// Nothing that a peer chose, not even the slot's name, becomes an argument.
func runDecoder(d config.Decoder, data []byte, extension string, opts layer.Options) (_ []byte, err error) {
	dir, err := os.MkdirTemp("", "savescope-decoder-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if !strings.HasSuffix(strings.ToLower(d.Glob), strings.ToLower(extension)) {
		extension = ""
	}
	args, file := slices.Clone(d.Command), filepath.Join(dir, "save"+extension)
	if err := os.WriteFile(file, data, 0o600); err != nil {
		return nil, err
	}
	for i := range args[1:] {
		args[i+1] = strings.ReplaceAll(args[i+1], filePlace, file)
	}
	timeout := cmp.Or(d.Timeout.Duration, decoderTimeout)
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	defer time.AfterFunc(timeout, func() { stop(fmt.Errorf("it took more than %s", timeout)) }).Stop()
	output := &cappedWriter{room: opts.PayloadLimit(), claim: opts.Claim(), full: stop}
	complaint := &cappedWriter{room: stderrKept, full: func(error) {}}
	program := exec.CommandContext(ctx, args[0], args[1:]...)
	program.Dir = dir
	program.Stdin = bytes.NewReader(data)
	program.Stdout = output
	program.Stderr = complaint
	program.WaitDelay = time.Second
	switch err := program.Run(); {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && len(complaint.kept) > 0:
		return nil, fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(string(complaint.kept)), " "))
	case err != nil:
		return nil, err
	}
	return output.kept, nil
}

// cappedWriter keeps the start of what is written to it.
type cappedWriter struct {
	kept  []byte
	room  int64
	claim *memory.Claim // nil where the room is small
	full  func(why error)
}

func (c *cappedWriter) Write(p []byte) (int, error) {
	part := p[:min(int64(len(p)), c.room)]
	if err := c.grow(len(part)); err != nil {
		c.full(err)
		c.room, part = 0, nil
	} else if len(part) < len(p) {
		c.full(errors.New("it printed more than max_payload_size"))
	}
	c.kept = append(c.kept, part...)
	c.room -= int64(len(part))
	return len(p), nil
}

func (c *cappedWriter) grow(more int) error {
	old := cap(c.kept)
	if len(c.kept)+more <= old {
		return nil
	}
	size := len(c.kept) + int(min(int64(max(more, len(c.kept))), c.room))
	if err := c.claim.TakeBlock(int64(size)); err != nil {
		return err
	}
	c.kept = append(make([]byte, 0, size), c.kept...)
	c.claim.Drop(int64(old))
	return nil
}
