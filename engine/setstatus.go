package engine

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
)

// setReporter describes sets from the statuses of their slots.
type setReporter struct{ slots slotReporter }

// describe adds the sets that have a slot in a status. It takes out the slots that a save has removed, unless one was
// asked for or its whole set has gone.
func (r setReporter) describe(status *api.Status, scope string) {
	index := r.slots.index
	listed := map[string]*api.SlotStatus{}
	for i, s := range status.Slots {
		listed[s.Name] = &status.Slots[i]
	}
	hidden := map[string]bool{}
	for _, set := range index.Sets().All() {
		if !slices.ContainsFunc(set.Views, func(v *saves.View) bool { return listed[v.File] != nil }) {
			continue
		}
		allRemoved := !slices.ContainsFunc(set.Views, func(v *saves.View) bool { return !v.Removed() })
		var files []api.SlotStatus
		for _, v := range set.Views {
			s := listed[v.File]
			if s != nil {
				s.Set = set.Name
			} else if outside, read := r.slots.status(v.Name, false); read {
				s = &outside
			}
			if v.Removed() && !allRemoved {
				hidden[v.File] = index.Slot(scope) != v.Name
			} else if s != nil {
				files = append(files, *s)
			}
		}
		status.Sets = append(status.Sets, describeSet(set, files))
	}
	status.Slots = slices.DeleteFunc(status.Slots, func(s api.SlotStatus) bool { return hidden[s.Name] })
	for _, name := range index.Sets().Shared() {
		if file := index.Spelling(name); listed[file] != nil {
			const reason = "it is written with several saves, so it belongs to none and syncs by itself"
			status.Shared = append(status.Shared, api.Shared{Name: file, Reason: reason})
		}
	}
}

func describeSet(set saves.SetView, files []api.SlotStatus) api.SetStatus {
	s := api.SetStatus{Name: set.Name, State: api.Synced, Why: whyGrouped(set), Database: set.Database}
	for _, f := range files {
		s.Files = append(s.Files, f.Name)
		if f.State != api.Missing {
			s.Size += f.Size
		}
		if f.Modified.After(s.Modified) {
			s.Modified = f.Modified
		}
		if f.State.GraverThan(s.State) {
			s.State, s.Detail = f.State, f.Detail
			if f.State == api.Damaged || f.State == api.Missing || f.State == api.Failing {
				s.Detail = path.Base(f.Name) + ": " + f.Detail
			}
		}
	}
	names := map[string]string{}
	for _, v := range set.Views {
		names[v.Name] = v.File
	}
	var origins []string
	for _, rival := range replica.RivalsOf(saves.SlotsOf(set.Views)) {
		s.Rivals, origins = append(s.Rivals, describeSide(rival, names)), append(origins, rival.Origin.Name)
	}
	if len(origins) > 0 && api.Conflict.GraverThan(s.State) {
		s.State, s.Detail = api.Conflict, "also changed on "+strings.Join(slices.Compact(origins), ", ")
	}
	if set.Glob == "" && !set.Database && set.Dir() == "." && len(s.Files) > 1 {
		s.Hint = "if these are separate saves, name them in the independent setting"
	}
	return s
}

func describeSide(rival replica.SetRival, names map[string]string) api.SetSide {
	side := api.SetSide{Origin: rival.Origin.Name, OriginID: rival.Origin.ID, Saved: rival.Saved}
	for _, d := range rival.Differences {
		file := api.SideFile{Name: names[d.Slot], ChangedBy: api.ByBoth, Ours: d.Ours.Hash, Theirs: d.Theirs.Hash}
		if !d.TheirsChanged {
			file.ChangedBy = api.ByUs
		} else if !d.OursChanged {
			file.ChangedBy = api.ByThem
		}
		side.Files = append(side.Files, file)
	}
	return side
}

// whyGrouped says what a set was made by.
func whyGrouped(set saves.SetView) string {
	switch {
	case set.Glob != "":
		return fmt.Sprintf("the sets setting has %q", set.Glob)
	case set.Database:
		return "a LevelDB folder"
	}
	var reasons []string
	for _, way := range []struct {
		bit    history.Learnt
		reason string
	}{
		{history.SeenTogether, "written less than 1 s apart"},
		{history.FoundTogether, "found in one subfolder with times less than 1 s apart"},
		{history.Given, "given as one save"},
	} {
		if set.Learnt&way.bit != 0 {
			reasons = append(reasons, way.reason)
		}
	}
	return cmp.Or(strings.Join(reasons, "; "), "a peer has them as one save")
}

// idleSetGlobs warns of each glob in the sets setting that makes no set.
func idleSetGlobs(globs []string, index *saves.Index) (warnings []string) {
	if len(globs) == 0 {
		return nil
	}
	all := index.Sets().All()
	for _, glob := range globs {
		if !slices.ContainsFunc(all, func(set saves.SetView) bool { return set.Glob == glob }) {
			const text = "%q in the sets setting matches no two slots of one save; each glob is one save, as in %q"
			warnings = append(warnings, fmt.Sprintf(text, glob, "{world,player}.dat"))
		}
	}
	return warnings
}
