package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/play"
	"savescope/engine/slot"
	"savescope/quictransport"
	"savescope/ui/control"
	"savescope/ui/internal/game"
	"savescope/ui/internal/host"
)

// ExitCode is how savescope ends when that is an answer and no failure, as a game's own code is. Nothing is printed.
type ExitCode int

func (c ExitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

var errClosing = errors.New("savescope is being closed")

// runCommand is "savescope run", the sync around one run of a game. No failure of the sync affects the game.
type runCommand struct {
	console
	nodes     *nodeFinder
	passwords *passwords
	starter   *nodeStarter
	environ   []string

	nodeFlags              *nodeFlags
	startLimit, flushLimit time.Duration

	// These are set while the command runs.
	dir     string
	node    control.Node   // nil if there is none
	before  map[string]int // each slot's version when the game started
	playing io.Closer      // nil if the node could not be told of the game
}

func (cmd *runCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "run DIR [flags] -- [NAME=VALUE]... COMMAND...",
		Short: "Sync for as long as a game runs",
		Long: "Fetch newer saves, run the game, and send its last saves when it ends. " +
			"The game keeps its own input, output, signals and exit code, and it runs even if the sync cannot.",
		Example: "  savescope run ~/saves -- ./foundry --windowed\n" +
			"  savescope run /home/deck/saves -- %command%    (in Steam's launch options)\n" +
			"  savescope run /home/deck/saves -- PROTON_LOG=1 %command%",
		Args: func(c *cobra.Command, args []string) error {
			if runtime.GOOS == "windows" && len(args) > 0 && strings.Contains(args[0], `"`) {
				return errors.New(`leave out the \ at the end of DIR, since Windows reads \" as part of the name`)
			}
			if c.ArgsLenAtDash() != 1 || len(args) < 2 {
				return fmt.Errorf("usage: %s", c.UseLine())
			}
			return argCount(1, 1)(c, args[:1])
		},
		// The game must run even if the password file cannot be read.
		Annotations: map[string]string{skipsSetup: "true"},
	}
	cmd.nodeFlags = addNodeFlags(c)
	c.Flags().DurationVar(&cmd.startLimit, "start-timeout", 3*time.Second,
		"start the game without a peer's saves once it has been silent for this `TIME`")
	c.Flags().DurationVar(&cmd.flushLimit, "flush-timeout", 10*time.Second,
		"wait at most this `TIME` for peers to take the last saves")
	c.RunE = cmd.run
	return c
}

func (cmd *runCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if cmd.startLimit < 0 || cmd.flushLimit < 0 {
		return usage("a timeout cannot be negative")
	}
	command, err := game.ParseCommand(args[1:])
	if err != nil {
		return UsageError{err}
	}
	// A closed stderr must not end the sync. The game would inherit an Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	cmd.dir = args[0]
	err = cmd.begin(ctx, c)
	if cmd.starter.closingNotice().Err() != nil {
		err = errors.Join(errClosing, err)
	}
	if errors.Is(err, api.ErrHalfWritten) || errors.Is(err, errClosing) {
		if cmd.node != nil {
			cmd.warn("stop the node", cmd.node.Close())
		}
		return fmt.Errorf("the game was not started: %w", err)
	}
	cmd.warn("the game runs without sync", err)
	code, err := game.Run(command, cmd.environ, game.Log{Say: cmd.say, Warn: cmd.warn})
	if err != nil {
		cmd.warn("cannot run the game", withAdvice(err, "give the path of a program after --"))
	} else if cmd.node != nil {
		cmd.warn("the last saves may not have been sent", cmd.flush(ctx))
	}
	if cmd.node != nil {
		cmd.warn("stop the node", cmd.node.Close())
	}
	if cmd.playing != nil { // It is closed last, once the node has checked the game's last save.
		cmd.warn("note that the game has ended", cmd.playing.Close())
	}
	return ExitCode(code)
}

func (cmd *runCommand) say(format string, args ...any) { cmd.log.line("savescope: "+format, args...) }

func (cmd *runCommand) warn(what string, err error) {
	if err != nil {
		cmd.say("%s: %s", what, explain(err))
	}
}

func (cmd *runCommand) begin(ctx context.Context, c *cobra.Command) error {
	cmd.warn("going on without the password", cmd.passwords.load(c))
	if !exists(cmd.dir) { // a game makes it at its first save, but peers' saves must be there before that
		if err := os.MkdirAll(cmd.dir, 0o777); err != nil {
			return err
		}
		cmd.say("created %s", cmd.dir)
	}
	if err := cmd.open(ctx); err != nil {
		// Any other failure of the check only repeats why the node cannot start.
		if halfWritten := host.CheckWhole(cmd.nodes.home, cmd.dir); errors.Is(halfWritten, api.ErrHalfWritten) {
			return errors.Join(halfWritten, err)
		}
		return err
	}
	answers, err := cmd.askPeers(ctx)
	if errors.Is(err, api.ErrHalfWritten) {
		return err
	}
	if err == nil {
		var status api.Status
		if status, err = cmd.status(ctx); err == nil {
			cmd.reportStart(status, answers)
			cmd.noteVersions(status)
		}
	}
	cmd.warn("newer saves may not have arrived", err)
	cmd.warn("a save that comes during the game may not be protected", cmd.tellNode(ctx))
	return nil
}

func (cmd *runCommand) noteVersions(status api.Status) {
	cmd.before = map[string]int{}
	for _, s := range status.Slots {
		cmd.before[s.Name] = s.Version
	}
}

// tellNode lets the node know that the game is running.
func (cmd *runCommand) tellNode(ctx context.Context) error {
	h, _, err := cmd.nodes.findFolder(ctx, cmd.dir)
	if err == nil {
		cmd.playing, err = play.Begin(h.State)
	}
	return err
}

// open uses the node that has the folder, or else starts one.
func (cmd *runCommand) open(ctx context.Context) error {
	for deadline := time.Now().Add(startupWait); ; time.Sleep(logPace) {
		if h, name, err := cmd.nodes.findFolder(ctx, cmd.dir); err == nil && host.IsRunning(h.Place) {
			cmd.node = control.NewClient(h.State)
			if name == "" {
				cmd.warn("the running node keeps its settings", cmd.starter.applyFlags(ctx, h, cmd.node, cmd.nodeFlags))
			} else {
				cmd.say("the node on %s has this folder, and keeps its own settings", h.Folder)
			}
			return nil
		}
		node, err := cmd.starter.start(ctx, cmd.dir, cmd.nodeFlags)
		if isJoinFailure(err) {
			cmd.warn("saves are recorded, and go once a join succeeds", err)
			cmd.nodeFlags.joinFailed = true
			node, err = cmd.starter.start(ctx, cmd.dir, cmd.nodeFlags)
		}
		if err == nil {
			cmd.node = node
		}
		if !errors.As(err, new(*slot.OwnedError)) || time.Now().After(deadline) {
			return err
		}
	}
}

func isJoinFailure(err error) bool {
	return errors.Is(err, quictransport.ErrUnreachable) || errors.Is(err, quictransport.ErrUnanswered) ||
		errors.As(err, new(quictransport.Refusal))
}
