package ui

import (
	"cmp"

	"savescope/engine/api"
	"savescope/engine/delta"
	"savescope/engine/inspect"
	"savescope/engine/tree"
)

// subject is what the tabs show: the selected slot, and its version once that is open.
type subject struct {
	slot     api.SlotStatus
	peers    []api.PeerStatus
	opened   *opened
	chosen   int          // a past version to show; 0 follows the slot
	marked   []api.Source // once there are two, they show instead, whatever is selected
	revision int          // differs whenever the node may have changed
}

// version returns the number of the slot's version that is on show.
func (s *subject) version() int { return cmp.Or(s.chosen, s.slot.Version) }

func (s *subject) choose(version int) {
	if s.chosen = version; version == s.slot.Version {
		s.chosen = 0
	}
}

// wanted returns what should be open, or false if nothing should.
func (s *subject) wanted() (choiceOfVersion, bool) {
	if len(s.marked) == 2 {
		return choiceOfVersion{after: s.marked[1], before: s.marked[0]}, true
	}
	return choiceOfVersion{after: inspect.Version(s.slot.Name, s.version())}, s.version() > 0
}

// choiceOfVersion names what to open, and what to compare it with if that is not the good version before it.
type choiceOfVersion struct{ after, before api.Source }

// opened is a version, compared with the good one before it. It is never changed once made.
type opened struct {
	choiceOfVersion
	info               api.Version
	inspect.Comparison // without the changes that are muted
	muted              tree.Patterns
	marks              map[*tree.Node]mark
	ranges             []delta.Span
	err                error
}

// mark is how a value in the tree stands to the changes.
type mark uint8

const (
	unmarked mark = iota
	changedInside
	changed
	added
)

// open takes from last whichever save it can use again.
func open(reader inspect.Reader, want choiceOfVersion, last *opened) *opened {
	o := &opened{choiceOfVersion: want}
	o.err = o.load(reader, last)
	if o.ByField() {
		o.marks = map[*tree.Node]mark{}
		for _, c := range o.Changes {
			if o.marks[c.At] = changed; c.Op == tree.Add {
				o.marks[c.At] = added
			}
		}
		o.markAncestors(o.After.Tree)
	}
	return o
}

func (o *opened) load(reader inspect.Reader, last *opened) error {
	cfg, err := reader.Node.Config()
	if err != nil {
		return err
	}
	history, err := reader.Node.History(o.after.Slot)
	if err != nil {
		return err
	}
	if o.info, err = history.Find(o.after.Version); err != nil {
		return err
	}
	fetch := func(source api.Source) (*inspect.Save, error) {
		if last != nil {
			for _, save := range []*inspect.Save{last.After, last.Before} {
				if save != nil && save.Name == source.String() {
					return save, nil
				}
			}
		}
		return reader.Fetch(source)
	}
	after, err := fetch(o.after)
	if err != nil {
		return err
	}
	var before *inspect.Save
	against := o.before
	if v, ok := inspect.Previous(history, o.info.Version); ok && against.Slot == "" {
		against = inspect.Version(o.after.Slot, v.Version)
	}
	if against.Slot != "" {
		if before, err = fetch(against); err != nil {
			return err
		}
	}
	o.Comparison, o.muted = inspect.Compare(before, after).Mute(cfg.Mute), tree.NewPatterns(cfg.Mute...)
	o.ranges, err = o.Ranges()
	return err
}

func (o *opened) markAncestors(n *tree.Node) bool {
	inside := false
	for i := range n.Children {
		inside = o.markAncestors(&n.Children[i]) || inside
	}
	if _, marked := o.marks[n]; marked {
		return true
	} else if inside {
		o.marks[n] = changedInside
	}
	return inside
}

// save returns the open save, or what to say in its place.
func (s *subject) save() (*inspect.Save, string) {
	switch o := s.opened; {
	case s.slot.Name == "":
		return nil, "Select a slot in pane 1, and its save shows here."
	case s.version() == 0 && len(s.marked) < 2:
		return nil, "No version of this slot is recorded yet."
	case o == nil:
		return nil, "Opening…"
	case o.err != nil:
		return nil, failure(o.err).text
	}
	return s.opened.After, ""
}
