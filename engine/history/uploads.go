package history

import (
	"bytes"
	"errors"

	"go.etcd.io/bbolt"
)

// These buckets are made when they are first needed.
var (
	uploadsBucket = []byte("uploads") // destination, 0, name: UploadProgress.Done
	missingBucket = []byte("missing") // destination, 0, name: UploadProgress.Missing, unless that is 0
	listedBucket  = []byte("listed")  // destination, 0, name: ListProgress
	checksBucket  = []byte("checks")  // destination: BucketCheck
)

// Uploads is the part of a Store that remembers what has been uploaded to each destination.
type Uploads struct{ index *index }

// UploadProgress is how far a slot's uploads to one destination have come.
type UploadProgress struct {
	Done    int // The slot's versions up to this number have been uploaded.
	Missing int // This version was uploaded, but the bucket has lost it. It is 0 if there is none.
}

// ListProgress is how far the lists of a set's saves have come for one of its slots, at one destination.
type ListProgress struct {
	Listed int   `cbor:"1,keyasint,omitempty"` // The version that the set's last list has.
	Time   int64 `cbor:"2,keyasint,omitempty"` // That of the first list that had it, in microseconds since 1970.
	Seen   int   `cbor:"3,keyasint,omitempty"` // No version up to this one waits for a list.
	InSet  bool  `cbor:"4,keyasint,omitempty"` // Its last upload was marked as part of a set.
}

// BucketCheck is what is known from checking that a destination still has each slot's newest good version.
type BucketCheck struct {
	// Completed is when the last check that reached its end began, in microseconds since 1970, or 0.
	Completed int64  `cbor:"1,keyasint,omitempty"`
	Error     string `cbor:"2,keyasint,omitempty"` // Why the last check failed, if it did.
	Denied    bool   `cbor:"3,keyasint,omitempty"` // It failed because the credentials may not list the bucket.
}

// readOptional returns the zero value for one that is absent or damaged. That does no harm to what this file stores:
// the upload or the check is made again.
func readOptional[T any](tx *bbolt.Tx, bucket, key []byte) T {
	var value, zero T
	b := tx.Bucket(bucket)
	if b == nil || decoder.Unmarshal(b.Get(key), &value) != nil {
		return zero
	}
	return value
}

// Owed returns how far a slot's uploads to a destination have come, and the undamaged versions after that point.
func (u *Uploads) Owed(destination, slot string) (progress UploadProgress, owed []int, err error) {
	err = u.index.view(func(tx *bbolt.Tx) error {
		name := key(destination, []byte(slot))
		done := readOptional[int](tx, uploadsBucket, name)
		progress = UploadProgress{Done: done, Missing: readOptional[int](tx, missingBucket, name)}
		cursor := tx.Bucket(versionsBucket).Cursor()
		prefix := key(slot, nil)
		for k, encoded := cursor.Seek(entryKey(slot, done+1)); bytes.HasPrefix(k, prefix); k, encoded = cursor.Next() {
			var e Entry
			if decoder.Unmarshal(encoded, &e) == nil && e.Sound() {
				owed = append(owed, entryNumber(slot, k))
			}
		}
		return nil
	})
	return progress, owed, err
}

// LastCheck returns the zero value for a destination that has never been checked.
func (u *Uploads) LastCheck(destination string) (check BucketCheck, err error) {
	err = u.index.view(func(tx *bbolt.Tx) error {
		check = readOptional[BucketCheck](tx, checksBucket, []byte(destination))
		return nil
	})
	return check, err
}

// SetUploads stores the progress of some slots and the last check together, so that no check is stored without
// what it found missing.
func (u *Uploads) SetUploads(destination string, slots map[string]UploadProgress, check BucketCheck) error {
	return u.index.update(func(tx *bbolt.Tx) error {
		for _, name := range [][]byte{uploadsBucket, missingBucket, checksBucket} {
			if _, err := tx.CreateBucketIfNotExists(name); err != nil {
				return err
			}
		}
		err := put(tx, checksBucket, []byte(destination), check)
		for slot, progress := range slots {
			name := key(destination, []byte(slot))
			err = errors.Join(err, put(tx, uploadsBucket, name, progress.Done))
			if progress.Missing == 0 {
				err = errors.Join(err, tx.Bucket(missingBucket).Delete(name))
			} else {
				err = errors.Join(err, put(tx, missingBucket, name, progress.Missing))
			}
		}
		return err
	})
}

// Listed returns how far the lists have come at a destination, for each of these slots that has been in a set.
func (u *Uploads) Listed(destination string, slots []string) (map[string]ListProgress, error) {
	listed := map[string]ListProgress{}
	err := u.index.view(func(tx *bbolt.Tx) error {
		for _, slot := range slots {
			p := readOptional[ListProgress](tx, listedBucket, key(destination, []byte(slot)))
			if p != (ListProgress{}) {
				listed[slot] = p
			}
		}
		return nil
	})
	return listed, err
}

// SetListed stores the progress of some slots, all or none.
func (u *Uploads) SetListed(destination string, slots map[string]ListProgress) error {
	return u.index.update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucketIfNotExists(listedBucket)
		if err != nil {
			return err
		}
		for slot, progress := range slots {
			err = errors.Join(err, put(tx, listedBucket, key(destination, []byte(slot)), progress))
		}
		return err
	})
}
