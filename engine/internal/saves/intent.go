package saves

import (
	"errors"
	"io/fs"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// finishIntent settles a write that was begun and not recorded as ended. If the slot has what was
// to be written, the swap happened, and it must not be taken for the game's own save.
func (t writer) finishIntent(onDisk envelope.Hash) error {
	intent, temp := t.record().Intent, slot.Temp(WriterName, t.record().File(t.name))
	if onDisk != intent.Version.Hash {
		c := history.Change{Record: t.record()}
		c.Record.Intent = nil
		return t.commit(c)
	}
	// Were a power cut to undo a swap that history has, the old save would pass for a new one.
	if err := t.folder.SyncName(t.path); err != nil {
		return err
	}
	step := replica.Step{Slot: t.name, Action: replica.Write, Version: intent.Version, State: intent.State}
	var result slot.Result
	if t.file != nil {
		step.Data, result.Stamp = t.file.Data, t.file.Stamp
	}
	displaced, err := t.folder.Read(temp, t.settings.MaxFileSize.Bytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if hash := envelope.Sum(displaced.Data); err == nil && hash != t.record().Disk.Hash && hash != onDisk {
		result.Displaced = &displaced
	}
	if step, err = t.written(step, result); err != nil {
		return err
	}
	t.offer(step)
	t.setWriteProblem("")
	if err := t.folder.Discard(temp); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// NeededTemp returns the temporary file that an unfinished write to the slot may still need, or "".
func (v *View) NeededTemp() string {
	if v.Record.Intent == nil {
		return ""
	}
	return slot.Temp(WriterName, v.Record.File(v.Name))
}
