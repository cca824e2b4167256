package saves

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"savescope/engine/internal/sets"
	"savescope/engine/memory"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// keptInMemory bounds the bytes of a set's files that one Apply keeps at once.
const keptInMemory = 64 << 20

// errHalfWritten is why a slot is not read while a write to its set is unfinished.
var errHalfWritten = fmt.Errorf("%w: its set is being replaced", slot.ErrChanged)

// setInput is an Input that can happen to a whole set.
type setInput interface {
	// applyToSet runs with every slot locked, and with the set's own changes recorded as far as they can be.
	applyToSet(s *set) error
}

// spansSets is a setInput that names its own slots, which need not be in one set or in any.
type spansSets interface {
	setInput
	// link tells the groups what the input says about sets, and returns its slots.
	link(x *Index) []string
}

// forSet returns the slots whose sets an input is for, or none if it is for one slot.
func (s *shared) forSet(name string, in Input) (setInput, []string) {
	if guarded, ok := in.(UnlessWriting); ok {
		joint, names := s.forSet(name, guarded.Input)
		return unlessSetIsWritten{joint}, names
	}
	joint, ok := in.(setInput)
	if !ok {
		return nil, nil
	}
	if spans, ok := in.(spansSets); ok {
		if names := spans.link(s.index); len(names) > 0 {
			return joint, names
		}
	}
	if v := s.index.Find(name); v != nil && (s.index.groups.Has(v.Name) || v.Record.Intent.InSet()) {
		return joint, []string{v.Name}
	}
	if set, found := s.index.Sets().Named(name); found {
		return joint, set.Members[:1]
	}
	return nil, nil
}

// refresh is Apply for a Refresh. It never waits for a set's locks, or a large set could take up every worker.
func (s *shared) refresh(name string, handOn func(Result)) Result {
	later := func(v *View) Result {
		result := Result{View: v, Rechecks: []Recheck{{Slot: v.Name, After: 4 * soon}}}
		handOn(result)
		return result
	}
	if e := s.index.entryOf(name); e != nil && e.inSet.Load() {
		return later(e.view.Load())
	}
	result := s.applyToSlot(name, Refresh{}, handOn)
	v := result.View
	if v == nil {
		return result
	}
	var timing sets.Timing
	if pace := s.index.groups.Pace(v.Name); pace != nil {
		timing = pace.Timing(time.Now())
	}
	if due := timing.Changed && timing.Left <= 0; !due && !v.Record.Intent.InSet() {
		return result
	}
	if !s.setWork.TryLock() {
		return later(v)
	}
	defer s.setWork.Unlock()
	joint := s.applyToSets(name, []string{v.Name}, Refresh{}, handOn)
	joint.Changed = joint.Changed || result.Changed
	return joint
}

func (Refresh) applyToSet(*set) error { return nil }

// applyToSets needs setWork held.
func (s *shared) applyToSets(name string, names []string, in setInput, handOn func(Result)) Result {
	locked := &set{
		shared: s, requested: name, result: &Result{}, byName: map[string]*txn{}, refused: map[string]error{},
	}
	locked.lock(names)
	defer locked.unlock()
	if _, leavesFiles := in.(Thin); !leavesFiles {
		swapper{locked}.finishIntents()
		for _, part := range locked.parts() {
			part.catchUp()
		}
	}
	if _, nothingFollows := in.(Refresh); !nothingFollows {
		locked.handOn(nil, handOn)
	}
	return locked.handOn(in.applyToSet(locked), handOn)
}

// set is the locked slots of one Apply to a set.
//
// The work is in layers over it, each of which calls only those after it: a setInput, then setEditor, setRecorder,
// setWriter, swapper, and each slot's own txn.
type set struct {
	*shared
	requested string // The name as Apply was given it.
	members   []*txn
	byName    map[string]*txn
	refused   map[string]error // Why a name that was asked for can be no slot.
	result    *Result
}

// lock locks the slots of these names, and all that are in a set or in an unfinished write with them.
func (s *set) lock(names []string) {
	for _, name := range names {
		s.lockOne(name, s.index.lockAdmitted)
	}
	for more := names; len(more) > 0; {
		more = nil
		for _, found := range s.index.groups.Of(s.names()...) {
			more = append(more, found.Members...)
		}
		more = slices.DeleteFunc(append(more, s.writtenWith()...), func(name string) bool {
			return s.byName[name] != nil || s.refused[name] != nil
		})
		for _, name := range more {
			s.lockOne(name, s.index.lockActive)
		}
	}
	slices.SortFunc(s.members, byName)
}

