package slots

import (
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/themes"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// slotRow is a set, a slot, a companion, a skipped name, what is left out or, on a collector, a tester.
type slotRow struct {
	slot      *api.SlotStatus
	set       *api.SetStatus // also of the files under it
	open      bool           // the set's files show
	companion *api.Companion
	skipped   *api.Skipped
	ignored   []api.Ignored // all that is left out has one row
	tester    *tester       // also of the slots under it
}

func (r slotRow) isTester() bool { return r.tester != nil && r.slot == nil }

func (r slotRow) isSet() bool { return r.set != nil && pane.IsSet(*r.slot) }

// takesOver reports whether a set's row stands for an earlier row: one of its files, or itself under another name.
func (r slotRow) takesOver(was slotRow) bool {
	if was.set == nil {
		return slices.Contains(r.set.Files, was.slot.Name)
	}
	return r.set.Name == was.set.Name || slices.ContainsFunc(was.set.Files, func(name string) bool {
		_, found := slices.BinarySearch(r.set.Files, name)
		return found
	})
}

// indent returns how many columns the row is indented under its tester's and its set's.
func (r slotRow) indent() (columns int) {
	if r.tester != nil && r.slot != nil {
		columns += 2
	}
	if r.set != nil && !r.isSet() {
		columns += 2
	}
	return columns
}

// nameWidth includes the mark that says whether a set is open.
func (r slotRow) nameWidth() int {
	if r.isSet() {
		return widget.WidthOf(r.name()) + 2
	}
	return widget.WidthOf(r.name())
}

func (r slotRow) name() string {
	switch {
	case r.skipped != nil:
		return r.skipped.Name
	case r.ignored != nil:
		return ""
	case r.isTester():
		return r.tester.name
	case r.set != nil && !r.isSet() && words.InSet(r.set.Name, r.slot.Name) != r.slot.Name:
		return words.InSet(r.set.Name, r.slot.Name)
	case r.tester != nil:
		return strings.TrimPrefix(r.slot.Name, r.tester.name+"/")
	}
	return r.slot.Name
}

func (r slotRow) source() (s api.Source) {
	if r.slot != nil {
		s.Slot = r.slot.Name
	}
	if r.companion != nil {
		s.Companion = r.companion.Suffix
	}
	return s
}

// draw draws any row but a tester's, with the given widths for the name and the sparkline.
func (r slotRow) draw(g *themes.Glyphs, name, spark int) widget.Line {
	switch {
	case r.skipped != nil:
		l := widget.Gap(2).Cell(themes.Faint, widget.Tail(r.skipped.Name, name), name)
		return l.Cell(themes.Faint, "skipped", pane.StateWidth).Add(themes.Faint, r.skipped.Reason)
	case r.ignored != nil:
		return widget.Gap(2).Add(themes.Faint, ignoredNames(r.ignored))
	case r.companion != nil:
		version := ""
		if r.companion.Version > 0 {
			version = fmt.Sprintf("@%d", r.companion.Version)
		}
		return widget.Gap(2).
			Cell(themes.Faint, g.Branch+" "+r.companion.Suffix, name).
			Cell(themes.Faint, version, pane.StateWidth).
			Number(themes.Faint, words.Size(r.companion.Size), pane.SizeWidth)
	}
	s, text := r.slot, widget.Tail(r.name(), name)
	if r.open {
		text = g.Unfolded + " " + widget.Tail(r.name(), name-2)
	} else if r.isSet() {
		text = g.Folded + " " + widget.Tail(r.name(), name-2)
	}
	glyph, role := pane.StateStyle(g, s.State)
	l := widget.Styled(role, glyph+" ").
		Cell(themes.Plain, text, name).
		Cell(role, string(s.State), pane.StateWidth).
		Number(themes.Plain, words.Size(s.Size), pane.SizeWidth)
	if s.Upload != nil {
		role, word := uploadStyle(s.Upload.State)
		l = l.Cell(role, "↑ "+word, cloudWidth)
	}
	switch {
	case s.Detail != "":
		return l.Add(themes.Faint, s.Detail)
	case s.Flag != "":
		return l.Add(themes.Warn, "! "+s.Flag)
	case r.isSet():
		return l.Add(themes.Faint, words.Count(len(r.set.Files), "file"))
	}
	return l.Add(themes.Accent, widget.Sparkline(g, recentDeltas(s, spark)))
}

// ignoredNames counts what is left out, and gives the first name for each reason.
func ignoredNames(groups []api.Ignored) string {
	count, names := 0, []string{}
	for _, group := range groups {
		count += group.Count
		names = append(names, group.Names[0])
	}
	if count > len(names) {
		names = append(names, "…")
	}
	return fmt.Sprintf("%d left out: %s", count, strings.Join(names, ", "))
}

func ignoredReasons(groups []api.Ignored) string {
	var reasons []string
	for _, group := range groups {
		reasons = append(reasons, words.Ignored(group, 2))
	}
	return strings.Join(reasons, "; ")
}

// recentDeltas leaves out a slot's first version, which is the whole file and would dwarf every change.
func recentDeltas(s *api.SlotStatus, count int) []int64 {
	count = max(0, min(count, len(s.Changes), s.Versions-1))
	return s.Changes[len(s.Changes)-count:]
}

func uploadStyle(state api.UploadState) (role themes.Role, word string) {
	switch state {
	case api.UploadQueued:
		return themes.Accent, "queued"
	case api.UploadFailed:
		return themes.Bad, "failed"
	}
	return themes.Good, "done"
}
