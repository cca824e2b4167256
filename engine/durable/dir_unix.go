//go:build unix

package durable

import (
	"errors"
	"os"
)

// SyncDir makes the renames in a directory durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
