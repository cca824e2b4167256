package detail

import (
	"cmp"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/ui/internal/pane"
)

const noSlotSelected = "Select a slot in pane 1, and its save shows here."

// subject is what the tabs show: the selected slot, and its version once that is open.
type subject struct {
	slot      api.SlotStatus
	set       *api.SetStatus // It is not nil if slot stands for a set. Then save shows in place of open.
	save      *openSet
	peers     []api.PeerStatus
	standIn   *api.Copy // It is not nil for a bundle or a lone file.
	open      *openVersion
	chosen    int          // The version to stay on, or 0 to follow the slot's latest.
	displaced int          // The version that showed until a filter left it out, or 0.
	marked    []api.Source // Two marked versions show in place of the selected slot.
	marksSets bool         // The marks are on saves of sets.
	revision  int          // It goes up whenever the node may have changed.
}

// version returns the number of the slot's version that the tabs show.
func (s *subject) version() int { return cmp.Or(s.chosen, s.slot.Version) }

func (s *subject) choose(version int) {
	s.chosen, s.displaced = version, 0
	s.followIfLatest()
}

func (s *subject) followIfLatest() { s.chosen = s.past() }

// past returns the number of the version that the tabs show, or 0 if that is the slot's latest.
func (s *subject) past() int {
	if s.chosen == s.slot.Version {
		return 0
	}
	return s.chosen
}

// endComparison drops two marks, which would show in place of a version. A single mark goes on waiting for a second.
func (s *subject) endComparison() {
	if len(s.marked) == 2 {
		s.marked = nil
	}
}

// comparing reports whether two marked versions show. Those of sets show only while a set is selected.
func (s *subject) comparing() bool { return len(s.marked) == 2 && s.marksSets == (s.set != nil) }

// wantedPair returns what should be open, or false if nothing should.
func (s *subject) wantedPair() (versionPair, bool) {
	if s.comparing() {
		return versionPair{after: s.marked[1], before: s.marked[0]}, true
	}
	return versionPair{after: inspect.Version(s.slot.Name, s.version())}, s.version() > 0
}

// openSave returns the open save, or what to say in its place.
func (s *subject) openSave() (*inspect.Save, string) {
	switch o := s.open; {
	case s.slot.Name == "":
		return nil, noSlotSelected
	case s.version() == 0 && !s.comparing():
		return nil, "No version of this slot is recorded yet."
	case o == nil:
		return nil, "Opening…"
	case o.err != nil:
		return nil, pane.Failure(o.err).Text
	}
	return s.open.After, ""
}
