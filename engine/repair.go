package engine

import (
	"io/fs"
	"os"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/history"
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
	log, err := openJournal(s.place.State)
	if err != nil {
		return names
	}
	defer log.close() //nolint:errcheck // nothing was added to it
	logged, _ := log.read(api.EventQuery{})
	for _, e := range logged.Events {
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

// Damage returns what is wrong with the node's index, or "".
func (n *Node) Damage() (string, error) {
	return call(n, func() (string, error) {
		if err := n.store.Damage(); err != nil {
			return err.Error(), nil //nolint:nilerr // it is the answer
		}
		return "", nil
	})
}

// Broken is closed when the node meets damage in its index. It records and syncs nothing more until it has been
// closed and opened again, which rebuilds the index.
func (n *Node) Broken() <-chan struct{} { return n.store.Broken() }

// logDamage tells of a damaged index at each start, but not at each command.
func (n *Node) logDamage() {
	if !n.brief() || n.store.Rebuilt() {
		n.warn("", n.store.Damage())
	}
}

func (n *Node) logBytesDamage() {
	for slot, err := range n.store.NewBytesDamage() {
		n.warn(slot, err)
	}
}

// LastEvent returns the ID of the node's latest event, for Options.LastEvent.
func (n *Node) LastEvent() uint64 {
	n.journal.mu.Lock()
	defer n.journal.mu.Unlock()
	return n.journal.last
}

func (j *journal) numberAfter(id uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last = max(j.last, id)
}
