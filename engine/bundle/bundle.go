package bundle

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/query"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Bundle is slots and their history, which never change. It answers what a node answers about them, and so implements
// inspect.Node. It is safe for concurrent use.
type Bundle struct {
	path   string
	about  api.Copy
	size   int64
	config config.Config
	load   func(envelope.Hash) ([]byte, error)
	close  func() error

	answerer *query.Answerer

	slots       []*storedSlot // In order of name.
	sets        []*storedSet
	slotsByName map[string]*storedSlot // By the folded name.
	setsByName  map[string]*storedSet
}

type storedSlot struct {
	slotRecord
	history api.History
}

type storedSet struct {
	setRecord
	history api.History
	members []*storedSlot
}

func newBundle(path string, about api.Copy) *Bundle {
	b := &Bundle{
		path: path, about: about, config: config.Default(),
		slotsByName: map[string]*storedSlot{}, setsByName: map[string]*storedSet{},
	}
	b.answerer = query.NewAnswerer(func(string) query.Loader { return b.load }, nil)
	return b
}

// File is one file or version, as it was read.
type File struct {
	Path, Slot string
	Data       []byte
	Version    api.Version // It needs only its number, time, origin and damage.
	Config     config.Config
}

// Of returns a Bundle in memory, whose one slot has the file as its one version.
func Of(f File) *Bundle {
	b := newBundle(f.Path, api.Copy{Kind: api.CopyFile, Made: time.Now()})
	b.size, b.config = int64(len(f.Data)), f.Config
	b.load = func(envelope.Hash) ([]byte, error) { return f.Data, nil }
	b.close = func() error { return nil }
	v := f.Version
	v.SHA256, v.Size, v.InSlot, v.Current = envelope.Sum(f.Data), b.size, true, true
	only := b.addSlot(slotRecord{Name: f.Slot, State: api.Local, Version: v.Version})
	if v.Damaged {
		only.State = api.Damaged
	}
	only.history.Versions = []api.Version{v}
	return b
}

func (b *Bundle) addSlot(r slotRecord) *storedSlot {
	s := &storedSlot{slotRecord: r, history: api.History{Slot: r.Name, Set: r.Set}}
	b.slots = append(b.slots, s)
	b.slotsByName[slot.Fold(r.Name)] = s
	return s
}

func (s *storedSlot) version(number int) (api.Version, bool) {
	versions := s.history.Versions
	i, found := slices.BinarySearchFunc(versions, number, func(v api.Version, n int) int { return v.Version - n })
	if !found {
		return api.Version{}, false
	}
	return versions[i], true
}

// Close closes the bundle's file.
func (b *Bundle) Close() error { return b.close() }

// Path returns the absolute path of the bundle's file.
func (b *Bundle) Path() string { return b.path }

// Config returns the default settings, with the bundle's muted fields and pins.
func (b *Bundle) Config() (config.Config, error) { return b.config, nil }

func (b *Bundle) slotNamed(name string) *storedSlot { return b.slotsByName[slot.Fold(name)] }

// setNamed takes a set's own name, or that of any of its files with api.SetSuffix.
func (b *Bundle) setNamed(name string) *storedSet {
	if file, isSet := strings.CutSuffix(name, api.SetSuffix); isSet {
		if member := b.slotNamed(file); member != nil {
			name = member.Set
		}
	}
	return b.setsByName[slot.Fold(name)]
}

// within returns the slots in a scope: a slot, a set, a directory, or "" for all.
func (b *Bundle) within(scope string) []*storedSlot {
	if set := b.setNamed(scope); set != nil && strings.HasSuffix(scope, api.SetSuffix) {
		return set.members
	}
	folded := slot.Fold(scope)
	return slices.DeleteFunc(slices.Clone(b.slots), func(s *storedSlot) bool {
		return !replica.Within(folded, slot.Fold(s.Name))
	})
}

// Present names the slots within a scope that had a file when the bundle was made.
func (b *Bundle) Present(scope string) (names []string) {
	for _, s := range b.within(scope) {
		if s.State != api.Missing {
			names = append(names, s.Name)
		}
	}
	return names
}

