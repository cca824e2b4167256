package inquiry

import (
	"errors"
	"fmt"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/query"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// typingPause is how long a filter waits for another key before it asks the node.
const typingPause = 150 * time.Millisecond

// Filter knows which versions of a slot or a set answer a question, and follows new saves. A nil one matches nothing.
type Filter struct {
	asker     Asker
	question  query.Question
	matches   map[versionID]Match
	undecoded int
	covered   int      // The newest version that has been asked about, or 0.
	latest    *Inquiry // It is nil until the first has been asked.
	addition  bool     // The latest is only about new versions.
}

type versionID struct {
	slot   string
	number int
}

// Filter returns a filter that has asked nothing yet.
func (a Asker) Filter(q query.Question) *Filter {
	return &Filter{asker: a, question: q, matches: map[versionID]Match{}}
}

// Load returns the next command, or nil. newest is the number of the scope's newest version. A set's files have
// numbers of their own, so after a new save all of a set is asked about again.
func (f *Filter) Load(newest int, isSet bool) tea.Cmd {
	if f == nil || newest == 0 {
		return nil
	}
	if newest > f.covered && (f.latest == nil || f.latest.ended) {
		q := f.question
		f.addition = f.covered > 0 && !isSet && f.problem() == ""
		if f.addition {
			q.From = f.covered + 1
		} else {
			f.undecoded = 0
		}
		if !isSet {
			q.To = newest
		}
		f.covered = newest
		f.latest = f.asker.ask(q, typingPause, wholeVersion)
	}
	return f.latest.Load()
}

// Update takes in the result of this filter's command, and reports whether the message was that.
func (f *Filter) Update(msg tea.Msg) bool {
	if f == nil {
		return false
	}
	if _, ok := msg.(pane.Reopen); ok {
		f.Stop()
		*f = *f.asker.Filter(f.question)
		return true
	}
	d, ok := msg.(delivery)
	if !ok || d.to != f.latest {
		return false
	}
	f.latest.Update(d)
	for _, m := range d.matches {
		f.matches[versionID{m.Slot, m.Version}] = m
	}
	f.undecoded += d.state.summary.Unreadable
	return true
}

// Stop ends any question that is under way.
func (f *Filter) Stop() {
	if f != nil && f.latest != nil {
		f.latest.Stop()
	}
}

// Match returns why a version matches, and whether it does.
func (f *Filter) Match(slot string, version int) (match Match, ok bool) {
	if f != nil {
		match, ok = f.matches[versionID{slot, version}]
	}
	return match, ok
}

// Busy reports whether more versions may yet match. A new save alone does not count, so that nothing flickers.
func (f *Filter) Busy() bool {
	return f != nil && (f.latest == nil || f.latest.Running() && !f.addition)
}

// problem passes over what is wrong only with a few new versions: they may lack a field, or be damaged.
func (f *Filter) problem() string {
	if f.latest == nil {
		return ""
	}
	_, unmatched := errors.AsType[*query.UnmatchedError](f.latest.err)
	if f.addition && (unmatched || errors.Is(f.latest.err, query.ErrUnreadable)) {
		return ""
	}
	return f.latest.Problem()
}

// Note returns the lines that say why the matches may not be all, if there is a reason.
func (f *Filter) Note(a widget.Area) []widget.Line {
	switch {
	case f == nil:
	case f.problem() != "":
		return widget.AtMost(max(a.Height/2, 1), a.Paragraph(themes.Bad, f.problem()), a.Width)
	case f.Busy() && f.latest != nil && f.latest.total > 0:
		return a.Paragraph(themes.Faint, fmt.Sprintf("looking: %d of %d…", f.latest.done, f.latest.total))
	case f.Busy():
		return a.Paragraph(themes.Faint, "looking…")
	case f.undecoded > 0:
		return a.Paragraph(themes.Warn, words.Count(f.undecoded, "version")+" could not be decoded")
	}
	return nil
}
