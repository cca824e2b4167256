package testkit

import (
	"math"
	"runtime"
)

// Allocations is what one call takes from the heap.
type Allocations struct {
	Bytes, Objects uint64
}

// Allocated calls work several times and returns the least that a call allocated. A single reading may be too high:
// it includes the work of other goroutines, and under the race detector a sync.Pool drops items at random.
func Allocated(work func()) Allocations {
	const calls = 8
	least := Allocations{math.MaxUint64, math.MaxUint64}
	for range calls {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		least.Bytes = min(least.Bytes, after.TotalAlloc-before.TotalAlloc)
		least.Objects = min(least.Objects, after.Mallocs-before.Mallocs)
	}
	return least
}
