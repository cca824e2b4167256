package engine

import (
	"errors"
	"io/fs"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/durable"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// recoverWrites looks at every slot that was being written when the node last stopped.
func (n *Node) recoverWrites() {
	for _, t := range n.slotsWithin("") {
		if t.record.Intent == nil {
			continue
		}
		if h, err := n.hold(t.name); err == nil {
			h.Release()
		}
	}
}

// finishIntent settles a write that was begun and not recorded as ended. If the slot holds what was
// to be written, the swap happened, and it must not be taken for the game's own save.
func (h *held) finishIntent(onDisk envelope.Hash) error {
	intent, temp := h.record.Intent, slot.Temp(writerName, h.record.File(h.name))
	if onDisk != intent.Version.Hash {
		c := history.Change{Record: h.record}
		c.Record.Intent = nil
		return h.commit(c)
	}
	// Were a power cut to undo a swap that history has, the old save would pass for a new one.
	if err := h.folder.SyncName(h.path); err != nil {
		return err
	}
	step := replica.Step{Slot: h.name, Action: replica.Write, Version: intent.Version, State: intent.State}
	var result slot.Result
	if h.file != nil {
		step.Data, result.Stamp = h.file.Data, h.file.Stamp
	}
	displaced, err := h.folder.Read(temp, h.setup.MaxFileSize.Bytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if hash := envelope.Sum(displaced.Data); err == nil && hash != h.record.Disk.Hash && hash != onDisk {
		result.Surprise = &displaced
	}
	if step, err = h.written(step, result); err != nil {
		return err
	}
	h.n.manager.Commit(step)
	h.report(&h.writeProblem, "")
	if err := h.folder.Discard(temp); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// discardLitter removes what a crash left in the folder and the state, but nothing that an open intent may still need.
// It runs before the node writes anything.
func (n *Node) discardLitter(folder *slot.Folder, entries []slot.Entry) {
	needed := map[string]bool{}
	n.mu.Lock()
	for name, t := range n.roster.slots {
		if t.record.Intent != nil {
			needed[slot.Temp(writerName, t.record.File(name))] = true
		}
	}
	n.mu.Unlock()
	for _, e := range entries {
		if slot.IsTempOf(writerName, e.Name) && !needed[e.Name] {
			n.warn("", folder.Discard(e.Name))
		}
	}
	n.warn("", errors.Join(durable.Tidy(n.place.ConfigFile()), n.store.RemoveOrphans()))
}
