// Package cli is savescope's commands. A command reads its flags, calls a node or a package under engine, and prints.
// Results go to stdout, and progress and errors go to stderr. Decisions about saves belong under engine, not here.
//
// Each command is a type in its own file, and one row of the table in commands.go. That table gives it the parts that
// it needs: console, passwords, nodeFinder, fileReader, setReader, fileWriter and nodeStarter.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/memory"
	"savescope/ui/internal/game"
	"savescope/ui/internal/terminal"
	"savescope/ui/internal/terminal/quiet"
)

// UsageError is a command line that is wrong, as opposed to a command that failed.
type UsageError struct{ error }

func usage(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// The exit codes, beside 0.
const (
	exitFailed = 1
	exitUsage  = 2

	// These come from "run", for a game that did not start.
	exitCannotRun = 126
	exitNotFound  = 127
)

// Main carries out a command line, and returns the exit code.
func Main(args []string) int {
	memory.LimitGarbage()
	console := console{out: &printer{file: os.Stdout}, log: &printer{file: os.Stderr}}
	switch {
	case terminal.IsGuard():
		return exitCode(terminal.StandGuard())
	case terminal.IsWindowKeeper():
		return exitCode(terminal.AwaitCrash())
	}
	finish, err := terminal.KeepWindow()
	if err != nil {
		console.log.line("savescope: this window may close before an error can be read: %s", err)
	}
	err = runAndReport(console, args)
	if err := finish(isOurFailure(err)); err != nil {
		console.log.line("savescope: keep this window open: %s", err)
	}
	return exitCode(err)
}

// isOurFailure is false for a game that ran, whatever its exit code: Steam must see at once that it has ended.
func isOurFailure(err error) bool {
	if code, isGames := errors.AsType[ExitCode](err); isGames {
		return code == exitCannotRun || code == exitNotFound
	}
	return err != nil
}

func exitCode(err error) int {
	var gameCode ExitCode
	switch {
	case errors.As(err, &gameCode):
		return int(gameCode)
	case errors.As(err, new(UsageError)):
		return exitUsage
	case err != nil:
		return exitFailed
	}
	return 0
}

// runAndReport has printed any error that it returns, other than an ExitCode.
func runAndReport(console console, args []string) error {
	err := quiet.Restore()
	environ := os.Environ() // as this process was given it, for a game to inherit
	// The warning is about speed on fast links, and would tear the screen.
	err = errors.Join(err, os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true"))
	if err == nil {
		err = execute(console, args, environ)
	}
	err = errors.Join(err, console.out.failure())
	if err != nil && !errors.As(err, new(ExitCode)) {
		failure, _ := errors.AsType[*inspect.ProgramError](err)
		console.log.complaint(failure)
		console.log.line("savescope: %s", explain(err))
	}
	return err
}

// skipsSetup is the annotation of a command that checks no repeated flag, asks nothing about moved folders, and loads
// its password itself.
const skipsSetup = "skips-setup"

func execute(console console, args, environ []string) error {
	if game.IsKeeper(args) {
		return game.Keep(args, environ)
	}
	home := config.DefaultHome()
	passwords := &passwords{log: console.log}
	nodes := &nodeFinder{
		home: home, moves: newMoveTracker(home, console), keys: &passwords.keys, log: console.log,
		bundles: newBundleFinder(home),
	}
	decoders := new(decoderFlags)
	root := newRoot(commandTable(console, passwords, decoders, nodes, environ))
	accepted := false // Any error before this is set is in the command line.
	root.PersistentPreRunE = func(c *cobra.Command, _ []string) error {
		if c.Annotations[skipsSetup] != "" {
			accepted = true
			return nil
		}
		if err := repeatedFlag(c); err != nil {
			return err
		}
		accepted = true
		nodes.moves.asks = mayAsk(c)
		if err := decoders.load(c); err != nil {
			return err
		}
		return passwords.load(c)
	}
	root.SetArgs(append([]string{}, markNegatives(args)...)) // nil would mean os.Args
	ran, err := root.ExecuteContextC(context.Background())
	err = errors.Join(err, nodes.bundles.close())
	if ran.Name() == "help" {
		ran = root
	}
	seeHelp := fmt.Sprintf(`see "%s --help"`, ran.CommandPath())
	switch {
	case err != nil && !accepted:
		return usage("%w; %s", err, seeHelp)
	case errors.As(err, new(UsageError)):
		return withAdvice(err, seeHelp)
	}
	return err
}

func newRoot(screen command, groups []group) *cobra.Command {
	root := screen.define()
	root.SilenceErrors, root.SilenceUsage = true, true
	cobra.EnableCommandSorting = false
	cobra.MousetrapHelpText = "" // With a text, cobra refuses to run when Explorer has started the program.
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			c := command.define()
			c.GroupID = group.title
			root.AddCommand(c)
		}
	}
	root.SetHelpCommandGroupID("About")
	root.SetCompletionCommandGroupID("About")
	finishBuiltins(root)
	watchForRepeats(root)
	return root
}

// finishBuiltins gives cobra's own commands examples, and has them refuse a wrong argument, which they would
// answer with help and exit code 0.
func finishBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, c := range root.Commands() {
		switch c.Name() {
		case "help":
			c.Example = "  savescope help restore"
			c.Args = func(_ *cobra.Command, args []string) error {
				if _, rest, err := root.Find(args); err != nil || len(rest) == 0 {
					return err
				}
				return fmt.Errorf("there is no command %q", strings.Join(args, " "))
			}
		case "completion":
			c.Args, c.Example = cobra.ArbitraryArgs, "  savescope completion bash > savescope.bash"
			for _, shell := range c.Commands() {
				extension := strings.Replace(shell.Name(), "powershell", "ps1", 1)
				shell.Example = fmt.Sprintf("  savescope completion %s > savescope.%s", shell.Name(), extension)
			}
			c.RunE = func(*cobra.Command, []string) error {
				return usage("name a shell: bash, zsh, fish or powershell")
			}
		}
	}
}

// untilStopped is done when the process is asked to stop. A second request then ends it at once.
func untilStopped(parent context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(parent, signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}
