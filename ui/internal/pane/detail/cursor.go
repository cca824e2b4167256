package detail

import (
	"cmp"
	"sort"

	"savescope/ui/internal/pane"
)

// versionList is a tab whose rows are versions. The one under its cursor is the one that shows.
type versionList interface {
	pane.Filter
	// underCursor returns the number of that version, or 0 if there is no row.
	underCursor() int
	// isPartial reports whether a version that has no row is left out, and not merely still to be read.
	isPartial() bool
}

// nearestRow returns the row for the cursor, among versions that are listed newest first: that of the version that
// should show, else the next older one, else the last.
func (s *subject) nearestRow(filter string, count int, numberAt func(row int) int) int {
	wanted := s.version()
	if filter != "" {
		wanted = cmp.Or(s.displaced, wanted)
	}
	row := sort.Search(count, func(row int) bool { return numberAt(row) <= wanted })
	return max(min(row, count-1), 0)
}

// followCursor shows the version under the cursor, if the tab leaves out the one that showed. While there is a filter,
// whose rows come a few at a time, it remembers that version, so that the cursor can return to it.
func (p *Pane) followCursor() {
	s := &p.subject
	wanted := cmp.Or(s.displaced, s.version())
	s.displaced = 0
	list, ok := p.tabs[p.current].Content.(versionList)
	if !ok {
		return
	}
	if version := list.underCursor(); version > 0 && version != s.version() && list.isPartial() {
		s.choose(version)
	}
	if list.Filter() != "" && wanted != s.version() {
		s.displaced = wanted
	}
}

// filteredList returns the tab that shows if it lists versions through a filter, and otherwise nil.
func (p *Pane) filteredList() versionList {
	if list, ok := p.tabs[p.current].Content.(versionList); ok && list.Filter() != "" && list.isPartial() {
		return list
	}
	return nil
}

// isHidden reports whether a filter has left no row for the subject's version.
func (p *Pane) isHidden() bool {
	list := p.filteredList()
	return list != nil && list.underCursor() != p.subject.version()
}
