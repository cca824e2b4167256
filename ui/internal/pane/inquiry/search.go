package inquiry

import (
	"errors"
	"fmt"

	"savescope/engine/api"
	"savescope/engine/inspect"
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
		q, matchesIn = query.Question{Text: text}, textMatcher{a, map[string]seenSlot{}}.newIn
	}
	room := mostMatches
	return a.ask(q, 0, func(row query.Row) ([]Match, error) {
		matches, err := matchesIn(row)
		if len(matches) > room {
			return matches[:room], errEnough
		}
		room -= len(matches)
		return matches, err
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
func wholeVersion(row query.Row) ([]Match, error) {
	if len(row.Matches) == 0 {
		return []Match{matchOf(row, api.Value{})}, nil
	}
	match := matchOf(row, row.Matches[0])
	named := min(len(row.Matches), valuesNamed)
	for _, v := range row.Matches[1:named] {
		match.Value += ", " + v.Path + " " + Shown(v)
	}
	if more := len(row.Matches) - named; more > 0 {
		match.Value += fmt.Sprintf(", and %d more", more)
	}
	return []Match{match}, nil
}

// textMatcher leaves out the matches that only repeat those of the version before.
type textMatcher struct {
	asker Asker
	slots map[string]seenSlot
}

// seenSlot is the last version of a slot that matched.
type seenSlot struct {
	version int
	values  map[string]string // By path.
	history *api.History      // It is read at the first gap in the numbers.
}

func (t textMatcher) newIn(row query.Row) (matches []Match, err error) {
	seen := t.slots[row.Slot]
	if seen.version > 0 && seen.version != row.Version.Version-1 {
		// The versions between did not match, or else they are damaged or pruned, which changes no field.
		if seen.history == nil {
			history, err := t.asker.History(row.Slot)
			if err != nil {
				return nil, err
			}
			seen.history = &history
		}
		if previous, _ := inspect.Previous(*seen.history, row.Version.Version); previous.Version > seen.version {
			seen.values = nil
		}
	}
	values := map[string]string{}
	for _, v := range row.Matches {
		values[v.Path] = v.Shown
		if was, ok := seen.values[v.Path]; !ok || was != v.Shown {
			matches = append(matches, matchOf(row, v))
		}
	}
	t.slots[row.Slot] = seenSlot{version: row.Version.Version, values: values, history: seen.history}
	return matches, nil
}
