package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Restore puts earlier content in a slot, as a new version: it syncs, and can be undone.
func (n *Node) Restore(req api.RestoreRequest) (api.Restored, error) {
	return call(n, func() (api.Restored, error) {
		n.mu.Lock()
		if owner := n.roster.owner(req.From.Slot); owner != "" && req.From.Version+req.From.Companion == "" && req.Fetched == nil {
			req.From = api.Source{Slot: owner, Companion: req.From.Slot[len(owner):]}
		}
		n.mu.Unlock()
		result, err := n.restore(req)
		if err != nil {
			return result, fmt.Errorf("restore %s: %w", req.From.Slot, err)
		}
		return result, nil
	})
}

func (n *Node) restore(req api.RestoreRequest) (api.Restored, error) {
	h, err := n.holdSettled(req.From.Slot)
	if err != nil {
		return api.Restored{}, err
	}
	defer h.Release()
	result := api.Restored{From: req.From}
	if req.From.Version+req.From.Companion == "" && req.Fetched == nil {
		if result.From, result.Note, err = h.previous(); err != nil {
			return result, err
		}
	}
	v, data, err := h.fetch(result.From, req.Fetched)
	switch {
	case err != nil:
		return result, err
	case !req.Expect.IsZero() && req.Expect != v.Hash:
		return result, fmt.Errorf("%s has changed since the preview; look again", result.From)
	case v.Damage != "":
		result.Note = fmt.Sprintf("this version is damaged (%s), so it will be held back from peers", v.Damage)
	}
	result.SHA256, result.Size = v.Hash, v.Size
	if disk := h.record.Disk; disk.Present() {
		// The record says nothing of a file that could not be read, or that is still being written.
		result.Replaces, result.Same = disk.Number, disk.Hash == v.Hash && h.unreadable == nil && h.waiting == nil
	}
	if req.DryRun || result.Same {
		return result, nil
	}
	if err := h.edit(v, data); err != nil {
		return result, err
	}
	result.Version = h.record.Disk.Number
	n.emit(api.Event{Kind: api.KindAction, Slot: h.name, Version: result.Version, Message: fmt.Sprintf("restored from %s as @%d", result.From, result.Version)})
	return result, nil
}

// edit writes an operator's change to the slot, and offers it.
func (h *held) edit(v replica.Version, data []byte) error {
	step := h.n.manager.Reconciler().Edit(h.name, v, data)
	step.Action = replica.Write
	return h.apply(step)
}

func (h *held) apply(step replica.Step) error {
	step, err := h.Keep(step)
	if errors.Is(err, slot.ErrChanged) {
		return errStillWriting
	} else if err != nil {
		return err
	}
	h.n.manager.Commit(step)
	return nil
}

var errStillWriting = errors.New("the game is writing this slot or has it open; try again when it has finished")

// holdSettled holds a slot once the game has finished with it, or has had a fair time to.
func (n *Node) holdSettled(name string) (*held, error) {
	if name == "" {
		return nil, n.noSlot(name)
	}
	h, err := n.hold(name)
	if err != nil || h.waiting == nil {
		return h, err
	}
	h.Release()
	n.await(whole.LongQuiet+time.Second, func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		return h.waiting == nil
	})
	return n.hold(name)
}

// fetch returns a source's content, described as a version made now.
func (h *held) fetch(s api.Source, given *api.Fetched) (replica.Version, []byte, error) {
	now := h.n.opts.Clock.Now()
	if given != nil {
		// It is judged as at first sight: it may be far older than what the slot holds, and of another shape.
		if damage := whole.Damage(history.Shape{}, format.Check(given.Data, h.setup.layers)); damage != "" && !h.setup.neverHolds(h.name) {
			return replica.Version{}, nil, fmt.Errorf("%s is damaged (%s); choose another, or write it to a file", s, damage)
		}
		if !given.Saved.IsZero() && given.Saved.Before(now) {
			now = given.Saved
		}
		return replica.Describe(given.Data, now), given.Data, nil
	}
	if s.Version != "" {
		found, data, err := h.n.readVersion(s)
		return replica.Version{Hash: found.SHA256, Size: found.Size, Saved: now.UnixMicro(), Damage: found.Cause}, data, err
	}
	file, err := h.n.readCompanion(s)
	if err != nil {
		return replica.Version{}, nil, err
	}
	v := h.describe(file)
	v.Saved, v.Modified = now.UnixMicro(), 0
	if v.Damage != "" {
		return v, nil, fmt.Errorf(`%s is damaged (%s); "savescope history" lists the versions to restore instead`, s, v.Damage)
	}
	return v, file.Data, nil
}

// previous chooses between .bak and the last good version that the slot held before its present one.
func (h *held) previous() (from api.Source, note string, err error) {
	if next, ok := h.interruptedSave(); ok {
		return next, "the game stopped before it had put this save in place", nil
	}
	backup := api.Source{Slot: h.path, Companion: slot.BackupSuffix}
	var past api.History
	if h.record.Last > 0 {
		if past, err = h.n.history(h.name); err != nil {
			return from, "", err
		}
	}
	var best api.Version
	disk := h.record.Disk
	for _, v := range past.Versions {
		if v.InSlot && v.Good() && (!disk.Present() || v.SHA256 != disk.Hash) {
			best = v
		}
	}
	file, err := h.n.readCompanion(backup)
	hash := envelope.Sum(file.Data)
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && h.record.Last == 0:
		return from, "", h.n.noSlot(h.name)
	case absent && best.Version == 0:
		return from, "", errors.New(`there is no .bak, and history has no earlier good version; "savescope history" lists what it has`)
	case absent:
		note = "there is no .bak, so this is the last good version in history"
	case err != nil, best.Version == 0, hash == best.SHA256:
		return backup, "", err
	case disk.Present() && hash == disk.Hash:
		note = ".bak is the same as the slot, so this is the last good version before it"
	case slices.ContainsFunc(past.Versions, func(v api.Version) bool { return v.SHA256 == hash && v.Good() }),
		file.Stamp.Touched().Before(past.Versions[0].Recorded) && h.describe(file).Damage == "":
		note = "history has this good version, which is newer than .bak"
	default:
		return backup, "", nil
	}
	return api.Source{Slot: h.path, Version: strconv.Itoa(best.Version)}, note, nil
}
