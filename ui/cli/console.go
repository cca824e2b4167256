package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"savescope/ui/internal/words"
)

const (
	previewRows      = 20
	shortPreviewRows = 5 // for each slot or tester, where there are several
	valueWidth       = 60
)

var (
	errDeclined = errors.New("nothing was changed")
	// errInterrupted is an errDeclined for a question that got no answer. It reads the same.
	errInterrupted = fmt.Errorf("%w", errDeclined)
)

// console is where a command prints, and how it asks a person.
type console struct {
	out *printer // results
	log *printer // progress, questions and errors
}

// confirm asks a question, and returns errDeclined unless the answer is yes.
func (c console) confirm(question string) error {
	c.log.write(words.Safe(question) + " [y/N] ")
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	if answer != "y" && answer != "yes" {
		return errDeclined
	}
	return nil
}

// confirmUntil is confirm for a command that has caught Ctrl-C, which then no longer ends the read.
func (c console) confirmUntil(ctx context.Context, question string) error {
	answered := make(chan error, 1)
	go func() { answered <- c.confirm(question) }()
	select {
	case err := <-answered:
		return err
	case <-ctx.Done():
		c.log.line("")
		return errInterrupted
	}
}

// previewOutput returns where a preview goes. It goes to stdout for a dry run, unless JSON goes there.
func (c console) previewOutput(dryRun, asJSON bool) *printer {
	if dryRun && !asJSON {
		return c.out
	}
	return c.log
}
