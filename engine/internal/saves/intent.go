package saves

import (
	"errors"
	"io/fs"

	"savescope/engine/envelope"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// finishIntent settles a write that was begun and not recorded as ended. If the slot has what was
// to be written, the swap happened, and it must not be taken for the game's own save.
func (t writer) finishIntent(onDisk envelope.Hash) error {
	intent, temp := t.record().Intent, t.view().NeededTemp()
	unseen, err := t.unseenContent(temp, onDisk)
	if err != nil {
		return err
	}
	if onDisk != intent.Version.Hash {
		return t.dropIntent(temp, unseen)
	}
	// Were a power cut to undo a swap that history has, the old save would pass for a new one.
	if err := t.folder.SyncName(t.path); err != nil {
		return err
	}
	step := replica.Step{Slot: t.name, Action: replica.Write, Version: intent.Version, State: intent.State}
	result := slot.Result{Displaced: unseen}
	if t.file != nil {
		step.Data, result.Stamp = t.file.Data, t.file.Stamp
	}
	if step, err = t.written(step, result); err != nil {
		return err
	}
	t.offer(step)
	t.setWriteProblem("")
	return t.discard(temp)
}

// unseenContent returns the temporary file, or nil if there is none or it has what the slot has or had.
func (t writer) unseenContent(temp string, onDisk envelope.Hash) (*slot.File, error) {
	file, err := t.folder.Read(temp, t.settings.MaxFileSize.Bytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if hash := envelope.Sum(file.Data); hash == t.record().Disk.Hash || hash == onDisk {
		return nil, nil
	}
	return &file, nil
}

// dropIntent gives up a write whose version is not in the slot. Either the swap never happened, or the game has saved
// since. In the second case the swap may have displaced a save that only the temporary file has.
func (t writer) dropIntent(temp string, unseen *slot.File) error {
	step := replica.Step{Slot: t.name, State: t.record().State}
	if unseen == nil || t.isIntendedCopy(unseen.Data) {
		return t.commit(t.newChange(step))
	}
	step.Action, step.Data = replica.Record, unseen.Data
	step, displaced := t.reconciler.Displace(step, t.judge().describe(*unseen))
	step.Version = displaced
	if _, err := t.makeDurable(step); err != nil {
		return err
	}
	t.offer(step)
	return t.discard(temp)
}

// isIntendedCopy reports whether content is the node's own copy of what it meant to write. A crash can have cut that
// short, and a power cut can have left zeros in it.
func (t writer) isIntendedCopy(data []byte) bool {
	v := t.record().Intent.Version
	if v.Deleted {
		return false
	}
	intended, err := t.History.Load(t.name, v.Hash)
	t.warn(err)
	if len(data) > len(intended) {
		return false
	}
	for i, b := range data {
		if b != 0 && b != intended[i] {
			return false
		}
	}
	return true
}

func (t writer) discard(temp string) error {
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
