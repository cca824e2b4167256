package registry

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// RealPath returns the absolute path, with the links resolved in as much of it as exists.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil || path == filepath.Dir(path) {
		return cmp.Or(resolved, path), nil
	}
	return inRealParent(path)
}

// inRealParent is RealPath, except that it does not follow a link at the end of the path.
func inRealParent(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	dir, err := RealPath(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

func contains(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// list returns at most limit of a directory's entries.
func list(dir string, limit int) ([]os.DirEntry, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	entries, err := f.ReadDir(limit)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, errors.Join(err, f.Close())
}

// hasEntries is false too for a directory that is absent or cannot be read.
func hasEntries(dir string) bool {
	entries, err := list(dir, 1)
	return err == nil && len(entries) > 0
}
