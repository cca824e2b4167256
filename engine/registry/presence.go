package registry

import (
	"os"
	"path/filepath"
	"slices"
)

// inPlace reports whether a node's directory is at its recorded path.
func inPlace(e *entry) bool { return e.load().Identity.is(identityOf(e.Folder)) }

// leadsTo reports whether two paths reach the same directory, as through a link or in another letter case.
func leadsTo(path, dir string) bool {
	a, err := os.Stat(path)
	if err != nil {
		return false
	}
	b, err := os.Stat(dir)
	return err == nil && os.SameFile(a, b)
}

// mountDirs are where systems mount disks.
var mountDirs = []string{"/mnt", "/media", "/media/*", "/run/media/*", "/run/media", "/Volumes"}

// diskIsThere reports whether the disk that had a node's folder is mounted, so that the folder's absence is real.
func diskIsThere(e *entry) bool {
	n, parent := e.load(), filepath.Dir(e.Folder)
	if n.Version > 0 {
		return n.Parent.is(identityOf(parent))
	}
	// With no note there are only signs: an unmounted disk leaves an empty directory, or a gap among other disks.
	isMountDir := func(pattern string) bool {
		matched, err := filepath.Match(pattern, parent)
		return matched && err == nil
	}
	emptyHere := isDir(e.Folder) && !hasEntries(e.Folder)
	return hasEntries(parent) && !emptyHere && !slices.ContainsFunc(mountDirs, isMountDir)
}
