package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"savescope/engine/inspect"
	"savescope/ui/internal/terminal"
	"savescope/ui/internal/words"
)

const (
	previewRows      = 20
	shortPreviewRows = 5 // for each slot or tester, where there are several
	valueWidth       = 60
)

var errDeclined = errors.New("nothing was changed")

// consent is the flags of a command that replaces a save.
type consent struct{ yes, dryRun bool }

func consentFlags(c *cobra.Command) *consent {
	var flags consent
	c.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	c.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show what would change, and change nothing")
	return &flags
}

// asks reports whether there is a person to ask.
func (c consent) asks() bool { return !c.yes && !c.dryRun && terminal.Interactive(os.Stderr) }

// confirm defaults to No.
func (a *app) confirm(question string) error {
	a.log.write(words.Safe(question) + " [y/N] ")
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if answer = strings.ToLower(strings.TrimSpace(answer)); answer != "y" && answer != "yes" {
		return errDeclined
	}
	return nil
}

// changes prints a comparison's first rows.
func (p *printer) changes(c inspect.Comparison, most int) {
	var rows [][]string
	for _, change := range c.Changes[:min(most, len(c.Changes))] {
		text := words.ChangeOf(change, valueWidth)
		rows = append(rows, []string{text.Sign + " " + text.Path, text.Values()})
	}
	p.table(rows)
	if more := len(c.Changes) - most; more > 0 {
		p.line("and %d more", more)
	}
}

// previewOutput returns where a preview goes. It is the result of a dry run, unless JSON is.
func (a *app) previewOutput(dryRun, asJSON bool) *printer {
	if dryRun && !asJSON {
		return a.out
	}
	return a.log
}
