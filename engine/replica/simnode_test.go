package replica

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

// simNode is a machine: a real Manager while it runs, and a disk in memory as its Store.
type simNode struct {
	*Manager   // nil while it is off
	reconciler *Reconciler
	simDisk
	s         *sim
	id        string
	settings  Settings
	skew      time.Duration
	transport simTransport
	backup    simDisk
	failure   error // what keeping a peer's version meets

	displaced map[string]Version // by slot: the head that a peer's version has replaced, until the slot changes again
	changes   []simChange        // made on this machine
}

type simChange struct {
	slot     string
	from, to envelope.Hash
}

// changedFrom returns the contents from which this machine's own changes led to one.
func (n *simNode) changedFrom(slot string, hash envelope.Hash) []envelope.Hash {
	bases := []envelope.Hash{hash}
	for _, c := range slices.Backward(n.changes) {
		if c.slot == slot && slices.Contains(bases, c.to) {
			bases = append(bases, c.from)
		}
	}
	return bases
}

type simDisk struct {
	files   map[string]envelope.Hash // the folder; the rest is the state directory
	states  map[string]State
	seen    map[string]envelope.Hash // what each file held when the node last looked
	history map[simKey][]byte
}

type simKey struct {
	slot string
	hash envelope.Hash
}

func emptyDisk() simDisk {
	return simDisk{map[string]envelope.Hash{}, map[string]State{}, map[string]envelope.Hash{}, map[simKey][]byte{}}
}

func (d simDisk) clone() simDisk {
	return simDisk{maps.Clone(d.files), maps.Clone(d.states), maps.Clone(d.seen), maps.Clone(d.history)}
}

func (n *simNode) Now() time.Time                  { return time.Now().Add(n.skew) }
func (n *simNode) DirOf(peer Peer) (string, error) { return peer.ID, nil }

func (n *simNode) Load(slot string, hash envelope.Hash) ([]byte, error) {
	if data, ok := n.history[simKey{slot, hash}]; ok {
		return data, nil
	}
	return nil, errors.New("not in history")
}

func (n *simNode) Keep(step Step) (Step, error) {
	from, hash := n.s.sender, step.Version.Hash
	if from != nil && n.failure != nil && step.Action >= Record {
		return step, n.failure
	}
	_, present := n.files[step.Slot]
	writes := step.Action == Write || step.Action == Refill && !present
	if (writes || step.Action == Record) && !step.Version.Deleted {
		if from != nil && (writes || step.Version.Damage == "") {
			n.s.checkBytes(n, step)
		}
		n.history[simKey{step.Slot, hash}] = step.Data
	}
	if writes {
		delete(n.displaced, step.Slot)
		if from != nil {
			n.s.checkWrite(n, step)
		}
		if head := n.states[step.Slot].Head; from != nil && !from.settings.Mode.Passive() && present &&
			n.files[step.Slot] == head.Hash {
			n.displaced[step.Slot] = head
		}
		n.put(step.Slot, hash)
		n.seen[step.Slot] = hash
	}
	if from != nil && step.Action == Record {
		n.s.checkConflict(n, step)
	}
	if save := n.s.saves[hash]; save != nil && save.vector == nil {
		save.vector = step.Version.Vector
	}
	n.states[step.Slot] = step.State
	n.s.logf("  %s %s: %s %s", n.id, step.Slot, step.Outcome, n.s.describe(step.State))
	return step, nil
}

func (n *simNode) Reconciler() *Reconciler { return n.reconciler }
func (n *simNode) State(slot string) State { return n.states[slot] }
func (n *simNode) Names() []string         { return slices.Collect(maps.Keys(n.states)) }

func (n *simNode) Apply(in Input) (Step, error) {
	return n.update(in.Slot, func() (Step, error) { return n.rec.Decide(in) })
}

func (n *simNode) update(_ string, decide func() (Step, error)) (Step, error) {
	step, err := decide()
	if err == nil && step.Action != None {
		step, err = n.Keep(step)
	}
	if err == nil {
		n.commit(step)
	}
	return step, err
}

func (n *simNode) put(slot string, hash envelope.Hash) {
	n.files[slot] = hash
	if hash.IsZero() {
		delete(n.files, slot)
	}
}

func (n *simNode) start() {
	if n.Manager != nil {
		return
	}
	n.s.logf("%s starts", n.id)
	n.reconciler, n.displaced = NewReconciler(n.settings, n.s.Uint64(), n), map[string]Version{}
	n.Manager = NewManager(Options{Settings: n.settings, Clock: n, Store: n})
	n.s.must(errors.Join(n.Register(&n.transport), n.Enable()))
	for _, slot := range slices.Concat(simSlots, slices.Sorted(maps.Keys(n.files))) {
		n.look(slot)
	}
}

func (n *simNode) stop() {
	n.s.logf("%s stops", n.id)
	n.s.cut(func(a, _ *simNode) bool { return a == n })
	n.Manager = nil
}

// look records what the game has done to a slot, if the node is running.
func (n *simNode) look(slot string) {
	hash, present := n.files[slot]
	if n.Manager == nil || hash == n.seen[slot] {
		return
	}
	v, data := Version{Deleted: true, Saved: n.Now().UnixMicro()}, []byte(nil)
	if present {
		data = n.s.saves[hash].data
		v = Describe(data, n.s.saves[hash].at)
	}
	n.edit(slot, v, data)
}

func (n *simNode) edit(slot string, v Version, data []byte) {
	_, err := n.update(slot, func() (Step, error) { return n.rec.Edit(slot, v, data), nil })
	n.s.must(err)
}

