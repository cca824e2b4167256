package ui

import (
	"cmp"
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
)

const (
	longPoll         = time.Minute
	minFeedPause     = 100 * time.Millisecond // The least time between two updates.
	retryPause       = 500 * time.Millisecond // The time between two tries of a node that does not answer.
	progressInterval = 250 * time.Millisecond
)

// feed brings the node's events and status to the screen in batches. It has one request under way at a time.
type feed struct {
	ctx          context.Context
	node         control.Node
	cursor       *control.Cursor // A reply for any other cursor is out of date.
	err          error           // Why the node does not answer.
	transferring bool            // A transfer is under way. Its progress makes no event, so the feed polls for it.

	frozen  bool
	waiting news // What has arrived while the screen is frozen.
}

// news is one batch from the node.
type news struct {
	events  []api.Event
	changed *pane.NodeChanged // It is nil if the status was not read.
}

// feedReply is the result of one request.
type feedReply struct {
	news
	cursor *control.Cursor
	err    error
	pause  time.Duration // The time to wait before the next request.
}

func newFeed(ctx context.Context, node control.Node) feed {
	return feed{ctx: ctx, node: node, cursor: &control.Cursor{}}
}

// next returns the command that waits for the next batch.
func (f *feed) next(pause time.Duration) tea.Cmd {
	ctx, node, cursor, transferring, wait := f.ctx, f.node, f.cursor, f.transferring, longPoll
	if transferring {
		wait = progressInterval
	}
	return func() tea.Msg {
		time.Sleep(pause)
		events, changed, err := cursor.Next(ctx, node, wait)
		reply := feedReply{news: news{events: events}, cursor: cursor, err: err}
		started := time.Now()
		if changed || transferring && err == nil {
			reply.changed, reply.err = readNode(ctx, node)
		}
		reply.pause = max(minFeedPause, 4*time.Since(started)) // A node with very many slots is asked less often.
		if reply.err != nil {
			reply.pause = retryPause
		}
		return reply
	}
}

func readNode(ctx context.Context, node control.Node) (*pane.NodeChanged, error) {
	status, err := control.Status.Call(ctx, node, control.StatusRequest{})
	if err != nil {
		return nil, err
	}
	cfg, err := control.Config.Call(ctx, node, control.None{})
	if err != nil {
		return nil, err
	}
	return &pane.NodeChanged{Status: status, Config: cfg}, nil
}

// accept returns the messages that a reply has for the panes, and the command for the next request.
func (f *feed) accept(reply feedReply) pane.Several {
	if reply.cursor != f.cursor {
		return nil
	}
	f.err = reply.err
	if reply.err != nil {
		f.transferring = false
	} else if reply.changed != nil {
		f.transferring = slices.ContainsFunc(reply.changed.Status.Peers, pane.Transferring)
	}
	return append(f.deliver(reply.news), f.next(reply.pause))
}

// deliver returns a batch as messages. While the screen is frozen, it keeps the batch and returns none.
func (f *feed) deliver(n news) pane.Several {
	if f.frozen {
		events := append(f.waiting.events, n.events...)
		f.waiting.events = events[max(0, len(events)-pane.EventsKept):]
		f.waiting.changed = cmp.Or(n.changed, f.waiting.changed)
		return nil
	}
	messages := pane.Several{pane.EventsArrived{Events: n.events, NodeDown: f.err != nil}}
	if slices.ContainsFunc(n.events, func(e api.Event) bool { return e.Kind == api.KindSetting }) {
		messages = append(messages, pane.Reopen{})
	}
	if n.changed != nil {
		messages = append(messages, *n.changed)
	}
	return messages
}

func (f *feed) toggleFreeze() pane.Several {
	waiting := f.waiting
	f.frozen, f.waiting = !f.frozen, news{}
	return f.deliver(waiting)
}

// toggleHeartbeats starts the events over, with or without heartbeats. It also ends a freeze.
func (f *feed) toggleHeartbeats() pane.Several {
	cursor := &control.Cursor{Heartbeats: !f.cursor.Heartbeats}
	*f = feed{ctx: f.ctx, node: f.node, cursor: cursor, err: f.err}
	return pane.Several{pane.EventsRestarted{Heartbeats: cursor.Heartbeats}, f.next(0)}
}
