package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"savescope/ui/internal/terminal"
)

// argCount checks the number of arguments, and names them when it is wrong. The first is a path, and may not be
// empty: a script's unset variable would otherwise mean the whole of the current folder.
func argCount(least, most int) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", c.UseLine())
		}
		if len(args) > 0 && args[0] == "" {
			return errors.New("the path is empty")
		}
		return nil
	}
}

// jsonFlag gives a command --json.
func jsonFlag(c *cobra.Command, asJSON *bool) { c.Flags().BoolVar(asJSON, "json", false, "print JSON") }

// consent is the flags of a command that replaces a save.
type consent struct{ yes, dryRun bool }

func (f *consent) addFlags(c *cobra.Command) {
	c.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	c.Flags().BoolVar(&f.dryRun, "dry-run", false, "show what would change, and change nothing")
}

// asks reports whether there is a person to ask.
func (f consent) asks() bool { return !f.yes && !f.dryRun && terminal.Interactive(os.Stderr) }

// output is the flags of a command that makes a file.
type output struct {
	consent
	path string
}

func (o *output) addFlags(c *cobra.Command) {
	c.Flags().StringVarP(&o.path, "output", "o", "",
		"the file to write, or - for standard output; a file that is there becomes `OUT`.bak")
	o.consent.addFlags(c)
	c.PreRunE = func(*cobra.Command, []string) error {
		if o.path == "" {
			return usage("say where the result goes, with -o OUT")
		}
		return nil
	}
}
