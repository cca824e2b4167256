package config

import (
	"errors"
	"fmt"
	"path/filepath"

	"savescope/engine/slot"
)

// Decoder is a studio's own program that turns a save into JSON. The node only remembers it:
// whoever looks at a save runs it.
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
		return fmt.Errorf("a decoder runs in an empty folder, so give the whole path of %s, or a name that is on PATH", program)
	}
	if d.Glob == "" {
		return errors.New("each needs a glob")
	}
	return slot.Globs{d.Glob}.Check()
}
