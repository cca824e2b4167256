package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// History lists a slot's versions.
func (n *Node) History(name string) (api.History, error) {
	return call(n, func() (api.History, error) { return n.history(name) })
}

func (n *Node) history(name string) (api.History, error) {
	n.mu.Lock()
	name = n.roster.slotOf(name)
	var record history.Record
	if t := n.roster.slots[name]; t != nil {
		record = t.record
	}
	n.mu.Unlock()
	if record.Last == 0 {
		return api.History{}, n.noSlot(name)
	}
	entries, err := n.store.Entries(name)
	h := api.History{Slot: n.roster.spellings.of(name)}
	var ancestor history.Entry
	if rivals := record.State.Rivals; len(rivals) > 0 {
		ancestor, _ = history.Ancestor(entries, record.State.Ours(), rivals[0])
	}
	for _, e := range entries {
		v := versionOf(e)
		isRival := func(r replica.Version) bool { return r.Hash == v.SHA256 }
		v.Conflict = e.Role == history.Aside && slices.ContainsFunc(record.State.Rivals, isRival)
		v.Current = e.Number == record.Disk.Number && record.Disk.Present()
		v.Ancestor = e.Number == ancestor.Number
		h.Versions = append(h.Versions, v)
	}
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s: %w", name, history.ErrDamaged)
	}
	return h, err
}

// versionOf describes an entry as far as the entry alone can.
func versionOf(e history.Entry) api.Version {
	v := e.Version
	saved := min(v.Saved, e.Time) // the origin's clock may be ahead
	if saved <= 0 {
		saved = e.Time
	}
	return api.Version{
		Version: e.Number, Size: v.Size, SHA256: v.Hash, DeltaBytes: e.Delta,
		Time: time.UnixMicro(saved), Recorded: time.UnixMicro(e.Time), Saved: time.UnixMicro(v.Saved),
		Origin: v.Origin.Name, OriginID: v.Origin.ID,
		Damaged: v.Damage != "", Cause: v.Damage, Deleted: v.Deleted,
		InSlot: e.Role == history.Held, Backup: e.Role == history.Backup,
		Written: e.Written, Unsent: e.Good() && !v.Exists(),
		Label: e.Marks.Label, Alerts: e.Marks.Alerts, Overwrote: e.Marks.Overwrote, Kept: e.Marks.Keeps(),
	}
}

// noSlot says why a name has no versions.
func (n *Node) noSlot(name string) error {
	if name == "" {
		return fmt.Errorf("%s is the folder; name a slot in it", n.tracker.Folder())
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	why := cmp.Or(n.roster.skipped[name], n.roster.leftOut.why(name))
	if t := n.roster.find(name); t != nil && t.waiting != nil {
		why = "it has no version yet, since the game may still be writing it"
	} else if t != nil {
		why = cmp.Or(t.readProblem, t.writeProblem)
	} else if err := n.roster.excluded(name, n.setup.Load()); err != nil {
		why = err.Error()
	}
	if why != "" {
		return fmt.Errorf("%s: %s", name, why)
	}
	return fmt.Errorf(`there is no slot %s; "savescope status" on the folder lists them`, name)
}

// Content returns the bytes of a version or a companion. The caller must not change them.
func (n *Node) Content(s api.Source) ([]byte, error) {
	return call(n, func() ([]byte, error) {
		if s.Version == "" {
			file, err := n.readCompanion(s)
			return file.Data, err
		}
		_, data, err := n.readVersion(s)
		return data, err
	})
}

func (n *Node) readVersion(s api.Source) (api.Version, []byte, error) {
	h, err := n.history(s.Slot)
	if err != nil {
		return api.Version{}, nil, err
	}
	v, err := h.Find(s.Version)
	if err != nil {
		return v, nil, err
	}
	if v.Deleted {
		return v, nil, fmt.Errorf("%s is a delete; name a version before it", s)
	} else if v.SHA256.IsZero() {
		return v, nil, fmt.Errorf("%s: %s", s, v.Cause)
	}
	data, err := n.loadContent(n.slotOf(s.Slot), v.SHA256)
	return v, data, err
}

func (n *Node) readCompanion(s api.Source) (slot.File, error) {
	folder, _ := n.currentFolder()
	if owner, _, _ := slot.Companion(s.String()); owner != s.Slot || slot.CheckName(s.Slot) != nil {
		return slot.File{}, fmt.Errorf("%s is no companion of %s", s, s.Slot)
	}
	if folder == nil {
		return slot.File{}, slot.ErrFolderGone
	}
	if !slot.HasRoomFor(s.Slot, s.Companion) {
		return slot.File{}, fmt.Errorf("%s: %w", s, fs.ErrNotExist)
	}
	n.mu.Lock()
	name := n.roster.companionFile(s.Slot, s.Companion)
	n.mu.Unlock()
	file, err := folder.Read(name, n.setup.Load().MaxFileSize.Bytes)
	if errors.Is(err, fs.ErrNotExist) {
		err = fs.ErrNotExist // without the system call's name
	}
	if err != nil {
		return file, fmt.Errorf("%s: %w", s, err)
	}
	return file, nil
}
