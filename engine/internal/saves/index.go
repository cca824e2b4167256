package saves

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/internal/sets"
	"savescope/engine/internal/settings"
	"savescope/engine/slot"
)

// Why a name is no slot. These need no mention in a status.
var (
	ErrIgnored   = errors.New("the name is ignored; the include setting changes that")
	ErrCompanion = errors.New("it is a companion, such as a .bak or a .tmp, not a slot")
)

// Index finds slots by name. A name is the same slot in any letter case and Unicode form.
// It is safe for concurrent use, and does no I/O. None of its exported methods can change a record.
type Index struct {
	settings settings.Source
	groups   *sets.Groups
	temps    sets.Temps

	mu     sync.RWMutex
	slots  map[string]*entry
	folded map[string]*entry // The slot that each name stands for, by slot.Fold.
	active int               // Number of slots being synced; checked against max_slots.
}

// entry is one slot.
type entry struct {
	name  string
	view  atomic.Pointer[View] // Replaced under Index.mu.
	users int                  // Transactions that have the slot or wait for it. Guarded by Index.mu.

	inSet atomic.Bool // It is locked along with the rest of its set, which may take long.

	work  sync.Mutex // The slot's lock, which is held for the whole of an Apply.
	burst []analysis // Saves that others have replaced, and that wait to be recorded. Guarded by work.

	decoderAnswer decoderAnswer // Guarded by work.
}

func newEntry(v View) *entry {
	e := &entry{name: v.Name}
	e.view.Store(&v)
	return e
}

// LoadIndex returns an index of the stored records. No slot is active until it has been given a Refilter.
func LoadIndex(source settings.Source, records func(visit func(string, history.Record)) error) (*Index, error) {
	x := &Index{
		settings: source, groups: sets.NewGroups(source), slots: map[string]*entry{}, folded: map[string]*entry{},
	}
	return x, records(x.load)
}

// load adds a slot from history. That may have several with one name in different spellings.
// The one whose file was there last is the slot, and the others keep only their versions.
func (x *Index) load(name string, record history.Record) {
	e := newEntry(View{Name: name, File: record.File(name), Record: record, CaseCollision: record.CaseCollision})
	x.slots[name] = e
	x.groups.Load(name, record.Links)
	if other := x.folded[slot.Fold(name)]; other != nil && !record.Disk.Present() {
		disk := other.view.Load().Record.Disk
		if disk.Present() || disk.Stamp.Touched().After(record.Disk.Stamp.Touched()) {
			return
		}
	}
	x.folded[slot.Fold(name)] = e
}

func viewOf(e *entry) *View {
	if e == nil {
		return nil
	}
	return e.view.Load()
}

// View returns the slot whose versions are kept under exactly this name, or nil.
func (x *Index) View(name string) *View {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return viewOf(x.slots[name])
}

// Find returns the slot that a name stands for, in any spelling, or nil.
func (x *Index) Find(name string) *View { return viewOf(x.entryOf(name)) }

func (x *Index) entryOf(name string) *entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.folded[slot.Fold(name)]
}

// All returns every slot, active or not, in no order.
func (x *Index) All() []*View {
	x.mu.RLock()
	defer x.mu.RUnlock()
	views := make([]*View, 0, len(x.slots))
	for _, e := range x.slots {
		views = append(views, e.view.Load())
	}
	return views
}

// Within returns the active slots in a scope, in order of name. The scope may be the name of a set.
func (x *Index) Within(scope string) []*View {
	if strings.HasSuffix(scope, api.SetSuffix) {
		if set, found := x.Sets().Named(scope); found {
			return set.Views
		}
	}
	views := slices.DeleteFunc(x.All(), func(v *View) bool { return !v.Active || !v.Within(scope) })
	slices.SortFunc(views, func(a, b *View) int { return strings.Compare(a.Name, b.Name) })
	return views
}

// Slot returns the name of the slot that a peer's name stands for, or the name itself. It implements replica.Namer.
func (x *Index) Slot(name string) string {
	if v := x.Find(name); v != nil {
		return v.Name
	}
	return name
}

// Spelling returns the name of a slot's file. It implements replica.Namer.
func (x *Index) Spelling(name string) string {
	if v := x.View(name); v != nil {
		return v.File
	}
	return name
}

// Named is Slot for a name that a person has typed. That may also mean a spelling which keeps only its versions.
func (x *Index) Named(name string) string {
	v := x.Find(name)
	if v == nil || x.View(name) != nil && v.File != name {
		return name
	}
	return v.Name
}

