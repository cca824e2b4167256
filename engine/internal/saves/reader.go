package saves

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Reader reads slots' versions and companions. It locks no slot, and changes no record.
type Reader struct {
	opts  Options
	index *Index
}

// History lists a slot's versions.
func (r *Reader) History(name string) (api.History, error) {
	h, err := r.versions(name)
	if set, found := r.index.Sets().Of(r.index.Named(name)); found && h.Slot != "" && !h.IsSet() {
		h.Set = set.Name
	}
	return h, err
}

// versions is History without the name of a slot's set, which takes a look at every file of the set.
func (r *Reader) versions(name string) (api.History, error) {
	name = r.index.Named(name)
	view := r.index.View(name)
	if view == nil || view.Record.Last == 0 {
		if set, found := r.index.Sets().Named(name); found {
			return r.Sets().History(set)
		}
		return api.History{}, r.NoSlot(name)
	}
	record := view.Record
	entries, err := r.opts.History.Entries(name)
	h := api.History{Slot: view.File}
	var ancestor history.Entry
	if rivals := record.State.Rivals; len(rivals) > 0 {
		ancestor, _ = history.Ancestor(entries, record.State.Ours(), rivals[0])
	}
	for _, e := range entries {
		v := versionOf(e)
		isRival := func(rival replica.Version) bool { return rival.Hash == v.SHA256 }
		v.Conflict = e.Role == history.NotInSlot && slices.ContainsFunc(record.State.Rivals, isRival)
		v.Current = e.Number == record.Disk.Number && record.Disk.Present()
		v.Ancestor = e.Number == ancestor.Number
		h.Versions = append(h.Versions, v)
	}
	if err == nil && len(entries) == 0 {
		err = fmt.Errorf("%s: %w", name, history.ErrDamaged)
	}
	return h, err
}

// Timeline lists the versions of each slot in a scope: a slot, a set, a directory, or "" for all.
func (r *Reader) Timeline(scope string) (histories []api.History, err error) {
	if v := r.index.View(r.index.Named(scope)); v != nil && v.Record.Last > 0 {
		h, err := r.versions(scope)
		return []api.History{h}, err
	}
	for _, v := range r.index.Within(scope) {
		if v.Record.Last == 0 {
			continue
		}
		h, err := r.versions(v.Name)
		if err != nil {
			return nil, err
		}
		histories = append(histories, h)
	}
	if len(histories) == 0 && scope != "" {
		return nil, r.NoSlot(scope)
	}
	return histories, nil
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
		InSlot: e.Role == history.InSlot, Backup: e.Role == history.Backup,
		Written: e.Written, Unsent: e.Good() && !v.Exists(),
		Label: e.Marks.Label, Alerts: e.Marks.Alerts, Overwrote: e.Marks.Overwrote, Kept: e.Marks.Keeps(),
	}
}

// NoSlot says why a name has no versions.
func (r *Reader) NoSlot(name string) error {
	if name == "" {
		return fmt.Errorf("%s is the folder; name a slot in it", r.opts.FolderPath())
	}
	why := r.opts.Neighbours.WhyLeftOut(name)
	if v := r.index.Find(name); v != nil && v.Wait != nil {
		why = "it has no version yet, since the game may still be writing it"
	} else if v != nil {
		why = v.Problem()
	} else if err := r.index.Excluded(name); err != nil {
		why = err.Error()
	}
	if why != "" {
		return fmt.Errorf("%s: %s", name, why)
	}
	return fmt.Errorf(`there is no slot %s; "savescope status" on the folder lists them`, name)
}

// Version returns the version that a source names, and its content. The caller must not change that.
func (r *Reader) Version(s api.Source) (api.Version, []byte, error) {
	h, err := r.versions(s.Slot)
	if err != nil {
		return api.Version{}, nil, err
	}
	v, err := h.Find(s.Version)
	if err != nil {
		return v, nil, err
	}
	if h.IsSet() {
		return v, nil, fmt.Errorf("%s is a save of several files; name one of them", s)
	}
	if v.Deleted {
		return v, nil, fmt.Errorf("%s is a delete; name a version before it", s)
	} else if v.SHA256.IsZero() {
		return v, nil, fmt.Errorf("%s: %s", s, v.Cause)
	}
	data, err := r.Load(r.index.Named(s.Slot), v.SHA256)
	return v, data, err
}

