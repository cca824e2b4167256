// Package history keeps every version of every slot, and each slot's sync state, durably.
// A version comes back from stored bytes alone. It never touches the game's folder.
package history

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"savescope/engine/internal/durable"
)

const indexFile = "history.db"

// growth is the step by which the index's file grows. bbolt's own, 16 MiB, would dwarf a small budget.
const growth = 1 << 20

var (
	metaBucket     = []byte("meta")     // "format": decimal; "node": Meta
	slotsBucket    = []byte("slots")    // name: Record
	versionsBucket = []byte("versions") // name, 0, big-endian number: Entry
	contentsBucket = []byte("contents") // name, 0, SHA-256: blob
	usageBucket    = []byte("usage")    // name: Usage
	formatKey      = []byte("format")
	nodeKey        = []byte("node")
)

// Errors that callers tell apart.
var (
	ErrLocked   = errors.New("another savescope has the history open")
	ErrNotFound = errors.New("not in history")
	ErrDamaged  = errors.New("the stored bytes are damaged")
)

// Store is a node's history. It is safe for concurrent use, given one writer for each slot at a time.
type Store struct {
	db      *bbolt.DB
	decoder cbor.DecMode
	blobs   string
	cache   cache
	group   group

	relinking sync.RWMutex // write-held while pruning changes chains
	filing    sync.RWMutex // read-held from the writing of a blob's file until the index refers to it

	counting sync.Mutex
	usage    map[string]Usage
	total    Usage
}

// Open opens or creates the history in dir, waiting up to patience for another process to close it.
func Open(dir string, patience time.Duration) (*Store, error) {
	s := &Store{blobs: filepath.Join(dir, "blobs"), usage: map[string]Usage{}, group: group{turn: make(chan struct{}, 1)}}
	file := filepath.Join(dir, indexFile)
	var err error
	if s.decoder, err = newDecoder(); err != nil {
		return nil, err
	}
	if err := resetUnborn(file); err != nil {
		return nil, fmt.Errorf("open %s: %w", file, err)
	}
	err = guard(func() (err error) {
		s.db, err = bbolt.Open(file, 0o600, &bbolt.Options{Timeout: max(patience, 1), FreelistType: bbolt.FreelistMapType})
		if errors.Is(err, bolterrors.ErrInvalid) || errors.Is(err, bolterrors.ErrChecksum) {
			return damaged(err.Error())
		}
		return err
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", file, err)
	}
	s.db.AllocSize = growth
	if err = s.prepare(); err == nil {
		err = os.MkdirAll(s.blobs, 0o700)
	}
	if err == nil { // peers are about to be told of what a process that was killed may not have synced
		err = errors.Join(s.db.Sync(), durable.SyncDir(os.Open(dir)))
	}
	if err == nil {
		err = s.loadUsage()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", file, err), s.db.Close())
	}
	return s, nil
}

// newDecoder accepts text that is not UTF-8, as a system's error message can be, so that its record stays readable.
func newDecoder() (cbor.DecMode, error) {
	return cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
}

func (s *Store) prepare() error {
	if begun, err := readFormat(s.db); begun || err != nil {
		return err
	}
	return s.update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{metaBucket, slotsBucket, versionsBucket, contentsBucket, usageBucket} {
			if _, err := tx.CreateBucket(name); err != nil {
				return err
			}
		}
		return tx.Bucket(metaBucket).Put(formatKey, []byte(strconv.Itoa(formatVersion)))
	})
}

func (s *Store) view(fn func(*bbolt.Tx) error) error {
	return guard(func() error { return s.db.View(fn) })
}

func (s *Store) update(fn func(*bbolt.Tx) error) error {
	return guard(func() error { return s.db.Update(fn) })
}

// guard gives an error for a damaged page, on which bbolt panics or faults.
func guard(fn func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged(fmt.Sprint(cause))
		}
	}()
	return fn()
}

func damaged(cause string) error {
	return fmt.Errorf("history.db is damaged (%s); move it away to start a new history, which leaves the saves as they are", cause)
}

// Close releases the history for other processes.
func (s *Store) Close() error { return s.db.Close() }

// Meta returns what is stored about the node, which is zero for a new one.
func (s *Store) Meta() (Meta, error) {
	meta, err := get[Meta](s, metaBucket, nodeKey)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return meta, err
}

// SetMeta replaces it.
func (s *Store) SetMeta(meta Meta) error {
	return s.update(func(tx *bbolt.Tx) error { return put(tx, metaBucket, nodeKey, meta) })
}

// key relies on no slot's name holding a zero byte.
func key(slot string, suffix []byte) []byte { return append(append([]byte(slot), 0), suffix...) }

func put[T any](tx *bbolt.Tx, bucket, key []byte, value T) error {
	encoded, err := cbor.Marshal(value)
	if err != nil {
		return err
	}
	return tx.Bucket(bucket).Put(key, encoded)
}

func get[T any](s *Store, bucket, key []byte) (value T, err error) {
	err = s.view(func(tx *bbolt.Tx) error {
		encoded := tx.Bucket(bucket).Get(key)
		if encoded == nil {
			return ErrNotFound
		}
		if err := s.decoder.Unmarshal(encoded, &value); err != nil {
			return fmt.Errorf("%w (%w)", ErrDamaged, err)
		}
		return nil
	})
	return value, err
}

// scan goes on past a value that is damaged, which it gives as a zero one that is not sound.
func scan[T any](s *Store, bucket, prefix []byte, visit func(key []byte, value T, sound bool)) error {
	return s.view(func(tx *bbolt.Tx) error {
		cursor := tx.Bucket(bucket).Cursor()
		for k, encoded := cursor.Seek(prefix); k != nil && bytes.HasPrefix(k, prefix); k, encoded = cursor.Next() {
			var value, zero T
			if err := s.decoder.Unmarshal(encoded, &value); err != nil {
				visit(k, zero, false)
			} else {
				visit(k, value, true)
			}
		}
		return nil
	})
}
