package saves

import (
	"path"
	"slices"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/internal/sets"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// SetIndex finds the sets of an Index. It does no I/O, and changes no record.
type SetIndex struct{ index *Index }

// Sets returns those of the index.
func (x *Index) Sets() SetIndex { return SetIndex{x} }

// SetView is one set at one moment.
type SetView struct {
	sets.Set
	Name  string
	Views []*View // One for each member.
}

// views returns the slots as they are at one moment, so that none is from before a save and another from after it.
// A name that is no slot gets a View with nothing in it.
func (x SetIndex) views(names []string) []*View {
	x.index.mu.RLock()
	defer x.index.mu.RUnlock()
	views := make([]*View, len(names))
	for i, name := range names {
		views[i] = viewOf(x.index.slots[name])
		if views[i] == nil {
			views[i] = &View{Name: name, File: name}
		}
	}
	return views
}

// All returns every set, in order of name.
func (x SetIndex) All() (all []SetView) {
	inDir := map[string]int{}
	for _, s := range x.index.groups.All() {
		set := x.viewOf(s)
		inDir[slot.Fold(set.Name)]++
		all = append(all, set)
	}
	for i, set := range all {
		all[i].Name = x.nameOf(set, inDir[slot.Fold(set.Name)])
	}
	slices.SortFunc(all, func(a, b SetView) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// viewOf returns a set that is named after its directory, whether or not it may have that name.
func (x SetIndex) viewOf(s sets.Set) SetView {
	set := SetView{Set: s, Views: x.views(s.Members)}
	set.Name = set.Dir()
	return set
}

// nameOf takes a set from viewOf, and the number of sets that have its directory.
func (x SetIndex) nameOf(set SetView, inDir int) string {
	dir := set.Name
	isTester := x.index.settings().Collects() && !strings.Contains(dir, "/")
	if dir == "." || inDir > 1 || x.index.Find(dir) != nil || isTester {
		return set.largest().File + api.SetSuffix
	}
	return dir
}

// inDir returns the sets that have a subfolder as their directory, as viewOf does.
func (x SetIndex) inDir(dir string) (found []SetView) {
	for _, s := range x.index.groups.StartingIn(dir) {
		if set := x.viewOf(s); slot.Fold(set.Name) == slot.Fold(dir) {
			found = append(found, set)
		}
	}
	return found
}

// Dir returns the deepest directory that has all of the set's files, or ".".
func (s SetView) Dir() string {
	dir := path.Dir(s.Views[0].File)
	for _, v := range s.Views {
		for dir != "." && !replica.Within(dir, path.Dir(v.File)) {
			dir = path.Dir(dir)
		}
	}
	return dir
}

// largest returns the file that a person is most likely to know the set by. Sizes count only by their number of
// digits, so that the name seldom changes.
func (s SetView) largest() *View {
	digits := func(v *View) (n int) {
		for size := v.Record.Disk.Stamp.Size + 1; v.Record.Disk.Present() && size > 0; size /= 10 {
			n++
		}
		return n
	}
	return slices.MaxFunc(s.Views, func(a, b *View) int { return digits(a) - digits(b) })
}

// Of returns the set that a slot is in.
func (x SetIndex) Of(name string) (SetView, bool) {
	if !x.index.groups.Has(name) {
		return SetView{}, false
	}
	set := x.viewOf(x.index.groups.Of(name)[0])
	set.Name = x.nameOf(set, len(x.inDir(set.Name)))
	return set, true
}

// Named returns the set that a name stands for: its directory, or any of its files and api.SetSuffix.
func (x SetIndex) Named(name string) (SetView, bool) {
	if v := x.index.Find(name); v != nil && v.Record.Last > 0 {
		return SetView{}, false
	}
	if file, cut := strings.CutSuffix(name, api.SetSuffix); cut {
		if set, found := x.Of(x.index.Slot(file)); found {
			return set, true
		}
	}
	found := x.inDir(name)
	if len(found) == 0 || x.nameOf(found[0], len(found)) != found[0].Name {
		return SetView{}, false
	}
	return found[0], true
}

// Members returns the slots of the set that a slot is in, or only that slot.
func (x SetIndex) Members(name string) []string { return x.index.groups.Of(name)[0].Members }

// Shared returns the files that are written with several saves, and so are in no set.
func (x SetIndex) Shared() []string { return x.index.groups.Shared() }

// Waits reports whether the game may still be writing a slot, or any slot of its set.
func (x SetIndex) Waits(name string) bool {
	return slices.ContainsFunc(x.views(x.Members(name)), func(v *View) bool { return v.Wait != nil })
}

// LinkFound groups the files that a node's first scan finds in one subfolder with close times.
func (x SetIndex) LinkFound(files []slot.Entry) {
	var found []sets.Found
	for _, f := range files {
		v := x.index.Find(f.Name)
		byNode := v != nil && v.Record.Disk.Written && v.Record.Disk.Stamp.Modified == f.Stamp.Modified
		if !f.Special && x.index.Excluded(f.Name) == nil {
			modified := time.Unix(0, f.Stamp.Modified)
			found = append(found, sets.Found{
				Name: x.index.Slot(f.Name), Modified: modified, ByNode: byNode, New: v == nil || v.Removed(),
				Changed: v != nil && v.Record.Disk.Stamp.Modified != f.Stamp.Modified,
			})
		}
	}
	x.index.groups.LinkFound(found)
}

// Regrouped returns a slot of each set that needs a Regroup, and each slot that has left a set and needs one.
func (x SetIndex) Regrouped() (names []string) {
	var marked []string
	for _, v := range x.index.All() {
		if v.Active && (v.Record.State.HasSides() || v.Record.Disk.Held) {
			marked = append(marked, v.Name)
		}
	}
	slices.Sort(marked)
	for _, s := range x.index.groups.Of(marked...) {
		if len(s.Members) == 1 || replica.HasIdleSide(SlotsOf(x.views(s.Members))) {
			names = append(names, s.Members[0])
		}
	}
	return names
}

// InSet reports whether a slot is in a set. It implements a part of replica.SetStore.
func (x SetIndex) InSet(name string) bool { return x.index.groups.Has(name) }

// InDatabase reports whether a slot is one of the files of a LevelDB.
func (x SetIndex) InDatabase(name string) bool { return x.index.groups.InDatabase(name) }

// SetsOf implements a part of replica.SetStore.
func (x SetIndex) SetsOf(names []string) []replica.SetSlot {
	var all []string
	for _, s := range x.index.groups.Of(names...) {
		all = append(all, s.Members...)
	}
	slots := SlotsOf(x.views(all))
	for i := range slots {
		m := &slots[i]
		m.With, m.Apart = x.index.groups.ForPeer(m.Slot)
		m.LeftOut = m.LeftOut && x.index.Excluded(m.Slot) != nil
	}
	return slots
}

// SlotsOf returns a set's slots as the Reconciler takes them, without their links.
func SlotsOf(views []*View) []replica.SetSlot {
	slots := make([]replica.SetSlot, len(views))
	for i, v := range views {
		slots[i] = replica.SetSlot{Slot: v.Name, LeftOut: !v.Active}
		if v.Active {
			slots[i].State, slots[i].Held = v.Record.State, v.Record.Disk.Held
			slots[i].NoFile = v.Record.Disk.Hash.IsZero()
		}
	}
	return slots
}

// Timeline reads a set's saves. All slots are read at one moment, or a save that was recorded or pruned meanwhile could
// show as a half.
func (s SetView) Timeline(entries func(slots []string) (map[string][]history.Entry, error)) (sets.Timeline, error) {
	versions, err := entries(s.Members)
	if err != nil {
		return nil, err
	}
	return sets.NewTimeline(versions), nil
}
