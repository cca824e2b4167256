package saves

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/sets"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// setWriter carries out the Reconciler's steps for a set, all or none.
type setWriter struct{ *set }

// fileStep is a step for one slot of a set.
type fileStep struct {
	t *txn
	replica.Step
	replaces bool // The slot's file has to change.

	backs   bool // The old file becomes .bak.
	verdict format.Verdict
	result  slot.Result
}

// lackingError says which contents history needs before a set's steps can be carried out.
type lackingError struct{ slots []string }

func (e lackingError) Error() string {
	return fmt.Sprintf(`history cannot give the content for %s; "savescope verify" says more`, e.slots[0])
}

// carryOut takes a step for each slot, in their order. It makes them durable, and offers them.
func (w setWriter) carryOut(steps []replica.Step) error {
	files := w.filesOf(steps)
	if err := w.checkContents(files); err != nil {
		return err
	}
	if !slices.ContainsFunc(files, func(f *fileStep) bool { return f.Action == replica.Write || f.replaces }) {
		return swapper(w).finish(w.nextSave(), files)
	}
	if err := w.notReady(); err != nil {
		return err
	}
	err := w.stage(files)
	if err == nil && !slices.ContainsFunc(files, func(f *fileStep) bool { return f.replaces }) {
		return swapper(w).finish(w.nextSave(), files)
	}
	if err == nil {
		err = w.intend(files)
	}
	if err != nil {
		return errors.Join(err, discardStaged(files))
	}
	return swapper(w).swapOrUndo(files)
}

// filesOf leaves out the steps that change nothing.
func (w setWriter) filesOf(steps []replica.Step) (files []*fileStep) {
	for i, t := range w.members {
		f, record := &fileStep{t: t, Step: steps[i]}, t.record()
		if f.Action == replica.Write || f.Action == replica.Refill {
			f.replaces = t.inSlot() != f.Version.Hash
		}
		switch {
		case f.replaces:
			f.Action = replica.Write
		case f.Action == replica.Refill, f.Action == replica.Write && f.Version.Deleted && record.Last == 0:
			f.Action = replica.Adopt
		}
		learnt := !record.Links.Equal(w.index.groups.Links(t.name)) && !t.view().unused()
		if f.Action >= replica.Record || learnt || !f.State.Equal(record.State) {
			files = append(files, f)
		}
	}
	return files
}

func (w setWriter) checkContents(files []*fileStep) error {
	var lacking []string
	for _, f := range files {
		if f.Action < replica.Record || f.Version.Deleted {
			continue
		}
		stored, err := w.History.Has(f.Slot, f.Version.Hash)
		if err != nil {
			return err
		}
		if !stored {
			lacking = append(lacking, f.Slot)
		}
	}
	if len(lacking) > 0 {
		return lackingError{lacking}
	}
	return nil
}

// stage writes every temporary file, and checks that the game has left each slot alone.
func (w setWriter) stage(files []*fileStep) error {
	if err := w.checkDatabaseClosed(); err != nil {
		return err
	}
	onlyDeletes := !slices.ContainsFunc(files, func(f *fileStep) bool { return f.replaces && !f.Version.Deleted })
	kept, temps := 0, newTempWriter()
	for _, f := range files {
		if f.Action != replica.Write || temps.hasFailed() {
			continue
		}
		t := f.t
		if err := w.stageOne(f, temps); err != nil {
			return temps.wait(fmt.Errorf("%s: %w", t.path, err))
		}
		// A removed file or a database would leave backups that no slot is beside, more with each save.
		f.backs = f.replaces && t.settings.Bak && slot.HasRoomFor(t.path, slot.BackupSuffix) && t.file != nil &&
			t.record().Disk.Damage == "" && (onlyDeletes || !f.Version.Deleted) && !w.index.groups.InDatabase(t.name)
		if t.file != nil {
			kept += len(t.file.Data)
		}
		if kept > keptInMemory {
			t.file = nil
		}
	}
	return temps.wait(nil)
}

func (w setWriter) stageOne(f *fileStep, temps *tempWriter) error {
	t := f.t
	refreshInTurn(t)
	if found := t.found; found != nil {
		t.found = nil
		if disk := t.record().Disk; !disk.Held || found.version.Hash != disk.Hash {
			t.member().noteChange()
			return slot.ErrChanged
		}
	}
	if t.unreadable != nil {
		return t.unreadable
	}
	data, err := f.load()
	if err != nil || !f.replaces {
		f.result.Stamp = t.record().Disk.Stamp
		return err
	}
	if t.file == nil {
		if err := t.renamer().joinDirectory(); err != nil {
			return err
		}
	}
	return temps.write(t.folder, slot.Write{
		Name: t.path, Writer: WriterName, Data: data, Delete: f.Version.Deleted, Previous: t.file,
	})
}

// load returns the content that is to be written, and notes what it is.
func (f *fileStep) load() ([]byte, error) {
	if f.Version.Deleted {
		return nil, nil
	}
	data, err := f.t.reader.Load(f.Slot, f.Version.Hash)
	if errors.Is(err, history.ErrDamaged) || errors.Is(err, history.ErrNotFound) {
		return nil, lackingError{[]string{f.Slot}}
	}
	f.Version.Size, f.verdict = int64(len(data)), format.Check(data, f.t.settings.Layers)
	if f.State.Head.Hash == f.Version.Hash { // The size in a peer's list is only its word.
		f.State.Head.Size = f.Version.Size
	}
	return data, err
}

// checkDatabaseClosed fails while a program uses a LevelDB of the set, even if it has none of the changed files open.
func (w setWriter) checkDatabaseClosed() error {
	for _, t := range w.members {
		disk := t.record().Disk
		if path.Base(t.name) == sets.DatabaseLock && w.index.groups.InDatabase(t.name) && disk.Present() &&
			t.folder.InUse(t.path, disk.Stamp) {
			return fmt.Errorf("%s: %w", t.path, slot.ErrChanged)
		}
	}
	return nil
}

// intend records every step before the first file is swapped, so that a crash can be rolled forward.
func (w setWriter) intend(files []*fileStep) error {
	save := w.nextSave()
	changes := make([]slotChange, len(files))
	for i, f := range files {
		c := history.Change{Record: f.t.record()}
		c.Record.Intent = &history.Intent{
			Version: f.Version, State: f.State, Save: save, FromPeer: f.Answer, NoFile: f.Action != replica.Write,
		}
		f.backs = f.backs && f.t.writer().recordBackup(&c)
		changes[i] = slotChange{f.t, c}
	}
	return w.commitAll(changes...)
}

func discardStaged(files []*fileStep) (err error) {
	for _, f := range files {
		if f.replaces && !f.result.Swapped {
			err = errors.Join(err, f.t.writer().discard(slot.Temp(WriterName, f.t.path)))
		}
	}
	return err
}
