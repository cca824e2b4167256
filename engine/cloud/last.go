package cloud

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/durable"
	"savescope/engine/envelope"
)

// lastQueued describes the file that a Queue took last for a slot. On disk it is the hash, then the rest in CBOR.
type lastQueued struct {
	SHA256 envelope.Hash `cbor:"-"`
	// Time is the one in the key, in microseconds since 1970. It is 0 where only the hash is known, which is all
	// that the first release stored.
	Time int64 `cbor:"1,keyasint"`
	Size int64 `cbor:"2,keyasint"`
}

func lastPath(dir, slot string) string {
	return filepath.Join(dir, envelope.Sum([]byte(slot)).String()+lastSuffix)
}

// readLast returns the zero value for a slot that has had nothing queued.
func readLast(dir, slot string) (lastQueued, error) {
	var last lastQueued
	stored, err := os.ReadFile(lastPath(dir, slot))
	if errors.Is(err, fs.ErrNotExist) {
		return last, nil
	}
	if err != nil || len(stored) < len(last.SHA256) {
		return last, err
	}
	if cbor.Unmarshal(stored[len(last.SHA256):], &last) != nil {
		last = lastQueued{}
	}
	copy(last.SHA256[:], stored)
	return last, nil
}

func writeLast(dir, slot string, last lastQueued) error {
	rest, err := cbor.Marshal(last)
	if err != nil {
		return err
	}
	return durable.WriteFile(lastPath(dir, slot), append(last.SHA256[:], rest...))
}
