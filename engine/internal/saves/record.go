package saves

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// recorder makes versions of what the game has done to a slot.
type recorder struct{ *txn }

func (t *txn) recorder() recorder { return recorder{t} }

// analysis is a file's hash, its verdict and its delta from the last version.
type analysis struct {
	data    []byte
	stamp   slot.Stamp
	version replica.Version
	verdict format.Verdict
	patch   replica.Patch
	stored  bool // History has this content already.
	shrunk  bool // It is damaged, going by its size alone.
}

// analyze does its three jobs side by side, since they are independent and all on the way to the peer.
func (t recorder) analyze() analysis {
	data := t.file.Data
	s := analysis{data: data, stamp: t.file.Stamp}
	var wg sync.WaitGroup
	var storedErr error
	hashing, diffing := t.stages.Fork(), t.stages.Fork()
	wg.Go(func() {
		s.version = replica.Describe(data, t.Clock.Now())
		s.stored, storedErr = t.History.Has(t.name, s.version.Hash)
		hashing.Lap("hash", 0)
	})
	base, codec := t.record().State.Head.Hash, t.settings.Sync.Codec
	if known, ok := t.History.Cached(t.name, base); ok {
		wg.Go(func() {
			if patch, ok := codec.Diff(known, data); ok {
				s.patch = replica.Patch{Base: base, Encoding: codec.Name(), Bytes: patch}
				s.patch.Worthwhile = delta.Worthwhile(len(patch), data)
			}
			diffing.Lap("delta", len(s.patch.Bytes))
		})
	}
	s.verdict = t.judge().verdict(data)
	t.stages.Lap("unwrap", 0)
	wg.Wait()
	t.warn(storedErr)
	t.stages.Join(hashing, diffing)
	return s
}

// recordSave makes what the game wrote a version, and offers it.
func (t recorder) recordSave(s analysis) error {
	if err := t.endBurst(s); err != nil {
		return err
	}
	return t.publish(t.describeSave(s))
}

// describeSave returns the change and the step that make what the game wrote a version.
func (t recorder) describeSave(s analysis) (history.Change, replica.Step) {
	s.version = s.version.Dated(time.Unix(0, s.stamp.Modified))
	lost := t.record().LostAncestry(t.generation) || t.view().GoneAtStart
	overwrote := 0
	var step replica.Step
	if lost {
		step = t.reconciler.Found(t.name, s.version, s.data)
	} else if loaded, number := t.savedOver(s); number > 0 {
		step, overwrote = t.reconciler.SavedOver(t.name, s.version, s.data, loaded), number
	} else {
		step = t.reconciler.Edit(t.name, s.version, s.data)
	}
	step.Patch = s.patch
	c := t.newChange(step)
	if lost { // it stays lost if this version is damaged, or may not be sent
		c.Record.Generation = 0
	}
	t.addVersion(&c, history.InSlot, step)
	t.markInSlot(&c, step.Version, s.stamp, s.verdict)
	c.Record.Disk.Shrunk, c.Entries[0].Marks.Overwrote = s.shrunk, overwrote
	return c, step
}

// savedOver returns the number of the peer's version that the save replaces if the game never loaded that, or else 0.
// It also returns what the game had loaded instead.
func (t recorder) savedOver(s analysis) (loaded envelope.Vector, number int) {
	received := t.record().LastReceived(t.settings.Sync.Self.ID)
	newRun := t.record().Disk.ByGame && received.Play == ""
	if received.Number == 0 || newRun || s.version.Damage != "" || s.version.Hash == t.record().State.Head.Hash {
		return nil, 0
	}
	playID, err := t.Plays.OfSave(time.Unix(0, s.stamp.Modified), received.Play)
	checker := savedOver{store: t.History, layers: t.settings.Layers, slot: t.name}
	loaded, over := checker.check(received, playID, s.data)
	t.warn(errors.Join(err, checker.err))
	if !over {
		return nil, 0
	}
	return loaded, received.Number
}

