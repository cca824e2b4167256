package ui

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
)

const (
	firstBatch, laterBatch = 4, 32 // versions, so that the first rows show at once
	sampleWidth            = 120
)

// series is one field through a slot's versions. It fills from the newest back, and follows new saves.
type series struct {
	config.Pin
	most     int           // how many of the latest versions it wants; 0 for all
	versions []api.Version // oldest first
	samples  map[int]sample
	problem  string

	seen    seenSlot
	busy    bool
	retries int // a part that was begun before the last one is out of date
}

// seenSlot differs whenever a slot's list of versions does and, if it has a revision, whenever their marks may.
type seenSlot struct{ version, versions, revision int }

// sample is the field in one version. It refers to nothing in the save, which would keep all of that in memory.
type sample struct {
	text   string // the value, or why there is none
	sum    envelope.Hash
	number float64 // NaN for anything else
	sound  bool    // the save could be read, whether or not it has the field
}

func newSeries(pin config.Pin, most int) *series {
	return &series{Pin: pin, most: most, samples: map[int]sample{}}
}

func sampleOf(p inspect.Point) (sample, error) {
	s := sample{text: "(" + p.Why + ")", number: math.NaN(), sound: p.Value != nil || p.Why == inspect.Absent}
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

// retry forgets what could not be read, as after a password has been given.
func (s *series) retry() {
	maps.DeleteFunc(s.samples, func(_ int, one sample) bool { return !one.sound })
	s.seen, s.problem, s.retries = seenSlot{}, "", s.retries+1
}

// work returns the command for the next part, or nil if there is none to do now.
func (s *series) work(reader inspect.Reader, slot api.SlotStatus, revision int) tea.Cmd {
	seen := seenSlot{slot.Version, slot.Versions, revision}
	stale := seen != s.seen
	if s.busy || slot.Versions == 0 || !stale && (s.problem != "" || s.filled() == len(s.versions)) {
		return nil
	}
	s.busy, s.seen = true, seen
	part := *s
	part.samples = maps.Clone(s.samples)
	return func() tea.Msg {
		err := part.fill(reader, stale)
		return just(func(*model) {
			if s.busy = false; s.retries != part.retries {
				return
			}
			if s.versions, s.samples, s.problem = part.versions, part.samples, ""; err != nil {
				s.problem = failure(err).text
			}
		})
	}
}

func (s *series) filled() (n int) {
	for _, v := range s.versions {
		if _, ok := s.samples[v.Version]; ok {
			n++
		}
	}
	return n
}

func (s *series) fill(reader inspect.Reader, stale bool) error {
	if stale {
		history, err := reader.Node.History(s.Slot)
		if err != nil {
			return err
		}
		if s.versions = inspect.Timeline(history); s.most > 0 && len(s.versions) > s.most {
			s.versions = slices.Clone(s.versions[len(s.versions)-s.most:])
			maps.DeleteFunc(s.samples, func(version int, _ sample) bool { return version < s.versions[0].Version })
		}
	}
	batch := laterBatch
	if len(s.samples) == 0 {
		batch = firstBatch
	}
	wanted := slices.DeleteFunc(slices.Clone(s.versions), func(v api.Version) bool { return s.samples[v.Version].text != "" })
	return reader.TracePath(s.Slot, wanted[max(0, len(wanted)-batch):], s.Field, func(p inspect.Point) (err error) {
		s.samples[p.Version.Version], err = sampleOf(p)
		return err
	})
}

// changed reports whether the value differs from the last one that could be read before it.
func (s *series) changed(i int) bool {
	this := s.samples[s.versions[i].Version]
	for _, v := range slices.Backward(s.versions[:i]) {
		if before, known := s.samples[v.Version]; before.sound || !known {
			return this.sound && known && this.sum != before.sum
		}
	}
	return false
}

// numbers has NaN for a version with no number.
func (s *series) numbers() []float64 {
	numbers := make([]float64, len(s.versions))
	for i, v := range s.versions {
		if numbers[i] = math.NaN(); s.samples[v.Version].sound {
			numbers[i] = s.samples[v.Version].number
		}
	}
	return numbers
}
