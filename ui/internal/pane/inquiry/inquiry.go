// Package inquiry puts a question to the node's history without making the screen wait, for the search and for the
// filters. The question runs in a command, and its matches reach the screen in batches. It changes nothing on the node.
package inquiry

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/query"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/words"
)

// gatherTime is how long matches gather before the screen is given them.
const gatherTime = 30 * time.Millisecond

// Asker is how a pane reaches the node's history.
type Asker struct {
	ctx  context.Context // It ends with the screen.
	node control.Node
	keys *inspect.Keyring
}

// NewAsker returns an asker whose questions end with ctx.
func NewAsker(ctx context.Context, node control.Node, keys *inspect.Keyring) Asker {
	return Asker{ctx: ctx, node: node, keys: keys}
}

// Password returns the password that questions are asked with, or "".
func (a Asker) Password() string { return a.keys.Given() }

// History lists a slot's versions. It waits for the node, so only a command may call it.
func (a Asker) History(slot string) (api.History, error) {
	return control.Bind(a.ctx, a.node).History(slot)
}

// Run answers a question. It waits for the node, so only a command may call it.
func (a Asker) Run(q query.Question, visit func(query.Row) error) (query.Summary, error) {
	return query.Runner{Node: control.Bind(a.ctx, a.node), Password: a.keys.Given()}.Run(q, visit)
}

// Match is a field of a version.
type Match struct {
	Slot        string
	Version     int
	Time        time.Time
	Path, Value string
}

// Inquiry is one question, and as much of its answer as has come.
type Inquiry struct {
	Matches []Match // The oldest is first.
	state

	run     func() // It is nil once it has been started.
	cancel  context.CancelFunc
	mailbox *mailbox
	waiting bool // A command is waiting for the mailbox.
	stopped bool
}

// state is how far a question has come.
type state struct {
	done, total int
	ended       bool
	summary     query.Summary // It is known only at the end, as err is.
	err         error
}

// mailbox is all that the question's command shares with the screen.
type mailbox struct {
	filled chan struct{}

	mu      sync.Mutex
	matches []Match // The screen has not had these yet.
	state   state
}

// delivery is the message with what a mailbox had.
type delivery struct {
	to      *Inquiry
	matches []Match
	state   state
}

func (m *mailbox) post(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	select {
	case m.filled <- struct{}{}:
	default:
	}
}

func (m *mailbox) collect(to *Inquiry) delivery {
	<-m.filled
	time.Sleep(gatherTime)
	m.mu.Lock()
	defer m.mu.Unlock()
	d := delivery{to: to, matches: m.matches, state: m.state}
	m.matches = nil
	return d
}

// ask returns an inquiry that starts after a delay, once it is loaded. matchesIn is called outside the screen's loop,
// and an error from it ends the question.
func (a Asker) ask(q query.Question, delay time.Duration, matchesIn func(query.Row) ([]Match, error)) *Inquiry {
	box := &mailbox{filled: make(chan struct{}, 1)}
	in := &Inquiry{mailbox: box}
	a.ctx, in.cancel = context.WithCancel(a.ctx)
	q.Progress = func(done, total int) { box.post(func() { box.state.done, box.state.total = done, total }) }
	in.run = func() {
		defer in.cancel()
		select {
		case <-time.After(delay):
		case <-a.ctx.Done():
		}
		summary, err := a.Run(q, func(row query.Row) error {
			matches, err := matchesIn(row)
			box.post(func() { box.matches = append(box.matches, matches...) })
			return err
		})
		box.post(func() { box.state.ended, box.state.summary, box.state.err = true, summary, err })
	}
	return in
}

// Load returns the command that starts the question or waits for more of its answer, or nil.
func (in *Inquiry) Load() tea.Cmd {
	if in.waiting || in.ended {
		return nil
	}
	run := in.run
	in.run, in.waiting = nil, true
	collect := func() tea.Msg { return in.mailbox.collect(in) }
	if run == nil {
		return collect
	}
	return tea.Batch(collect, func() tea.Msg {
		run()
		return nil
	})
}

// Update takes in the result of this inquiry's command, and ignores any other message.
func (in *Inquiry) Update(msg tea.Msg) {
	if d, ok := msg.(delivery); ok && d.to == in {
		in.Matches, in.state, in.waiting = append(in.Matches, d.matches...), d.state, false
	}
}

// Running reports whether the question has neither ended nor been stopped.
func (in *Inquiry) Running() bool { return !in.ended && !in.stopped }

// Stop ends the question. The matches so far stay.
func (in *Inquiry) Stop() {
	in.stopped = true
	in.cancel()
}

// Problem says why the question failed, or is "".
func (in *Inquiry) Problem() string {
	if in.err == nil || in.stopped || errors.Is(in.err, errEnough) {
		return ""
	}
	return pane.Failure(in.err).Text
}

// Progress says which versions the matches come from, as in "in 40 of 300 versions so far".
func (in *Inquiry) Progress() string {
	part := fmt.Sprintf("%d of %s", in.done, words.Count(in.total, "version"))
	switch {
	case in.Running() && in.total == 0:
		return "so far…"
	case in.Running():
		return "in " + part + " so far…"
	case errors.Is(in.err, errEnough):
		return "are the most that are listed"
	case !in.ended || in.err != nil:
		return "in " + part + "; stopped there"
	}
	return "in " + words.Count(in.summary.Searched, "version")
}

// Undecoded counts the versions that could not be decoded, and names the first. It is "" if there are none, and until
// the question has ended.
func (in *Inquiry) Undecoded() string {
	if in.summary.Unreadable == 0 {
		return ""
	}
	what, example := in.summary.Unanswered()
	return fmt.Sprintf("%d %s (%s)", in.summary.Unreadable, what, example)
}
