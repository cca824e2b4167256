package sets

import (
	"maps"
	"path"
	"strings"
	"sync"
	"time"

	"savescope/engine/internal/whole"
	"savescope/engine/slot"
)

// IsGamesTemp reports whether a file is named like one in which a game prepares a save.
func IsGamesTemp(name string) bool {
	_, suffix, _ := slot.Companion(name)
	return strings.EqualFold(suffix, ".tmp") && !slot.IsTemp(name)
}

// Stem returns a name without any of its extensions. A file and its temporary file have the same one.
func Stem(name string) string {
	dir, base := path.Split(slot.Fold(name))
	stem, _, _ := strings.Cut(base, ".")
	return dir + stem
}

// Temps remembers since when the game has been writing each temporary file, so that the save which is renamed into
// place counts as written all that time. The zero value is ready to use.
type Temps struct {
	mu     sync.Mutex
	byStem map[string]temp
}

type temp struct {
	first, last time.Time
	gone        bool
}

// Note takes an event for a temporary file.
func (t *Temps) Note(name string, exists bool, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byStem == nil {
		t.byStem = map[string]temp{}
	}
	maps.DeleteFunc(t.byStem, func(_ string, old temp) bool { return now.Sub(old.last) >= whole.LongQuiet })
	seen, known := t.byStem[Stem(name)]
	if !known && !exists {
		return
	}
	if exists && (!known || seen.gone) {
		seen.first = now
	}
	seen.last, seen.gone = now, !exists
	t.byStem[Stem(name)] = seen
}

// Quiet returns how long ago a temporary file gave its last event, if that is known.
func (t *Temps) Quiet(name string, now time.Time) (quiet time.Duration, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	seen, known := t.byStem[Stem(name)]
	return now.Sub(seen.last), known
}

// Finish returns how long a slot's new content was prepared in a temporary file, or 0, and forgets that file.
func (t *Temps) Finish(slot string, now time.Time) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	seen, known := t.byStem[Stem(slot)]
	delete(t.byStem, Stem(slot))
	if !known || now.Sub(seen.last) >= whole.LongQuiet {
		return 0
	}
	return min(now.Sub(seen.first), whole.NeverQuiet)
}
