package simulation

import (
	"bytes"
	"errors"
	"time"

	"savescope/engine/slot"
)

// Replace goes through the stages of slot.Folder.Replace on a system that can exchange two names.
func (f folder) Replace(w slot.Write) (slot.Result, error) {
	r := &replacement{folder: f, write: w, temp: slot.Temp(w.Writer, w.Name)}
	r.inSet = w.Unsynced
	if !r.inSet {
		f.files.remove(r.temp) // The real one writes over it.
	}
	err := r.run()
	if r.inSet && !r.result.Swapped {
		r.tidy()
	}
	return r.result, err
}

// Stage follows slot.Folder.Stage.
func (f folder) Stage(w slot.Write) error {
	r := &replacement{folder: f, write: w, temp: slot.Temp(w.Writer, w.Name), inSet: true}
	if err := r.checkUnchanged(); err != nil || w.Delete {
		return err
	}
	err := r.writeTemp()
	if err != nil {
		r.tidy()
	}
	return err
}

// replacement is a Replace in progress.
type replacement struct {
	folder
	write  slot.Write
	temp   string
	inSet  bool
	result slot.Result
}

// tidy removes the temporary file after a failure that the process has outlived.
func (r *replacement) tidy() {
	if !r.faults.hasCrashed() {
		r.files.remove(r.temp)
	}
}

// begin returns the error of a stage that fails.
func (r *replacement) begin(stage slot.Stage) error {
	if r.inSet {
		return r.setStep(r.write.Name)
	}
	if r.write.Before != nil {
		if err := r.write.Before(stage); err != nil {
			return err
		}
	}
	if r.faults.gameSavesBefore(stage) {
		r.events.gameSaves(r.write.Name)
	}
	return r.faults.beforeStage(stage)
}

func (r *replacement) run() error {
	if !r.write.Delete && !r.write.Staged {
		if err := r.writeTemp(); err != nil {
			return err
		}
	}
	if err := r.checkUnchanged(); err != nil {
		return err
	}
	if err := r.swap(); err != nil {
		return err
	}
	backupErr := r.keepDisplaced()
	if errors.Is(backupErr, errCrashed) {
		return backupErr
	}
	if !r.write.Unsynced {
		if err := r.begin(slot.StageSyncDir); err != nil {
			return errors.Join(backupErr, err)
		}
		r.files.syncDirOf(r.write.Name)
	}
	r.result.Durable = true
	return backupErr
}

// writeTemp leaves more of the file after each stage. For a slot by itself it leaves none, since those stages run
// beside the intent's commit.
func (r *replacement) writeTemp() error {
	data := r.write.Data
	lengths := []int{0, len(data) / 2, len(data), len(data)}
	for i, stage := range []slot.Stage{slot.StageCreate, slot.StageWrite, slot.StageSync, slot.StageVerify} {
		if err := r.begin(stage); err != nil {
			return err
		}
		if r.inSet {
			r.files.put(r.temp, r.events.newFile(data[:lengths[i]], time.Time{}))
		}
	}
	return nil
}

func (r *replacement) checkUnchanged() error {
	if err := r.begin(slot.StageLastLook); err != nil {
		return err
	}
	var read slot.Stamp
	if r.write.Previous != nil {
		read = r.write.Previous.Stamp
	}
	if now, present := r.files.get(r.write.Name); now.Stamp != read || present && r.faults.fileOpen() {
		return slot.ErrChanged
	}
	return nil
}

// swap leaves the slot's old file under the temporary name.
func (r *replacement) swap() error {
	if err := r.begin(slot.StageSwap); err != nil {
		return err
	}
	w := r.write
	displaced, present := r.files.get(w.Name)
	if present != (w.Previous != nil) {
		return slot.ErrChanged
	}
	if w.Staged && !w.Delete {
		staged, found := r.files.get(r.temp)
		if !found {
			return slot.ErrChanged
		}
		w.Data = staged.Data
	}
	r.events.swapping(w, displaced)
	var written file
	if !w.Delete {
		written = r.events.newFile(w.Data, w.Modified)
		written.byNode = true
	}
	r.files.exchange(w.Name, written)
	r.result.Swapped, r.result.Stamp = true, written.Stamp
	return nil
}

func (r *replacement) keepDisplaced() error {
	displaced, ok := r.files.get(r.temp)
	if !ok {
		return nil
	}
	previous := r.write.Previous
	if !bytes.Equal(displaced.Data, previous.Data) {
		r.result.Displaced = &displaced.File
	}
	err := r.begin(slot.StageBackup)
	if err == nil && r.write.Good {
		backup := r.events.newFile(previous.Data, time.Unix(0, previous.Stamp.Modified))
		r.files.put(r.write.Name+slot.BackupSuffix, backup)
		r.result.Backup = backup.Stamp
	}
	if r.result.Displaced == nil && !errors.Is(err, errCrashed) {
		r.files.remove(r.temp)
	}
	return err
}