// recordAbsence marks the slot as missing. That is a delete only if the config says so, and only
// in the folder where the slot was last seen.
func (t recorder) recordAbsence(byGame bool) error {
	c, step := t.describeAbsence(byGame, false)
	if err := t.publish(c, step); err != nil {
		return err
	}
	t.afterAbsence(step)
	return nil
}

// describeAbsence returns the change and the step for that. A file that a save of its set has removed is deleted
// whatever the config says.
func (t recorder) describeAbsence(byGame, removed bool) (history.Change, replica.Step) {
	step := replica.Step{Slot: t.name, State: t.record().State}
	deletion := t.deletion()
	if t.settings.Sync.Mode.Passive() {
		step.Action, step.State = replica.Adopt, deletion.State // it no longer has a change of its own
	} else if step.State.Head.Exists() &&
		(removed || t.settings.SyncDeletes && t.record().Generation == t.generation && !t.movedAside()) {
		step = deletion
	}
	if removed && !step.Version.Deleted { // No peer is told, but history must not have the file in this save.
		step.Version = deletion.Version
		step.Version.Vector, step.Version.Made = nil, envelope.Counter{}
	}
	c := t.markMissing(step, byGame)
	if step.Version.Deleted {
		t.addVersion(&c, history.InSlot, step)
		t.markInSlot(&c, step.Version, slot.Stamp{}, format.Verdict{})
	}
	return c, step
}

// markMissing starts the change for a step that finds the slot's file gone.
func (t recorder) markMissing(step replica.Step, byGame bool) history.Change {
	c := t.newChange(step)
	c.Record.Disk.Missing, c.Record.Disk.ByGame, c.Record.Disk.Held = true, byGame, false
	return c
}

func (t recorder) afterAbsence(step replica.Step) {
	if !step.Version.Deleted {
		t.emit(api.Event{Kind: api.KindMissing, Message: "the file is gone; peers keep theirs, and it can be restored"})
	}
	t.warn(backups{t.index, t.folder}.clear(path.Dir(t.path)))
}

// deletion returns the step that deletes the slot, along with the directories that have gone with it.
func (t recorder) deletion() replica.Step {
	isDir := func(name string) bool {
		entry, err := t.folder.Stat(name)
		return entry.Dir || err != nil && !errors.Is(err, fs.ErrNotExist)
	}
	v := replica.Version{Deleted: true, Saved: t.Clock.Now().UnixMicro(), FoldersGone: FoldersGone(t.path, isDir)}
	// A set's save can remove a file that was never in this folder. The peers' file is no ancestor of that removal.
	if t.set != nil && t.record().Generation != t.generation {
		return t.reconciler.Found(t.name, v, nil)
	}
	return t.reconciler.Edit(t.name, v, nil)
}

// recordFoldersGone tells peers of directories that went after the slot in them was deleted.
func (t recorder) recordFoldersGone() error {
	if !t.view().DeletedHere(t.settings, t.generation) {
		return nil
	}
	step := t.deletion()
	if step.State.Head.FoldersGone == t.record().State.Head.FoldersGone {
		return nil
	}
	return t.publish(t.newChange(step), step)
}

// publish commits a change that the game made, and then offers it.
func (t recorder) publish(c history.Change, step replica.Step) error {
	if err := t.commit(c); err != nil {
		return err
	}
	t.published(step)
	return nil
}

func (t recorder) published(step replica.Step) {
	t.stages.Lap("history", 0)
	t.showStages(step.Version.Hash)
	t.offer(step)
	t.stopWaiting()
	t.setWriteProblem("") // it was about a version that this one has overtaken
}

// movedAside reports whether a slot is absent without having been deleted: the game died before it could rename
// its next save.
func (t recorder) movedAside() bool {
	entries, err := t.folder.List(path.Dir(t.path))
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return slices.ContainsFunc(entries, t.view().isNextSave)
}