// Resolve returns the full name for one that a person has typed after the bundle's path, with or without a version.
// No name stands for the only slot or set, if there is just one. The directory that all slots share may be left out.
func (b *Bundle) Resolve(name string) string {
	wholeIsMeant := name == "" || name[0] == '@'
	switch {
	case b.knows(name):
		return name
	case wholeIsMeant && len(b.slots) == 1:
		return b.slots[0].Name + name
	case wholeIsMeant && len(b.sets) == 1 && len(b.sets[0].members) == len(b.slots):
		return b.sets[0].Name + name
	}
	for dir := path.Dir(b.slots[0].Name); dir != "." && !wholeIsMeant; dir = path.Dir(dir) {
		if len(b.within(dir)) == len(b.slots) && b.knows(dir+"/"+name) {
			return dir + "/" + name
		}
	}
	return name
}

// knows reports whether a name, or a part of it before an @, is that of a slot, a set or a directory.
func (b *Bundle) knows(name string) bool {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '@') {
		if len(b.within(name[:end])) > 0 {
			return true
		}
	}
	return false
}

// History lists the versions of a slot or of a set.
func (b *Bundle) History(name string) (api.History, error) {
	h, err := b.historyOf(name)
	h.Versions = slices.Clone(h.Versions)
	return h, err
}

func (b *Bundle) historyOf(name string) (api.History, error) {
	if s := b.slotNamed(name); s != nil {
		return s.history, nil
	}
	if set := b.setNamed(name); set != nil {
		return set.history, nil
	}
	if inside := b.within(name); len(inside) > 0 {
		return api.History{}, fmt.Errorf("%s is a folder of saves; name one, as in %s",
			filepath.Join(b.path, name), filepath.Join(b.path, inside[0].Name))
	}
	return api.History{}, noSlot(name)
}

func noSlot(name string) error {
	return fmt.Errorf(`there is no slot %s; "savescope status" on the bundle lists them`, name)
}

// Content returns the bytes of a version. The caller must not change them.
func (b *Bundle) Content(s api.Source) ([]byte, error) {
	h, err := b.historyOf(s.Slot)
	if err != nil {
		return nil, err
	}
	if s.Version == "" {
		return nil, fmt.Errorf("%s is not in the bundle; name a version", s)
	}
	v, err := h.Find(s.Version)
	switch {
	case err != nil:
		return nil, err
	case h.IsSet():
		return nil, fmt.Errorf("%s is a save of several files; name one of them", s)
	case v.Deleted:
		return nil, fmt.Errorf("%s is a delete; name a version before it", s)
	}
	data, err := b.load(v.SHA256)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	return data, nil
}

// SetVersion lists the files of a set at one save. The source names the set and one of its versions, or a version of
// one of its files. With no version, it means the last save that was in the slots.
func (b *Bundle) SetVersion(s api.Source) (api.SetVersion, error) {
	set, member := b.setNamed(s.Slot), b.slotNamed(s.Slot)
	if member != nil {
		set = b.setNamed(member.Set)
	}
	if set == nil {
		return api.SetVersion{}, fmt.Errorf(`%s is no save of several files; "savescope status" lists them`, s.Slot)
	}
	at, err := set.place(member, s.Version)
	if err != nil {
		return api.SetVersion{}, err
	}
	files := map[string]api.SetFile{}
	for i, save := range set.history.Versions[:at+1] {
		if !save.InSlot && i != at {
			continue
		}
		for _, f := range save.Files {
			files[f.Name] = f
		}
	}
	result := api.SetVersion{Set: set.Name, Version: set.history.Versions[at]}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if f := files[name]; f.Op != api.FileRemoved {
			f.Op, f.Before = "", 0
			result.Files = append(result.Files, f)
		}
	}
	return result, nil
}

// place returns where a save is in the set's history. The ref is one of the member's versions, or with no member,
// one of the set's.
func (s *storedSet) place(member *storedSlot, ref string) (int, error) {
	isMeant := func(save api.Version) bool { return save.Current }
	switch {
	case ref != "" && member == nil:
		v, err := s.history.Find(ref)
		if err != nil {
			return 0, err
		}
		isMeant = func(save api.Version) bool { return save.Version == v.Version }
	case ref != "":
		v, err := member.history.Find(ref)
		if err != nil {
			return 0, err
		}
		isIt := func(f api.SetFile) bool { return f.Name == member.Name && f.Version == v.Version }
		isMeant = func(save api.Version) bool { return slices.ContainsFunc(save.Files, isIt) }
	}
	at := slices.IndexFunc(s.history.Versions, isMeant)
	if at < 0 {
		return 0, fmt.Errorf(`the bundle has no such save of %s; "savescope history" lists them`, s.Name)
	}
	return at, nil
}
