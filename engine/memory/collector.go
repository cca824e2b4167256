package memory

import (
	"math"
	"os"
	"runtime/debug"
	"sync"
)

var collector = softLimit{limit: math.MaxInt64}

// softLimit is what Go's collector has been told to keep the process under.
type softLimit struct {
	mu    sync.Mutex
	limit int64 // the highest setting met so far; math.MaxInt64 while the collector is not ours to steer
}

// LimitGarbage has Go collect early once the process nears the budget, where it would let the heap double.
// It affects the whole process, so it is for a main function. It does nothing if $GOMEMLIMIT is set.
func LimitGarbage() {
	if os.Getenv("GOMEMLIMIT") == "" {
		collector.mu.Lock()
		defer collector.mu.Unlock()
		collector.set(DefaultLimit)
	}
}

// allowFor raises the collector's limit to a setting that is higher. It never lowers the limit, since files and caches
// need memory too.
func (s *softLimit) allowFor(limit int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limit > s.limit {
		s.set(limit)
	}
}

func (s *softLimit) set(limit int64) {
	s.limit = limit
	debug.SetMemoryLimit(withGarbage(limit))
}

// withGarbage returns how large the heap may grow under a limit.
func withGarbage(limit int64) int64 { return limit + min(limit/16, math.MaxInt64-limit) }
