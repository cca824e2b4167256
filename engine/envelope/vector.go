package envelope

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Bounds on a vector that comes from outside.
const (
	MaxVectorLen   = 1024
	maxCounterText = 128
	maxCount       = 1 << 53
)

// A counter's id is 32 bits that name a writer, 16 that number its runs, and 16 that are random for the run.
// A writer whose state was rolled back repeats a run's number, but not the rest, so it cannot seem to
// descend from the versions that it has forgotten.
const (
	runBits  = 16
	markBits = 16
	// RunsKept is how many of a writer's latest runs a vector lists. It descends from all earlier ones.
	RunsKept = 16
)

func writerOf(id uint64) uint64 { return id >> (runBits + markBits) }
func runOf(id uint64) int       { return int(uint16(id >> markBits)) }

// FirstID returns the id of a writer's first run.
func FirstID(writer uint32, mark uint16) uint64 {
	return uint64(writer)<<(runBits+markBits) | uint64(mark)
}

// Counter is how many versions one writer has made in one run.
type Counter struct {
	_     struct{} `cbor:",toarray"`
	ID    uint64   `json:"id,string"`
	Count uint64   `json:"count"`
}

// Vector is a version vector: counters in order of ID. Its methods never change it.
type Vector []Counter

// Count returns id's counter, or 0.
func (v Vector) Count(id uint64) uint64 {
	if i, ok := v.find(id); ok {
		return v[i].Count
	}
	return 0
}

// NextID returns the id with which a writer that last used id goes on from v, in the run with this mark.
// That is id itself within one run. It returns false when the writer's runs are used up.
func (v Vector) NextID(id uint64, mark uint16) (uint64, bool) {
	run := v.lastRun(id)
	if uint16(id) == mark && run <= runOf(id) {
		return id, true
	}
	run = max(run, runOf(id)) + 1
	return FirstID(uint32(writerOf(id)), mark) | uint64(run)<<markBits, run < 1<<runBits
}

// Without returns v less every counter of id's writer.
func (v Vector) Without(id uint64) Vector {
	return slices.DeleteFunc(slices.Clone(v), func(c Counter) bool { return writerOf(c.ID) == writerOf(id) })
}

// Bump returns the vector of a new version that id makes on top of v.
func (v Vector) Bump(id uint64) Vector {
	return v.Join(Vector{{ID: id, Count: v.Count(id) + 1}})
}

// Join returns the least vector that covers both v and w.
func (v Vector) Join(w Vector) Vector {
	joined := slices.Clone(v)
	for _, c := range w {
		if i, ok := joined.find(c.ID); ok {
			joined[i].Count = max(joined[i].Count, c.Count)
		} else {
			joined = slices.Insert(joined, i, c)
		}
	}
	return slices.DeleteFunc(joined, func(c Counter) bool { return v.isDropped(c.ID) || w.isDropped(c.ID) })
}

// Covers reports whether v is w or descends from it. Two vectors are concurrent when neither covers the other.
func (v Vector) Covers(w Vector) bool {
	return !slices.ContainsFunc(w, func(c Counter) bool { return v.Count(c.ID) < c.Count && !v.isDropped(c.ID) })
}

// Equal reports whether v and w have the same counters.
func (v Vector) Equal(w Vector) bool { return slices.Equal(v, w) }

// Validate checks the order and bounds of a vector that came from outside.
func (v Vector) Validate() error {
	if len(v) > MaxVectorLen {
		return fmt.Errorf("version vector has %d counters; the limit is %d", len(v), MaxVectorLen)
	}
	for i, c := range v {
		if c.Count == 0 || c.Count > maxCount || i > 0 && v[i-1].ID >= c.ID {
			return errors.New("version vector is out of order or out of range")
		}
	}
	return nil
}

// UnmarshalJSON bounds the text before it is read, since three bytes of it make a counter.
func (v *Vector) UnmarshalJSON(text []byte) error {
	if len(text) > MaxVectorLen*maxCounterText {
		return fmt.Errorf("version vector is too long; the limit is %d counters", MaxVectorLen)
	}
	return json.Unmarshal(text, (*[]Counter)(v))
}

// String shows each writer's latest run, as in "9f2c:4 b017.3:1", where the first run has no number.
func (v Vector) String() string {
	var parts []string
	for _, c := range v {
		switch run := runOf(c.ID); {
		case run < v.lastRun(c.ID):
		case run == 0:
			parts = append(parts, fmt.Sprintf("%04x:%d", c.ID>>48, c.Count))
		default:
			parts = append(parts, fmt.Sprintf("%04x.%d:%d", c.ID>>48, run, c.Count))
		}
	}
	return strings.Join(parts, " ")
}

// lastRun returns the latest run of id's writer in v, or 0.
func (v Vector) lastRun(id uint64) int {
	i, found := v.find(id | (1<<(runBits+markBits) - 1))
	if !found {
		i--
	}
	if i < 0 || writerOf(v[i].ID) != writerOf(id) {
		return 0
	}
	return runOf(v[i].ID)
}

// isDropped reports whether a run is too old to be listed in v. v descends from all such runs.
func (v Vector) isDropped(id uint64) bool { return runOf(id)+RunsKept <= v.lastRun(id) }

func (v Vector) find(id uint64) (int, bool) {
	return slices.BinarySearchFunc(v, id, func(c Counter, id uint64) int { return cmp.Compare(c.ID, id) })
}
