package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/ui/internal/words"
)

// filesShown is how many files status prints for each set. Its JSON has all.
const filesShown = 8

// saveRows lists the slots. A set comes in the place of its first file, with its files under it.
func saveRows(s api.Status) (rows [][]string) {
	members, reasons := map[string][]api.SlotStatus{}, map[string]string{}
	for _, slot := range s.Slots {
		members[slot.Set] = append(members[slot.Set], slot)
	}
	for _, shared := range s.Shared {
		reasons[shared.Name] = "shared: " + shared.Reason
	}
	unlisted := map[string]api.SetStatus{}
	for _, set := range s.Sets {
		unlisted[set.Name] = set
	}
	for _, slot := range s.Slots {
		if set, isNext := unlisted[slot.Set]; isNext {
			rows = append(rows, setRows(set, members[set.Name])...)
			delete(unlisted, set.Name)
		} else if slot.Set == "" {
			rows = append(rows, slotRows("", slot, reasons[slot.Name])...)
		}
	}
	return rows
}

func slotRows(indent string, slot api.SlotStatus, note string) [][]string {
	rows := [][]string{{
		indent + slot.Name, string(slot.State), versionMark(slot.Version), words.Size(slot.Size), slot.SHA256.Short(),
		words.Join("; ", slot.Detail, slot.Flag, words.Upload(slot.Upload), note),
	}}
	for _, c := range slot.Companions {
		rows = append(rows, []string{indent + "  └ " + c.Suffix, "", versionMark(c.Version), words.Size(c.Size)})
	}
	return rows
}

// setRows puts the files that need attention first, if it cannot list all.
func setRows(set api.SetStatus, files []api.SlotStatus) [][]string {
	about := fmt.Sprintf("a set of %s: %s", words.Count(len(set.Files), "file"), set.Why)
	rows := [][]string{{set.Name, string(set.State), "", words.Size(set.Size), "", words.Join("; ", set.Detail, about)}}
	sides := map[string]string{}
	for _, side := range set.Rivals {
		for _, f := range side.Files {
			sides[f.Name] = cmp.Or(sides[f.Name], words.SideFile(f, side.Origin))
		}
	}
	if len(files) > filesShown {
		isPlain := func(f api.SlotStatus) bool { return !needsPerson(f) && f.Flag == "" && sides[f.Name] == "" }
		notable := slices.DeleteFunc(slices.Clone(files), isPlain)
		files = append(notable, slices.DeleteFunc(files, func(f api.SlotStatus) bool { return !isPlain(f) })...)
	}
	for _, f := range files[:min(len(files), filesShown)] {
		if f.State == api.Conflict {
			f.Detail = "" // The set's row has it.
		}
		rows = append(rows, slotRows("  ", f, sides[f.Name])...)
	}
	if more := len(files) - filesShown; more > 0 {
		rows = append(rows, []string{fmt.Sprintf("  and %d more", more), "", "", "", "", "--json lists them"})
	}
	return rows
}

// printOverruling gives commands that change what was learnt, with names from this folder.
func printOverruling(out *printer, s api.Status, dir string) {
	if len(s.Sets) == 0 || len(s.Sets[0].Files) == 0 {
		return
	}
	add := func(key, glob string) string {
		if strings.Contains(glob, ",") && key == "independent" {
			glob = config.FormatList([]string{glob})
		}
		return words.Command("config", dir, key, "--add", glob)
	}
	rows := [][]string{{"  to take a file out of its set:", add("independent", words.Glob(s.Sets[0].Files[0]))}}
	for _, set := range s.Sets {
		if set.Hint != "" {
			rows[0][1] = add("independent", words.Glob(set.Files[0]))
			rows = append(rows, []string{"  if every file is a save by itself:", add("independent", "*")})
			break
		}
	}
	rows = append(rows, []string{"  to make some files one set:", add("sets", "{FILE,FILE}")})
	out.line("")
	out.line("The files of a set are one save: they sync, conflict and are restored together.")
	out.table(rows)
}
