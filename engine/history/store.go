// Package history keeps every version of every slot, and each slot's sync state, durably.
// A version comes back from stored bytes alone. It never touches the game's folder.
package history

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/fxamacker/cbor/v2"
	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
)

var (
	metaBucket     = []byte("meta")     // "format": decimal; "node": Meta; "index": identity
	slotsBucket    = []byte("slots")    // name: Record
	versionsBucket = []byte("versions") // name, 0, big-endian number: Entry
	contentsBucket = []byte("contents") // name, 0, SHA-256: blob
	usageBucket    = []byte("usage")    // name: Usage
	formatKey      = []byte("format")
	nodeKey        = []byte("node")
	identityKey    = []byte("index")

	mainBuckets = [][]byte{metaBucket, slotsBucket, versionsBucket, contentsBucket, usageBucket}
)

// Errors that callers tell apart.
var (
	ErrLocked   = errors.New("another savescope has the history open")
	ErrNotFound = errors.New("not in history")
	ErrDamaged  = errors.New("the stored bytes are damaged")
)

// Store is a node's history. It is safe for concurrent use, given one writer for each slot at a time.
type Store struct {
	*index
	rebuilt bool
	lock    *flock.Flock
	cache   cache
	group   group

	relinking sync.RWMutex // write-held while pruning changes chains
	filing    sync.RWMutex // read-held from the writing of a blob's file until the index refers to it

	copying   sync.Mutex  // held while the copy of a labelled version is written
	copyTried atomic.Bool // CopyLabels has done what it can

	counting sync.Mutex
	usage    map[string]Usage
	total    Usage
}

// decoder accepts text that is not UTF-8, as a system's error message can be, so that its record stays readable.
var decoder = func() cbor.DecMode {
	mode, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	if err != nil {
		panic(err) // the options are constants
	}
	return mode
}()

// Close releases the history for other processes.
func (s *Store) Close() error { return errors.Join(s.close(), s.lock.Unlock()) }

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
		if err := decoder.Unmarshal(encoded, &value); err != nil {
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
			if err := decoder.Unmarshal(encoded, &value); err != nil {
				visit(k, zero, false)
			} else {
				visit(k, value, true)
			}
		}
		return nil
	})
}
