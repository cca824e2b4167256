package simulation

import (
	"maps"
	"runtime"
	"slices"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// node is a machine, which keeps its disk while its process comes and goes.
type node struct {
	s        *simulation
	id       string
	settings *settings.Settings
	skew     time.Duration

	disk
	backup  disk
	faults  *faults
	game    *game
	process *process // It is nil while the node is off.
}

// disk is all that a backup of a machine has.
type disk struct {
	files *files
	store *store
	// mustKeep is not stored anywhere. It has each content that the node has seen in a slot, or has taken out of one.
	mustKeep map[content]bool
}

func emptyDisk(f *faults) disk { return disk{newFiles(1), newStore(f), map[content]bool{}} }

func (d disk) clone() disk { return disk{d.files.clone(), d.store.clone(), maps.Clone(d.mustKeep)} }

func newNode(s *simulation, set *settings.Settings) *node {
	n := &node{s: s, id: set.Sync.Self.ID, settings: set, faults: &faults{}}
	n.disk, n.backup = emptyDisk(n.faults), emptyDisk(n.faults)
	n.game = newGame(n)
	return n
}

// Now implements envelope.Clock.
func (n *node) Now() time.Time {
	if n.s.yields {
		runtime.Gosched()
	}
	return time.Now().Add(n.skew)
}

func (n *node) mode() replica.Mode { return n.settings.Sync.Mode }

func (n *node) running() bool { return n.process != nil }

// state returns what is durable of a slot's state.
func (n *node) state(name string) replica.State { return n.store.record(name).State }

// soundFile returns what a slot has, or what it had before its file was damaged.
func (n *node) soundFile(name string) envelope.Hash { return n.s.truth.sound(n.files.hash(name)) }

// nameFor returns this node's name for a peer's slot.
func (n *node) nameFor(peer *node, name string) string {
	if n.mode() == replica.Collect {
		return peer.id + "/" + name
	}
	return name
}

// slots returns the names that have a record or a file, in order.
func (n *node) slots() []string {
	names := n.store.slots()
	for _, name := range n.files.names() {
		if owner, _, _ := slot.Companion(name); owner == "" && !slot.IsTemp(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (n *node) start() {
	if n.running() {
		return
	}
	n.s.logf("%s starts", n.id)
	n.process = newProcess(n)
	n.process.recover()
}

func (n *node) stop() {
	n.s.logf("%s stops", n.id)
	n.s.net.cut(func(a, _ *node) bool { return a == n })
	n.process = nil
	n.faults.restart()
}

func (n *node) setFaults(plan faultPlan) {
	n.s.logf("%s has the faults %+v", n.id, plan)
	n.faults.set(plan)
}

// fileChanged is the watcher, which is sometimes slow.
func (n *node) fileChanged(name string) {
	if n.running() {
		n.process.refreshIn(name, pick(n.s, n.s.delays...))
	}
}

// rollBack restores the state directory from its backup, with or without the folder, or loses it.
func (n *node) rollBack() {
	n.stop()
	truth, files, what := n.s.truth, n.files, pick(n.s, "machine", "machine", "state", "nothing")
	n.s.logf("%s is restored: %s", n.id, what)
	truth.rolledBack = true
	n.game.restart()
	n.disk = n.backup.clone()
	if what == "machine" {
		for _, name := range slotNames {
			if hash := n.soundFile(name); hash != n.store.record(name).Disk.Hash {
				truth.choose(name, hash, hash) // It was not yet recorded, and is recorded anew.
			}
		}
		return
	}
	if what == "nothing" {
		n.disk = emptyDisk(n.faults)
	}
	n.files = files
	maps.DeleteFunc(n.mustKeep, func(c content, _ bool) bool { return !n.store.hasVersion(c) })
	for _, name := range n.slots() {
		if found, ok := files.get(name); ok {
			found.byNode = false
			files.put(name, found)
		}
		// The node cannot tell this from a save that was made while it was off.
		if record := n.store.record(name); record.Last > 0 {
			truth.choose(name, n.soundFile(name), record.Good.Hash)
			n.game.noteChange(name, record.Good.Hash, n.soundFile(name))
		}
	}
	for _, name := range slotNames {
		truth.choose(name, n.soundFile(name), n.soundFile(name))
		truth.setUnknownParent(n.soundFile(name))
	}
}

// The methods below implement folderEvents.

func (n *node) newFile(data []byte, modified time.Time) file {
	n.s.inodes++
	if modified.IsZero() {
		modified = n.Now()
	}
	stamp := slot.Stamp{
		Size: int64(len(data)), Modified: modified.UnixNano(), Changed: time.Now().UnixNano(), Inode: n.s.inodes,
	}
	return file{File: slot.File{Data: data, Stamp: stamp}, hash: envelope.Sum(data)}
}

func (n *node) fileRead(_ string, found file) { n.process.read = found }

func (n *node) gameSaves(name string) {
	if n.mode() != replica.Collect {
		n.s.scenario.gameSaves(n, name)
	}
}

func (n *node) swapping(w slot.Write, displaced file) {
	n.s.scenario.swapping(n, w, displaced)
	n.fileChanged(w.Name)
}

// tempName returns where a write to a slot leaves the file that it has displaced.
func tempName(name string) string { return slot.Temp(saves.WriterName, name) }
