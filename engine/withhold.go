package engine

import (
	"errors"
	"io/fs"
	"maps"
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// withholder keeps from each peer the slots whose files were gone when the two first met. Whoever joins is
// shown the files in the folder, and so nothing else may leave. It implements replica.Withholder.
type withholder struct{ n *Node }

func (n *Node) withholder() withholder { return withholder{n} }

// Meet looks at the folder itself, since a slot's record lags behind a delete.
func (w withholder) Meet(peer string) error {
	w.n.mu.Lock()
	known := w.n.knownPeer(peer)
	slots := slices.Collect(maps.Values(w.n.roster.slots))
	folder := w.n.folder
	w.n.mu.Unlock()
	if known.Seen != 0 && !known.Removed || w.n.setup.Load().collects() {
		return nil
	}
	withheld := map[string]replica.Withheld{}
	for _, t := range slots {
		if isFile(folder, w.n.roster.spellings.of(t.name)) {
			continue
		}
		w.n.mu.Lock()
		record := t.record
		w.n.mu.Unlock()
		if record.Last > 0 {
			withheld[t.name] = record.State.Withhold(record.Last)
		}
	}
	return w.n.updatePeer(peer, func(p *history.Peer) {
		p.Withheld, p.Removed, p.Seen = withheld, false, w.n.opts.Clock.Now().UnixMicro()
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
func (w withholder) Withheld(peer, slot string) replica.Withheld {
	w.n.mu.Lock()
	defer w.n.mu.Unlock()
	return w.n.knownPeer(peer).Withheld[slot]
}

// release takes what a slot holds. If that was withheld, the file has been put back, and travels like any other.
func (w withholder) release(slot string, holds envelope.Hash) error {
	withholds := func(p history.Peer) bool {
		return slices.ContainsFunc(p.Withheld[slot].Versions, func(v replica.Version) bool { return v.Hash == holds })
	}
	w.n.mu.Lock()
	found := slices.ContainsFunc(w.n.meta.Peers, withholds)
	w.n.mu.Unlock()
	if !found {
		return nil
	}
	err := w.n.updateMeta(func(meta *history.Meta) bool {
		meta.Peers = slices.Clone(meta.Peers)
		for i, p := range meta.Peers {
			if withholds(p) {
				meta.Peers[i].Withheld = maps.Clone(p.Withheld)
				delete(meta.Peers[i].Withheld, slot)
			}
		}
		return true
	})
	w.n.manager.Commit(replica.Step{Slot: slot}) // which offers the slot again
	return err
}

// keepOnly notes that all other peers have been removed.
func (w withholder) keepOnly(peers []envelope.Peer) error {
	return w.n.updateMeta(func(meta *history.Meta) (changed bool) {
		meta.Peers = slices.Clone(meta.Peers)
		for i, known := range meta.Peers {
			if !known.Removed && !slices.ContainsFunc(peers, func(p envelope.Peer) bool { return p.ID == known.ID }) {
				meta.Peers[i].Removed, changed = true, true
			}
		}
		return changed
	})
}
