package registry

import (
	"path/filepath"
	"slices"
)

// The bounds of a search. They keep it quick, and away from parts of the disk that have nothing to do with the folder.
const (
	searchLevels  = 3    // existing directories above the old path
	searchEntries = 1000 // read from each of them
)

// nearby looks for a renamed directory around its old path. It remembers what it has seen, for the next search.
type nearby struct {
	listed     map[string][]string
	identities map[string]identity
}

func newNearby() nearby { return nearby{map[string][]string{}, map[string]identity{}} }

// find returns the path of the directory with an identity, or "". It finds the folder if that or a directory above it
// was renamed where it stood, and if it was moved up or into a neighbouring directory.
func (n *nearby) find(old string, want identity) string {
	if want.ID == "" {
		return ""
	}
	levels := 0
	below := "" // the part of the old path under the directory that may have been renamed
	for renamed := old; levels < searchLevels && renamed != filepath.Dir(renamed); renamed = filepath.Dir(renamed) {
		parent := filepath.Dir(renamed)
		if isDir(parent) {
			levels++
		}
		for _, dir := range n.subdirectories(parent) {
			paths := []string{filepath.Join(dir, below), filepath.Join(dir, filepath.Base(old))}
			if levels <= 2 {
				paths = append(paths, dir)
			}
			for _, path := range slices.Compact(paths) {
				if path != old && want.proves(n.identityOf(path)) && hasNoLinks(path) {
					return path
				}
			}
		}
		below = filepath.Join(filepath.Base(renamed), below)
	}
	return ""
}

// subdirectories returns none for a directory that cannot be listed, since the search is only a best effort.
func (n *nearby) subdirectories(dir string) []string {
	found, known := n.listed[dir]
	if known {
		return found
	}
	entries, err := list(dir, searchEntries)
	if err != nil {
		return nil
	}
	for _, item := range entries {
		if item.IsDir() {
			found = append(found, filepath.Join(dir, item.Name()))
		}
	}
	n.listed[dir] = found
	return found
}

func (n *nearby) identityOf(dir string) identity {
	found, known := n.identities[dir]
	if !known {
		found = identityOf(dir)
		n.identities[dir] = found
	}
	return found
}

func hasNoLinks(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path
}
