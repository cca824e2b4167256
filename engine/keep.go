package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// writerName marks the node's temporary files.
const writerName = "sync"

// keeper is the node as its Manager's Store.
type keeper struct {
	n *Node
	replica.Withholder
	replica.Refresher
}

func (k keeper) Load(name string, hash envelope.Hash) ([]byte, error) {
	return k.n.loadContent(name, hash)
}

func (k keeper) Hold(name string) (replica.Held, error) {
	h, err := k.n.hold(name)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", replica.ErrObstacle, err)
	}
	if h.name != name {
		h.Release()
		return nil, fmt.Errorf("%w: the slot has just been made, as %q", replica.ErrBusy, h.name)
	}
	return h, nil
}

// Damage implements replica.Damaged.
func (k keeper) Damage(name string) string {
	k.n.mu.Lock()
	defer k.n.mu.Unlock()
	if t := k.n.roster.slots[name]; t != nil && t.record.Disk.Present() {
		return t.record.Disk.Damage
	}
	return ""
}

// Obstacle implements replica.Obstructed.
func (h *held) Obstacle(v replica.Version) error {
	err := h.withinQuota(replica.Step{Action: replica.Write, Version: v, Answer: true})
	if err != nil {
		return obstacle{err}
	}
	if inTheWay(h.unreadable) {
		return fmt.Errorf("%w: %w", replica.ErrObstacle, h.unreadable)
	}
	if h.unreadable == nil && h.file == nil && !v.Deleted {
		if entry, err := h.folder.Stat(h.path); err == nil && entry.Dir {
			return fmt.Errorf("%w: %w", replica.ErrObstacle, slot.ErrDirectory)
		}
	}
	return nil
}

// inTheWay reports whether an error says that something which is no save has the slot's name.
func inTheWay(err error) bool { return errors.Is(err, slot.ErrSpecial) || errors.Is(err, errLog) }

// obstacle is a refusal that may end.
type obstacle struct{ error }

func (obstacle) Unwrap() error { return replica.ErrObstacle }

// Keep implements replica.Held.
func (h *held) Keep(step replica.Step) (replica.Step, error) {
	if step.Overtaken() && h.file == nil && h.unreadable == nil && h.waiting == nil { // there is nothing to replace
		step = h.n.manager.Reconciler().Deliver(step)
	}
	c := h.begin(step)
	err := h.withinQuota(step)
	switch {
	case err != nil:
		return step, obstacle{err}
	case step.Answer && step.Action >= replica.Record && !step.Version.Deleted && h.isLog(step.Data):
		return step, fmt.Errorf("%w: %w", replica.ErrRefused, errLog)
	case step.Action == replica.Write, step.Action == replica.Refill && h.file == nil:
		step, err = h.write(step)
	case step.Action == replica.Record:
		var known bool
		if step.Repeatable {
			known, err = h.remembers(step.Version.Hash)
		}
		if !known {
			h.add(&c, history.Aside, step)
		}
		fallthrough
	default:
		if err == nil {
			err = h.commit(c)
		}
	}
	switch {
	case errors.Is(err, slot.ErrChanged):
		if step.Answer { // it is a peer's, not an operator's
			h.n.change(func() { h.keptBusy, h.turnedAway = true, true })
		}
		h.n.queue.add(h.name, true)
		return step, fmt.Errorf("%w: %w", replica.ErrBusy, err)
	case inTheWay(err):
		return step, fmt.Errorf("%w: %w", replica.ErrObstacle, err)
	case err == nil:
		h.report(&h.writeProblem, "")
		if step.Version.Deleted && step.State.Head.Deleted && h.unreadable == nil {
			h.n.warn(h.name, h.backups().removeFolders(h.path, step.Version.FoldersGone))
		}
	case h.unreadable == nil:
		h.report(&h.writeProblem, "cannot keep a new version: "+err.Error())
	}
	return step, err
}

