package memory

import (
	"runtime"
	"sync"
)

// LargeFile is the size past which the process reads, stores and encodes only one file at a time.
const LargeFile = 16 << 20

var fileTurn sync.Mutex

// FileTurn waits until there is room for work that holds a few copies of a file, and returns the function that ends
// the work. A small file never waits. The work may call Run, but may not wait for a peer or for another file.
func FileTurn(size int64) (done func()) {
	if size <= LargeFile {
		return func() {}
	}
	fileTurn.Lock()
	runtime.GC() // so that this file's copies take the place of the last one's, and the heap does not grow
	return fileTurn.Unlock
}
