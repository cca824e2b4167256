package detail

import (
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
)

// syncLoader keeps the subject's sync state and stages up to date. The status of the whole folder lacks them.
type syncLoader struct{ stale, busy bool }

type syncLoaded struct {
	slot   string
	status api.Status
	err    error
}

func (l *syncLoader) load(node inspect.Node, slot string) tea.Cmd {
	if !l.stale || l.busy {
		return nil
	}
	l.stale, l.busy = false, true
	return func() tea.Msg {
		status, err := node.Status(slot)
		return syncLoaded{slot, status, err}
	}
}

// finish shows no error, since the header already says when the node does not answer.
func (l *syncLoader) finish(msg syncLoaded, s *subject) {
	l.busy = false
	if msg.err == nil && s.slot.Name == msg.slot && len(msg.status.Slots) > 0 {
		s.slot.Sync, s.slot.Stages = msg.status.Slots[0].Sync, msg.status.Slots[0].Stages
	}
}

// versionLoader opens the version that the subject should show.
type versionLoader struct {
	busy     bool
	retry    bool // The node has changed, so a version that could not be opened is worth another try.
	reopen   bool // The settings or the password have changed since the version was opened.
	madeRoom bool // The last attempt lacked memory, and the earlier saves have been released since.
}

type versionLoaded struct {
	slot    string
	version *openVersion
}

func (l *versionLoader) load(reader inspect.Reader, s *subject) tea.Cmd {
	slot, last := s.slot.Name, s.open
	if l.reopen {
		last = nil
	}
	want, ok := s.wantedPair()
	upToDate := last != nil && last.versionPair == want && (last.err == nil || !l.retry)
	if l.busy || !ok || upToDate {
		return nil
	}
	l.busy, l.retry, l.reopen = true, false, false
	return func() tea.Msg { return versionLoaded{slot, loadVersion(reader, want, last)} }
}

// finish gives the subject its version. If the saves shown before left no memory for that version, it leaves the
// subject with none and returns true. The caller must then release those saves, and the next load tries once more.
func (l *versionLoader) finish(msg versionLoaded, s *subject) (needsRoom bool) {
	l.busy = false
	if s.slot.Name != msg.slot {
		return false
	}
	if msg.version.lacksRoom() && !l.madeRoom {
		s.open, l.madeRoom = nil, true
		return true
	}
	s.open, l.madeRoom = msg.version, false
	return false
}
