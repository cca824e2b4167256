package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/engine/replica"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

const redial = 250 * time.Millisecond

var errOutput = errors.New("the events cannot be printed")

func (a *app) eventsCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "events PATH", Short: "List recent envelopes and events", Args: takes(1, 1),
		Example: "  savescope events ~/saves --follow\n  savescope events ~/saves/slot1.sav --json",
	}
	asJSON := jsonFlag(c)
	follow := c.Flags().BoolP("follow", "f", false, "keep printing events as they happen, across restarts of the node")
	heartbeats := c.Flags().Bool("heartbeats", false, "include Ping and Pong")
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		h, scope, err := a.find(ctx, args[0])
		if err != nil {
			return err
		}
		node, err := h.Peek(ctx)
		if err != nil {
			return err
		}
		cursor := control.Cursor{Heartbeats: *heartbeats}
		events, _, err := cursor.Next(ctx, node, 0)
		if err == nil && !*follow && !exists(args[0]) { // a follower may be waiting for the slot's first save
			_, err = statusOf(ctx, node, args[0], scope)
		}
		show := func(events []api.Event) error { return a.printEvents(events, scope, *asJSON) }
		if err = errors.Join(err, node.Close(), show(events)); err != nil || !*follow {
			return err
		}
		stopped, stop := untilStopped(ctx)
		defer stop()
		failed := make(chan error, 1)
		go func() {
			failed <- a.follow(ctx, control.NewClient(h.State), control.Cursor{
				Heartbeats: *heartbeats, Since: cursor.Since,
			}, show)
		}()
		select {
		case <-stopped.Done():
			return nil
		case err := <-failed:
			return err
		}
	}
	return c
}

// follow returns only with an error.
func (a *app) follow(
	ctx context.Context, node control.Node, cursor control.Cursor, show func([]api.Event) error,
) error {
	for waiting := false; ; time.Sleep(logPace) {
		events, _, err := cursor.Next(ctx, node, longPoll)
		stopped := errors.Is(err, api.ErrClosed)
		if stopped && !waiting {
			a.log.line("no node is running on this folder; waiting for one")
		}
		if waiting = stopped; waiting {
			time.Sleep(redial)
		} else if err = errors.Join(err, show(events)); err != nil {
			return err
		}
	}
}

func (a *app) printEvents(events []api.Event, scope string, asJSON bool) error {
	for _, e := range events {
		switch {
		case !replica.Within(scope, e.Slot):
		case asJSON:
			if err := printJSON(a.out, e, false); err != nil {
				return err
			}
		default:
			a.out.line("%s %s", e.Time.Local().Format(time.DateOnly), words.EntryOf(e))
		}
	}
	if a.out.failure() != nil {
		return errOutput
	}
	return nil
}
