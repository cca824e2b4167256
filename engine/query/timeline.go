package query

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/slot"
)

// Entry is a version of a slot.
type Entry struct {
	Slot        string `json:"slot"`
	api.Version `json:",inline"`
}

// Name returns the entry as SLOT@N.
func (e Entry) Name() string { return fmt.Sprintf("%s@%d", e.Slot, e.Version.Version) }

// Last leaves out what comes before a history's last so many good versions that were in the slot.
// With 0, it leaves out nothing.
func Last(h api.History, count int) api.History {
	for i, v := range slices.Backward(h.Versions) {
		if !v.GoodInSlot() {
			continue
		}
		count--
		if count == 0 {
			h.Versions = h.Versions[i:]
			break
		}
	}
	return h
}

// Matching keeps the histories of the slots that a glob matches. With "", it keeps all.
func Matching(histories []api.History, glob string) []api.History {
	isOther := func(h api.History) bool { return glob != "" && !(slot.Globs{glob}).Match(h.Slot) }
	return slices.DeleteFunc(slices.Clone(histories), isOther)
}

// Timeline returns the versions of several slots, oldest first. Each slot's stay in their own order, even where their
// times say otherwise.
func Timeline(histories []api.History) []Entry {
	lines := linesOf(histories, false)
	var entries []Entry
	for _, at := range merge(lines) {
		entries = append(entries, lines[at.line][at.index])
	}
	return entries
}

// line is versions that follow each other: those of a slot, or of a series.
type line []Entry

func lineOf(h api.History) line {
	l := make(line, len(h.Versions))
	for i, v := range h.Versions {
		l[i] = Entry{Slot: h.Slot, Version: v}
	}
	return l
}

// position is where an entry is among several lines.
type position struct {
	line, index int
	since       time.Time // the latest time in its line so far
}

// merge puts the entries of several lines in order of time.
func merge(lines []line) (order []position) {
	for i, l := range lines {
		var since time.Time
		for j, e := range l {
			if e.Time.After(since) {
				since = e.Time
			}
			order = append(order, position{line: i, index: j, since: since})
		}
	}
	slices.SortFunc(order, func(a, b position) int {
		return cmp.Or(a.since.Compare(b.since), a.line-b.line, a.index-b.index)
	})
	return order
}
