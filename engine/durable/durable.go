// Package durable writes the node's own files so that a crash leaves the old content or the new.
// Saves do not come through here: package slot writes those.
package durable

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"
)

// TempSuffix ends the name of a file that is being written.
const TempSuffix = ".new"

// WriteFile replaces a private file with the parts, one after another. The caller must be the file's only writer.
func WriteFile(path string, parts ...[]byte) error {
	temp := path + TempSuffix
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	for _, part := range parts {
		_, err = f.Write(part)
		if err != nil {
			break
		}
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = robustio.Rename(temp, path) // On Windows it fails while a command reads the file.
	}
	if err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return SyncDir(filepath.Dir(path))
}

// Tidy removes what a crash in WriteFile left. The caller must be the file's only writer.
func Tidy(path string) error { return robustio.RemoveAll(path + TempSuffix) }
