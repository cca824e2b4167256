package saves

import (
	"errors"
	"fmt"
	"path"
	"sync"

	"savescope/engine/slot"
)

const (
	// tempsInTurn is how many files of each directory are written one by one. The first of them makes the directory.
	tempsInTurn = 8
	tempsAtOnce = 16
	// largeTemp is the size from which a file is always written in turn, so that few are in memory at once.
	largeTemp = 1 << 20
)

// tempWriter writes the temporary files of one save. Where there are many, their fsyncs wait for the disk together.
type tempWriter struct {
	inDir   map[string]int // How many it has been given.
	turns   chan struct{}
	running sync.WaitGroup

	mu     sync.Mutex
	failed error // The first failure of a write that went on in the background.
}

func newTempWriter() *tempWriter {
	return &tempWriter{inDir: map[string]int{}, turns: make(chan struct{}, tempsAtOnce)}
}

// write may return before the file is written. Its failure then comes from wait.
func (tw *tempWriter) write(folder Folder, w slot.Write) error {
	dir := path.Dir(w.Name)
	tw.inDir[dir]++
	if tw.inDir[dir] <= tempsInTurn || len(w.Data) >= largeTemp {
		return folder.Stage(w)
	}
	tw.turns <- struct{}{}
	tw.running.Go(func() {
		defer func() { <-tw.turns }()
		err := folder.Stage(w)
		tw.mu.Lock()
		defer tw.mu.Unlock()
		if err != nil && tw.failed == nil {
			tw.failed = fmt.Errorf("%s: %w", w.Name, err)
		}
	})
	return nil
}

// hasFailed reports whether wait is going to fail, so that no more needs to be written.
func (tw *tempWriter) hasFailed() bool {
	tw.mu.Lock()
	defer tw.mu.Unlock()
	return tw.failed != nil
}

// wait returns once every write has ended, with the caller's own error and that of a write.
func (tw *tempWriter) wait(err error) error {
	tw.running.Wait()
	return errors.Join(err, tw.failed)
}
