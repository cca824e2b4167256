package saves

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/sets"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// errNoSave says that a version is one file's alone, and belongs to no save of its set.
var errNoSave = errors.New("history has no whole save")

// SetReader reads the versions of sets. It locks no slot, and changes no record.
type SetReader struct{ reader *Reader }

// Sets returns the Reader's.
func (r *Reader) Sets() SetReader { return SetReader{r} }

// History lists a set's saves.
func (r SetReader) History(set SetView) (api.History, error) {
	h, err := r.read(set)
	if err == nil && len(h.line) == 0 {
		err = fmt.Errorf("%s has no version yet, since the game may still be writing it", set.Name)
	}
	return h.History, err
}

// Version returns a whole save. The source names a set and one of its versions, or a version of one of its files.
// With no version, it names the last save that was in the slots.
func (r SetReader) Version(s api.Source) (api.SetVersion, error) {
	index, name := r.reader.index, r.reader.index.Named(s.Slot)
	set, isSet := index.Sets().Named(name)
	if !isSet {
		var found bool
		if set, found = index.Sets().Of(name); !found {
			return api.SetVersion{}, fmt.Errorf(`%s is no save of several files; "savescope status" lists them`, s.Slot)
		}
	}
	h, err := r.read(set)
	if err != nil {
		return api.SetVersion{}, err
	}
	var at int
	if isSet || s.Version == "" {
		at, err = h.place(s.Version)
	} else {
		at, _, err = r.placeOfFile(h, s)
	}
	if err != nil {
		return api.SetVersion{}, err
	}
	result := api.SetVersion{Set: set.Name, Version: h.Versions[at]}
	files := h.line.Files(at)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if f := files[name]; !f.Version.Deleted {
			result.Files = append(result.Files, fileOf(index.Spelling(name), f))
		}
	}
	return result, nil
}

// Changes returns one of a set's saves, and the versions that make it up.
func (r SetReader) Changes(set SetView, ref string) (api.Version, []sets.File, error) {
	h, err := r.read(set)
	if err != nil {
		return api.Version{}, nil, err
	}
	at, err := h.place(ref)
	if err != nil {
		return api.Version{}, nil, err
	}
	return h.Versions[at], h.line[at].Changes, nil
}

func (r SetReader) read(set SetView) (setHistory, error) {
	line, err := set.Timeline(r.reader.opts.History.EntriesOf)
	return setHistory{historyOf(set, line), line}, err
}

// placeOfFile returns the place of the save that made a version of one file, and that version.
// The error is errNoSave if no save did.
func (r SetReader) placeOfFile(h setHistory, file api.Source) (int, api.Version, error) {
	own, err := r.reader.versions(file.Slot)
	if err != nil {
		return 0, api.Version{}, err
	}
	v, err := own.Find(file.Version)
	if err != nil {
		return 0, v, err
	}
	at := h.line.Index(r.reader.index.Named(file.Slot), v.Version)
	if at < 0 {
		return 0, v, fmt.Errorf("%w of %s with %s", errNoSave, h.Slot, file)
	}
	return at, v, nil
}

// setHistory is a set's saves. Its Versions and its line are in the same order.
type setHistory struct {
	api.History
	line sets.Timeline
}

// place returns where a version of the set is. With no ref, that is the last save that was in the slots.
func (h setHistory) place(ref string) (int, error) {
	number := h.current()
	if ref != "" {
		v, err := h.Find(ref)
		if err != nil {
			return 0, err
		}
		number = v.Version
	} else if number == 0 {
		return 0, fmt.Errorf("%s has no version yet", h.Slot)
	}
	return slices.IndexFunc(h.line, func(s sets.Save) bool { return s.Number == number }), nil
}

// current returns the number of the last save that was in the slots, or 0.
func (h setHistory) current() int {
	for _, s := range slices.Backward(h.line) {
		if s.InSlots {
			return s.Number
		}
	}
	return 0
}

