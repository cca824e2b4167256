package saves

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// unlessSetIsWritten is UnlessWriting for a set.
type unlessSetIsWritten struct{ input setInput }

func (u unlessSetIsWritten) applyToSet(s *set) error {
	if slices.ContainsFunc(s.members, func(t *txn) bool { return t.view().Wait != nil }) {
		return ErrPutOff
	}
	return u.input.applyToSet(s)
}

func (Settle) applyToSet(s *set) error {
	if err := s.notReady(); !errors.Is(err, slot.ErrFolderGone) {
		return forOperator(err)
	}
	return nil
}

func (in Snapshot) applyToSet(s *set) error {
	unsound := func(t *txn) bool {
		v := t.view()
		return v.Wait != nil || v.Record.Disk.Held || v.Record.Disk.Present() && v.Record.Disk.Damage != ""
	}
	if in.Force && slices.ContainsFunc(s.members, unsound) {
		setRecorder{set: s, force: true}.record()
	}
	s.result.InSlot = !slices.ContainsFunc(s.members, unsound)
	return nil
}

func (w Write) applyToSet(s *set) error { return s.editor().onlyOne(w) }

func (m Merge) applyToSet(s *set) error {
	content := api.FileContent{Name: s.requested, Data: m.Data}
	file := api.MergedFile{FileContent: content, Ours: m.Ours, Theirs: m.Theirs}
	keep := func(replica.State) (replica.Side, error) { return replica.Merge, nil }
	return Resolve{Keep: keep, Merged: []api.MergedFile{file}}.applyToSet(s)
}

func (r Resolve) applyToSet(s *set) error {
	if err := s.notReady(); err != nil {
		return forOperator(err)
	}
	rivals := replica.RivalsOf(s.slots())
	side, err := r.Keep(sidesAsState(rivals))
	if err != nil {
		return err
	}
	choice := replica.SetChoice{Keep: side, Now: s.Clock.Now()}
	if side == replica.Merge && len(rivals) == 1 {
		if choice.Merged, err = s.editor().stageMerged(r.Merged, rivals[0]); err != nil {
			return err
		}
	}
	decided, err := s.reconciler.ResolveSet(s.slots(), choice)
	if err != nil {
		return err
	}
	return forOperator(setWriter{s}.carryOut(decided.Steps))
}

// sidesAsState returns the state of a slot that has a version from the origin of each side of a set's conflict.
func sidesAsState(rivals []replica.SetRival) (state replica.State) {
	state.Head = ourSide(rivals)
	for _, rival := range rivals {
		state.Rivals = append(state.Rivals, replica.Version{Origin: rival.Origin})
	}
	return state
}

// ourSide returns the latest version of this node's side of a set's conflict.
func ourSide(rivals []replica.SetRival) (latest replica.Version) {
	for _, rival := range rivals {
		for _, d := range rival.Differences {
			if d.OursChanged && d.Ours.Saved > latest.Saved {
				latest = d.Ours
			}
		}
	}
	return latest
}

// DirectSendSet is DirectSend for a whole save. Its files have the collector's names.
type DirectSendSet struct {
	Files []api.FileContent
	Force bool
}

func (DirectSendSet) apply(*txn) error { return errors.New("the save has no files") }

func (d DirectSendSet) link(x *Index) []string { return linkGiven(x, d.Files) }

func (d DirectSendSet) applyToSet(s *set) error {
	versions, err := s.editor().stageGiven(d.Files)
	if err != nil {
		return err
	}
	decided := s.reconciler.DirectSendSet(s.slots(), versions, s.Clock.Now(), d.Force)
	return forOperator(setWriter{s}.carryOut(decided.Steps))
}

// linkGiven makes one set of files that a person has given as one save, and returns their slots.
func linkGiven(x *Index, files []api.FileContent) (names []string) {
	for _, f := range files {
		names = append(names, x.Slot(f.Name))
	}
	x.groups.LinkAll(names, history.Given)
	return names
}

// setEditor makes the changes to a set that an operator asks for.
type setEditor struct{ *set }

func (s *set) editor() setEditor { return setEditor{s} }

// onlyOne applies an input to the slot that was named, and leaves the other files as they are.
func (e setEditor) onlyOne(in Input) error {
	t := e.named()
	if t == nil {
		return fmt.Errorf("%s is a save of several files; name one of them", e.requested)
	}
	if t.view().Wait == nil {
		refreshInTurn(t)
		t.found = nil
	}
	err := in.apply(t)
	e.result.Restored = t.result.Restored
	return err
}

// editOne gives one slot new content. That may be the last thing that the set was held for.
func (e setEditor) editOne(t *txn, v replica.Version, data []byte) error {
	if err := e.stage(t, v, data); err != nil {
		return err
	}
	if err := e.edit(map[string]replica.Version{t.name: v}); err != nil {
		return err
	}
	setRecorder{set: e.set}.record()
	return nil
}

// edit makes one save of new versions of some slots, whose contents history has.
func (e setEditor) edit(versions map[string]replica.Version) error {
	slots := e.slots()
	steps := replica.IdleSteps(slots)
	for i, t := range e.members {
		if v, changes := versions[t.name]; changes {
			steps[i] = e.reconciler.Edit(t.name, v, nil)
			steps[i].Action, steps[i].Stored = replica.Write, true
		}
	}
	replica.KeepSides(slots, steps)
	return forOperator(setWriter(e).carryOut(steps))
}

func (e setEditor) stage(t *txn, v replica.Version, data []byte) error {
	if err := t.writer().checkSize(t.path, data); err != nil {
		return err
	}
	if t.record().Intent.InSet() {
		return errHalfWritten
	}
	return t.writer().carryOutForOperator(e.reconciler.Stage(t.name, v, data))
}

// describeGiven returns a version for each file, by slot.
func (e setEditor) describeGiven(files []api.FileContent) (map[string]replica.Version, error) {
	versions, now := map[string]replica.Version{}, e.Clock.Now()
	for _, f := range files {
		name := e.index.Slot(f.Name)
		if e.byName[name] == nil {
			return nil, fmt.Errorf("%s: %w", f.Name, cmp.Or(e.refused[name], errors.New("it is no part of this save")))
		}
		saved := now
		if !f.Saved.IsZero() && f.Saved.Before(now) {
			saved = f.Saved
		}
		v := replica.Describe(f.Data, saved)
		v.Origin = e.members[0].settings.Sync.Self
		versions[name] = v
	}
	return versions, nil
}

// stageGiven also has history keep the files' contents.
func (e setEditor) stageGiven(files []api.FileContent) (map[string]replica.Version, error) {
	versions, err := e.describeGiven(files)
	for i := 0; i < len(files) && err == nil; i++ {
		name := e.index.Slot(files[i].Name)
		err = e.stage(e.byName[name], versions[name], files[i].Data)
	}
	return versions, err
}

func (e setEditor) stageMerged(merged []api.MergedFile, rival replica.SetRival) (map[string]replica.Version, error) {
	if slices.ContainsFunc(e.members, func(t *txn) bool { return e.index.groups.InDatabase(t.name) }) {
		return nil, errors.New("the files of two LevelDB databases cannot be merged; keep ours or theirs")
	}
	var files []api.FileContent
	for _, m := range merged {
		if !slices.ContainsFunc(rival.Differences, func(d replica.Difference) bool {
			return d.Slot == e.index.Slot(m.Name) && d.Ours.Hash == m.Ours && d.Theirs.Hash == m.Theirs
		}) {
			return nil, errors.New("a side has changed since the merge was made; try again")
		}
		files = append(files, m.FileContent)
	}
	return e.stageGiven(files)
}
