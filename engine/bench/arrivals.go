package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// arrivals wakes whoever waits for a file, so that no time goes on polling.
type arrivals struct {
	*fsnotify.Watcher
	waiting sync.Map // path to chan struct{}
}

func watchArrivals() (*arrivals, error) {
	w, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	a := &arrivals{Watcher: w}
	go func() {
		for err := range w.Errors {
			fmt.Fprintln(os.Stderr, "bench: timings may be too long:", err)
		}
	}()
	go func() {
		for e := range w.Events {
			if wake, ok := a.waiting.Load(e.Name); ok {
				select {
				case wake.(chan struct{}) <- struct{}{}:
				default:
				}
			}
		}
	}()
	return a, nil
}

// deliver saves as a game does, by a rename, and times how long another file takes to hold the same bytes.
// saved, if set, is called right after the rename.
func (bed *testbed) deliver(from, to string, data []byte, saved func() error) (time.Duration, error) {
	wake := make(chan struct{}, 1)
	bed.arrivals.waiting.Store(to, wake)
	defer bed.arrivals.waiting.Delete(to)
	if err := errors.Join(bed.arrivals.Add(filepath.Dir(to)), os.WriteFile(from+".tmp", data, 0o644)); err != nil {
		return 0, err
	}
	started := time.Now()
	err := os.Rename(from+".tmp", from)
	if err == nil && saved != nil {
		err = saved()
	}
	if err != nil {
		return 0, err
	}
	return bed.timeArrival(started, wake, to, func() (bool, error) { return hasContent(to, data) })
}

// timeArrival returns the time from started to the first wake after which something has arrived.
func (bed *testbed) timeArrival(
	started time.Time, wake <-chan struct{}, what string, arrived func() (bool, error),
) (time.Duration, error) {
	for timeout := time.After(waitLimit); ; {
		select {
		case <-wake:
		case <-timeout:
			return 0, fmt.Errorf("%s did not arrive", what)
		case <-bed.ctx.Done():
			return 0, bed.ctx.Err()
		}
		took := time.Since(started)
		if done, err := arrived(); done || err != nil {
			return took, err
		}
	}
}

func hasContent(path string, data []byte) (bool, error) {
	got, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && bytes.Equal(got, data), err
}
