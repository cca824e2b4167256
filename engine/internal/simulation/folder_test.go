package simulation

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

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
	identity int // It differs for a directory that has replaced another.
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

// folderEvents is how the simulation follows a folder, and takes part in a Replace.
type folderEvents interface {
	newFile(data []byte, modified time.Time) file
	fileRead(name string, content file)
	gameSaves(name string)
	// swapping comes just before the slot changes. displaced is zero if the slot is absent.
	swapping(w slot.Write, displaced file)
}

// folder is a saves.Folder in memory. All its names have one spelling.
type folder struct {
	files  *files
	faults *faults
	events folderEvents
}

func (f folder) Read(name string, limit int64) (slot.File, error) {
	found, ok := f.files.get(name)
	switch {
	case !ok:
		return slot.File{}, fs.ErrNotExist
	case found.Stamp.Size > limit:
		return slot.File{}, slot.ErrTooLarge
	}
	return found.File, nil
}

// Reread is how a refresh reads a slot.
func (f folder) Reread(name string, limit int64, _ []byte) (slot.File, error) {
	if found, ok := f.files.get(name); ok {
		f.events.fileRead(name, found)
	}
	return f.Read(name, limit)
}

func (f folder) ReadStart(name string, most int64) (slot.File, error) {
	found, ok := f.files.get(name)
	if !ok {
		return slot.File{}, fs.ErrNotExist
	}
	found.Data = found.Data[:min(most, found.Stamp.Size)]
	return found.File, nil
}

func (f folder) InUse(string, slot.Stamp) bool { return f.faults.fileOpen() }

func (f folder) Stat(name string) (slot.Entry, error) {
	if found, ok := f.files.get(name); ok {
		return slot.Entry{Name: name, Stamp: found.Stamp}, nil
	}
	if f.isDir(name) {
		return slot.Entry{Name: name, Dir: true}, nil
	}
	return slot.Entry{}, fs.ErrNotExist
}

func (f folder) isDir(name string) bool {
	return slices.ContainsFunc(f.files.names(), func(file string) bool { return strings.HasPrefix(file, name+"/") })
}

func (f folder) List(dir string) (entries []slot.Entry, err error) {
	for _, name := range f.files.names() {
		if found, ok := f.files.get(name); ok && path.Dir(name) == dir {
			entries = append(entries, slot.Entry{Name: name, Stamp: found.Stamp})
		}
	}
	return entries, nil
}

func (folder) Find(string) (string, error)       { return "", nil }
func (folder) Place(name string) (string, error) { return name, nil }
func (folder) RenameBackup(_, _ string) error    { return errors.ErrUnsupported }

func (f folder) RemoveDir(name string) (bool, error) { return !f.isDir(name), nil }

func (f folder) SyncName(string) error { return f.unlessCrashed(func() {}) }

func (f folder) Discard(temp string) error { return f.unlessCrashed(func() { f.files.remove(temp) }) }

func (f folder) RemoveBackup(name string, _ slot.Stamp) error {
	return f.unlessCrashed(func() { f.files.remove(name + slot.BackupSuffix) })
}

func (f folder) unlessCrashed(change func()) error {
	if f.faults.hasCrashed() {
		return errCrashed
	}
	change()
	return nil
}

// Replace goes through the stages of slot.Folder.Replace on a system that can exchange two names.
func (f folder) Replace(w slot.Write) (slot.Result, error) {
	r := &replacement{folder: f, write: w, temp: slot.Temp(w.Writer, w.Name)}
	f.files.remove(r.temp) // The real one writes over it.
	err := r.run()
	return r.result, err
}

// replacement is a Replace in progress.
type replacement struct {
	folder
	write  slot.Write
	temp   string
	result slot.Result
}

// begin returns the error of a stage that fails.
func (r *replacement) begin(stage slot.Stage) error {
	if r.write.Before != nil {
		if err := r.write.Before(stage); err != nil {
			return err
		}
	}
	if r.faults.gameSavesBefore(stage) {
		r.events.gameSaves(r.write.Name)
	}
	return r.faults.beforeStage(stage)
}

func (r *replacement) run() error {
	if !r.write.Delete {
		for _, stage := range []slot.Stage{slot.StageCreate, slot.StageWrite, slot.StageSync, slot.StageVerify} {
			if err := r.begin(stage); err != nil {
				return err
			}
		}
	}
	if err := r.checkUnchanged(); err != nil {
		return err
	}
	if err := r.swap(); err != nil {
		return err
	}
	backupErr := r.keepDisplaced()
	if errors.Is(backupErr, errCrashed) {
		return backupErr
	}
	err := r.begin(slot.StageSyncDir)
	r.result.Durable = err == nil
	return errors.Join(backupErr, err)
}

func (r *replacement) checkUnchanged() error {
	if err := r.begin(slot.StageLastLook); err != nil {
		return err
	}
	var read slot.Stamp
	if r.write.Previous != nil {
		read = r.write.Previous.Stamp
	}
	if now, present := r.files.get(r.write.Name); now.Stamp != read || present && r.faults.fileOpen() {
		return slot.ErrChanged
	}
	return nil
}

// swap leaves the slot's old file under the temporary name.
func (r *replacement) swap() error {
	if err := r.begin(slot.StageSwap); err != nil {
		return err
	}
	w := r.write
	displaced, present := r.files.get(w.Name)
	if present != (w.Previous != nil) {
		return slot.ErrChanged
	}
	r.events.swapping(w, displaced)
	r.result.Swapped = true
	if present {
		r.files.put(r.temp, displaced)
	}
	if w.Delete {
		r.files.remove(w.Name)
		return nil
	}
	written := r.events.newFile(w.Data, w.Modified)
	written.byNode = true
	r.files.put(w.Name, written)
	r.result.Stamp = written.Stamp
	return nil
}

func (r *replacement) keepDisplaced() error {
	displaced, ok := r.files.get(r.temp)
	if !ok {
		return nil
	}
	previous := r.write.Previous
	if !bytes.Equal(displaced.Data, previous.Data) {
		r.result.Displaced = &displaced.File
	}
	err := r.begin(slot.StageBackup)
	if err == nil && r.write.Good {
		backup := r.events.newFile(previous.Data, time.Unix(0, previous.Stamp.Modified))
		r.files.put(r.write.Name+slot.BackupSuffix, backup)
		r.result.Backup = backup.Stamp
	}
	if r.result.Displaced == nil && !errors.Is(err, errCrashed) {
		r.files.remove(r.temp)
	}
	return err
}

func (f folder) Stage(slot.Write) error { return errors.ErrUnsupported }
