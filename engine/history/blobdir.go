package history

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"savescope/engine/durable"
	"savescope/engine/envelope"
)

// A file in blobs/ is deleted only if it is marked as loose and the index does not name it. The mark is an empty file
// beside it, which is made before the file is written or pruned and removed afterwards. So what a crash leaves can be
// told from the files of an index that was lost, which nothing names either.
const looseSuffix = ".loose"

// blobDir is the directory blobs/, which has a file for each blob that is too large for the index.
type blobDir struct {
	path          string
	indexID       string // The name of every file that is written for this index starts with it.
	keepInherited bool   // The index was rebuilt, and has not been repaired since.
	inlineLimit   func() int

	mu     sync.Mutex
	stamps map[envelope.Hash]stamp // Each file's stamp, from when it was written or last checked.
}

func newBlobDir(x *index) *blobDir {
	return &blobDir{
		path:          x.blobs,
		indexID:       x.identity.ID,
		keepInherited: x.identity.Unrepaired != nil,
		inlineLimit:   x.inlineLimit,
		stamps:        map[envelope.Hash]stamp{},
	}
}

// noteStamp remembers a file's stamp, and reports whether the file had another one before.
func (dir *blobDir) noteStamp(file envelope.Hash, now stamp) (changed bool) {
	dir.mu.Lock()
	defer dir.mu.Unlock()
	before, seen := dir.stamps[file]
	dir.stamps[file] = now
	return seen && before != now
}

func (dir *blobDir) forget(file envelope.Hash) {
	dir.mu.Lock()
	defer dir.mu.Unlock()
	delete(dir.stamps, file)
}

func (dir *blobDir) pathOf(name envelope.Hash) string { return filepath.Join(dir.path, name.String()) }

// storeIfLarge moves a large blob's bytes to a file, which is marked as loose until the caller unmarks it. No name is
// ever used twice, so no index can overwrite or prune a file of another.
func (dir *blobDir) storeIfLarge(slot string, hash envelope.Hash, size int, b blob) (blob, error) {
	b.Size = int64(size)
	if len(b.Bytes) <= dir.inlineLimit() {
		return b, nil
	}
	tail, err := description{Slot: slot, Hash: hash, Link: b.link}.encode()
	if err != nil {
		return b, err
	}
	rand.Read(b.File[:])
	if id, err := hex.DecodeString(dir.indexID); err == nil {
		copy(b.File[:idSize], id)
	}
	payload := b.Bytes
	b.Bytes, b.FileSize, b.Tail = nil, int64(len(payload)+len(tail)), int64(len(tail))
	if err := markLoose(dir.pathOf(b.File)); err != nil {
		return b, err
	}
	if err := durable.WriteFile(dir.pathOf(b.File), payload, tail); err != nil {
		return b, err
	}
	info, err := os.Stat(dir.pathOf(b.File))
	if err == nil {
		dir.noteStamp(b.File, stampOf(info))
	}
	return b, err
}

// markLoose runs before every write to blobs/. It creates that directory again if it has been removed.
func markLoose(path string) error {
	if _, err := makeDir(filepath.Dir(path)); err != nil {
		return err
	}
	return os.WriteFile(path+looseSuffix, nil, 0o600)
}

// makeDir creates a directory, but not its parent: a state directory that has been removed stays removed.
func makeDir(path string) (made bool, err error) {
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return false, err
	}
	return true, durable.SyncDir(filepath.Dir(path))
}

// free marks the files that a transaction is about to stop referring to, and returns those that may then be deleted.
// Until a rebuilt index is repaired, it deletes no file that it inherited: the lost index may come back, and need them.
func (dir *blobDir) free(files []envelope.Hash) (paths []string, err error) {
	for _, name := range files {
		dir.forget(name)
		if !dir.keepInherited || strings.HasPrefix(name.String(), dir.indexID) {
			paths = append(paths, dir.pathOf(name))
			err = errors.Join(err, markLoose(dir.pathOf(name)))
		}
	}
	if len(paths) > 0 && err == nil {
		err = durable.SyncDir(dir.path)
	}
	return paths, err
}

// unmark removes the loose marks from the files of blobs that the index now refers to.
func (dir *blobDir) unmark(blobs []blob) (err error) {
	for _, b := range blobs {
		if !b.File.IsZero() {
			err = errors.Join(err, remove(dir.pathOf(b.File)+looseSuffix))
		}
	}
	return err
}

// removeLoose removes files, and then their marks.
func removeLoose(paths []string) (err error) {
	for _, path := range paths {
		removeErr := errors.Join(durable.Tidy(path), remove(path))
		if removeErr == nil {
			removeErr = remove(path + looseSuffix)
		}
		err = errors.Join(err, removeErr)
	}
	return err
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
