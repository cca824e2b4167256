package e2e

// Go cannot import a main package, so this file repeats main.go. TestTheProgramUnderTestIsMain keeps the two the same.

import (
	"errors"
	"os"

	"savescope/engine/memory"
	"savescope/ui/cli"
)

// The exit codes, beside 0.
const (
	exitFailed = 1
	exitUsage  = 2
)

func main() {
	memory.LimitGarbage()
	var game cli.ExitCode
	switch err := cli.Run(os.Args[1:]); {
	case errors.As(err, &game):
		os.Exit(int(game))
	case errors.As(err, new(cli.UsageError)):
		os.Exit(exitUsage)
	case err != nil:
		os.Exit(exitFailed)
	}
}
