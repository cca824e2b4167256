package cli

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/replica"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

const redialPause = 250 * time.Millisecond

var errOutput = errors.New("the events cannot be printed")

// eventsCommand is "savescope events".
type eventsCommand struct {
	console
	nodes *nodeFinder

	asJSON     bool
	follow     bool
	heartbeats bool
}

func (cmd *eventsCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:     "events PATH",
		Short:   "List recent envelopes and events",
		Args:    argCount(1, 1),
		Example: "  savescope events ~/saves --follow\n  savescope events ~/saves/slot1.sav --json",
	}
	jsonFlag(c, &cmd.asJSON)
	c.Flags().BoolVarP(&cmd.follow, "follow", "f", false,
		"keep printing events as they happen, across restarts of the node")
	c.Flags().BoolVar(&cmd.heartbeats, "heartbeats", false, "include Ping and Pong")
	c.RunE = cmd.run
	return c
}

func (cmd *eventsCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	h, scope, err := cmd.nodes.find(ctx, args[0])
	if err != nil {
		return err
	}
	node, err := h.Peek(ctx)
	if err != nil {
		return err
	}
	cursor := control.Cursor{Heartbeats: cmd.heartbeats}
	events, _, err := cursor.Next(ctx, node, 0)
	if err == nil && !cmd.follow && !exists(args[0]) { // a follower may be waiting for the slot's first save
		_, err = statusOf(ctx, node, args[0], scope)
	}
	inScope, scopeErr := eventScope(ctx, node, scope)
	err = cmp.Or(err, scopeErr)
	show := func(events []api.Event) error { return cmd.printEvents(events, inScope) }
	if err = errors.Join(err, node.Close(), show(events)); err != nil || !cmd.follow || h.IsBundle() {
		return err
	}
	stopped, stop := untilStopped(ctx)
	defer stop()
	failed := make(chan error, 1)
	cursor = control.Cursor{Heartbeats: cmd.heartbeats, Since: cursor.Since}
	go func() { failed <- cmd.followEvents(ctx, control.NewClient(h.State), cursor, show) }()
	select {
	case <-stopped.Done():
		return nil
	case err := <-failed:
		return err
	}
}

// followEvents returns only with an error.
func (cmd *eventsCommand) followEvents(
	ctx context.Context, node control.Node, cursor control.Cursor, show func([]api.Event) error,
) error {
	for waiting := false; ; time.Sleep(logPace) {
		events, _, err := cursor.Next(ctx, node, longPoll)
		stopped := errors.Is(err, api.ErrClosed)
		if stopped && !waiting {
			cmd.log.line("no node is running on this folder; waiting for one")
		}
		waiting = stopped
		if waiting {
			time.Sleep(redialPause)
		} else if err = errors.Join(err, show(events)); err != nil {
			return err
		}
	}
}

// eventScope returns the test for an event's slot. A set that is named by a file has the files that it has now.
func eventScope(ctx context.Context, node control.Node, scope string) (func(slot string) bool, error) {
	inSet := map[string]bool{}
	inScope := func(slot string) bool { return replica.Within(scope, slot) || inSet[slot] }
	if !strings.HasSuffix(scope, api.SetSuffix) {
		return inScope, nil
	}
	status, err := control.Status.Call(ctx, node, control.StatusRequest{Scope: scope})
	for _, s := range status.Slots {
		inSet[s.Name], inSet[cmp.Or(s.Set, s.Name)] = true, true
	}
	return inScope, err
}

func (cmd *eventsCommand) printEvents(events []api.Event, inScope func(slot string) bool) error {
	for _, e := range events {
		switch {
		case !inScope(e.Slot):
		case cmd.asJSON:
			if err := printJSON(cmd.out, e, false); err != nil {
				return err
			}
		default:
			cmd.out.line("%s %s", e.Time.Local().Format(time.DateOnly), words.EntryOf(e))
		}
	}
	if cmd.out.failure() != nil {
		return errOutput
	}
	return nil
}
