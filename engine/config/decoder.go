package config

import (
	"errors"
	"fmt"
	"path/filepath"

	"savescope/engine/slot"
)

const decoderExample = `[{glob = "*.dat", command = ["dat2json", "{file}"], timeout = "10s"}]`

// Decoder is a studio's own program that turns a save into JSON. The node only stores the setting;
// the command that shows a save runs the program.
type Decoder struct {
	Glob    string   `toml:"glob" json:"glob"`
	Command []string `toml:"command" json:"command"` // a program and its arguments, with no shell
	Timeout Duration `toml:"timeout,omitempty" json:"timeout"`
}

func checkDecoder(d Decoder) error {
	if len(d.Command) == 0 || d.Command[0] == "" {
		return errors.New("each needs a command")
	}
	if program := d.Command[0]; filepath.Base(program) != program && !filepath.IsAbs(program) {
		const advice = "a decoder runs in an empty folder, so give the whole path of %s, or a name that is on PATH"
		return fmt.Errorf(advice, program)
	}
	if d.Glob == "" {
		return errors.New("each needs a glob")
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
