package savefile

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"savescope/engine/api"
	"savescope/engine/slot"
)

// IsRecorded reports whether a running node has caught up with the file of a source, so that waiting for it would not
// change which version the source means.
func IsRecorded(status api.Status, folder string, version api.Source) bool {
	name := slot.Fold(version.Slot)
	i := slices.IndexFunc(status.Slots, func(s api.SlotStatus) bool { return slot.Fold(s.Name) == name })
	if i < 0 {
		info, err := os.Stat(filepath.Join(folder, version.Slot))
		return status.Unread == 0 || err == nil && info.IsDir()
	}
	s := status.Slots[i]
	if version.Version != "" && version.Version != strconv.Itoa(s.Version+1) { // only the next one can be on its way
		return true
	}
	if s.State == api.Writing || s.State == api.Failing {
		return s.State == api.Failing
	}
	// The node may not have heard of the save yet.
	modified, err := Modified(filepath.Join(folder, filepath.FromSlash(s.Name)))
	return err != nil || modified.Equal(s.Modified)
}

// Modified returns a file's time as a node reports it. A database's is also that of its -wal.
func Modified(path string) (time.Time, error) {
	folder, name, err := folderOf(path)
	if err != nil {
		return time.Time{}, err
	}
	entry, err := folder.Stat(name)
	return time.Unix(0, entry.Stamp.Modified), err
}