// Content returns the bytes of a version or a companion. The caller must not change them.
func (r *Reader) Content(s api.Source) ([]byte, error) {
	if s.Version == "" {
		file, err := r.Companion(s)
		return file.Data, err
	}
	// A reader of many versions asks by number, and may not have them all listed each time. Version words any failure.
	if number, err := strconv.Atoi(s.Version); err == nil && number > 0 {
		name := r.index.Named(s.Slot)
		if e, err := r.opts.History.Entry(name, number); err == nil && !e.Version.Deleted && !e.Version.Hash.IsZero() {
			return r.Load(name, e.Version.Hash)
		}
	}
	_, data, err := r.Version(s)
	return data, err
}

// Companion reads the companion that a source names.
func (r *Reader) Companion(s api.Source) (slot.File, error) {
	folder, _ := r.opts.Folder()
	if owner, _, _ := slot.Companion(s.String()); owner != s.Slot || slot.CheckName(s.Slot) != nil {
		return slot.File{}, fmt.Errorf("%s is no companion of %s", s, s.Slot)
	}
	if folder == nil {
		return slot.File{}, slot.ErrFolderGone
	}
	if !slot.HasRoomFor(s.Slot, s.Companion) {
		return slot.File{}, fmt.Errorf("%s: %w", s, fs.ErrNotExist)
	}
	name := r.companionFile(s.Slot, s.Companion)
	file, err := folder.Read(name, r.opts.Settings().MaxFileSize.Bytes)
	if errors.Is(err, fs.ErrNotExist) {
		err = fs.ErrNotExist // without the system call's name
	}
	if err != nil {
		return file, fmt.Errorf("%s: %w", s, err)
	}
	return file, nil
}

// Load returns a version's bytes. If history cannot read them, and a labelled copy, the slot or its .bak still
// has them, that mends it.
func (r *Reader) Load(name string, hash envelope.Hash) ([]byte, error) {
	data, err := r.opts.History.Load(name, hash)
	if err == nil {
		return data, nil
	}
	if errors.Is(err, history.ErrDamaged) {
		data, copyErr := r.opts.History.LabelledCopy(name, hash)
		if copyErr == nil {
			r.opts.Warn(name, r.opts.History.Mend(name, history.Content{Hash: hash, Data: data}))
			return data, nil
		} else if !errors.Is(copyErr, history.ErrNotFound) {
			r.opts.Warn(name, fmt.Errorf("the labelled copy of @%s cannot be read: %w", hash.Short(), copyErr))
		}
	}
	folder, _ := r.opts.Folder()
	if folder == nil || errors.Is(err, history.ErrNotFound) && !r.isHead(name, hash) {
		return nil, err
	}
	spelled := r.index.Spelling(name)
	for _, path := range []string{spelled, spelled + slot.BackupSuffix} {
		if file, readErr := folder.Read(path, r.opts.Settings().MaxFileSize.Bytes); readErr == nil &&
			envelope.Sum(file.Data) == hash {
			r.opts.Warn(name, r.opts.History.Mend(name, history.Content{Hash: hash, Data: file.Data}))
			return file.Data, nil
		}
	}
	return nil, err
}

// companionFile returns the name of a slot's companion, which keeps its spelling when the slot is renamed by case.
func (r *Reader) companionFile(name, suffix string) string {
	file := r.index.Spelling(r.index.Named(name)) + suffix
	found := file
	for _, c := range r.opts.Neighbours.Companions(name) {
		if c.Name == file {
			return file
		}
		if _, its, _ := slot.Companion(c.Name); its == suffix {
			found = c.Name
		}
	}
	return found
}

func (r *Reader) isHead(name string, hash envelope.Hash) bool {
	v := r.index.View(name)
	return v != nil && v.Record.State.Head.Hash == hash
}
