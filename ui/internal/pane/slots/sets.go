package slots

import (
	"slices"

	"savescope/engine/api"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/widget"
	"savescope/ui/internal/words"
)

// setList makes the rows of slots and sets, and remembers which sets are open.
type setList struct {
	sets map[string]*api.SetStatus
	open map[string]bool // By file, since a set's name may change when its files do.
}

func (l *setList) setStatus(status *api.Status) {
	l.sets = map[string]*api.SetStatus{}
	for i, set := range status.Sets {
		l.sets[set.Name] = &status.Sets[i]
	}
}

func (l *setList) isOpen(set *api.SetStatus) bool {
	return slices.ContainsFunc(set.Files, func(name string) bool { return l.open[name] })
}

func (l *setList) setOpen(set *api.SetStatus, open bool) {
	if l.open == nil {
		l.open = map[string]bool{}
	}
	for _, name := range set.Files {
		l.open[name] = open
	}
}

// openAround opens the set that a file is in, if there is one.
func (l *setList) openAround(file string) {
	for _, set := range l.sets {
		if slices.Contains(set.Files, file) {
			l.setOpen(set, true)
		}
	}
}

// rows puts a set in the place of its first file. A query shows the files that match it, in a closed set too.
func (l *setList) rows(slots []*api.SlotStatus, of *tester, query string) (rows []slotRow) {
	members := map[string][]*api.SlotStatus{}
	for _, s := range slots {
		members[s.Set] = append(members[s.Set], s)
	}
	for _, s := range slots {
		switch set := l.sets[s.Set]; {
		case set == nil:
			rows = append(rows, rowsOf(slotRow{slot: s, tester: of}, query)...)
		case members[s.Set][0] == s:
			rows = append(rows, l.setRows(set, members[s.Set], of, query)...)
		}
	}
	return rows
}

func (l *setList) setRows(set *api.SetStatus, files []*api.SlotStatus, of *tester, query string) []slotRow {
	whole := pane.SetAsSlot(*set)
	for _, s := range files { // A closed set must not hide an alert or a failed upload.
		if whole.Flag == "" && s.Flag != "" {
			whole.Flag = words.InSet(set.Name, s.Name) + ": " + s.Flag
		}
		if s.Upload != nil && (whole.Upload == nil || isFurtherBehind(s.Upload.State, whole.Upload.State)) {
			whole.Upload = s.Upload
		}
	}
	rows := []slotRow{{slot: &whole, set: set, tester: of}}
	matches := widget.Matches(query, set.Name+" "+string(set.State))
	if matches && !l.isOpen(set) {
		return rows
	}
	if matches {
		query = ""
	}
	rows[0].open = true
	for _, s := range files {
		rows = append(rows, rowsOf(slotRow{slot: s, set: set, tester: of}, query)...)
	}
	if !matches && len(rows) == 1 {
		return nil
	}
	return rows
}

func isFurtherBehind(a, b api.UploadState) bool {
	return a == api.UploadFailed || a == api.UploadQueued && b != api.UploadFailed
}

// rowsOf returns a slot's row and its companions', if it matches a query.
func rowsOf(r slotRow, query string) []slotRow {
	if !widget.Matches(query, r.slot.Name+" "+string(r.slot.State)) {
		return nil
	}
	rows := []slotRow{r}
	for i := range r.slot.Companions {
		r.companion = &r.slot.Companions[i]
		rows = append(rows, r)
	}
	return rows
}
