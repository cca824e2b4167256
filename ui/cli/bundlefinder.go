package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"savescope/engine/bundle"
	"savescope/engine/config"
	"savescope/ui/internal/host"
)

// bundleFinder finds the bundle that a path leads into, and keeps it open until the command ends.
type bundleFinder struct {
	home config.Home

	mu     sync.Mutex
	opened map[string]*bundle.Bundle
}

func newBundleFinder(home config.Home) *bundleFinder {
	return &bundleFinder{home: home, opened: map[string]*bundle.Bundle{}}
}

// find returns the bundle and the path's name in it, or nil if the path leads into none.
func (f *bundleFinder) find(path string) (*bundle.Bundle, string, error) {
	file, name, found := f.split(path)
	if !found {
		return nil, "", nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.opened[file] == nil {
		b, err := bundle.Open(file)
		if err != nil {
			return nil, "", err
		}
		f.opened[file] = b
	}
	if name == "" && os.IsPathSeparator(path[len(path)-1]) { // It is the folder even if it has only one slot.
		return f.opened[file], "", nil
	}
	return f.opened[file], f.opened[file].Resolve(name), nil
}

// savesIn returns the paths of the saves in a bundle, or in a folder or a set in one. It leaves any error to the path's
// use, which meets the same one.
func (f *bundleFinder) savesIn(path string) (paths []string) {
	b, scope, err := f.find(path)
	if b == nil || err != nil {
		return nil
	}
	file, _, _ := f.split(path)
	for _, name := range b.Present(scope) {
		paths = append(paths, pathIn(file, name))
	}
	return paths
}

// has reports whether a path is a bundle's, or leads into one.
func (f *bundleFinder) has(path string) bool {
	_, _, found := f.split(path)
	return found
}

// refuse returns an error for a path that leads into a bundle.
func (f *bundleFinder) refuse(path string) error {
	if file, _, found := f.split(path); found {
		return host.OnlyReads(file)
	}
	return nil
}

// refuseOutput returns an error if writing to a path would replace a bundle, or lead into one.
func (f *bundleFinder) refuseOutput(path string) error {
	if file, _, found := f.split(path); found {
		return fmt.Errorf("%s is a bundle, and writing there would lose its saves; give -o another path", file)
	}
	return nil
}

// holds reports whether a path leads into the bundle in a file.
func (f *bundleFinder) holds(file, path string) bool {
	source, _, found := f.split(path)
	a, errSource := os.Stat(source)
	b, errFile := os.Stat(file)
	return found && errSource == nil && errFile == nil && os.SameFile(a, b)
}

// split cuts a path such as bug.zip/slot1.sav@3 or bug.zip@3 after the bundle.
func (f *bundleFinder) split(path string) (file, name string, found bool) {
	path = filepath.Clean(path)
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], "@"+string(filepath.Separator)) {
		file, name = path[:end], strings.TrimPrefix(filepath.ToSlash(path[end:]), "/")
		info, err := os.Stat(file)
		if err != nil || info.IsDir() && strings.HasPrefix(path[end:], "@") {
			continue
		}
		return file, name, info.Mode().IsRegular() && !f.isSave(file) && bundle.Is(file)
	}
	return "", "", false
}

// isSave reports whether a file is in a watched folder, and is not named as a zip file. It then stays a slot that can
// be restored, whatever a game or a peer has put in it.
func (f *bundleFinder) isSave(file string) bool {
	if strings.EqualFold(filepath.Ext(file), ".zip") {
		return false
	}
	_, _, err := f.home.Find(file)
	return err == nil
}

func (f *bundleFinder) close() (err error) {
	for _, b := range f.opened {
		err = errors.Join(err, b.Close())
	}
	return err
}
