// Package series reads one field through the versions of a slot, a batch at a time, for the Trace tab and the pins.
// It draws nothing.
package series

import (
	"errors"
	"maps"
	"math"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/query"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/pane/inquiry"
	"savescope/ui/internal/words"
)

// The first batch has few versions, so that the first rows show at once. Each later one doubles what has been read.
const firstBatch, largestBatch = 4, 256

// Series is one field through a slot's versions. It is read from the newest version back, and follows new saves.
type Series struct {
	config.Pin
	Versions []api.Version // The oldest is first.
	Problem  string        // Why the last batch could not be read.

	limit   int // The number of latest versions to keep, or 0 for all.
	samples map[int]sample
	seen    slotState
	busy    bool
	retries int // A batch that began before the latest retry is out of date.
}

// batchRead is the result of Load's command, which works on a copy of the series.
type batchRead struct {
	of     *Series
	filled Series
	err    error
}

// slotState changes whenever a slot's list of versions does. With a revision, it also changes when their labels may.
type slotState struct{ version, versions, revision int }

// sample is the field in one version.
type sample struct {
	text     string  // the value, or why there is none
	number   float64 // a list's length, and NaN for anything else that is no number
	readable bool    // the save could be read, whether or not it has the field
	changed  bool
	follows  int // the version before it, when it was read
}

// New returns an empty series of the latest limit versions, or of all versions if limit is 0.
func New(pin config.Pin, limit int) *Series {
	return &Series{Pin: pin, limit: limit, samples: map[int]sample{}}
}

func sampleOf(row query.Row) sample {
	s := sample{number: math.NaN(), readable: row.Unreadable == ""}
	switch {
	case !s.readable:
		s.text = "(" + row.Unreadable + ")"
	case len(row.Values) != 1: // The field has a wildcard.
		s.text = "(" + words.Count(len(row.Values), "value") + ")"
	default:
		v := row.Values[0]
		s.text = inquiry.Shown(v)
		if v.Number != nil {
			s.number = *v.Number
		} else if v.Length != nil {
			s.number = float64(*v.Length)
		}
	}
	s.changed = row.HasChange()
	return s
}

// Retry forgets what could not be read, as after a password has been given.
func (s *Series) Retry() {
	maps.DeleteFunc(s.samples, func(_ int, one sample) bool { return !one.readable })
	s.seen, s.Problem, s.retries = slotState{}, "", s.retries+1
}

// Load returns a command that reads the next batch, or nil if there is none to read now.
// The list of versions is read again when the slot or the revision differs from the last call's.
func (s *Series) Load(asker inquiry.Asker, slot api.SlotStatus, revision int) tea.Cmd {
	seen := slotState{slot.Version, slot.Versions, revision}
	stale := seen != s.seen
	if s.busy || slot.Versions == 0 || !stale && (s.Problem != "" || s.Loaded() == len(s.Versions)) {
		return nil
	}
	s.busy, s.seen = true, seen
	filled := *s
	filled.samples = maps.Clone(s.samples)
	return func() tea.Msg {
		err := filled.readBatch(asker, stale)
		return batchRead{of: s, filled: filled, err: err}
	}
}

// Update takes in the result of this series' command, and reports whether the message was that.
func (s *Series) Update(msg tea.Msg) bool {
	batch, ok := msg.(batchRead)
	if !ok || batch.of != s {
		return false
	}
	s.busy = false
	if s.retries != batch.filled.retries {
		return true
	}
	s.Versions, s.samples, s.Problem = batch.filled.Versions, batch.filled.samples, ""
	if batch.err != nil {
		s.Problem = pane.Failure(batch.err).Text
	}
	return true
}

// Text returns the field's value in a version, or why it has none. It is empty until the version has been read.
func (s *Series) Text(version int) string { return s.samples[version].text }

// Loaded returns the number of versions that have been read.
func (s *Series) Loaded() (n int) {
	for _, v := range s.Versions {
		if _, ok := s.samples[v.Version]; ok {
			n++
		}
	}
	return n
}

// readVersions forgets each sample that was compared with a version that has since been pruned.
func (s *Series) readVersions(asker inquiry.Asker) error {
	history, err := asker.History(s.Slot)
	if err != nil {
		return err
	}
	s.Versions = inspect.Timeline(history)
	if s.limit > 0 && len(s.Versions) > s.limit {
		s.Versions = slices.Clone(s.Versions[len(s.Versions)-s.limit:])
	}
	kept := map[int]sample{}
	for i, v := range s.Versions {
		if one, ok := s.samples[v.Version]; ok && (i == 0 || one.follows == s.Versions[i-1].Version) {
			kept[v.Version] = one
		}
	}
	s.samples = kept
	return nil
}

// nextBatch returns the range of the newest versions that have not been read, with no other between them.
func (s *Series) nextBatch() (from, to int) {
	isRead := func(i int) bool { return s.Text(s.Versions[i].Version) != "" }
	to = len(s.Versions)
	for to > 0 && isRead(to-1) {
		to--
	}
	size := min(max(len(s.samples), firstBatch), largestBatch)
	from = to
	for from > 0 && to-from < size && !isRead(from-1) {
		from--
	}
	return from, to
}

func (s *Series) readBatch(asker inquiry.Asker, stale bool) error {
	if stale {
		if err := s.readVersions(asker); err != nil {
			return err
		}
	}
	from, to := s.nextBatch()
	if from == to {
		return nil
	}
	question := query.Question{
		Scope: s.Slot, Fields: []string{s.Field}, From: s.Versions[from].Version, To: s.Versions[to-1].Version,
	}
	read := map[int]sample{}
	_, err := asker.Run(question, func(row query.Row) error {
		read[row.Version.Version] = sampleOf(row)
		return nil
	})
	// Each row already says so if it lacks the field or cannot be read.
	_, unmatched := errors.AsType[*query.UnmatchedError](err)
	if err != nil && !unmatched && !errors.Is(err, query.ErrUnreadable) {
		return err
	}
	for i := from; i < to; i++ {
		one, ok := read[s.Versions[i].Version]
		if !ok {
			one = sample{text: "(pruned)", number: math.NaN()}
		}
		if i > 0 {
			one.follows = s.Versions[i-1].Version
		}
		s.samples[s.Versions[i].Version] = one
	}
	return nil
}

// Changed reports whether the value differs from the last one that could be read before it.
func (s *Series) Changed(i int) bool { return i > 0 && s.samples[s.Versions[i].Version].changed }

// Numbers returns the field's value in each version: a list's length, and NaN for anything else that is no number.
func (s *Series) Numbers() []float64 {
	numbers := make([]float64, len(s.Versions))
	for i, v := range s.Versions {
		numbers[i] = math.NaN()
		if s.samples[v.Version].readable {
			numbers[i] = s.samples[v.Version].number
		}
	}
	return numbers
}
