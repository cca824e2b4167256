// Package savefile reads, locks and replaces one file by its path, for a command that works without a node.
// It writes only through package slot. It records nothing in history, so a slot must be changed through its node.
package savefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"savescope/engine/checksum"
	"savescope/engine/config"
	"savescope/engine/slot"
)

// Read reads a file in a way that never blocks the game, or a pipe to its end. The path "-" is standard input.
func Read(path string, limit config.Size) (data []byte, err error) {
	if IsStream(path) {
		data, err = readStream(path, limit.Bytes)
	} else {
		data, err = readRegular(path, limit.Bytes)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist; check the path", path)
	case errors.Is(err, slot.ErrTooLarge):
		const advice = "in a watched folder, raise that setting"
		return nil, fmt.Errorf("%s is larger than max_file_size (%s); %s", path, limit, advice)
	}
	return data, err
}

// IsStream reports whether a path is "-", or names something that exists and is not a regular file.
func IsStream(path string) bool {
	if path == "-" {
		return true
	}
	info, err := os.Stat(path)
	// Go calls a file in OneDrive irregular, so only the system can tell that one.
	return err == nil && !info.Mode().IsRegular() && !slot.IsRegular(followLinks(path))
}

func readRegular(path string, limit int64) ([]byte, error) {
	folder, name, err := folderOf(path)
	if err != nil {
		return nil, err
	}
	file, err := folder.Read(name, limit)
	return file.Data, err
}

func readStream(path string, limit int64) (data []byte, err error) {
	in := os.Stdin
	if path != "-" {
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
	}
	data, err = io.ReadAll(io.LimitReader(in, limit+1))
	if int64(len(data)) > limit {
		err = slot.ErrTooLarge
	}
	return data, errors.Join(err, in.Close())
}

// folderOf returns the directory of the file that a path leads to, and the file's name there.
func folderOf(path string) (*slot.Folder, string, error) {
	path = followLinks(path)
	folder, err := slot.Open(filepath.Dir(path))
	return folder, filepath.Base(path), err
}

// followLinks returns a path as it is if its links cannot be followed, so that its use reports why.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// Sidecars returns the paths of the files beside a save that are named as its checksum.
func Sidecars(path string) (paths []string, err error) {
	path = followLinks(path)
	dir, name := filepath.Dir(path), filepath.Base(path)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() && checksum.IsSidecar(entry.Name(), name) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, nil
}
