package registry

import (
	"os"
	"path/filepath"

	"savescope/engine/slot"
)

// identity names a directory wherever it is moved on its disk. The zero value names none.
type identity struct {
	ID   string `json:"id"`
	Born int64  `json:"born,omitzero"` // 0 where it is not known
}

// identityOf returns the zero identity if no directory can be opened at the path.
func identityOf(dir string) identity {
	folder, err := slot.Open(dir)
	if err != nil {
		return identity{}
	}
	return identity{folder.Identity(), folder.Born()}
}

// is reports whether a recorded identity is that of a directory which was found at the recorded path.
func (i identity) is(found identity) bool {
	return i.ID != "" && i.ID == found.ID && (i.Born == 0 || i.Born == found.Born)
}

// proves is like is, for a directory at another path. It also needs a birth time, since a file number alone is used
// again after a delete, and on every other disk.
func (i identity) proves(found identity) bool { return found.Born != 0 && i.is(found) }

// parentOf returns the identity of a folder's parent, or the zero identity if the folder is the top of a disk.
func parentOf(folder string) identity {
	parent := filepath.Dir(folder)
	inner, innerErr := os.Stat(folder)
	outer, outerErr := os.Stat(parent)
	if innerErr != nil || outerErr != nil || parent == folder || !sameDisk(inner, outer) {
		return identity{}
	}
	return identityOf(parent)
}
