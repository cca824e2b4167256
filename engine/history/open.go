package history

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"savescope/engine/durable"
)

// What history keeps in a node's state directory.
const (
	indexFile     = "history.db"
	lastWriteFile = "history.last"
	lockFile      = "history.lock" // The index's own lock is not enough, since a rebuild replaces that file.
	blobsDir      = "blobs"
	labelsDir     = "labelled"
)

const (
	// growth is the step by which the index's file grows. bbolt's own, 16 MiB, would dwarf a small budget.
	growth = 1 << 20
	// alwaysChecked is the size up to which every Open reads the whole index. A larger one is read only if something
	// else has written to it.
	alwaysChecked = 32 << 20
	lockRetry     = 20 * time.Millisecond
	// readerTimeout is how long to wait for a reader that has come since the lock was taken.
	readerTimeout = 5 * time.Second
)

// identity tells one index from another. The first release stored none.
type identity struct {
	ID       string `cbor:"1,keyasint"`           // starts the name of every file that was written for this index
	Replaces string `cbor:"2,keyasint,omitempty"` // the ID in the lastWrite when this index was rebuilt
	// Merged are the other indexes in the state directory from which everything has been taken.
	Merged map[string]stamp `cbor:"3,keyasint,omitempty"`
	// Unrepaired is set from a rebuild by Open until a Repair has reported it.
	Unrepaired *Report `cbor:"4,keyasint,omitempty"`
	Left       int     `cbor:"5,keyasint,omitempty"` // how many files the last Repair could make nothing of
}

const idSize = 8

