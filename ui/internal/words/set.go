package words

import (
	"fmt"
	"path"
	"strings"

	"savescope/engine/api"
	"savescope/engine/replica"
)

var fileSigns = map[api.FileOp]string{api.FileAdded: "+", api.FileChanged: "~", api.FileRemoved: "-"}

// FileSign is the mark for what has happened to a file, as for a field.
func FileSign(op api.FileOp) string { return fileSigns[op] }

// InSet leaves out the directory that a set is named after.
func InSet(set, file string) string {
	if strings.HasSuffix(set, api.SetSuffix) {
		set = path.Dir(set)
	}
	return strings.TrimPrefix(file, set+"/")
}

// SaveFiles names up to so many of the files that a save of a set has changed, as in "~world.dat, +r9.dat".
func SaveFiles(set string, files []api.SetFile, most int) string {
	var names []string
	for _, f := range files[:min(len(files), most)] {
		names = append(names, FileSign(f.Op)+InSet(set, f.Name))
	}
	return AndMore(names, len(files))
}

// AndMore lists the first of some names, and counts the others.
func AndMore(first []string, all int) string {
	if more := all - len(first); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(first, ", "), more)
	}
	return strings.Join(first, ", ")
}

// SideFile says what each side of a conflict has done to a file.
func SideFile(f api.SideFile, origin string) string {
	here, there := "changed here", "changed on "+origin
	switch {
	case f.Ours.IsZero() && f.ChangedBy == api.ByThem:
		there = "added on " + origin
	case f.Ours.IsZero():
		here = "removed here"
	case f.Theirs.IsZero() && f.ChangedBy == api.ByUs:
		here = "added here"
	case f.Theirs.IsZero():
		there = "removed on " + origin
	}
	switch f.ChangedBy {
	case api.ByUs:
		return here
	case api.ByThem:
		return there
	}
	return here + ", " + there
}

// OursStays reports whether a file in which two sides differ stays as it is here, when a side or a merge is kept.
func OursStays(f api.SideFile, keep replica.Side) bool {
	winsMerge := f.ChangedBy == api.ByUs || f.ChangedBy == api.ByBoth && f.Theirs.IsZero()
	return keep == replica.Ours || keep == replica.Merge && winsMerge
}

// Fate says what becomes of such a file.
func Fate(f api.SideFile, keep replica.Side) string {
	switch ours := OursStays(f, keep); {
	case ours && f.Ours.IsZero(), !ours && f.Theirs.IsZero():
		return "it would be removed"
	case ours:
		return "ours would stay"
	case keep == replica.Merge && f.ChangedBy == api.ByBoth && !f.Ours.IsZero():
		return "it would be merged"
	}
	return "theirs would stay"
}

// UndoNotes say what no restore takes back: files that were missing, and saves of sets that were damaged.
func UndoNotes(stay []string, damaged []api.Source) (notes []string) {
	const shown = 5
	if len(stay) > 0 {
		names := AndMore(stay[:min(len(stay), shown)], len(stay))
		notes = append(notes, "no restore removes what was missing before, so to undo that, delete it: "+names)
	}
	for _, save := range damaged {
		notes = append(notes, fmt.Sprintf("%s was damaged, so it can be exported but not restored", save))
	}
	return notes
}

// BySave gives each set one outcome in place of its files'. That has the set's name, no version, and the gravest state.
func BySave(slots []api.SlotOutcome) (saves []api.SlotOutcome) {
	at := map[string]int{}
	for _, s := range slots {
		if s.Set == "" {
			saves = append(saves, s)
			continue
		}
		if s.Detail != "" && (s.State == api.Damaged || s.State == api.Missing || s.State == api.Failing) {
			s.Detail = path.Base(s.Name) + ": " + s.Detail
		}
		s.Name, s.Version = s.Set, 0
		i, listed := at[s.Set]
		if !listed {
			at[s.Set] = len(saves)
			saves = append(saves, s)
			continue
		}
		s.Skipped = s.Skipped && saves[i].Skipped
		if s.State.GraverThan(saves[i].State) {
			saves[i] = s
		}
		saves[i].Skipped = s.Skipped
	}
	return saves
}

// Versioned reads like "slot1.sav@3", or is the name alone for version 0.
func Versioned(name string, version int) string {
	if version == 0 {
		return name
	}
	return fmt.Sprintf("%s@%d", name, version)
}

// Glob returns the glob that matches exactly one name of the folder, in a setting.
func Glob(name string) string {
	var glob strings.Builder
	glob.WriteByte('/')
	for _, r := range name {
		if strings.ContainsRune(`\*?[]{}`, r) {
			glob.WriteByte('\\')
		}
		glob.WriteRune(r)
	}
	return glob.String()
}