func (s *set) lockOne(name string, lock func(string) (*entry, error)) {
	name = s.index.Slot(name)
	if s.byName[name] != nil {
		return
	}
	e, err := lock(name)
	if err != nil {
		s.refused[name] = err
		return
	}
	e.inSet.Store(true)
	t := s.begin(e)
	t.requested, t.set = e.name, s
	t.setActive(true)
	s.members, s.byName[t.name], s.byName[name] = append(s.members, t), t, t
}

// writtenWith returns the slots that have an unfinished write in common with the locked ones.
func (s *set) writtenWith() (names []string) {
	if !slices.ContainsFunc(s.members, func(t *txn) bool { return t.record().Intent.InSet() }) {
		return nil
	}
	for _, v := range s.index.All() {
		if v.Record.Intent.InSet() && slices.ContainsFunc(s.members, func(t *txn) bool {
			return t.record().Intent.InSet() && t.record().Intent.Save == v.Record.Intent.Save
		}) {
			names = append(names, v.Name)
		}
	}
	return names
}

func (s *set) unlock() {
	for _, t := range s.members {
		t.entry.inSet.Store(false)
		s.index.unlockAdmitted(t.entry)
	}
}

func (s *set) names() []string {
	names := make([]string, len(s.members))
	for i, t := range s.members {
		names[i] = t.name
	}
	return names
}

// parts returns each set among the locked slots. A slot that is in none is a part too.
func (s *set) parts() (parts []*set) {
	for _, found := range s.index.groups.Of(s.names()...) {
		part := *s
		part.members = nil
		for _, name := range found.Members {
			if t := s.byName[name]; t != nil { // Otherwise it has joined only just now.
				part.members = append(part.members, t)
			}
		}
		parts = append(parts, &part)
	}
	return parts
}

// isAlone reports whether the part is a slot that is in no set.
func (s *set) isAlone() bool { return len(s.members) == 1 && !s.index.groups.Has(s.members[0].name) }

// catchUp records what the game has done to one part, if it has finished.
func (s *set) catchUp() {
	if !s.isAlone() {
		setRecorder{set: s}.record()
		return
	}
	t := s.members[0]
	t.set = nil
	refreshInTurn(t)
	t.set = s
}

func refreshInTurn(t *txn) {
	defer memory.FileTurn(t.stampToRead().Size)()
	t.file, t.found = nil, nil
	refresher{t}.refresh()
}

func byName(a, b *txn) int { return strings.Compare(a.name, b.name) }

// slots returns the members as the Reconciler takes them.
func (s *set) slots() []replica.SetSlot {
	views := make([]*View, len(s.members))
	for i, t := range s.members {
		views[i] = t.view()
	}
	return SlotsOf(views)
}

// notReady says why the set's records may not say what its files have.
func (s *set) notReady() error {
	for _, t := range s.members {
		switch v := t.view(); {
		case t.folder == nil:
			return slot.ErrFolderGone
		case v.Record.Intent.InSet():
			return fmt.Errorf("%w: %s", errHalfWritten, v.Problem())
		case v.Wait != nil:
			return slot.ErrChanged
		}
	}
	return nil
}

// named returns the slot that Apply was given, or nil if it was given the name of the set.
func (s *set) named() *txn { return s.byName[s.index.Slot(s.requested)] }

// handOn passes on all that has come about since it was last called.
func (s *set) handOn(err error, handOn func(Result)) Result {
	result := *s.result
	for _, t := range s.members {
		result.add(t.result)
		t.result = Result{}
	}
	*s.result = Result{Changed: result.Changed}
	result.Err = err
	if t := s.named(); t != nil {
		result.View = t.view()
	} else if len(s.members) > 0 {
		result.View = s.members[0].view()
	}
	handOn(result)
	return result
}

// nextSave returns a history.Entry.Save that is later than any that the set has, whatever the clock has done.
func (s *set) nextSave() int64 {
	next := s.Clock.Now().UnixMicro()
	for _, t := range s.members {
		next = max(next, t.record().LastSave+1)
	}
	return next
}

// commitSave makes the new versions in some changes one save.
func (s *set) commitSave(save int64, changes []slotChange) error {
	for i := range changes {
		for j := range changes[i].Entries {
			changes[i].Entries[j].Save, changes[i].Record.LastSave = save, save
		}
	}
	if len(changes) == 0 {
		return nil
	}
	return s.commitAll(changes...)
}

// forOperator words an error for a person who has asked for a change.
func forOperator(err error) error {
	if errors.Is(err, slot.ErrChanged) && !errors.Is(err, errHalfWritten) {
		return ErrStillWriting
	}
	return err
}