func newID() string {
	var id [idSize]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// Open opens or creates the history in dir, and waits up to timeout for another process to close it. If the index is
// damaged, missing or not the last one written, Open keeps it under another name and puts what can be read in a new
// one. Damage then reports that until Repair has run.
func Open(dir string, timeout time.Duration) (*Store, error) {
	return OpenWith(dir, timeout, Options{Saves: noSaves{}})
}

// Options are what a node knows of its history.
type Options struct {
	Saves  Saves        // the game's folder, which may hold what a damaged index has lost
	Budget func() int64 // if set, returns the bytes that history may take now
	// Shrink allows copying the whole index, if its file is too long for the Budget. That can take a while.
	Shrink bool
}

// OpenWith is Open for a node.
func OpenWith(dir string, timeout time.Duration, opts Options) (*Store, error) {
	lock, err := acquire(dir, timeout)
	if err != nil {
		return nil, err
	}
	s, err := openStore(dir)
	if err == nil && opts.Shrink {
		s, err = shrinkIfOversized(s, opts.Budget())
	}
	damage, found := errors.AsType[*IndexError](err)
	if found {
		r := rebuild{dir: dir, saves: opts.Saves, cause: damage.Cause}
		_, err = r.run()
		if err != nil {
			err = fmt.Errorf("%w, and it cannot be rebuilt now: %w", damage, err)
		} else {
			s, err = openStore(dir)
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", filepath.Join(dir, indexFile), err), lock.Unlock())
	}
	s.lock, s.rebuilt = lock, found
	s.index.budget = opts.Budget
	return s, nil
}

// acquire locks the history in dir. It also waits for readers, and for any other program that has the index open
// through bbolt.
func acquire(dir string, timeout time.Duration) (*flock.Flock, error) {
	if err := CheckFormat(dir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	tryLock := func(lock *flock.Flock) error {
		locked, err := lock.TryLock()
		if !locked && err == nil {
			_, err = lock.TryLockContext(ctx, lockRetry)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			return ErrLocked
		}
		return err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if err := tryLock(lock); err != nil {
		return nil, err
	}
	index := flock.New(filepath.Join(dir, indexFile), flock.SetFlag(os.O_RDONLY))
	if err := tryLock(index); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, lock.Unlock())
	}
	if err := index.Unlock(); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	return lock, nil
}

// openStore opens the index as it is. The caller must hold the history's lock. If it returns an IndexError, it has not
// written to the index.
func openStore(dir string) (*Store, error) {
	x := newIndex(dir)
	isNew, doubtful, err := x.examine()
	if err != nil {
		return nil, err
	}
	if err := checkDoubtful(dir, doubtful); err != nil {
		return nil, err
	}
	err = x.openBolt(filepath.Join(dir, indexFile), bbolt.Options{Timeout: readerTimeout})
	if err != nil {
		return nil, err
	}
	if err := x.begin(isNew); err != nil {
		return nil, errors.Join(err, x.close())
	}
	s := newStore(x)
	if err := s.Counter.load(); err != nil {
		return nil, errors.Join(err, x.close())
	}
	return s, nil
}

// examine decides whether bbolt may be given the file.
func (x *index) examine() (isNew bool, doubtful []contentKey, err error) {
	x.lastWriteAtOpen, err = readLastWrite(x.dir)
	if err != nil {
		return false, nil, err
	}
	_, err = os.Stat(x.blobs)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, nil, err
	}
	begun := err == nil || x.lastWriteAtOpen.exists() // both are made once the index has its buckets
	path := filepath.Join(x.dir, indexFile)
	if !begun {
		if err := resetUninitialized(path); err != nil {
			return false, nil, err
		}
	}
	file, err := os.Open(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && begun:
		return false, nil, x.fail(missingFile)
	case errors.Is(err, fs.ErrNotExist):
		return true, nil, nil
	case err != nil:
		return false, nil, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	return x.examineFile(file, begun)
}

func (x *index) examineFile(file *os.File, begun bool) (isNew bool, doubtful []contentKey, err error) {
	info, err := file.Stat()
	if err != nil {
		return false, nil, err
	}
	pages, err := readPageFile(file)
	if err != nil {
		return false, nil, err
	}
	head, err := readHead(pages)
	if err != nil {
		return false, nil, err
	}
	if !begun && (pages.size == 0 || head.fault == "" && head.empty) {
		return true, nil, nil
	}
	x.identity = head.identity
	fault := head.fault
	switch {
	case fault != "":
	case head.empty:
		fault = emptyFile
	case pages.size <= alwaysChecked || stampOf(info) != x.lastWriteAtOpen.Stamp:
		fault, doubtful = checkPages(pages)
	default:
		fault = checkFreelist(pages)
	}
	if fault == "" {
		fault = x.lastWriteAtOpen.contradicts(x.identity, pages.root.transaction)
	}
	if fault != "" {
		return false, nil, x.fail(fault)
	}
	return false, doubtful, nil
}

// checkDoubtful opens the index only to read it, since on Windows bbolt grows a file as soon as it may write to it.
func checkDoubtful(dir string, doubtful []contentKey) error {
	if len(doubtful) == 0 {
		return nil
	}
	x := newIndex(dir)
	err := x.openBolt(filepath.Join(dir, indexFile), bbolt.Options{ReadOnly: true, Timeout: readerTimeout})
	if err != nil {
		return err
	}
	return errors.Join(x.checkContents(doubtful), x.close())
}

func (x *index) openBolt(path string, options bbolt.Options) (err error) {
	options.FreelistType = bbolt.FreelistMapType
	options.OpenFile = func(name string, flag int, mode fs.FileMode) (_ *os.File, err error) {
		x.file, err = os.OpenFile(name, flag, mode)
		return x.file, err
	}
	x.db, err = bbolt.Open(path, 0o600, &options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return ErrLocked
	} else if err != nil {
		return err
	}
	x.db.AllocSize = growth
	x.pageSize = int64(x.db.Info().PageSize)
	return nil
}

// begin makes an index that bbolt has opened ready for use.
func (x *index) begin(isNew bool) (err error) {
	x.opened, err = x.file.Stat()
	if err != nil {
		return err
	}
	if isNew {
		x.identity = identity{ID: newID()}
		if err := x.db.Update(func(tx *bbolt.Tx) error { return prepare(tx, x.identity) }); err != nil {
			return err
		}
		if err := durable.SyncDir(x.dir); err != nil { // before anything says that there is an index
			return err
		}
	}
	err = x.view(func(tx *bbolt.Tx) error {
		x.committed.Store(uint64(tx.ID()))
		return nil
	})
	if err != nil {
		return err
	}
	// Peers are about to be told of what a process that was killed may not have synced.
	if err := errors.Join(x.db.Sync(), os.MkdirAll(x.blobs, 0o700)); err != nil {
		return err
	}
	x.lastWriteFile, err = os.OpenFile(filepath.Join(x.dir, lastWriteFile),
		os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(x.noteOpen(), durable.SyncDir(x.dir))
}

// noteOpen brings the lastWrite file up to date with an index that has just been examined.
func (x *index) noteOpen() error {
	info, err := x.file.Stat()
	if err != nil {
		return err
	}
	x.stamp = stampOf(info)
	x.length.Store(info.Size())
	x.copied.Store(x.lastWriteAtOpen.Copied && x.lastWriteAtOpen.ID == x.identity.ID)
	if x.currentWrite() == x.lastWriteAtOpen {
		return nil
	}
	return x.currentWrite().writeTo(x.lastWriteFile)
}

func prepare(tx *bbolt.Tx, id identity) error {
	for _, name := range mainBuckets {
		if _, err := tx.CreateBucketIfNotExists(name); err != nil {
			return err
		}
	}
	err := tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(formatVersion)))
	return errors.Join(err, put(tx, metaBucket, identityKey, id))
}