// Damage returns why the file in a slot is damaged, or "". It implements replica.Damaged.
func (x *Index) Damage(name string) string {
	if v := x.View(name); v != nil && v.Record.Disk.Present() {
		return v.Record.Disk.Damage
	}
	return ""
}

// Owner returns the slot that a name is a companion of, or "".
func (x *Index) Owner(name string) string {
	if owner, _, sure := slot.Companion(name); sure || x.Find(owner) != nil {
		return owner
	}
	return ""
}

// Excluded says why a name is no slot, whatever else is in the folder.
func (x *Index) Excluded(name string) error {
	switch err := slot.CheckName(name); {
	case err != nil:
		return err
	case slot.IsTemp(name), x.settings().Filter.Ignores(name):
		return ErrIgnored
	case x.Owner(name) != "":
		return ErrCompanion
	}
	return nil
}

// Admit returns the slot with this name, which may be a new one with no record, or says why there can be none.
func (x *Index) Admit(name string) (*View, error) {
	e, err := x.admit(name, 0)
	return viewOf(e), err
}

func (x *Index) admit(name string, users int) (*entry, error) {
	if err := x.Excluded(name); err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	e := x.folded[slot.Fold(name)]
	if e == nil {
		if most := x.settings().MaxSlots; x.active >= most {
			return nil, fmt.Errorf("the node has its limit of %d slots; raise max_slots, or ignore some files", most)
		}
		e = newEntry(View{Name: name, File: name, Active: true, Checked: true})
		x.slots[name], x.folded[slot.Fold(name)] = e, e
		x.active++
		x.groups.SetSynced(name, true)
	}
	e.users += users
	return e, nil
}

// Misfiltered returns the slots that are active and should not be under the present settings, or the reverse.
func (x *Index) Misfiltered() (names []string) {
	for _, v := range x.All() {
		if x.shouldBeActive(v.Name) != v.Active {
			names = append(names, v.Name)
		}
	}
	return names
}

func (x *Index) shouldBeActive(name string) bool {
	v := x.Find(name)
	return v != nil && v.Name == name && x.Excluded(name) == nil
}

// lockAdmitted admits a name and locks its slot.
func (x *Index) lockAdmitted(name string) (*entry, error) {
	e, err := x.admit(name, 1)
	if err == nil {
		e.work.Lock()
	}
	return e, err
}

// lockActive is lockAdmitted, but does not match the name of an active slot against the settings again. That is most
// of what it costs to lock a large set.
func (x *Index) lockActive(name string) (*entry, error) {
	x.mu.Lock()
	e := x.slots[name]
	active := e != nil && e.view.Load().Active
	if active {
		e.users++
	}
	x.mu.Unlock()
	if !active {
		return x.lockAdmitted(name)
	}
	e.work.Lock()
	return e, nil
}

// unlockAdmitted unlocks a slot, and forgets it if nothing came of it.
func (x *Index) unlockAdmitted(e *entry) (forgotten bool) {
	defer e.work.Unlock()
	x.mu.Lock()
	defer x.mu.Unlock()
	e.users--
	v := e.view.Load()
	if e.users > 0 || !v.unused() || !v.Checked { // Its set can lock a slot before the file has been read.
		return false
	}
	if v.counts() {
		x.active--
	}
	x.groups.Forget(e.name)
	delete(x.slots, e.name)
	delete(x.folded, slot.Fold(e.name))
	return true
}

// lockKnown locks the slot with exactly this name. For a name that only history's figures have, it makes a stand-in.
func (x *Index) lockKnown(name string) *entry {
	x.mu.RLock()
	e := x.slots[name]
	x.mu.RUnlock()
	if e == nil {
		e = newEntry(View{Name: name, File: name})
	}
	e.work.Lock()
	return e
}

// update gives a slot a new View. It takes nil for a slot that has been forgotten. edit runs under x.mu.
func (x *Index) update(e *entry, edit func(*View)) {
	if e == nil {
		return
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.replaceView(e, edit)
}

// replaceView needs x.mu held.
func (x *Index) replaceView(e *entry, edit func(*View)) {
	old := e.view.Load()
	next := *old
	edit(&next)
	e.view.Store(&next)
	if x.slots[e.name] != e {
		return
	}
	if old.Active != next.Active {
		x.groups.SetSynced(e.name, next.Active)
	}
	if old.counts() {
		x.active--
	}
	if next.counts() {
		x.active++
	}
}
