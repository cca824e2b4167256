package cli

import (
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"savescope/engine/config"
	"savescope/engine/format"
)

const (
	decoderFlag = "decoder"
	encoderFlag = "encoder"

	// typedTimeout is long, since a person is waiting, and the program may have to be compiled first.
	typedTimeout = time.Minute
)

// decoderFlags are --decoder and --encoder. They stand in for the setting decoder, for every file of a command.
type decoderFlags struct {
	typed config.Decoder
}

// addDecoderFlag gives a command --decoder.
func addDecoderFlag(c *cobra.Command) {
	c.Flags().String(decoderFlag, "", "read saves with this `COMMAND`, which prints {file} as JSON; or as "+
		strings.Join(format.OnRequest(), " or "))
}

// addEncoderFlag gives a command --encoder.
func addEncoderFlag(c *cobra.Command) {
	c.Flags().String(encoderFlag, "",
		"write the save with this `COMMAND`, which is given the decoder's edited {json} and the old {file}, "+
			"and prints the new save")
}

// load reads the flags, if the command has them.
func (f *decoderFlags) load(c *cobra.Command) (err error) {
	d := &f.typed
	if d.Command, err = commandIn(c, decoderFlag); err != nil {
		return err
	}
	if d.Encode, err = commandIn(c, encoderFlag); err != nil {
		return err
	}
	if len(d.Command) == 1 && slices.Contains(format.OnRequest(), strings.ToLower(d.Command[0])) {
		d.Format, d.Command = strings.ToLower(d.Command[0]), nil
	}
	if d.Format != "" && d.Encode != nil {
		return usage("%s is edited with no --%s", d.Format, encoderFlag)
	}
	d.Glob, d.Timeout.Duration = "*", typedTimeout
	d.TypedCommand, d.TypedEncode = d.Command != nil, d.Encode != nil
	return nil
}

// commandIn splits a flag's value into words by the quotes of a shell, and expands nothing. It returns nil if the flag
// is not given.
func commandIn(c *cobra.Command, name string) ([]string, error) {
	flag := c.Flags().Lookup(name)
	if flag == nil || !flag.Changed {
		return nil, nil
	}
	line := flag.Value.String()
	if strings.ContainsAny(line, `/\`) && isFile(line) { // a program by itself needs no quotes for its spaces
		return []string{line}, nil
	}
	if runtime.GOOS == "windows" { // There a backslash is a part of a path.
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	words, err := shellquote.Split(line)
	switch {
	case err != nil:
		return nil, usage("--%s has a quote or a backslash that is not closed", name)
	case len(words) == 0 || words[0] == "":
		return nil, usage("--%s needs a program, as in --%[1]s 'python3 tools/saves.py {file}'", name)
	case slices.ContainsFunc(words, isShellOperator):
		return nil, usage("--%s runs with no shell, so put a pipe or a redirection in a script", name)
	}
	return words, nil
}

func isShellOperator(word string) bool { return slices.Contains([]string{"|", "<", ">", "&&"}, word) }

// given reports whether there is a --decoder.
func (f *decoderFlags) given() bool { return f.typed.Command != nil || f.typed.Format != "" }

// apply returns the settings with which a slot is opened.
func (f *decoderFlags) apply(c config.Config, slot string) (config.Config, error) {
	d := f.typed
	if !f.given() {
		if d.Encode == nil {
			return c, nil
		}
		if d, _ = c.DecoderFor(slot); d.Command == nil {
			return c, usage("--%s writes what a decoder has read, so give --%s too", encoderFlag, decoderFlag)
		}
		d.Encode, d.TypedEncode = f.typed.Encode, true
	}
	c.Decoders = []config.Decoder{d}
	return c, nil
}
