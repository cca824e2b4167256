package ui

import (
	"context"
	"errors"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/themes"
	"savescope/ui/control"
)

const (
	longPoll     = time.Minute
	feedPace     = 100 * time.Millisecond // the least time between two updates
	reattach     = 500 * time.Millisecond
	progressPace = 250 * time.Millisecond
	eventsKept   = 2000
)

// feed brings the node's news to the screen in batches. One request is out at a time.
type feed struct {
	node    control.Node
	cursor  *control.Cursor // a new one makes the answer to the old one stale
	problem error           // why the node does not answer
	moving  bool            // a transfer is under way, whose progress is no event

	frozen bool
	held   news // what has come while frozen
}

type news struct {
	events []api.Event
	status *api.Status
	config config.Config // comes with the status
}

func newFeed(node control.Node) feed { return feed{node: node, cursor: &control.Cursor{}} }

func (f *feed) next(ctx context.Context, pause time.Duration) tea.Cmd {
	node, cursor, moving, wait := f.node, f.cursor, f.moving, longPoll
	if moving {
		wait = progressPace
	}
	return func() tea.Msg {
		time.Sleep(pause)
		events, changed, err := cursor.Next(ctx, node, wait)
		n, started := news{events: events}, time.Now()
		if changed || moving && err == nil {
			var status api.Status
			if status, err = control.Status.Call(ctx, node, control.StatusRequest{}); err == nil {
				n.config, err = control.Config.Call(ctx, node, control.None{})
			}
			if err == nil {
				n.status = &status
			}
		}
		pause := max(feedPace, 4*time.Since(started)) // a node with very many slots is asked less often
		if err != nil {
			pause = reattach
		}
		return request(func(m *model) tea.Cmd {
			if m.feed.cursor != cursor {
				return nil
			}
			if m.feed.problem != nil && err == nil && (m.notice == nodeStopped || m.notice == notice{}) {
				m.notice = notice{themes.Good, "the node is running, and the screen is attached to it"}
			}
			if m.feed.problem = err; n.status != nil || err != nil {
				m.feed.moving = err == nil && slices.ContainsFunc(n.status.Peers, transferring)
			}
			m.take(n)
			return m.feed.next(ctx, pause)
		})
	}
}

// trouble says why nothing is coming, or returns "".
func (m *model) trouble() string {
	switch problem := m.feed.problem; {
	case problem == nil:
		return ""
	case !errors.Is(problem, api.ErrClosed):
		return problem.Error()
	case m.ReadOnly && m.status.Folder == "":
		return `No node is running here, and a read-only screen starts none. It will attach when "savescope serve" does.`
	}
	return "The node has stopped: nothing is syncing. This is how it last stood."
}

func (m *model) take(n news) {
	if held := &m.feed.held; m.feed.frozen {
		held.events = append(held.events, n.events...)
		if held.events = held.events[max(0, len(held.events)-eventsKept):]; n.status != nil {
			held.status, held.config = n.status, n.config
		}
		return
	}
	if m.log.add(n.events); m.feed.problem != nil {
		m.log.peers = nil
	}
	if slices.ContainsFunc(n.events, func(e api.Event) bool { return e.Kind == api.KindSetting }) {
		m.reopen()
	}
	if n.status != nil {
		m.status, m.config = *n.status, n.config
		m.slots.board.set(m.config.Pins)
		m.slots.set(m.status)
		m.log.peers = m.status.Peers
		m.detail.outdate()
	}
}

func (m *model) toggleFreeze() tea.Cmd {
	held := m.feed.held
	m.feed.frozen, m.feed.held = !m.feed.frozen, news{}
	m.take(held)
	return nil
}

func (m *model) toggleHeartbeats() tea.Cmd {
	m.feed = feed{node: m.Node, problem: m.feed.problem, cursor: &control.Cursor{Heartbeats: !m.feed.cursor.Heartbeats}}
	m.log.clear(m.feed.cursor.Heartbeats)
	return m.feed.next(m.ctx, 0)
}

// reopen has everything read again that depends on the settings or the password.
func (m *model) reopen() {
	m.detail.reopen()
	m.slots.board.forget()
}
