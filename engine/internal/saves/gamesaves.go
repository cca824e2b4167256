package saves

import (
	"slices"
	"sync"
	"time"
)

const (
	// SameSave is how close in time a delete must be to the save of another slot to count as the game's own.
	SameSave = time.Second
	// gameSavesKept is well past the time that it takes for an absence to count.
	gameSavesKept = 10 * time.Second
)

// gameSaves remembers when the game last saved. It tells a delete that the game made while it saved, as on
// a death in a roguelike, from one that a person or an uninstaller made. The zero value is ready to use.
type gameSaves struct {
	mu     sync.Mutex
	recent []gameSave // in the order in which they were seen
}

type gameSave struct {
	slot          string
	seen, written time.Time
}

// note takes a change that has just been seen, and the time that its file gives for it.
func (g *gameSaves) note(slot string, written time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	for len(g.recent) > 0 && now.Sub(g.recent[0].seen) > gameSavesKept {
		g.recent = g.recent[1:]
	}
	if written.After(now) {
		written = now
	}
	g.recent = append(g.recent, gameSave{slot, now, written})
}

// savedAnother reports whether the game saved another slot at about the moment when this one was deleted.
func (g *gameSaves) savedAnother(slot string, deleted time.Time) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.recent, func(s gameSave) bool {
		return s.slot != slot && s.written.Sub(deleted).Abs() <= SameSave
	})
}
