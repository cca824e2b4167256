package saves

import (
	"errors"
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// finishIntents settles each write that was begun and not recorded as ended.
func (s swapper) finishIntents() {
	bySave := map[int64][]*fileStep{}
	var order []int64
	for _, t := range s.members {
		intent := t.record().Intent
		if !intent.InSet() || t.folder == nil {
			continue
		}
		f := &fileStep{t: t, Step: replica.Step{
			Slot: t.name, Action: replica.Write, Version: intent.Version, State: intent.State, Answer: intent.FromPeer,
			Stored: true,
		}}
		if intent.NoFile {
			f.Action = replica.Adopt
		}
		if bySave[intent.Save] == nil {
			order = append(order, intent.Save)
		}
		bySave[intent.Save] = append(bySave[intent.Save], f)
	}
	for _, save := range order {
		files := bySave[save]
		files[0].t.warn(s.resume(files))
	}
}

// resume rolls a write forward. If the game has saved since, the files are its own, and stay as they are.
func (s swapper) resume(files []*fileStep) error {
	played := false
	for _, f := range files {
		if f.Action != replica.Write {
			continue
		}
		t, old := f.t, f.t.record().Disk
		if !old.Present() {
			old.Hash = envelope.Hash{}
		}
		onDisk, err := t.reread()
		if err == nil {
			_, err = t.writer().keepUnseen(onDisk)
		}
		if err != nil {
			return s.stuck(files, err)
		}
		f.State = t.record().Intent.State
		f.replaces = old.Hash != f.Version.Hash
		f.result.Swapped = f.replaces && onDisk == f.Version.Hash
		if t.file != nil {
			f.result.Stamp = t.file.Stamp
		}
		t.file = nil
		played = played || onDisk != old.Hash && onDisk != f.Version.Hash
	}
	if played || !slices.ContainsFunc(files, func(f *fileStep) bool { return f.result.Swapped }) {
		return s.stuck(files, s.dropIntents(files))
	}
	if err := restage(files); err != nil {
		return errors.Join(err, s.stuck(files, s.undo(files)))
	}
	return s.swapOrUndo(files)
}

// restage writes the temporary files that are still needed again, and discards the others.
func restage(files []*fileStep) error {
	for _, f := range files {
		if f.Action != replica.Write {
			continue
		}
		t := f.t
		data, err := f.load()
		if err == nil {
			err = t.writer().discard(slot.Temp(WriterName, t.path))
		}
		if err == nil && f.replaces && !f.result.Swapped {
			if _, err = t.reread(); err == nil {
				err = t.folder.Stage(slot.Write{
					Name: t.path, Writer: WriterName, Data: data, Delete: f.Version.Deleted, Previous: t.file,
				})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
