package simulation

import (
	"maps"
	"path"
	"slices"
	"sync"

	"savescope/engine/envelope"
	"savescope/engine/slot"
)

// file is one file in a folder. Its data is never changed in place.
type file struct {
	slot.File
	hash   envelope.Hash
	byNode bool // The node wrote it, and has not been rolled back since.
}

// files is a directory tree. A directory exists for as long as it has a file.
type files struct {
	mu       sync.Mutex
	byName   map[string]file
	identity int        // It differs for a directory that has replaced another.
	unsynced []exchange // Oldest first.
}

// exchange is a node's change to a slot, for as long as a power cut can still undo it.
type exchange struct {
	name          string
	before, after file // Zero for no file.
}

func newFiles(identity int) *files { return &files{byName: map[string]file{}, identity: identity} }

func (f *files) clone() *files {
	f.mu.Lock()
	defer f.mu.Unlock()
	return &files{byName: maps.Clone(f.byName), identity: f.identity}
}

func (f *files) get(name string) (file, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	found, ok := f.byName[name]
	return found, ok
}

// hash is zero for a file that is absent.
func (f *files) hash(name string) envelope.Hash {
	found, _ := f.get(name)
	return found.hash
}

func (f *files) put(name string, content file) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.byName[name] = content
}

func (f *files) remove(name string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.byName, name)
}

func (f *files) names() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.byName))
}

// entries returns every file, in order of name.
func (f *files) entries() (entries []slot.Entry) {
	for _, name := range f.names() {
		if found, ok := f.get(name); ok {
			entries = append(entries, slot.Entry{Name: name, Stamp: found.Stamp})
		}
	}
	return entries
}

// set removes the name if the file is zero.
func (f *files) set(name string, content file) {
	if content.hash.IsZero() {
		f.remove(name)
	} else {
		f.put(name, content)
	}
}

// The methods below are called only from the simulation's own goroutine, so unsynced needs no lock.

// exchange gives a slot another file, and leaves its old one under the temporary name.
func (f *files) exchange(name string, after file) {
	before, _ := f.get(name)
	f.set(tempName(name), before)
	f.set(name, after)
	f.unsynced = append(f.unsynced, exchange{name, before, after})
}

// sync makes the changes to some slots durable.
func (f *files) sync(covers func(name string) bool) {
	f.unsynced = slices.DeleteFunc(f.unsynced, func(e exchange) bool { return covers(e.name) })
}

func (f *files) syncDirOf(name string) {
	f.sync(func(other string) bool { return path.Dir(other) == path.Dir(name) })
}

// cutPower undoes any of the changes that are not durable. Those to one slot are undone only from the last backwards.
func (f *files) cutPower(undoes func() bool) {
	kept := map[string]bool{}
	for _, e := range slices.Backward(f.unsynced) {
		kept[e.name] = kept[e.name] || !undoes()
		if !kept[e.name] {
			f.set(e.name, e.before)
			f.set(tempName(e.name), e.after)
		}
	}
	f.unsynced = nil
}
