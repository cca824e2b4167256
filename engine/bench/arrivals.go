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
	for timeout := time.After(waitLimit); err == nil; {
		select {
		case <-wake:
		case <-timeout:
			return 0, fmt.Errorf("%s did not arrive", to)
		case <-bed.ctx.Done():
			return 0, bed.ctx.Err()
		}
		took := time.Since(started)
		var got []byte
		got, err = os.ReadFile(to)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		} else if bytes.Equal(got, data) {
			return took, nil
		}
	}
	return 0, err
}
