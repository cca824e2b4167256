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
	chosen    int          // A past version to show, or 0 for the slot's latest.
	marked    []api.Source // Two marked versions show in place of the selected slot.
	marksSets bool         // The marks are on saves of sets.
	revision  int          // It goes up whenever the node may have changed.
}

// version returns the number of the slot's version that the tabs show.
func (s *subject) version() int { return cmp.Or(s.chosen, s.slot.Version) }

func (s *subject) choose(version int) {
	s.chosen = version
	if version == s.slot.Version {
		s.chosen = 0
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
