// Package saves is the only owner of each slot's record.
//
// Every change to a slot goes through Saves.Apply: the game's save, a peer's version, a restore, an edit, a resolve,
// a send, a label. Apply locks the slot, refreshes its record from the disk, decides, records the intent, writes, and
// records. What should happen next comes back as a Result, which is plain data.
//
// The package starts no goroutine that outlasts Apply, sets no timer, and never calls the Manager.
// Everything else reads a slot through a View, which never changes.
package saves

import (
	"cmp"
	"fmt"
	"sync"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/sets"
	"savescope/engine/internal/settings"
	"savescope/engine/memory"
	"savescope/engine/replica"
)

// Options are what Saves is made of.
type Options struct {
	Settings settings.Source
	// Folder returns the watched folder, or nil while that is gone. Its generation goes up whenever it is replaced.
	Folder     func() (folder Folder, generation int)
	FolderPath func() string // For messages.
	History    History
	Neighbours Neighbours
	Plays      Plays
	Clock      envelope.Clock
	Epoch      uint64 // The Reconciler's. It must differ from run to run.
	// Warn takes the errors that a Reader meets and works around.
	Warn func(slot string, err error)
	// CutShort is nil if no decoder may be run.
	CutShort CutShortFunc
	// BurstBudget bounds the bytes of the saves that wait in memory to be recorded. The default is 128 MiB.
	BurstBudget int64
}

// Saves is a node's slots. It is safe for concurrent use.
type Saves struct{ *shared }

// shared is what every transaction uses. Its fields never change, and its parts have their own locks.
type shared struct {
	Options
	index      *Index
	reader     *Reader
	reconciler *replica.Reconciler
	gameSaves  gameSaves
	bursts     burstBudget
	writes     sets.Writes

	// setWork is held by the one goroutine that may have several slots locked.
	setWork sync.Mutex
}

// New returns the owner of the slots in an index.
func New(index *Index, opts Options) *Saves {
	s := &shared{Options: opts, index: index, reader: &Reader{opts, index}}
	s.bursts.most = cmp.Or(opts.BurstBudget, defaultBurstBudget)
	s.reconciler = replica.NewReconciler(opts.Settings().Sync, opts.Epoch, activeSlots{index, s.reader})
	return &Saves{s}
}

// Reader returns what reads the slots' versions and companions.
func (s *Saves) Reader() *Reader { return s.reader }

// Reconciler returns the one that decides for these slots. It reads each state from the slot's record.
func (s *Saves) Reconciler() *replica.Reconciler { return s.reconciler }

// BurstBytes returns the size of the saves that wait in memory to be recorded.
func (s *Saves) BurstBytes() int64 { return s.bursts.bytes.Load() }

// ApplyFunc is Apply as a node's parts are given it, with the node handing each Result on.
type ApplyFunc func(name string, in Input) Result

// Apply is the one way to change a slot. It calls handOn before it unlocks the slot, so a slot's Results are handed on
// in the order in which they came about. handOn must not apply anything.
//
// If the refresh finds a save before another input, that save has a Result of its own, which only handOn is given.
// Peers are so sent it before the input can replace it.
//
// For a slot in a set, or the name of a set, an input that changes files is applied to the whole set.
func (s *Saves) Apply(name string, in Input, handOn func(Result)) Result {
	if _, only := in.(recordOnly); only {
		e := s.index.lockKnown(name)
		defer e.work.Unlock()
		t := s.begin(e)
		return t.finish(in.apply(t), handOn)
	}
	if _, onlyRefresh := in.(Refresh); onlyRefresh {
		return s.refresh(name, handOn)
	}
	if joint, names := s.forSet(name, in); len(names) > 0 {
		s.setWork.Lock()
		defer s.setWork.Unlock()
		return s.applyToSets(name, names, joint, handOn)
	}
	return s.applyToSlot(name, in, handOn)
}

// AwaitSwaps returns once no set is being written. It fails if one has been left half written.
func (s *Saves) AwaitSwaps() error {
	s.setWork.Lock()
	defer s.setWork.Unlock()
	for _, v := range s.index.Within("") {
		if v.Record.Intent.InSet() {
			why := cmp.Or(v.Problem(), "it has yet to be replaced")
			return fmt.Errorf("%w: %s: %s", api.ErrHalfWritten, v.File, why)
		}
	}
	return nil
}

func (s *shared) applyToSlot(name string, in Input, handOn func(Result)) Result {
	e, err := s.index.lockAdmitted(name)
	if err != nil {
		return Result{Err: whyNotApplied(in, err)}
	}
	t := s.begin(e)
	t.requested = name
	_, t.onlyRefresh = in.(Refresh)
	t.setActive(true)
	stamp := t.stampToRead()
	endReading := t.member().beginReading(stamp)
	endTurn := memory.FileTurn(stamp.Size)
	refresher{t}.refresh()
	endReading()
	if !t.onlyRefresh && len(t.result.Offers) > 0 {
		t.finish(nil, handOn)
		t.result = Result{Changed: t.result.Changed}
	}
	err = in.apply(t)
	endTurn()
	if !s.index.groups.Has(t.name) {
		t.noteReady()
	}
	result := t.finish(err, handOn)
	if t.view().unused() {
		s.bursts.drop(e, len(e.burst))
	}
	if forgotten := s.index.unlockAdmitted(e); forgotten {
		result.Changed = true // A status may have counted it as unread.
	}
	return result
}

// Lock keeps a slot from changing until unlock is called. It does not look at the slot's file.
func (s *Saves) Lock(name string) (view *View, unlock func()) {
	e := s.index.lockKnown(name)
	return e.view.Load(), e.work.Unlock
}

// activeSlots shows the Reconciler the slots that are being synced. It implements replica.Slots.
type activeSlots struct {
	index *Index
	*Reader
}

func (a activeSlots) State(name string) replica.State {
	if v := a.index.View(name); v != nil && v.Active {
		return v.Record.State
	}
	return replica.State{}
}

func (a activeSlots) Names() (names []string) {
	for _, v := range a.index.All() {
		names = append(names, v.Name)
	}
	return names
}
