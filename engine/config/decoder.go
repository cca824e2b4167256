package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"savescope/engine/format"
	"savescope/engine/slot"
)

const decoderExample = `[{glob = "*.dat", command = ["dat2json", "{file}"], timeout = "10s"}]`

// Decoder says how to read saves that are not recognised by their content: with a studio's own program that turns a
// save into JSON, or as a format that is never guessed.
type Decoder struct {
	Glob    string   `toml:"glob" json:"glob"`
	Command []string `toml:"command,omitempty" json:"command"`         // a program and its arguments, with no shell
	Encode  []string `toml:"encode,omitempty" json:"encode,omitempty"` // the same, to turn edited JSON into a save
	Format  string   `toml:"format,omitempty" json:"format,omitempty"` // one of format.OnRequest, in place of those
	Timeout Duration `toml:"timeout,omitempty" json:"timeout"`

	// TypedCommand and TypedEncode say that a program is from a command line. It then runs in the current folder.
	TypedCommand bool `toml:"-" json:"typed_command,omitzero"`
	TypedEncode  bool `toml:"-" json:"typed_encode,omitzero"`
}

func checkDecoder(d Decoder) error {
	switch {
	case d.Format != "" && !slices.Contains(format.OnRequest(), d.Format):
		const advice = "format can only be %s, since every other format is recognised by its content"
		return fmt.Errorf(advice, strings.Join(format.OnRequest(), " or "))
	case d.Format != "" && len(d.Command)+len(d.Encode) > 0:
		return errors.New("one that has a format takes no command and no encode")
	case d.Format == "" && (len(d.Command) == 0 || d.Command[0] == ""):
		return errors.New("each needs a command, or a format")
	case len(d.Encode) > 0 && d.Encode[0] == "":
		return errors.New("encode needs a program")
	case d.Glob == "":
		return errors.New("each needs a glob")
	}
	for _, line := range [][]string{d.Command, d.Encode} {
		if len(line) > 0 && filepath.Base(line[0]) != line[0] && !filepath.IsAbs(line[0]) {
			const advice = "a decoder runs in an empty folder, so give the whole path of %s, or a name that is on PATH"
			return fmt.Errorf(advice, line[0])
		}
	}
	return slot.Globs{d.Glob}.Check()
}

// DecoderFor returns the first Decoder whose glob matches a slot's name.
func (c Config) DecoderFor(name string) (Decoder, bool) {
	for _, d := range c.Decoders {
		if (slot.Globs{d.Glob}).Match(name) {
			return d, true
		}
	}
	return Decoder{}, false
}
