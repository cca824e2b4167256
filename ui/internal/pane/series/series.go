// Package series reads one field through the versions of a slot, a batch at a time, for the Trace tab and the pins.
// It draws nothing.
package series

import (
	"crypto/sha256"
	"maps"
	"math"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/ui/internal/pane"
)

const (
	firstBatch, laterBatch = 4, 32 // versions, so that the first rows show at once
	sampleWidth            = 120
)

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

// sample is the field in one version. It refers to nothing in the save, which would keep all of that in memory.
type sample struct {
	text     string // the value, or why there is none
	sum      envelope.Hash
	number   float64 // NaN for anything else
	readable bool    // the save could be read, whether or not it has the field
}

// New returns an empty series of the latest limit versions, or of all versions if limit is 0.
func New(pin config.Pin, limit int) *Series {
	return &Series{Pin: pin, limit: limit, samples: map[int]sample{}}
}

func sampleOf(p inspect.Point) (sample, error) {
	s := sample{text: "(" + p.Why + ")", number: math.NaN(), readable: p.Value != nil || p.Why == inspect.Absent}
	if p.Value == nil {
		return s, nil
	}
	if number, ok := p.Value.Float(); ok && !math.IsInf(number, 0) {
		s.number = number
	}
	sum := sha256.New()
	err := inspect.WriteJSON(sum, inspect.Plain{Node: p.Value})
	s.text, s.sum = strings.Clone(p.Value.Summary(sampleWidth)), envelope.Hash(sum.Sum(nil))
	return s, err
}

// Retry forgets what could not be read, as after a password has been given.
func (s *Series) Retry() {
	maps.DeleteFunc(s.samples, func(_ int, one sample) bool { return !one.readable })
	s.seen, s.Problem, s.retries = slotState{}, "", s.retries+1
}

// Load returns a command that reads the next batch, or nil if there is none to read now.
// The list of versions is read again when the slot or the revision differs from the last call's.
func (s *Series) Load(reader inspect.Reader, slot api.SlotStatus, revision int) tea.Cmd {
	seen := slotState{slot.Version, slot.Versions, revision}
	stale := seen != s.seen
	if s.busy || slot.Versions == 0 || !stale && (s.Problem != "" || s.Loaded() == len(s.Versions)) {
		return nil
	}
	s.busy, s.seen = true, seen
	filled := *s
	filled.samples = maps.Clone(s.samples)
	return func() tea.Msg {
		err := filled.readBatch(reader, stale)
		return batchRead{of: s, filled: filled, err: err}
	}
}

// Update takes in the result of this series' command, and ignores any other message.
func (s *Series) Update(msg tea.Msg) {
	batch, ok := msg.(batchRead)
	if !ok || batch.of != s {
		return
	}
	s.busy = false
	if s.retries != batch.filled.retries {
		return
	}
	s.Versions, s.samples, s.Problem = batch.filled.Versions, batch.filled.samples, ""
	if batch.err != nil {
		s.Problem = pane.Failure(batch.err).Text
	}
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

func (s *Series) readBatch(reader inspect.Reader, stale bool) error {
	if stale {
		history, err := reader.Node.History(s.Slot)
		if err != nil {
			return err
		}
		if s.Versions = inspect.Timeline(history); s.limit > 0 && len(s.Versions) > s.limit {
			s.Versions = slices.Clone(s.Versions[len(s.Versions)-s.limit:])
			maps.DeleteFunc(s.samples, func(version int, _ sample) bool { return version < s.Versions[0].Version })
		}
	}
	batch := laterBatch
	if len(s.samples) == 0 {
		batch = firstBatch
	}
	wanted := slices.DeleteFunc(slices.Clone(s.Versions), func(v api.Version) bool { return s.Text(v.Version) != "" })
	wanted = wanted[max(0, len(wanted)-batch):]
	return reader.TracePath(s.Slot, wanted, s.Field, func(p inspect.Point) (err error) {
		s.samples[p.Version.Version], err = sampleOf(p)
		return err
	})
}

// Changed reports whether the value differs from the last one that could be read before it.
func (s *Series) Changed(i int) bool {
	this := s.samples[s.Versions[i].Version]
	for _, v := range slices.Backward(s.Versions[:i]) {
		if before, known := s.samples[v.Version]; before.readable || !known {
			return this.readable && known && this.sum != before.sum
		}
	}
	return false
}

// Numbers returns the field's value in each version, with NaN where it is not a number.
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
