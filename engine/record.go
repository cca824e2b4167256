package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// changesKept is how many recent change sizes a slot shows.
const changesKept = 8

// recordLocal makes what the game wrote a version, and offers it.
func (h *held) recordLocal(s studied) error {
	if err := h.endBurst(s); err != nil {
		return err
	}
	return h.publish(h.describeLocal(s))
}

// describeLocal returns the change and the step that make what the game wrote a version.
func (h *held) describeLocal(s studied) (history.Change, replica.Step) {
	s.version = s.version.Dated(time.Unix(0, s.stamp.Modified))
	lost, overwrote := h.record.LostAncestry(h.generation) || h.goneAtStart.Load(), 0
	var step replica.Step
	if lost {
		step = h.n.manager.Reconciler().Found(h.name, s.version, s.data)
	} else if loaded, number := h.savedOver(s); number > 0 {
		step, overwrote = h.n.manager.Reconciler().SavedOver(h.name, s.version, s.data, loaded), number
	} else {
		step = h.n.manager.Reconciler().Edit(h.name, s.version, s.data)
	}
	step.Patch = s.patch
	c := h.begin(step)
	if lost { // it stays lost if this version is damaged, or may not be sent
		c.Record.Generation = 0
	}
	h.add(&c, history.Held, step)
	h.placed(&c, step.Version, s.stamp, s.verdict)
	c.Record.Disk.Shrunk, c.Entries[0].Marks.Overwrote = s.shrunk, overwrote
	return c, step
}

// savedOver returns the number of the peer's version that the save replaces if the game never loaded that, or else 0.
// It also returns what the game had loaded instead.
func (h *held) savedOver(s studied) (loaded envelope.Vector, number int) {
	received := h.record.LastReceived(h.setup.sync.Self.ID)
	newRun := h.record.Disk.ByGame && received.Play == ""
	if received.Number == 0 || newRun || s.version.Damage != "" || s.version.Hash == h.record.State.Head.Hash {
		return nil, 0
	}
	play, err := h.n.plays.ofSave(time.Unix(0, s.stamp.Modified), received.Play)
	checker := savedOver{store: h.n.store, layers: h.setup.layers, slot: h.name}
	loaded, over := checker.check(received, play, s.data)
	h.n.warn(h.name, errors.Join(err, checker.err))
	if !over {
		return nil, 0
	}
	return loaded, received.Number
}

// recordAbsence marks the slot as missing. That is a delete only if the config says so, and only
// in the folder where the slot was last seen.
func (h *held) recordAbsence(byGame bool) error {
	step := replica.Step{Slot: h.name, State: h.record.State}
	deletion := h.deletion()
	if h.setup.sync.Mode.Passive() {
		step.Action, step.State = replica.Adopt, deletion.State // it no longer holds a change of its own
	} else if h.setup.SyncDeletes && h.record.Generation == h.generation && step.State.Head.Exists() && !h.movedAside() {
		step = deletion
	}
	c := h.begin(step)
	c.Record.Disk.Missing, c.Record.Disk.ByGame = true, byGame
	if step.Version.Deleted {
		h.add(&c, history.Held, step)
		h.placed(&c, step.Version, slot.Stamp{}, format.Verdict{})
	}
	if err := h.publish(c, step); err != nil {
		return err
	}
	if !step.Version.Deleted {
		h.n.emit(api.Event{Kind: api.KindMissing, Slot: h.name, Message: "the file is gone; peers keep theirs, and it can be restored"})
	}
	h.n.warn(h.name, h.backups().clear(path.Dir(h.path)))
	return nil
}

// deletion returns the step that deletes the slot, along with the directories that have gone with it.
func (h *held) deletion() replica.Step {
	isDir := func(name string) bool {
		entry, err := h.folder.Stat(name)
		return entry.Dir || err != nil && !errors.Is(err, fs.ErrNotExist)
	}
	v := replica.Version{Deleted: true, Saved: h.n.opts.Clock.Now().UnixMicro(), FoldersGone: foldersGone(h.path, isDir)}
	return h.n.manager.Reconciler().Edit(h.name, v, nil)
}

// recordFoldersGone tells peers of directories that went after the slot in them was deleted.
func (h *held) recordFoldersGone() error {
	if !h.setup.deletedHere(h.record, h.generation) {
		return nil
	}
	step := h.deletion()
	if step.State.Head.FoldersGone == h.record.State.Head.FoldersGone {
		return nil
	}
	return h.publish(h.begin(step), step)
}

// deletedHere reports whether a slot's head is a delete that this node made in this folder, and may send.
func (s *setup) deletedHere(r history.Record, generation int) bool {
	head := r.State.Head
	sends := s.SyncDeletes && !s.sync.Mode.Passive()
	return sends && head.Deleted && head.Origin.ID == s.sync.Self.ID && r.Generation == generation
}

