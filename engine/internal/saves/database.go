package saves

import (
	"errors"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/sqlitefile"
	"savescope/engine/internal/whole"
	"savescope/engine/slot"
)

// asRecorded gives a database the bytes of its recorded version if the two differ only in free pages, as they do after
// a transaction that did not commit. known is that version, or nil if it is not in memory.
func (t refresher) asRecorded(file slot.File, known []byte) slot.File {
	disk, good := t.record().Disk, t.record().Good
	if !file.Database || !disk.Present() || disk.Hash != good.Hash || good.Size != int64(len(file.Data)) {
		return file
	}
	if known == nil {
		var err error
		known, err = t.History.Load(t.name, disk.Hash)
		if !errors.Is(err, history.ErrDamaged) { // History reports that itself.
			t.warn(err)
		}
	}
	if sqlitefile.Equivalent(known, file.Data) {
		file.Data = known
	}
	return file
}

// awaitsCommit reports whether a database that may have changed is left for a later refresh. It comes before the
// analysis, since most readings of a busy database never become a version.
func (t refresher) awaitsCommit(first bool) bool {
	file := *t.file
	inSet := t.set != nil || t.index.groups.Pace(t.name) != nil // A set has its own pace.
	if !file.Database || (first || inSet) && !file.Unjournaled {
		return false
	}
	hash := envelope.Sum(file.Data)
	if disk := t.record().Disk; hash == disk.Hash && disk.Present() {
		return false
	}
	w := t.observe(hash, file)
	seen := whole.Observation{Quiet: time.Since(w.changed), Waited: time.Since(w.since)}
	decision := whole.DecideCommit(seen, file.Unjournaled)
	if decision.Wait == 0 {
		return false
	}
	if old := t.view().Wait; old == nil || old.Hash != hash {
		t.gameSaves.note(t.name, file.Stamp.Touched())
		if !first {
			stored, err := t.History.Has(t.name, hash)
			t.warn(err)
			t.member().learnFromSave(file.Stamp, hash, stored)
		}
	}
	if !t.member().waitsForSet(w) {
		t.wait(w, decision.Wait, decision.Why)
	}
	return true
}
