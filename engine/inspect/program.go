package inspect

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"savescope/engine/config"
	"savescope/engine/layer"
	"savescope/engine/memory"
)

const (
	programTimeout = 10 * time.Second
	filePlace      = "{file}"
	jsonPlace      = "{json}"
)

// program is a studio's decoder or encoder, for one slot.
type program struct {
	role      string // "decoder" or "encoder"
	command   []string
	typed     bool // it is from a command line, and runs in the current folder
	timeout   time.Duration
	extension string // of the save's copy
}

var plainExtension = regexp.MustCompile(`^\.\w{1,16}$`)

// programsOf returns a Decoder's two programs. The encoder may have no command.
// Nothing that a peer chose, not even the slot's name, becomes an argument of a program from the config.
func programsOf(d config.Decoder, slot string) (decoder, encoder program) {
	extension := path.Ext(slot)
	inGlob := strings.HasSuffix(strings.ToLower(d.Glob), strings.ToLower(extension))
	askedFor := d.TypedCommand && plainExtension.MatchString(extension)
	if !inGlob && !askedFor {
		extension = ""
	}
	timeout := cmp.Or(d.Timeout.Duration, programTimeout)
	return program{"decoder", d.Command, d.TypedCommand, timeout, extension},
		program{"encoder", d.Encode, d.TypedEncode, timeout, extension}
}

// output runs the program, and returns what it printed. Only an encoder is given JSON.
// The error is a *ProgramError.
func (p program) output(save, json []byte, opts layer.Options) ([]byte, error) {
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	printed := &cappedWriter{room: opts.PayloadLimit(), claim: opts.Claim(), full: stop}
	failure := p.run(ctx, save, json, printed)
	if failure == nil {
		return printed.kept, nil
	}
	if failure.Output == "" && failure.exitCode() > 0 { // Some programs print their errors with their results.
		failure.Output = asComplaint(printed.kept)
	}
	return nil, failure
}

func (p program) run(ctx context.Context, save, json []byte, stdout io.Writer) *ProgramError {
	complaint := new(complaintWriter)
	dir, err := os.MkdirTemp("", "savescope-"+p.role+"-")
	if err == nil {
		err = p.runIn(ctx, dir, save, json, stdout, complaint)
		err = errors.Join(err, os.RemoveAll(dir))
	}
	if err != nil {
		return p.failure(err, complaint.String())
	}
	return nil
}

func (p program) failure(err error, output string) *ProgramError {
	return &ProgramError{Program: "the " + p.role + " " + p.command[0], Err: err, Output: output}
}

// runIn puts the program's files in an empty directory, and its main input on its standard input too.
func (p program) runIn(ctx context.Context, dir string, save, json []byte, stdout, stderr io.Writer) error {
	file, input := filepath.Join(dir, "save"+p.extension), save
	places := []string{filePlace, file}
	if err := os.WriteFile(file, save, 0o600); err != nil {
		return err
	}
	if json != nil {
		edited := filepath.Join(dir, "edited.json")
		places, input = append(places, jsonPlace, edited), json
		if err := os.WriteFile(edited, json, 0o600); err != nil {
			return err
		}
	}
	args, replacer := slices.Clone(p.command[1:]), strings.NewReplacer(places...)
	for i := range args {
		args[i] = replacer.Replace(args[i])
	}
	ctx, stop := context.WithTimeoutCause(ctx, p.timeout, fmt.Errorf("it took more than %s", p.timeout))
	defer stop()
	process := exec.CommandContext(ctx, p.command[0], args...)
	if !p.typed {
		process.Dir = dir
	}
	process.Stdin = bytes.NewReader(input)
	process.Stdout = stdout
	process.Stderr = stderr
	process.WaitDelay = time.Second
	err := process.Run()
	return cmp.Or(context.Cause(ctx), err)
}

// cappedWriter keeps the start of what is written to it.
type cappedWriter struct {
	kept  []byte
	room  int64
	claim *memory.Claim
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
