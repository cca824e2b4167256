package replica

import "savescope/engine/memory"

// Large versions have a window of their own, so that they can never fill the one for small ones. Those past
// memory.LargeFile have a third, and go one by one, since each end has all of a version in memory while it travels.
const (
	largeSize   = 4 << 20
	smallWindow = 32
	largeWindow = 4
)

// window bounds how many versions are on their way over a link.
type window struct {
	free    int
	waiting []string // Slots, the one that has waited longest first.
}

type windows struct{ small, large, huge window }

func newWindows() windows {
	return windows{small: window{free: smallWindow}, large: window{free: largeWindow}, huge: window{free: 1}}
}

func (w *windows) of(v Version) *window {
	switch {
	case v.Size > memory.LargeFile:
		return &w.huge
	case v.Size > largeSize:
		return &w.large
	}
	return &w.small
}
