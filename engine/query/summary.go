package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"savescope/engine/api"
)

const (
	mostNamed = 20 // of the versions that could not be decoded
	// mostCompared bounds the slots that are searched for the nearest field.
	mostCompared = 64
)

// Summary says what a question was answered from.
type Summary struct {
	Slots      int `json:"slots"`
	Searched   int `json:"searched"`   // versions, with the unreadable ones
	Matched    int `json:"matched"`    // versions
	Unreadable int `json:"unreadable"` // versions that could not be decoded, or that the condition failed on
	// Skipped names the first of those.
	Skipped []Skipped `json:"skipped"`
	Cut     int       `json:"cut,omitzero"` // versions with more values than are given

	untested *Skipped // the first that the condition failed on
}

// Skipped is a version that could not be decoded.
type Skipped struct {
	Slot    string `json:"slot"`
	Version int    `json:"version"`
	Why     string `json:"why"`
}

func (s Skipped) String() string { return fmt.Sprintf("%s@%d: %s", s.Slot, s.Version, s.Why) }

func (s *Summary) count(row Row) {
	if row.Deleted {
		return
	}
	s.Searched++
	if row.Cut {
		s.Cut++
	}
	if isMatch(row.Result) {
		s.Matched++
	}
	if row.Unreadable == "" {
		return
	}
	s.Unreadable++
	skipped := Skipped{Slot: row.Slot, Version: row.Version.Version, Why: row.Unreadable}
	if len(s.Skipped) < mostNamed {
		s.Skipped = append(s.Skipped, skipped)
	}
	if row.Untested && s.untested == nil {
		s.untested = &skipped
	}
}

// Unanswered says what befell the unreadable versions, and names one.
func (s Summary) Unanswered() (what string, example Skipped) {
	if s.untested != nil {
		return "could not be tested", *s.untested
	}
	return "could not be decoded", s.Skipped[0]
}

// Warnings says, in a line each, what the answer may lack.
func (s Summary) Warnings() (lines []string) {
	if s.Unreadable > 0 {
		what, example := s.Unanswered()
		lines = append(lines, fmt.Sprintf("%s of %s %s, such as %s",
			humanize.Comma(int64(s.Unreadable)), english.Plural(s.Searched, "version", ""), what, example))
	}
	if s.Cut > 0 {
		lines = append(lines, fmt.Sprintf("some values of %s are left out; one version gives at most %s",
			english.Plural(s.Cut, "version", ""), humanize.Comma(mostValues)))
	}
	return lines
}

// ErrUnreadable says that no version could be decoded, so that the question has no answer.
var ErrUnreadable = errors.New("no version can be read")

// UnmatchedError says that some fields match nothing in any version.
type UnmatchedError struct{ messages []string }

func (e *UnmatchedError) Error() string { return strings.Join(e.messages, "; and ") }

// conclude returns what is wrong with a question that has been run to its end.
func (b *batcher) conclude(s Summary) error {
	if s.untested != nil && s.Unreadable == s.Searched {
		return fmt.Errorf("the condition cannot be tested on any version, such as %s", s.untested)
	}
	if s.Unreadable > 0 && s.Unreadable == s.Searched {
		return fmt.Errorf(`%w, such as %s; "savescope inspect" shows what it holds`, ErrUnreadable, s.Skipped[0])
	}
	if !slices.Contains(b.found, false) || s.Searched == 0 {
		return nil
	}
	paths := b.examiner.paths()
	near, err := b.nearest(paths)
	if err != nil {
		return err
	}
	var unmatched UnmatchedError
	for i, n := range near {
		if !b.found[i] && !n.Exists {
			unmatched.messages = append(unmatched.messages, b.describeUnmatched(i, paths[i], n))
		}
	}
	if unmatched.messages == nil {
		return nil
	}
	return &unmatched
}

func (b *batcher) describeUnmatched(field int, path string, near api.Nearest) string {
	if inWhere := field - len(b.query.Fields); inWhere >= 0 {
		return b.examiner.where.Unmatched(inWhere, near.Path).Error()
	}
	message := "no version has the field " + path
	if near.Path != "" {
		message += "; the nearest is " + near.Path
	}
	if near.Why != "" {
		message += " (" + near.Why + ")"
	}
	return message
}

// nearest looks for some fields in the last readable version of each line. A field that is there has only been missed,
// as by a search that ended at its first match.
func (b *batcher) nearest(paths []string) ([]api.Nearest, error) {
	query := api.Query{Nearest: paths, Password: b.query.Password}
	var compared []*Entry
	for _, l := range b.lines {
		if last := l.toCompare(); last != nil && len(compared) < mostCompared {
			compared = append(compared, last)
			query.Runs = append(query.Runs, api.Run{Versions: []api.Stored{stored(*last)}})
		}
	}
	results, err := b.node.Query(query)
	best := make([]api.Nearest, len(paths))
	for i, run := range results.Runs {
		if len(run) == 0 { // The node has had no time for it, and a hint need not be the best.
			continue
		}
		for field, near := range run[0].Nearest {
			if near.Why != "" {
				near.Why = fmt.Sprintf("in %s, %s", compared[i].Name(), near.Why)
			}
			if isNearer(near, best[field]) {
				best[field] = near
			}
		}
	}
	return best, err
}

func isNearer(a, b api.Nearest) bool {
	return !b.Exists && (a.Exists || b.Path == "" || a.Path != "" && a.Distance < b.Distance)
}

// toCompare returns the entry that was the last to be decoded or, if the line was not read to its end, its newest.
func (l lineState) toCompare() *Entry {
	if l.ended {
		return new(newestGood(l.entries))
	}
	return l.decoded
}
