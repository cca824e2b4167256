package saves

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Restore puts earlier content in the slot, as a new version. Result.Restored has the answer.
type Restore api.RestoreRequest

func (r Restore) apply(t *txn) (err error) {
	t.result.Restored, err = restorer{t}.restore(api.RestoreRequest(r))
	return err
}

// restorer finds the content that a restore asks for, and writes it.
type restorer struct{ *txn }

func (t restorer) restore(req api.RestoreRequest) (result api.Restored, err error) {
	result.From = req.From
	if req.From.Version+req.From.Companion == "" && req.Fetched == nil {
		if result.From, result.Note, err = t.previous(); err != nil {
			return result, err
		}
	}
	v, data, err := t.fetch(result.From, req.Fetched)
	switch {
	case err != nil:
		return result, err
	case !req.Expect.IsZero() && req.Expect != v.Hash:
		return result, fmt.Errorf("%s has changed since the preview; look again", result.From)
	case v.Damage != "":
		result.Note = fmt.Sprintf("this version is damaged (%s), so it will be held back from peers", v.Damage)
	}
	result.SHA256, result.Size = v.Hash, v.Size
	if disk := t.record().Disk; disk.Present() {
		// The record says nothing of a file that could not be read, or that is still being written.
		result.Replaces, result.Same = disk.Number, disk.Hash == v.Hash && t.unreadable == nil && t.view().Wait == nil
	}
	if req.DryRun || result.Same {
		return result, nil
	}
	if err := t.writer().edit(v, data); err != nil {
		return result, err
	}
	result.Version = t.record().Disk.Number
	t.emit(api.Event{
		Kind: api.KindAction, Version: result.Version,
		Message: fmt.Sprintf("restored from %s as @%d", result.From, result.Version),
	})
	return result, nil
}

// fetch returns a source's content, described as a version made now.
func (t restorer) fetch(s api.Source, given *api.Fetched) (replica.Version, []byte, error) {
	now := t.Clock.Now()
	if given != nil {
		// It is judged as at first sight: it may be far older than what the slot has, and of another shape.
		if damage := whole.Damage(history.Shape{}, format.Check(given.Data, t.settings.Layers)); damage != "" &&
			!t.settings.NeverDamaged(t.name) {
			return replica.Version{}, nil, fmt.Errorf("%s is damaged (%s); choose another, or write it to a file",
				s, damage)
		}
		if !given.Saved.IsZero() && given.Saved.Before(now) {
			now = given.Saved
		}
		return replica.Describe(given.Data, now), given.Data, nil
	}
	if s.Version != "" {
		found, data, err := t.reader.Version(s)
		return replica.Version{
			Hash: found.SHA256, Size: found.Size, Saved: now.UnixMicro(), Damage: found.Cause,
		}, data, err
	}
	if slot.IsSQLiteSuffix(s.Companion) {
		return replica.Version{}, nil, fmt.Errorf("%s is no save; restore a version of %s instead", s, s.Slot)
	}
	file, err := t.reader.Companion(s)
	if err != nil {
		return replica.Version{}, nil, err
	}
	v := t.judge().describe(file)
	v.Saved, v.Modified = now.UnixMicro(), 0
	if v.Damage != "" {
		return v, nil, fmt.Errorf(`%s is damaged (%s); "savescope history" lists the versions to restore instead`,
			s, v.Damage)
	}
	return v, file.Data, nil
}

// previous chooses between .bak and the last good version that the slot had before its present one.
func (t restorer) previous() (from api.Source, note string, err error) {
	if next, ok := t.interruptedSave(); ok {
		return next, "the game stopped before it had put this save in place", nil
	}
	backup := api.Source{Slot: t.path, Companion: slot.BackupSuffix}
	var past api.History
	if t.record().Last > 0 {
		if past, err = t.reader.History(t.name); err != nil {
			return from, "", err
		}
	}
	var best api.Version
	disk := t.record().Disk
	for _, v := range past.Versions {
		if v.GoodInSlot() && (!disk.Present() || v.SHA256 != disk.Hash) {
			best = v
		}
	}
	file, err := t.reader.Companion(backup)
	hash := envelope.Sum(file.Data)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && t.record().Last == 0:
		return from, "", t.reader.NoSlot(t.name)
	case absent && best.Version == 0:
		return from, "",
			errors.New(
				`there is no .bak, and history has no earlier good version; "savescope history" lists what it has`)
	case absent:
		note = "there is no .bak, so this is the last good version in history"
	case err != nil, best.Version == 0, hash == best.SHA256:
		return backup, "", err
	case disk.Present() && hash == disk.Hash:
		note = ".bak is the same as the slot, so this is the last good version before it"
	case slices.ContainsFunc(past.Versions, func(v api.Version) bool { return v.SHA256 == hash && v.Good() }),
		file.Stamp.Touched().Before(past.Versions[0].Recorded) && t.judge().describe(file).Damage == "":
		note = "history has this good version, which is newer than .bak"
	default:
		return backup, "", nil
	}
	return api.Source{Slot: t.path, Version: strconv.Itoa(best.Version)}, note, nil
}

// interruptedSave returns the undamaged save that a game meant to rename into a slot that is now absent.
func (t restorer) interruptedSave() (api.Source, bool) {
	if t.file != nil || t.unreadable != nil {
		return api.Source{}, false
	}
	entries, _ := t.folder.List(path.Dir(t.path)) // what cannot be listed cannot be offered
	for _, e := range entries {
		if t.view().isNextSave(e) {
			_, suffix, _ := slot.Companion(e.Name)
			next := api.Source{Slot: t.path, Companion: suffix}
			if _, _, err := t.fetch(next, nil); err == nil {
				return next, true
			}
		}
	}
	return api.Source{}, false
}