// publish commits a change that the node decided on by itself, and only then lets peers have it:
// a vector that they have seen must survive a crash here.
func (h *held) publish(c history.Change, step replica.Step) error {
	if err := h.commit(c); err != nil {
		return err
	}
	h.laps.lap("history", 0)
	h.show(step.Version.Hash)
	h.n.manager.Commit(step)
	h.stopWaiting()
	h.report(&h.writeProblem, "") // it was about a version that this one has overtaken
	return nil
}

// begin starts the change that gives the slot a step's state.
func (h *held) begin(step replica.Step) history.Change {
	c := history.Change{Record: h.record}
	c.Record.State, c.Record.Intent = step.State, nil
	return c
}

// add puts a step's version in the change, under the next number.
func (h *held) add(c *history.Change, role history.Role, step replica.Step) {
	c.Record.Last++
	c.Entries = append(c.Entries, history.Entry{Number: c.Record.Last, Time: h.n.opts.Clock.Now().UnixMicro(), Role: role, Version: step.Version})
	h.addContent(c, step)
}

func (h *held) addContent(c *history.Change, step replica.Step) {
	if !step.Version.Deleted {
		c.Contents = append(c.Contents, history.Content{Hash: step.Version.Hash, Data: step.Data, Like: h.record.Good.Hash, Patch: step.Patch})
	}
}

// placed notes that the version added last is what the slot now holds.
func (h *held) placed(c *history.Change, v replica.Version, stamp slot.Stamp, verdict format.Verdict) {
	r := &c.Record
	r.Disk = history.Disk{Number: r.Last, Hash: v.Hash, Stamp: stamp, Damage: v.Damage, Missing: v.Deleted}
	if v.Damage != "" {
		return
	}
	c.Entries[len(c.Entries)-1].Marks.Reading = readingOf(verdict)
	r.Received = history.Received{}
	r.Good = history.Shape{Hash: v.Hash, Size: v.Size, Kind: verdict.Kind(), Proved: verdict.Proof == format.Whole, Blank: verdict.Blank, Start: verdict.Start}
	if v.Hash == r.State.Head.Hash {
		r.Generation = h.generation
	}
}

// commit makes a change durable, then visible.
func (h *held) commit(c history.Change) error {
	c.Slot, c.Record.Spelling, c.Record.Twin = h.name, "", h.currentTwin()
	if h.path != h.name {
		c.Record.Spelling = h.path
	}
	if err := h.n.store.Commit(c); err != nil {
		return err
	}
	h.n.uploads.backlog.Load().add(h.name, c.Entries)
	before := h.record
	if c.Record.Disk != before.Disk {
		h.goneAtStart.Store(false)
	}
	h.n.change(func() {
		h.record = c.Record
		for _, e := range c.Entries {
			if e.Role == history.Held {
				h.changes = append(slices.Clone(h.changes[max(0, len(h.changes)+1-changesKept):]), int64(e.Delta))
			}
		}
	})
	if len(c.Entries) > 0 || len(before.State.Rivals) > 0 {
		h.n.upkeep.add(h.name, c.Entries)
	}
	for _, e := range c.Entries {
		h.n.emit(h.versionEvent(e))
	}
	if overtaken := c.Record.State.Overtaken; !overtaken.IsZero() && overtaken != before.State.Overtaken {
		h.n.emit(api.Event{Kind: api.KindAction, Slot: h.name, Message: overtakenDetail(overtaken, h.setup.collects())})
	}
	if c.Record.Disk.Present() {
		h.n.warn(h.name, h.n.withholder().release(h.name, c.Record.Disk.Hash))
	}
	switch was, is := len(before.State.Rivals), len(c.Record.State.Rivals); {
	case was == 0 && is > 0:
		h.n.emit(api.Event{Kind: api.KindConflict, Slot: h.name, Message: conflictDetail(c.Record.State) + "; both are kept until it is resolved"})
	case was > 0 && is == 0:
		h.n.emit(api.Event{Kind: api.KindResolved, Slot: h.name, Message: "the conflict has ended"})
	}
	return nil
}

func (h *held) versionEvent(e history.Entry) api.Event {
	v := e.Version
	event := api.Event{Kind: api.KindVersion, Slot: h.name, Version: e.Number}
	switch {
	case v.Damage != "" && e.Role == history.Held:
		event.Kind, event.Message = api.KindDamaged, fmt.Sprintf("@%d is held as damaged: %s", e.Number, v.Damage)
	case v.Damage != "":
		event.Kind, event.Message = api.KindDamaged, fmt.Sprintf("@%d from %s is kept as evidence: %s", e.Number, v.Origin.Name, v.Damage)
	case v.Deleted:
		event.Message = fmt.Sprintf("@%d is a delete, from %s", e.Number, v.Origin.Name)
	case e.Role == history.Backup:
		event.Message = fmt.Sprintf("@%d recorded from the game's own .bak", e.Number)
	default:
		event.Message = fmt.Sprintf("@%d recorded, from %s", e.Number, v.Origin.Name)
	}
	return event
}
