package history

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"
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

// decoder accepts text that is not UTF-8, as a system's error message can be, so that its record stays readable.
var decoder = func() cbor.DecMode {
	mode, err := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid}.DecMode()
	if err != nil {
		panic(err) // the options are constants
	}
	return mode
}()

// key joins a slot's name and a suffix. No slot's name contains a zero byte.
func key(slot string, suffix []byte) []byte { return append(append([]byte(slot), 0), suffix...) }

func put[T any](tx *bbolt.Tx, bucket, key []byte, value T) error {
	encoded, err := cbor.Marshal(value)
	if err != nil {
		return err
	}
	return tx.Bucket(bucket).Put(key, encoded)
}

func get[T any](x *index, bucket, key []byte) (value T, err error) {
	err = x.view(func(tx *bbolt.Tx) error {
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

// scan visits the values whose keys have a prefix. It passes a damaged value as the zero value with sound false, and
// goes on.
func scan[T any](x *index, bucket, prefix []byte, visit func(key []byte, value T, sound bool)) error {
	return x.view(func(tx *bbolt.Tx) error {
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

func (x *index) meta() (Meta, error) {
	meta, err := get[Meta](x, metaBucket, nodeKey)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return meta, err
}
