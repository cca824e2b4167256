package saves

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/sets"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

func (r Restore) link(x *Index) []string {
	if r.Fetched == nil {
		return nil
	}
	if r.DryRun {
		var names []string
		for _, f := range r.Fetched.Files {
			names = append(names, f.Name)
		}
		return names
	}
	return linkGiven(x, r.Fetched.Files)
}

func (r Restore) applyToSet(s *set) error {
	if r.Only || r.From.Companion != "" || r.Fetched != nil && len(r.Fetched.Files) == 0 {
		return s.editor().onlyOne(r)
	}
	restorer := &setRestorer{set: s, req: api.RestoreRequest(r), restored: &s.result.Restored}
	err := restorer.restore()
	if !errors.Is(err, errNoSave) {
		return err
	}
	err = s.editor().onlyOne(r)
	if note := &s.result.Restored.Note; *note == "" {
		*note = "history has no whole save with it, so the other files of its set stay as they are"
	}
	return err
}

// setRestorer takes a set back to one of its saves.
type setRestorer struct {
	*set
	req      api.RestoreRequest
	restored *api.Restored

	history setHistory
}

func (r *setRestorer) restore() (err error) {
	if err := r.readHistory(); err != nil {
		return err
	}
	*r.restored = api.Restored{From: r.req.From, Set: true, Replaces: r.history.current()}
	var targets map[string]replica.Version
	if r.req.Fetched != nil {
		targets, err = r.fetched()
	} else {
		targets, err = r.fromHistory()
	}
	if err != nil {
		return err
	}
	changes := r.changes(targets)
	if !r.req.Expect.IsZero() && r.req.Expect != r.restored.SHA256 {
		return fmt.Errorf("%s has changed since the preview; look again", r.restored.From)
	}
	r.restored.Same = len(changes) == 0 && r.notReady() == nil
	if r.req.DryRun || r.restored.Same {
		return nil
	}
	return r.write(changes)
}

func (r *setRestorer) readHistory() (err error) {
	view, found := r.index.Sets().Of(r.members[0].name)
	if !found {
		view = SetView{Name: r.requested}
	}
	view.Members, view.Views = r.names(), r.index.Sets().views(r.names())
	r.history, err = r.reader.Sets().read(view)
	return err
}

// fetched returns the files that were given, and a delete for each other.
func (r *setRestorer) fetched() (map[string]replica.Version, error) {
	files := r.req.Fetched.Files
	for _, f := range files {
		settings := r.Settings()
		damage := whole.Damage(history.Shape{}, format.Check(f.Data, settings.Layers))
		if damage != "" && !settings.NeverDamaged(f.Name) {
			return nil, fmt.Errorf("%s is damaged (%s); choose another save, or write it to a folder", f.Name, damage)
		}
	}
	targets, err := r.editor().describeGiven(files)
	if err != nil {
		return nil, err
	}
	added := r.history.line.Added()
	for _, t := range r.members {
		if _, given := targets[t.name]; !given && added[t.name] {
			targets[t.name] = replica.Version{Deleted: true, Saved: r.Clock.Now().UnixMicro()}
		}
	}
	return targets, nil
}

// fromHistory returns what each slot had at the save that is asked for.
func (r *setRestorer) fromHistory() (map[string]replica.Version, error) {
	index, err := r.choose()
	if err != nil {
		return nil, err
	}
	version := r.history.Versions[index]
	r.restored.From = api.Source{Slot: r.history.Slot, Version: strconv.Itoa(version.Version)}
	if version.Damaged {
		return nil, fmt.Errorf("%s is damaged (%s); choose another, or restore one file of it with --only",
			r.restored.From, version.Cause)
	}
	files, added, now := r.history.line.Files(index), r.history.line.Added(), r.Clock.Now().UnixMicro()
	targets, left := map[string]replica.Version{}, 0
	for _, t := range r.members {
		switch f, had := files[t.name]; {
		case had && !f.Version.Deleted:
			targets[t.name] = replica.Version{Hash: f.Version.Hash, Size: f.Version.Size, Saved: now}
		case had, added[t.name]:
			targets[t.name] = replica.Version{Deleted: true, Saved: now}
		case t.record().Disk.Present():
			left++
		}
	}
	if left > 0 {
		r.restored.Note = fmt.Sprintf("files that were saved by themselves since then stay as they are: %d", left)
	}
	return targets, nil
}

