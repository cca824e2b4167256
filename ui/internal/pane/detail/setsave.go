package detail

import (
	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/ui/internal/pane"
)

// openSet is one save of a set, compared with the good one before it. It is never changed once made.
type openSet struct {
	want          versionPair // A source with no version means the latest save.
	latest        int         // The number of the set's latest save.
	after, before inspect.SetSave
	changes       []inspect.FileChange // They lack the fields that are muted.
	err           error
}

// setLoader opens the save that the subject should show, if that is a set.
type setLoader struct {
	busy     bool
	reopen   bool // The settings or the password have changed since the save was opened.
	revision int  // The subject's, when the save was last requested.
}

type setLoaded struct {
	set  string
	save *openSet
}

func (l *setLoader) load(reader inspect.Reader, s *subject) tea.Cmd {
	name, last := s.slot.Name, s.save
	if l.reopen {
		last = nil
	}
	want := versionPair{after: api.Source{Slot: name}}
	if s.comparing() || s.chosen > 0 {
		want, _ = s.wantedPair()
	}
	if l.busy || last != nil && last.want == want && l.revision == s.revision {
		return nil
	}
	l.busy, l.reopen, l.revision = true, false, s.revision
	return func() tea.Msg {
		save := &openSet{want: want}
		save.err = save.load(reader, name, last)
		return setLoaded{name, save}
	}
}

func (l *setLoader) finish(msg setLoaded, s *subject) {
	l.busy = false
	if s.slot.Name == msg.set {
		s.save = msg.save
		s.slot.Version, s.slot.Versions = msg.save.latest, msg.save.latest
	}
}

// load compares the files again only if the saves are not those that the last one has.
func (o *openSet) load(reader inspect.Reader, set string, last *openSet) (err error) {
	if o.after, err = reader.SetSave(api.Source{Slot: set}); err != nil {
		return err
	}
	o.latest = o.after.Info.Version
	if o.want.after.Version != "" {
		if o.after, err = reader.SetSave(o.want.after); err != nil {
			return err
		}
	}
	if o.want.before.Slot != "" {
		o.before, err = reader.SetSave(o.want.before)
	} else {
		o.before, err = reader.PreviousSave(o.after)
	}
	if err != nil {
		return err
	}
	if last != nil && last.err == nil && isSameSave(last.after, o.after) && isSameSave(last.before, o.before) {
		o.changes = last.changes
		return nil
	}
	cfg, err := reader.Node.Config()
	if err != nil {
		return err
	}
	o.changes = reader.Preview(inspect.CompareSets(o.before, o.after))
	for _, c := range o.changes {
		if c.Fields != nil {
			*c.Fields = c.Fields.Mute(cfg.Mute)
		}
	}
	return nil
}

func isSameSave(a, b inspect.SetSave) bool { return a.Name == b.Name && a.Info.SHA256 == b.Info.SHA256 }

// openSet returns the open save of a set, or what to say in its place.
func (s *subject) openSet() (*openSet, string) {
	switch {
	case s.save == nil:
		return nil, "Opening…"
	case s.save.err != nil:
		return nil, pane.Failure(s.save.err).Text
	}
	return s.save, ""
}
