package peers

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Withholder keeps from each peer the slots whose files were gone when the two first met. Whoever joins is
// shown the files in the folder, and so nothing else may leave. It implements replica.Withholder.
type Withholder struct {
	Book     Book
	Index    *saves.Index
	Folder   func() (*slot.Folder, int)
	Settings settings.Source
	Clock    envelope.Clock
}

// Meet looks at the folder itself, since a slot's record lags behind a delete.
func (w Withholder) Meet(peer string) error {
	if known := w.Book.Known(peer); known.Seen != 0 && !known.Removed || w.Settings().Collects() {
		return nil
	}
	folder, _ := w.Folder()
	withheld := map[string]replica.Withheld{}
	for _, listed := range w.Index.All() {
		if isFile(folder, w.Index.Spelling(listed.Name)) {
			continue
		}
		// The record is read after the file was missed, so it has all that the file ever had.
		if v := w.Index.View(listed.Name); v != nil && v.Record.Last > 0 {
			withheld[v.Name] = v.Record.State.Withhold(v.Record.Last)
		}
	}
	return w.Book.update(peer, func(p *history.Peer) {
		p.Withheld, p.Removed, p.Seen = withheld, false, w.Clock.Now().UnixMicro()
	})
}

// isFile is true too of a file that is there and cannot be looked at.
func isFile(folder *slot.Folder, name string) bool {
	if folder == nil {
		return false
	}
	entry, err := folder.Stat(name)
	return !entry.Dir && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, slot.ErrFolderGone)
}

// Withheld implements replica.Withholder.
func (w Withholder) Withheld(peer, slot string) replica.Withheld {
	return w.Book.Known(peer).Withheld[slot]
}

// Release takes what a slot's file has. If that was withheld, the file has been put back, and travels like any other.
// The caller then has to offer the slot again.
func (w Withholder) Release(file saves.Content) (released bool, err error) {
	withholds := func(p history.Peer) bool {
		return slices.ContainsFunc(p.Withheld[file.Slot].Versions,
			func(v replica.Version) bool { return v.Hash == file.Hash })
	}
	if !slices.ContainsFunc(w.Book.Meta.Get().Peers, withholds) {
		return false, nil
	}
	return true, w.Book.Meta.Update(func(stored *history.Meta) bool {
		stored.Peers = slices.Clone(stored.Peers)
		for i, p := range stored.Peers {
			if withholds(p) {
				stored.Peers[i].Withheld = maps.Clone(p.Withheld)
				delete(stored.Peers[i].Withheld, file.Slot)
			}
		}
		return true
	})
}
