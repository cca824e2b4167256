package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// tracked is one slot.
type tracked struct {
	name string
	work sync.Mutex // held while the slot is read or written

	// Changed with both work and Node.mu held, so either is enough to read them.
	record       history.Record
	waiting      *waiting // the file differs from the record, and may not be finished
	readProblem  string
	writeProblem string
	changes      []int64 // the sizes of the latest changes
	offered      bool    // the Manager has its state
	keptBusy     bool    // a peer was told to wait

	// Guarded by work.
	timer *time.Timer
	burst []studied // saves that others have replaced, and that wait to be recorded

	// goneAtStart says that the file went while no node ran, and that nothing has been recorded since.
	// Nobody knows how long it has been away, so a new one does not carry it on, however soon that comes.
	goneAtStart atomic.Bool

	// Guarded by Node.mu.
	timeline timeline
	users    int
	seenAs   string // the file's name at the last scan, if that is another spelling than the slot's
	twin     string // a second file that has the slot's name in another spelling
	settled  bool   // it has been looked at since the node started, or was first seen after that
}

// roster is the node's slots, and the other names in its folder. Node.mu guards it.
type roster struct {
	slots      map[string]*tracked
	folded     map[string]*tracked     // the slot that each name stands for, in any spelling; by slot.Fold
	companions map[string][]slot.Entry // by the slot.Fold of their slot's name
	skipped    map[string]string       // why a name is no slot, where a person has to do something about it
	offered    int                     // how many slots are; only they count towards the limit

	// These have locks of their own.
	spellings *spellings
	leftOut   *leftOut
	bursts    *burstBudget
}

func newRoster() roster {
	return roster{
		slots: map[string]*tracked{}, folded: map[string]*tracked{},
		companions: map[string][]slot.Entry{}, skipped: map[string]string{},
		spellings: newSpellings(), leftOut: newLeftOut(), bursts: &burstBudget{},
	}
}

// restore adds a slot from history. That may have several with one name in different spellings.
// The one whose file was there last is the slot, and the others keep only their versions.
func (r *roster) restore(name string, record history.Record) {
	other := r.find(name)
	t := r.add(name)
	t.record, t.twin = record, record.Twin
	r.spellings.set(name, record.File(name))
	if other == nil || record.Disk.Present() {
		return
	}
	if other.record.Disk.Present() || other.record.Disk.Stamp.Touched().After(record.Disk.Stamp.Touched()) {
		r.folded[slot.Fold(name)] = other
	}
}

func (r *roster) add(name string) *tracked {
	t := &tracked{name: name}
	r.slots[name], r.folded[slot.Fold(name)] = t, t
	return t
}

func (r *roster) remove(t *tracked) {
	r.setOffered(t, false)
	delete(r.slots, t.name)
	delete(r.folded, slot.Fold(t.name))
	r.spellings.set(t.name, t.name)
}

// find returns the slot that a name stands for, in any letter case or Unicode form, or nil.
func (r *roster) find(name string) *tracked { return r.folded[slot.Fold(name)] }

// slotOf returns the name under which a slot's versions are kept, or the name itself if it is no slot's.
func (r *roster) slotOf(name string) string {
	t := r.find(name)
	if t == nil || r.slots[name] != nil && r.spellings.of(t.name) != name {
		return name
	}
	return t.name
}

// companionsOf returns the companions that are beside a slot.
func (r *roster) companionsOf(name string) []slot.Entry { return r.companions[slot.Fold(name)] }

func (r *roster) setOffered(t *tracked, offered bool) {
	switch {
	case r.slots[t.name] != t, t.offered == offered:
	case offered:
		r.offered++
	default:
		r.offered--
	}
	t.offered = offered
}

// Names that are no slots, and need no mention.
var (
	errIgnored   = errors.New("the name is ignored; the include setting changes that")
	errCompanion = errors.New("it is a companion, such as a .bak or a .tmp, not a slot")
)

// owner returns the slot that a name is a companion of, or "".
func (r *roster) owner(name string) string {
	if owner, _, sure := slot.Companion(name); sure || r.find(owner) != nil {
		return owner
	}
	return ""
}

// excluded says why a name is no slot, whatever else is in the folder.
func (r *roster) excluded(name string, s *setup) error {
	switch err := slot.CheckName(name); {
	case err != nil:
		return err
	case slot.IsTemp(name), s.filter.Ignores(name):
		return errIgnored
	case r.owner(name) != "":
		return errCompanion
	}
	return nil
}

// admit returns the slot with this name, which may be a new one, or says why there can be none.
func (r *roster) admit(name string, s *setup) (*tracked, error) {
	if err := r.excluded(name, s); err != nil {
		return nil, err
	}
	if t := r.find(name); t != nil {
		return t, nil
	}
	if r.offered >= s.MaxSlots {
		return nil, fmt.Errorf("the node has its limit of %d slots; raise max_slots, or ignore some files", s.MaxSlots)
	}
	t := r.add(name)
	t.settled = true
	r.setOffered(t, true)
	return t, nil
}

// acquire admits a name and locks its slot.
func (n *Node) acquire(name string) (*tracked, error) {
	n.mu.Lock()
	t, err := n.roster.admit(name, n.setup.Load())
	if err == nil {
		t.users++
	}
	n.mu.Unlock()
	if err != nil {
		return nil, err
	}
	t.work.Lock()
	n.offer(t, true)
	return t, nil
}

// release unlocks a slot, and forgets it if nothing came of it.
func (n *Node) release(t *tracked) {
	n.mu.Lock()
	t.users--
	unused := t.users == 0 && t.record.Last == 0 && t.record.Intent == nil && t.waiting == nil
	if unused && t.readProblem+t.writeProblem == "" {
		n.roster.bursts.drop(t, len(t.burst))
		n.roster.remove(t)
		defer n.journal.touch() // a Status may have counted it as unread
	}
	n.mu.Unlock()
	t.work.Unlock()
}

// change makes a change to a locked slot that a Status can see.
func (n *Node) change(edit func()) {
	n.mu.Lock()
	edit()
	n.mu.Unlock()
	n.journal.touch()
}

// offer gives the Manager a locked slot's state, or takes it away.
func (n *Node) offer(t *tracked, offered bool) {
	if t.offered == offered {
		return
	}
	step := replica.Step{Slot: t.name, Action: replica.Adopt}
	_, generation := n.currentFolder()
	if offered {
		step.State = t.record.StateIn(n.setup.Load().sync, generation)
	}
	n.manager.Commit(step)
	n.change(func() { n.roster.setOffered(t, offered) })
}

// refilter offers the slots that the config admits, and no others. Their history stays either way.
func (n *Node) refilter() {
	n.mu.Lock()
	wrong := map[*tracked]bool{}
	for _, t := range n.roster.slots {
		admitted := n.roster.excluded(t.name, n.setup.Load()) == nil && n.roster.find(t.name) == t
		if admitted != t.offered {
			wrong[t] = admitted
		}
	}
	n.mu.Unlock()
	for t, admitted := range wrong {
		t.work.Lock()
		n.offer(t, admitted)
		t.work.Unlock()
	}
}

// slotsWithin returns the offered slots in a scope, in order of name.
func (n *Node) slotsWithin(scope string) (list []*tracked) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for name, t := range n.roster.slots {
		if t.offered && (replica.Within(scope, name) || replica.Within(scope, n.roster.spellings.of(name))) {
			list = append(list, t)
		}
	}
	slices.SortFunc(list, func(a, b *tracked) int { return cmp.Compare(a.name, b.name) })
	return list
}
