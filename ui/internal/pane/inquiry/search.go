package inquiry

import (
	"errors"
	"fmt"

	"savescope/engine/api"
	"savescope/engine/query"
	"savescope/engine/query/condition"
)

const (
	mostMatches = 10_000 // A search ends after this many.
	valuesNamed = 4      // A version's match names at most this many of the fields that made it one.
)

var errEnough = errors.New("the search has enough matches")

// Search looks through every version in the folder. A condition has a match for each version in which it holds.
// A text has one for each key or value that holds it, in the versions where that field appeared or changed.
func (a Asker) Search(text string) *Inquiry {
	q, matchesIn := query.Question{Where: text}, wholeVersion
	if !condition.LooksLike(text) {
		q, matchesIn = query.Question{Text: text}, lastSeen{}.newIn
	}
	room := mostMatches
	return a.ask(q, 0, func(row query.Row) ([]Match, error) {
		matches := matchesIn(row)
		if len(matches) > room {
			return matches[:room], errEnough
		}
		room -= len(matches)
		return matches, nil
	})
}

func matchOf(row query.Row, v api.Value) Match {
	return Match{Slot: row.Slot, Version: row.Version.Version, Time: row.Time, Path: v.Path, Value: Shown(v)}
}

// Shown returns a value on one short line.
func Shown(v api.Value) string {
	if v.Absent {
		return "(absent)"
	}
	return v.Shown
}

// wholeVersion makes one match of a version. It is at the first field that matched, and names the next few too.
func wholeVersion(row query.Row) []Match {
	if len(row.Matches) == 0 {
		return []Match{matchOf(row, api.Value{})}
	}
	match := matchOf(row, row.Matches[0])
	named := min(len(row.Matches), valuesNamed)
	for _, v := range row.Matches[1:named] {
		match.Value += ", " + v.Path + " " + Shown(v)
	}
	if more := len(row.Matches) - named + row.LeftOut; more > 0 {
		match.Value += fmt.Sprintf(", and %d more", more)
	}
	return []Match{match}
}

// lastSeen has the last version of each slot that matched a text.
type lastSeen map[string]seenVersion

type seenVersion struct {
	number int
	values map[string]string // By path.
}

// newIn returns the matches that the version before did not have as well.
func (l lastSeen) newIn(row query.Row) (matches []Match) {
	before, now := l[row.Slot], seenVersion{number: row.Version.Version, values: map[string]string{}}
	for _, v := range row.Matches {
		now.values[v.Path] = v.Shown
		if was, ok := before.values[v.Path]; !ok || was != v.Shown || before.number != now.number-1 {
			matches = append(matches, matchOf(row, v))
		}
	}
	l[row.Slot] = now
	return matches
}