// choose returns the place in the timeline of the save that is asked for.
func (r *setRestorer) choose() (int, error) {
	t, ref := r.named(), r.req.From.Version
	switch {
	case ref == "":
		return r.previous(t)
	case t == nil:
		return r.history.place(ref)
	}
	at, own, err := r.reader.Sets().placeOfFile(r.history, api.Source{Slot: t.name, Version: ref})
	if err == nil && own.Damaged {
		return 0, errNoSave
	}
	return at, err
}

// previous returns the last good save that differs from what the slots have. If a slot was named, its file must differ.
func (r *setRestorer) previous(named *txn) (int, error) {
	if named != nil && !named.record().Disk.Present() {
		if _, interrupted := (restorer{named}).interruptedSave(); interrupted {
			return 0, errNoSave
		}
	}
	for i := range slices.Backward(r.history.line) {
		if v := r.history.Versions[i]; !v.GoodInSlot() {
			continue
		}
		files := r.history.line.Files(i)
		differs := func(t *txn) bool { return files[t.name].Version.Hash != t.inSlot() }
		if named == nil && slices.ContainsFunc(r.members, differs) ||
			named != nil && differs(named) && !files[named.name].Version.Hash.IsZero() {
			return i, nil
		}
	}
	if named != nil {
		return 0, errNoSave
	}
	return 0, errors.New(`history has no earlier good save; "savescope history" lists what it has`)
}

// inSlot returns the hash of the slot's file by its record, which is zero if there is none.
func (t *txn) inSlot() envelope.Hash {
	if disk := t.record().Disk; disk.Present() {
		return disk.Hash
	}
	return envelope.Hash{}
}

// changes returns the targets that the slots do not have, and describes them.
func (r *setRestorer) changes(targets map[string]replica.Version) map[string]replica.Version {
	changes := map[string]replica.Version{}
	var sum saveSum
	for _, t := range r.members {
		v, has := targets[t.name]
		if !has {
			continue
		}
		sum.add(t.path, v)
		record := t.record()
		if v.Hash == t.inSlot() {
			if missing := !record.State.Head.Hash.IsZero() && v.Deleted; missing || record.Disk.Held {
				changes[t.name] = v
			}
			continue
		}
		changes[t.name] = v
		file := api.SetFile{Name: t.path, Op: opOf(t.inSlot(), v.Hash), Size: v.Size, SHA256: v.Hash}
		if record.Disk.Present() {
			file.Before = record.Disk.Number
		}
		file.Version = r.numberOf(t.name, v.Hash)
		r.restored.Files = append(r.restored.Files, file)
	}
	r.restored.SHA256, r.restored.Size = sum.hash, sum.size
	return changes
}

// numberOf returns a version of a slot that has some content, or 0.
func (r *setRestorer) numberOf(name string, hash envelope.Hash) int {
	for _, s := range r.history.line {
		i, found := slices.BinarySearchFunc(s.Changes, name, func(f sets.File, name string) int {
			return strings.Compare(f.Slot, name)
		})
		if found && s.Changes[i].Version.Hash == hash && !hash.IsZero() {
			return s.Changes[i].Number
		}
	}
	return 0
}

func (r *setRestorer) write(changes map[string]replica.Version) error {
	if err := r.notReady(); err != nil {
		return forOperator(err)
	}
	if r.req.Fetched != nil {
		if _, err := r.editor().stageGiven(r.req.Fetched.Files); err != nil {
			return err
		}
	}
	if err := r.editor().edit(changes); err != nil {
		return err
	}
	if err := r.readHistory(); err != nil {
		return err
	}
	r.restored.Version = r.history.current()
	r.result.Events = append(r.result.Events, api.Event{
		Kind: api.KindAction, Slot: r.history.Slot, Version: r.restored.Version,
		Message: fmt.Sprintf("restored from %s as @%d", r.restored.From, r.restored.Version),
	})
	return nil
}