func fileOf(name string, f sets.File) api.SetFile {
	v := versionOf(f.Entry)
	return api.SetFile{Name: name, Version: f.Number, Size: v.Size, SHA256: v.SHA256, Saved: v.Time, Damaged: v.Damaged}
}

func opOf(before, after envelope.Hash) api.FileOp {
	switch {
	case after.IsZero():
		return api.FileRemoved
	case before.IsZero():
		return api.FileAdded
	}
	return api.FileChanged
}

// saveSum stands for the files of a save. Its hash is the same on every node, wherever the save's directory is.
type saveSum struct {
	hash           envelope.Hash
	size           int64
	files, damaged int
}

func (s *saveSum) add(name string, v replica.Version) { s.count(name, v, 1) }

// count adds a file, or with -1 takes it out again.
func (s *saveSum) count(name string, v replica.Version, times int) {
	if v.Hash.IsZero() {
		return
	}
	s.hash = s.hash.Xor(envelope.Sum(append(v.Hash[:], slot.Fold(path.Base(name))...)))
	s.size, s.files = s.size+int64(times)*v.Size, s.files+times
	if v.Damage != "" {
		s.damaged += times
	}
}

// historyOf returns a version for each save.
func historyOf(set SetView, line sets.Timeline) api.History {
	h := api.History{Slot: set.Name, Set: set.Name}
	views, inSlots, current := map[string]*View{}, map[string]sets.File{}, -1
	for _, v := range set.Views {
		views[v.Name] = v
	}
	var sum saveSum
	for i, save := range line {
		v, next := versionOfSave(save), sum
		v.Conflict = !save.InSlots
		for _, f := range save.Changes {
			view, before := views[f.Slot], inSlots[f.Slot]
			next.count(f.Slot, before.Version, -1)
			next.add(f.Slot, f.Version)
			if file := fileOf(view.File, f); before.Version.Hash != f.Version.Hash {
				file.Op = opOf(before.Version.Hash, f.Version.Hash)
				if file.Op != api.FileAdded {
					file.Before = before.Number
				}
				v.Files = append(v.Files, file)
			}
			v.Conflict = v.Conflict && slices.ContainsFunc(view.Record.State.Rivals, func(r replica.Version) bool {
				return r.Hash == f.Version.Hash
			})
			if save.InSlots {
				inSlots[f.Slot] = f
			}
		}
		v.SHA256, v.Size, v.Damaged, v.Deleted = next.hash, next.size, next.damaged > 0, next.files == 0
		if v.Damaged {
			v.Cause = cmp.Or(v.Cause, "a file is still damaged")
		}
		if save.InSlots {
			sum, current = next, i
		}
		h.Versions = append(h.Versions, v)
	}
	if current >= 0 {
		h.Versions[current].Current = true
	}
	return h
}

// versionOfSave describes a save as far as its own versions can. It is as old as the newest of them.
func versionOfSave(save sets.Save) api.Version {
	var v api.Version
	var cause, label string
	var alerts []string
	var deltaBytes int
	var recorded time.Time
	kept := false
	for i, f := range save.Changes {
		own := versionOf(f.Entry)
		// A file that the save never had is a delete with no origin, and no time of its own.
		if i == 0 || own.OriginID != "" && (v.OriginID == "" || own.Time.After(v.Time)) {
			v = own
		}
		if own.Damaged && cause == "" {
			cause = path.Base(f.Slot) + ": " + own.Cause
		}
		if own.Recorded.After(recorded) {
			recorded = own.Recorded
		}
		label, kept, deltaBytes = cmp.Or(label, own.Label), kept || own.Kept, deltaBytes+own.DeltaBytes
		alerts = append(alerts, own.Alerts...)
	}
	v.Version, v.Cause, v.Label, v.Alerts, v.Kept, v.DeltaBytes = save.Number, cause, label, alerts, kept, deltaBytes
	v.Recorded, v.Overwrote = recorded, 0
	return v
}