// write is the one way in which a version reaches a slot.
func (h *held) write(step replica.Step) (replica.Step, error) {
	switch {
	case h.unreadable != nil:
		return step, h.unreadable
	case h.waiting != nil, h.inUse, len(h.burst) > 0:
		return step, slot.ErrChanged
	case h.file == nil && step.Version.Deleted:
		return h.written(step, slot.Result{})
	case h.file != nil && h.record.Disk.Hash == step.Version.Hash:
		return h.written(step, slot.Result{Stamp: h.file.Stamp})
	}
	if h.file == nil {
		if err := h.joinDirectory(); err != nil {
			return step, err
		}
	}
	h.laps.lap("verify", len(step.Data))
	c := history.Change{Record: h.record}
	c.Record.Intent = &history.Intent{Version: step.Version, State: step.State}
	h.addContent(&c, step)
	backs := h.setup.Bak && slot.HasRoomFor(h.path, slot.BackupSuffix)
	good := backs && h.file != nil && h.record.Disk.Damage == "" && h.recordBackup(&c)

	// The intent becomes durable while the temporary file does, and both before the swap.
	intend := sync.OnceValue(func() error { return h.commit(c) })
	go intend() //nolint:errcheck // each later call returns the same error
	result, err := h.folder.Replace(slot.Write{
		Name: h.path, Writer: writerName, Data: step.Data, Delete: step.Version.Deleted, Previous: h.file, Good: good,
		Modified: step.Version.FileTime(h.n.opts.Clock.Now()),
		Before: func(s slot.Stage) error {
			if s == slot.StageLastLook {
				return intend()
			}
			return nil
		},
	})
	if intendErr := intend(); !result.Swapped {
		return step, cmp.Or(err, intendErr)
	}
	if !result.Durable {
		return step, err // the next look finds the intent fulfilled
	}
	if err != nil {
		h.n.warn(h.name, err)
	}
	h.laps.lap("write", len(step.Data))
	if step, err = h.written(step, result); err == nil {
		h.laps.lap("history", 0)
		h.show(step.Version.Hash)
	}
	return step, err
}

// recordBackup adds a .bak that the game made to the change, and reports whether .bak may be replaced.
func (h *held) recordBackup(c *history.Change) bool {
	name := h.path + slot.BackupSuffix
	if entry, err := h.folder.Stat(name); errors.Is(err, fs.ErrNotExist) || err == nil && entry.Stamp == h.record.Backup.Stamp {
		return true
	}
	file, err := h.folder.Read(name, h.setup.MaxFileSize.Bytes)
	v, known := h.describe(file), false
	if err == nil {
		known, err = h.remembers(v.Hash)
	}
	if known && err == nil {
		if _, err = h.n.store.Load(h.name, v.Hash); errors.Is(err, history.ErrDamaged) { // then this is the only sound copy
			err = h.n.store.Mend(h.name, history.Content{Hash: v.Hash, Data: file.Data})
		}
	}
	if err != nil {
		h.n.warn(h.name, fmt.Errorf("%s is left as it is: %w", name, err))
		return false
	}
	if !known {
		h.add(c, history.Backup, replica.Step{Version: v, Data: file.Data})
	}
	return true
}

// remembers reports whether one of the slot's versions has this content. That history has the content is not enough:
// a write that failed can leave it there with no version, or with one whose number is about to be used again.
func (h *held) remembers(hash envelope.Hash) (bool, error) {
	if stored, err := h.n.store.Has(h.name, hash); !stored {
		return false, err
	}
	entries, err := h.n.store.Entries(h.name)
	return slices.ContainsFunc(entries, func(e history.Entry) bool { return e.Version.Hash == hash && e.Number <= h.record.Last }), err
}

// describe returns the version that a file found beside the slot, or displaced from it, would be.
func (h *held) describe(file slot.File) replica.Version {
	v := replica.Describe(file.Data, h.n.opts.Clock.Now()).Dated(time.Unix(0, file.Stamp.Modified))
	v.Origin = h.setup.sync.Self
	if !h.setup.neverHolds(h.name) {
		v.Damage = whole.Damage(h.record.Good, h.judge(file.Data))
	}
	return v
}

// written records that the slot holds a step's version, and anything unseen that it displaced.
func (h *held) written(step replica.Step, result slot.Result) (replica.Step, error) {
	var displaced replica.Step
	if result.Surprise != nil {
		displaced.Data = result.Surprise.Data
		step, displaced.Version = h.n.manager.Reconciler().Displace(step, h.describe(*result.Surprise))
	}
	c := h.begin(step)
	if result.Backup != (slot.Stamp{}) {
		c.Record.Backup = history.Disk{Number: h.record.Disk.Number, Hash: h.record.Disk.Hash, Stamp: result.Backup}
	}
	h.add(&c, history.Held, step)
	c.Entries[0].Written = true
	c.Record.Flag = flagAfterWrite(h.setup, c.Record.Flag, step)
	h.placed(&c, step.Version, result.Stamp, format.Check(step.Data, h.setup.layers))
	// A version that was made here can come back from a peer, or as the side of a conflict that a peer held.
	fromPeer := step.Answer || step.Version.Origin.ID != h.setup.sync.Self.ID || len(h.record.State.Rivals) > 0
	if v := step.Version; fromPeer && v.Exists() && !v.Deleted && !step.State.HoldsGift() {
		play, err := h.n.plays.current()
		h.n.warn(h.name, err)
		c.Record.Received = history.Received{Number: c.Record.Last, Play: play}
		c.Entries[0].Received = true
	}
	if result.Surprise != nil {
		h.add(&c, history.Aside, displaced)
	}
	if err := h.commit(c); err != nil {
		return step, err
	}
	if result.Surprise != nil {
		h.n.warn(h.name, h.folder.Discard(slot.Temp(writerName, h.path)))
	}
	return step, nil
}
