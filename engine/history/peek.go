package history

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Sample is a few of a history's records, spread evenly over its slots.
type Sample struct {
	Records map[string]Record
	Slots   int // how many slots they were chosen from
}

// PeekMeta reads the Meta of the history in dir. It writes nothing, and returns ErrLocked in place of waiting.
func PeekMeta(dir string) (meta Meta, err error) {
	err = peek(dir, func(x *index) error {
		meta, err = x.meta()
		return err
	})
	return meta, err
}

// PeekSample reads at most limit records from among the wanted slots, in the same way as PeekMeta.
func PeekSample(dir string, wanted func(slot string) bool, limit int) (Sample, error) {
	sample := Sample{Records: map[string]Record{}}
	err := peek(dir, func(x *index) error {
		names, err := x.slotNames(wanted)
		if err != nil {
			return err
		}
		sample.Slots = len(names)
		for i := 0; i < len(names); i += (len(names) + limit - 1) / limit {
			record, err := get[Record](x, slotsBucket, names[i])
			if err != nil {
				return err
			}
			sample.Records[string(names[i])] = record
		}
		return nil
	})
	return sample, err
}

// PeekHalfWritten returns a slot whose set was being replaced when the history in dir was last closed, or "".
// It reads in the same way as PeekMeta.
func PeekHalfWritten(dir string) (slot string, err error) {
	err = peek(dir, func(x *index) error {
		return scan(x, slotsBucket, nil, func(name []byte, record Record, sound bool) {
			if sound && slot == "" && record.Intent.InSet() {
				slot = string(name)
			}
		})
	})
	return slot, err
}

func (x *index) slotNames(wanted func(slot string) bool) (names [][]byte, err error) {
	err = x.view(func(tx *bbolt.Tx) error {
		return tx.Bucket(slotsBucket).ForEach(func(name, _ []byte) error {
			if wanted(string(name)) {
				names = append(names, bytes.Clone(name))
			}
			return nil
		})
	})
	return names, err
}

// peek calls read with an index that can only be read, unless nothing has been stored yet.
func peek(dir string, read func(*index) error) error {
	path := filepath.Join(dir, indexFile)
	err := peekFile(path, read)
	switch {
	case err == nil, errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, ErrLocked):
		return err
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum):
		err = &IndexError{Cause: unreadableRoots}
	}
	return fmt.Errorf("open %s: %w", path, err)
}

func peekFile(path string, read func(*index) error) (err error) {
	if isShort, err := isShorterThanFirstWrite(path); isShort || err != nil {
		return err
	}
	x := &index{broken: make(chan struct{})}
	if err := x.openBolt(path, bbolt.Options{ReadOnly: true, Timeout: 1}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, x.close()) }()
	pages, err := readPageFile(x.file)
	if err != nil {
		return err
	}
	head, err := readHead(pages)
	if err != nil || head.empty && head.fault == "" {
		return err
	}
	w := walk{pageFile: pages, only: slotsBucket, visit: func(string, element) {}}
	w.run()
	if fault := cmp.Or(head.fault, w.fault); fault != "" {
		return &IndexError{Cause: fault}
	}
	return read(x)
}