// newSave makes content that the simulation knows the truth about.
func (n *simNode) newSave(slot string, parent envelope.Hash) (envelope.Hash, *simSave) {
	name := fmt.Sprintf("%s%d", n.id, len(n.s.saves))
	save := &simSave{
		name: name, slot: slot, maker: n, data: append(testkit.Noise(1, 300), name...), at: n.Now(), parent: parent,
	}
	hash := envelope.Sum(save.data)
	n.s.saves[hash] = save
	return hash, save
}

// play saves on top of whatever the slot holds.
func (n *simNode) play(slot string) envelope.Hash {
	hash, save := n.newSave(slot, n.files[slot])
	n.s.overrule(slot, hash, save.parent)
	n.changes = append(n.changes, simChange{slot, save.parent, hash})
	n.s.logf("%s saves %s in %s", n.id, save.name, slot)
	n.put(slot, hash)
	n.look(slot)
	return hash
}

// reinstall loses the slot's file, and starts a new game there. That overrules only a delete.
func (n *simNode) reinstall(slot string) {
	hash, save := n.newSave(slot, envelope.Hash{})
	n.s.overrule(slot, hash, envelope.Hash{})
	n.s.logf("%s starts the new game %s in %s", n.id, save.name, slot)
	for _, v := range n.states[slot].good() {
		n.s.abandoned[v.Hash] = true
	}
	for _, l := range n.s.links {
		l.reinstalled = l.reinstalled || l.to == n
	}
	_, err := n.update(slot, func() (Step, error) {
		return n.rec.Found(slot, Describe(save.data, save.at), save.data), nil
	})
	n.s.must(err)
}

// saveOver is a save by a game that was running before a peer's version arrived. It overrules only what it loaded.
func (n *simNode) saveOver(slot string) {
	loaded, running := n.displaced[slot]
	if !running || n.files[slot].IsZero() || n.files[slot] == loaded.Hash || n.settings.Mode.Passive() {
		return
	}
	hash, save := n.newSave(slot, loaded.Hash)
	n.s.overrule(slot, hash, loaded.Hash)
	n.s.logf("%s saves %s over what came to %s", n.id, save.name, slot)
	decide := func() (Step, error) {
		return n.rec.SavedOver(slot, Describe(save.data, save.at), save.data, loaded.Vector), nil
	}
	_, err := n.update(slot, decide)
	n.s.must(err)
}

// give has a collector send a save to a tester.
func (n *simNode) give(tester *simNode, slot string, forced bool) {
	_, save := n.newSave(slot, envelope.Hash{})
	save.forced, save.adrift = forced, true
	slot = n.nameFor(tester, slot)
	for key := range n.history {
		if key.slot == slot {
			save.seen = append(save.seen, key.hash)
		}
	}
	n.s.logf("%s sends %s to %s, forced: %v", n.id, save.name, slot, forced)
	decide := func() (Step, error) { return n.rec.Give(slot, Describe(save.data, save.at), save.data, forced), nil }
	_, err := n.update(slot, decide)
	n.s.must(err)
}

// replace deletes a slot, or copies into it a save that was made before.
func (n *simNode) replace(slot string, hash envelope.Hash) {
	n.s.logf("%s puts %s in %s", n.id, n.s.name(hash), slot)
	n.s.choose(slot, hash, n.files[slot])
	if n.settings.Mode.Passive() && containsHash(n.states[slot].Rivals, hash) {
		n.s.choose(slot, hash, n.states[slot].Head.Hash)
	}
	n.s.setAdrift(hash)
	n.changes = append(n.changes, simChange{slot, n.files[slot], hash})
	n.put(slot, hash)
	n.look(slot)
}

func (n *simNode) crash(slot string) {
	data := fmt.Appendf(nil, "half a save, at step %d", len(n.s.log))
	v := Describe(data, n.Now())
	v.Damage = "ends early"
	n.edit(slot, v, data)
}

func (n *simNode) resolve(slot string) {
	rivals := n.states[slot].Rivals
	if n.Manager == nil || len(rivals) == 0 {
		return
	}
	side := Ours
	if n.s.IntN(2) == 0 {
		side = From(pick(n.s, rivals...).Origin.ID)
	}
	n.keepSide(slot, side)
}

func (n *simNode) keepSide(slot string, side Side) {
	sides := append(slices.Clone(n.states[slot].good()), Version{Hash: n.files[slot]})
	name := slot[len(slot)-1:] // without a collector's directory
	n.s.logf("%s resolves %s: %s", n.id, slot, side)
	n.s.must(n.Resolve(slot, side))
	delete(n.displaced, slot)
	for _, v := range sides {
		n.s.choose(name, n.states[slot].Head.Hash, v.Hash)
	}
}

// rollBack restores the state directory from its backup, with or without the folder, or loses it.
func (n *simNode) rollBack() {
	n.stop()
	files, what := n.files, pick(n.s, "machine", "machine", "state", "nothing")
	n.s.logf("%s is restored: %s", n.id, what)
	n.s.rolledBack = true
	n.simDisk = n.backup.clone()
	if what == "machine" {
		for _, slot := range simSlots {
			if hash := n.files[slot]; hash != n.seen[slot] {
				n.s.choose(slot, hash, hash) // it was saved while the node was off, and is recorded anew
			}
		}
		return
	} else if what == "nothing" {
		n.simDisk = emptyDisk()
	}
	n.files = files
	for _, slot := range slices.Sorted(maps.Keys(n.seen)) {
		n.s.choose(slot, files[slot], n.seen[slot]) // the node cannot tell this from a save made while it was off
		n.changes = append(n.changes, simChange{slot, n.seen[slot], files[slot]})
	}
	for _, slot := range simSlots {
		n.s.choose(slot, files[slot], files[slot])
		n.s.setAdrift(files[slot])
	}
}
