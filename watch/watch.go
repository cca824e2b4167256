// Package watch turns file system events and a timer into calls that say "check this path". These are only hints. The
// package knows nothing of saves, and never opens a file.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	defaultRescan = 10 * time.Second
	absentRescan  = time.Second           // while the folder itself is gone
	burstDelay    = 20 * time.Millisecond // gathers a burst of new directories into one rescan
)

// Watcher watches a folder at every depth. The zero value is ready to use.
type Watcher struct {
	Rescan time.Duration // between rescans; default 10 s
}

// Watch runs until ctx is done. It calls check with the slash-separated path of each file that an event
// names. It calls check with "." when the whole folder should be scanned: at the start, at each rescan,
// when directories come or go, and when events were lost. Watches are repaired before each of those.
// It stays out of directories, and links to them, for which enter is false.
// Where there are no events, it relies on rescans alone.
func (w Watcher) Watch(
	ctx context.Context, folder string, enter func(dir string) bool, check func(path string), warn func(error),
) {
	t := &tree{folder: filepath.Clean(folder), enter: enter, warn: warn}
	var q queue
	var err error
	t.notify, err = newNotifier(t.folder)
	if err != nil {
		warn(fmt.Errorf("no file events, so saves are noticed only by rescans: %w", err))
	} else {
		q = drain(t.notify)
		defer func() { t.warnOnce(t.notify.Close()) }()
	}
	rescan, soon := time.NewTimer(0), false
	defer rescan.Stop()
	for {
		urgent := false
		select {
		case <-ctx.Done():
			return
		case <-rescan.C:
			wait := cmp.Or(w.Rescan, defaultRescan)
			if grew := t.repair(); grew {
				wait = burstDelay // a directory may have been made inside a new one before that was watched
			} else if len(t.watched) == 0 {
				wait = min(wait, absentRescan)
			}
			rescan.Reset(wait)
			soon = false
			check(".")
		case event := <-q.events:
			event.Name = filepath.Clean(event.Name)
			if _, watched := t.watched[filepath.Dir(event.Name)]; !watched && event.Name != t.folder {
				continue // the directory may not be entered, or its coming or going brings a rescan
			}
			urgent = t.changesDirectories(event)
			if name, err := filepath.Rel(folder, event.Name); err == nil && !urgent {
				check(filepath.ToSlash(name))
			}
		case err := <-q.lost:
			urgent = true
			t.warnOnce(err)
		}
		if urgent && !soon {
			soon = true
			rescan.Reset(burstDelay)
		}
	}
}

// tree is the directories that are watched.
type tree struct {
	folder      string
	enter       func(string) bool
	warn        func(error)
	notify      *notifier // nil where there are no events
	watched     map[string]fs.FileInfo
	lastWarning string // It is not repeated.
}

func (t *tree) changesDirectories(event fsnotify.Event) bool {
	if _, watched := t.watched[event.Name]; watched {
		if event.Has(fsnotify.Remove | fsnotify.Rename) {
			t.watched[event.Name] = nil // a directory made in its place may get its inode
		}
		return event.Has(fsnotify.Remove | fsnotify.Rename | fsnotify.Create)
	}
	if !event.Has(fsnotify.Create) {
		return false
	}
	info, err := os.Stat(event.Name)
	return err == nil && info.IsDir()
}

// repair watches every directory that is there now and no other, and reports whether any is new.
func (t *tree) repair() (grew bool) {
	found, order := t.directories()
	for dir, info := range found {
		grew = grew || !os.SameFile(t.watched[dir], info)
	}
	if t.notify != nil {
		t.rewatch(found, order)
	}
	t.watched = found
	return grew
}

// directories returns those that may be entered, parents first. The scan that follows reports what cannot be read.
func (t *tree) directories() (found map[string]fs.FileInfo, order []string) {
	found = map[string]fs.FileInfo{}
	order, links := t.below(".", found)
	for _, link := range links {
		more, _ := t.below(link, found) // no link is followed inside another, so none can loop
		order = append(order, more...)
	}
	return found, order
}

// below adds a directory and those under it to found, and also returns the links there that may be entered.
// It goes through an os.Root, whose handles let a game on Windows rename a directory meanwhile.
func (t *tree) below(top string, found map[string]fs.FileInfo) (order, links []string) {
	root, err := os.OpenRoot(filepath.Join(t.folder, top))
	if err != nil {
		return nil, nil
	}
	defer func() { t.warnOnce(root.Close()) }()
	for pending := []string{"."}; len(pending) > 0; pending = pending[1:] {
		name := pending[0]
		info, err := root.Lstat(name)
		if err != nil || !info.IsDir() {
			continue
		}
		dir := filepath.Join(t.folder, top, name)
		found[dir] = info
		order = append(order, dir)
		entries, _ := fs.ReadDir(root.FS(), name)
		for _, entry := range entries {
			child := path.Join(top, name, entry.Name())
			switch {
			case entry.Type().IsRegular() || !t.enter(child):
			case entry.IsDir():
				pending = append(pending, path.Join(name, entry.Name()))
			case entry.Type()&fs.ModeSymlink != 0:
				links = append(links, child)
			}
		}
	}
	return order, links
}

func (t *tree) rewatch(found map[string]fs.FileInfo, order []string) {
	// Stale watches go first: a directory that was moved still has its watch, under its old name.
	for _, dir := range t.notify.WatchList() {
		if !os.SameFile(t.watched[dir], found[dir]) {
			_ = t.notify.Remove(dir) // it fails when the system has already dropped the watch
		}
	}
	for _, dir := range order {
		err := t.notify.Add(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
			const warning = "some saves are noticed only by rescans, since a directory cannot be watched: %w"
			t.warnOnce(fmt.Errorf(warning, err))
		}
	}
}

func (t *tree) warnOnce(err error) {
	if err != nil && err.Error() != t.lastWarning {
		t.lastWarning = err.Error()
		t.warn(err)
	}
}
