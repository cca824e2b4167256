package query

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"savescope/engine/api"
)

// A series is slots that are one save through time, as a game writes that names each save anew.
const (
	leastSeries = 3
	// copyTime is how close the times of files are that were copied together. Those say nothing of their order.
	copyTime = 2 * time.Second
)

var (
	digits = regexp.MustCompile(`[0-9]+`)
	// sideBySide are words in the names of files that are numbered, but do not follow each other.
	sideBySide = regexp.MustCompile(`slot|profile|player|user|tester|char|chunk|region|map|level|zone|room`)
)

// Shape returns a slot's name with a * for each number in its last part, as save_*.json for save_17.json.
func Shape(name string) string {
	dir, file := path.Split(name)
	return dir + digits.ReplaceAllString(file, "*")
}

// linesOf gives each series a line, and each other slot its own. named says that the slots were asked for as a series.
func linesOf(histories []api.History, named bool) (lines []line) {
	byShape := map[string][]api.History{}
	for _, h := range histories {
		byShape[Shape(h.Slot)] = append(byShape[Shape(h.Slot)], h)
	}
	for _, h := range histories {
		alike, waiting := byShape[Shape(h.Slot)]
		if !waiting {
			continue
		}
		delete(byShape, Shape(h.Slot))
		if named && len(alike) > 1 && !isSideBySide(alike[0].Slot) || isSeries(alike) {
			lines = append(lines, seriesOf(alike))
			continue
		}
		for _, one := range alike {
			lines = append(lines, lineOf(one))
		}
	}
	return lines
}

// isSeries judges slots whose names differ only in their numbers: most of a series' files are written just once.
func isSeries(alike []api.History) bool {
	if len(alike) < leastSeries || isSideBySide(alike[0].Slot) {
		return false
	}
	once := 0
	for _, h := range alike {
		if savesIn(h) <= 1 {
			once++
		}
	}
	return 4*once >= 3*len(alike)
}

func isSideBySide(name string) bool { return sideBySide.MatchString(strings.ToLower(path.Base(name))) }

func savesIn(h api.History) (saves int) {
	for _, v := range h.Versions {
		if v.GoodInSlot() {
			saves++
		}
	}
	return saves
}

// seriesOf puts the saves of several slots in one line, by time or else by the numbers in their names.
func seriesOf(histories []api.History) (series line) {
	var lines []line
	for _, h := range byNumberedName(histories) {
		lines = append(lines, lineOf(h))
	}
	order := merge(lines)
	savedOnce := !slices.ContainsFunc(histories, func(h api.History) bool { return savesIn(h) > 1 })
	if len(order) == 0 || savedOnce && order[len(order)-1].since.Sub(order[0].since) < copyTime {
		return slices.Concat(lines...)
	}
	for _, at := range order {
		series = append(series, lines[at.line][at.index])
	}
	return series
}

// byNumberedName sorts slots so that save_9 comes before save_10.
func byNumberedName(histories []api.History) []api.History {
	const widest = 20
	pad := func(number string) string { return strings.Repeat("0", max(0, widest-len(number))) + number }
	padded := make(map[string]string, len(histories))
	for _, h := range histories {
		padded[h.Slot] = digits.ReplaceAllStringFunc(h.Slot, pad)
	}
	return slices.SortedFunc(slices.Values(histories), func(a, b api.History) int {
		return cmp.Or(strings.Compare(padded[a.Slot], padded[b.Slot]), strings.Compare(a.Slot, b.Slot))
	})
}

// Predecessor returns the good save that comes before a slot's first, if the slot is one of a series.
func Predecessor(histories []api.History, name string) (Entry, bool) {
	isOther := func(h api.History) bool { return Shape(h.Slot) != Shape(name) }
	alike := slices.DeleteFunc(slices.Clone(histories), isOther)
	if !isSeries(alike) {
		return Entry{}, false
	}
	series := seriesOf(alike)
	first := slices.IndexFunc(series, func(e Entry) bool { return e.Slot == name })
	for _, e := range slices.Backward(series[:max(first, 0)]) {
		if e.GoodInSlot() {
			return e, true
		}
	}
	return Entry{}, false
}
