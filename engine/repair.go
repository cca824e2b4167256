package engine

import (
	"io/fs"
	"os"
	"time"

	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/eventlog"
	"savescope/engine/slot"
)

// Repair recovers every version that can be read, for a node that is not open. It waits up to patience for one that is.
func Repair(place config.Place, patience time.Duration) (history.Report, error) {
	cfg, err := place.LoadConfig()
	if err != nil {
		return history.Report{}, err
	}
	return history.Repair(place.State, patience, folderSaves{place, cfg.MaxFileSize.Bytes})
}

// folderSaves implements history.Saves. It passes over whatever it cannot read: that only leaves less to recover, and
// the repair reports what is lost.
type folderSaves struct {
	place   config.Place
	largest int64
}

// Names has those in the event log too, for the slots whose files are gone.
func (s folderSaves) Names() (names []string) {
	_ = fs.WalkDir(os.DirFS(s.place.Folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			owner, _, _ := slot.Companion(name)
			names = append(names, name, owner)
		}
		return nil
	})
	logged, _ := eventlog.ReadStored(s.place.State)
	for _, e := range logged {
		names = append(names, e.Slot)
	}
	return names
}

func (s folderSaves) Find(name string, hash envelope.Hash) ([]byte, bool) {
	folder, err := slot.Open(s.place.Folder)
	if err != nil || slot.CheckName(name) != nil {
		return nil, false
	}
	for _, path := range []string{name, name + slot.BackupSuffix} {
		file, err := folder.Read(path, s.largest)
		if err == nil && envelope.Sum(file.Data) == hash {
			return file.Data, true
		}
	}
	return nil, false
}
