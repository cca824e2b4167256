package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	engineplay "savescope/engine/play"
	"savescope/engine/slot"
	"savescope/quictransport"
	"savescope/ui/control"
	"savescope/ui/internal/game"
	"savescope/ui/internal/host"
)

// ExitCode is how a game ended, which is how savescope then ends. There is nothing to print about it.
type ExitCode int

func (c ExitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// play is the sync around one run of a game. Nothing that goes wrong with it is the game's concern.
type play struct {
	*app
	dir                    string
	flags                  *nodeFlags
	startLimit, flushLimit time.Duration

	node    control.Node   // nil if there is none
	before  map[string]int // each slot's version when the game started
	playing io.Closer      // nil if the node could not be told of the game
}

func (a *app) runCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "run DIR [flags] -- COMMAND...", Short: "Sync for as long as a game runs",
		Long: "Fetch newer saves, run the game, and send its last saves when it ends. The game keeps its own input, output, " +
			"signals and exit code, and it runs even if the sync cannot.",
		Example: "  savescope run ~/saves -- ./foundry --windowed\n  savescope run /home/deck/saves -- %command%    (in Steam's launch options)",
		Args: func(c *cobra.Command, args []string) error {
			if c.ArgsLenAtDash() != 1 || len(args) < 2 {
				return fmt.Errorf("usage: %s", c.UseLine())
			}
			return takes(1, 1)(c, args[:1])
		},
		// In place of the root's, for which a password file that cannot be read is fatal.
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
	}
	p := &play{app: a, flags: addNodeFlags(c)}
	c.Flags().DurationVar(&p.startLimit, "start-timeout", 3*time.Second, "start the game without a peer's saves once it has been silent for this `TIME`")
	c.Flags().DurationVar(&p.flushLimit, "flush-timeout", 10*time.Second, "wait at most this `TIME` for peers to take the last saves")
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		if p.startLimit < 0 || p.flushLimit < 0 {
			return usage("a timeout cannot be negative")
		}
		// A closed stderr must not end the sync. The game would inherit an Ignore.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		p.dir = args[0]
		p.warn("the game runs without sync", p.begin(ctx, c))
		code, err := game.Run(args[1:], a.environ, game.Log{Say: p.say, Warn: p.warn})
		if err != nil {
			p.warn("cannot run the game", orElse(err, "give the path of a program after --"))
		} else if p.node != nil {
			p.warn("the last saves may not have been sent", p.flush(ctx))
		}
		if p.node != nil {
			p.warn("stop the node", p.node.Close())
		}
		if p.playing != nil { // only now has the node judged the game's last save
			p.warn("note that the game has ended", p.playing.Close())
		}
		return ExitCode(code)
	}
	return c
}

func (p *play) say(format string, args ...any) { p.log.line("savescope: "+format, args...) }

func (p *play) warn(what string, err error) {
	if err != nil {
		p.say("%s: %s", what, explain(err))
	}
}

func (p *play) begin(ctx context.Context, c *cobra.Command) error {
	p.warn("going on without the password", p.loadPassword(c))
	if !exists(p.dir) { // a game makes it at its first save, but peers' saves must be there before that
		if err := os.MkdirAll(p.dir, 0o777); err != nil {
			return err
		}
		p.say("created %s", p.dir)
	}
	if err := p.open(ctx); err != nil {
		return err
	}
	answers, err := p.askPeers(ctx)
	if err == nil {
		var status api.Status
		if status, err = p.status(ctx); err == nil {
			p.reportStart(status, answers)
			p.noteVersions(status)
		}
	}
	p.warn("newer saves may not have arrived", err)
	p.warn("a save that comes during the game may not be protected", p.tellNode(ctx))
	return nil
}

func (p *play) noteVersions(status api.Status) {
	p.before = map[string]int{}
	for _, s := range status.Slots {
		p.before[s.Name] = s.Version
	}
}

// tellNode lets the node know that the game is running.
func (p *play) tellNode(ctx context.Context) error {
	h, _, err := p.find(ctx, p.dir)
	if err == nil {
		p.playing, err = engineplay.Begin(h.State)
	}
	return err
}

// open uses the node that has the folder, or else starts one.
func (p *play) open(ctx context.Context) error {
	for deadline := time.Now().Add(startingNode); ; time.Sleep(logPace) {
		if h, name, err := p.find(ctx, p.dir); err == nil && host.IsRunning(h.Place) {
			p.node = control.NewClient(h.State)
			if name == "" {
				p.warn("the running node keeps its settings", p.applyFlags(ctx, h, p.node, p.flags))
			} else {
				p.say("the node on %s has this folder, and keeps its own settings", h.Folder)
			}
			return nil
		}
		node, err := p.start(ctx, p.dir, p.flags)
		if errors.Is(err, quictransport.ErrUnreachable) || errors.Is(err, quictransport.ErrUnanswered) || errors.As(err, new(quictransport.Refusal)) {
			p.warn("saves are recorded, and go once a join succeeds", err)
			p.flags.joinFailed = true
			node, err = p.start(ctx, p.dir, p.flags)
		}
		if err == nil {
			p.node = node
		}
		if !errors.As(err, new(*slot.OwnedError)) || time.Now().After(deadline) {
			return err
		}
	}
}
