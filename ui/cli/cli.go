// Package cli is savescope's commands. Results go to stdout; progress and errors go to stderr.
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
	"savescope/ui/internal/game"
	"savescope/ui/internal/terminal"
	"savescope/ui/internal/terminal/quiet"
)

// UsageError is a command line that is wrong, as opposed to a command that failed.
type UsageError struct{ error }

func usage(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// app is what every command shares.
type app struct {
	home     config.Home
	moves    *moves
	out, log *printer
	keys     inspect.Keyring
	started  bool     // the command line was accepted
	environ  []string // as this process was given it
}

// Run carries out a command line, and has printed any error that it returns, other than an ExitCode.
func Run(args []string) error {
	if terminal.IsGuard() {
		return terminal.StandGuard()
	}
	a := &app{home: config.DefaultHome(), out: &printer{file: os.Stdout}, log: &printer{file: os.Stderr}}
	a.moves = newMoves(a.home, a.log, a.confirm)
	err := quiet.Restore()
	a.environ = os.Environ()
	// The warning is about speed on fast links, and would tear the screen.
	err = errors.Join(err, os.Setenv("QUIC_GO_DISABLE_RECEIVE_BUFFER_WARNING", "true"))
	if err == nil {
		err = a.execute(args)
	}
	if err = errors.Join(err, a.out.failure()); err != nil && !errors.As(err, new(ExitCode)) {
		a.log.line("savescope: %s", explain(err))
	}
	return err
}

func (a *app) execute(args []string) error {
	if game.IsKeeper(args) {
		return game.Keep(args, a.environ)
	}
	root := a.screenCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	cobra.EnableCommandSorting = false
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Sync", []*cobra.Command{
			a.demoCommand(), a.serveCommand(), a.runCommand(), a.pauseCommand(), a.resumeCommand(), a.configCommand(),
			a.moves.command(),
		}},
		{"Pair", []*cobra.Command{a.inviteCommand(), a.peersCommand(), a.idCommand()}},
		{"Look", []*cobra.Command{a.statusCommand(), a.eventsCommand()}},
		{"Go back", []*cobra.Command{
			a.onNewest(listPatience, a.historyCommand()), a.onNewest(listPatience, a.traceCommand()),
			a.restoreCommand(), a.labelCommand(), a.exportCommand(), a.verifyCommand(), a.cloudCommand(),
		}},
		{"Act", []*cobra.Command{
			a.snapshotCommand(), a.resyncCommand(), a.resolveCommand(), a.onNewest(copyPatience, a.sendCommand()),
		}},
		{"Open a save", []*cobra.Command{
			a.inspectCommand(), a.onNewest(copyPatience, a.diffCommand()), a.deltaCommand(), a.setCommand(),
			a.packCommand(), a.unpackCommand(),
		}},
		{"About", []*cobra.Command{a.versionCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, c := range group.commands {
			c.GroupID = group.title
			root.AddCommand(c)
		}
	}
	root.SetHelpCommandGroupID("About")
	root.SetCompletionCommandGroupID("About")
	finishBuiltins(root)
	watchForRepeats(root)
	root.PersistentPreRunE = func(c *cobra.Command, _ []string) error {
		if err := repeatedFlag(c); err != nil {
			return err
		}
		a.started = true
		a.moves.asks = mayAsk(c)
		return a.loadPassword(c)
	}
	root.SetArgs(append([]string{}, shieldNegatives(args)...)) // nil would mean os.Args
	ran, err := root.ExecuteContextC(context.Background())
	if ran.Name() == "help" {
		ran = root
	}
	seeHelp := fmt.Sprintf(`see "%s --help"`, ran.CommandPath())
	switch {
	case err != nil && !a.started:
		return usage("%w; %s", err, seeHelp)
	case errors.As(err, new(UsageError)):
		return orElse(err, seeHelp)
	}
	return err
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
				shell.Example = fmt.Sprintf("  savescope completion %s > savescope.%s", shell.Name(), strings.Replace(shell.Name(), "powershell", "ps1", 1))
			}
			c.RunE = func(*cobra.Command, []string) error { return usage("name a shell: bash, zsh, fish or powershell") }
		}
	}
}

// takes checks the number of arguments, and names them when it is wrong. The first is a path, and may not be
// empty: a script's unset variable would otherwise mean the whole of the current folder.
func takes(least, most int) cobra.PositionalArgs {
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
