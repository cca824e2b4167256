package saves

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"time"

	"savescope/engine/history"
	"savescope/engine/internal/sets"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// finding is how the file of a slot in a set differs from its record.
type finding struct {
	analysis
	absent     bool
	movedAside bool // The game has left its next save beside the absent file.
	backedUp   bool // The game has renamed the absent file to a backup.
	wait       Wait
	decision   whole.Decision
	stillHeld  bool // It has a version already, which waits for its set to be sound.
	unsteady   bool

	// What makes it a version, once that has been worked out.
	change history.Change
	step   replica.Step
}

// setRecorder makes one save of all that the game has done to a set's files.
type setRecorder struct {
	*set
	force bool // The files are taken as they are, even if unfinished or damaged.
}

// record leaves each changed slot waiting if the save cannot be recorded yet.
func (r setRecorder) record() {
	pace := r.index.groups.Pace(r.members[0].name)
	halfWritten := func(t *txn) bool { return t.record().Intent.InSet() }
	if pace == nil || r.members[0].folder == nil || slices.ContainsFunc(r.members, halfWritten) {
		return
	}
	if timing := pace.Timing(time.Now()); timing.Left > 0 && !r.force && r.notReady() != nil {
		return
	}
	before, err := r.list()
	changed := r.read(before, pace)
	wait, why := r.unfinished(changed, pace)
	if wait == 0 && len(changed) > 0 {
		wait, why = r.stillPrepared(before, changed)
	}
	if err == nil && wait == 0 && len(changed) > 0 {
		wait, why, err = r.unsteady(before, pace)
	}
	inConflict := func(t *txn) bool { return len(t.record().State.Rivals) > 0 }
	if err == nil && wait == 0 && (len(changed) > 0 || slices.ContainsFunc(r.members, inConflict)) {
		err = r.commit(changed)
	}
	if err != nil {
		wait, why = whole.LongQuiet, "its set cannot be recorded"
	}
	if wait > 0 {
		r.putOff(changed, pace, wait, why, err)
		return
	}
	pace.Saved()
	for _, t := range r.members {
		t.noteReady()
	}
}

// listing has the stamps of the files in a set's directories, by name.
type listing map[string]slot.Stamp

func (r setRecorder) list() (listing, error) {
	files, listed := listing{}, map[string]bool{}
	for _, t := range r.members {
		dir := path.Dir(t.path)
		if listed[dir] {
			continue
		}
		listed[dir] = true
		entries, err := t.folder.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, slot.ErrFolderGone) {
			return files, err
		}
		for _, e := range entries {
			if !e.Dir && !e.Special {
				files[e.Name] = e.Stamp
			}
		}
	}
	return files, nil
}

// read refreshes the slots that may have changed, and returns those that have.
func (r setRecorder) read(files listing, pace *sets.Pace) (changed []*txn) {
	kept := 0
	for _, t := range r.members {
		v := t.view()
		stamp, present := files[t.path]
		disk := v.Record.Disk
		if v.Wait == nil && v.ReadProblem == "" && !disk.Held && (disk.Damage == "" || !r.force) &&
			present == disk.Present() && (!present || stamp == disk.Stamp) {
			continue
		}
		r.refresh(t)
		f := t.found
		if f == nil {
			continue
		}
		f.stillHeld = disk.Held && f.version.Hash == disk.Hash
		if f.stillHeld {
			f.decision = whole.Decision{}
		} else if v.Wait == nil || f.wait.changed.After(v.Wait.changed) {
			pace.Changed(time.Now())
		} else {
			pace.Include(f.wait.changed)
		}
		changed = append(changed, t)
		r.describe(t)
		kept += len(f.data)
		if kept > keptInMemory {
			r.letGo(t)
		}
	}
	return changed
}

func (r setRecorder) refresh(t *txn) {
	refreshInTurn(t)
	if r.force && t.found == nil && t.file != nil && t.record().Disk.Damage != "" {
		t.found = &finding{analysis: t.recorder().analyze()}
	}
	t.file = nil
}

// describe works out the version that a finished file would be.
func (r setRecorder) describe(t *txn) {
	f := t.found
	// A LevelDB keeps its files open, starts them afresh, and checks each record in them itself.
	if r.force || r.index.groups.InDatabase(t.name) {
		f.decision = whole.Decision{}
	}
	if !f.absent && f.decision.Wait == 0 {
		if !f.wait.changed.IsZero() { // It was saved before it became quiet.
			f.version.Saved -= time.Since(f.wait.changed).Microseconds()
		}
		f.version.Damage, f.shrunk = f.decision.Damage, f.decision.Shrunk
		f.change, f.step = t.recorder().describeSave(f.analysis)
	}
}

// letGo has history keep a finished file's content in place of memory.
func (r setRecorder) letGo(t *txn) {
	f := t.found
	if f.decision.Wait == 0 && !f.absent {
		if _, err := t.writer().carryOut(t.reconciler.Stage(t.name, f.version, f.data)); err != nil {
			f.decision = whole.Decision{Wait: whole.LongQuiet, Why: err.Error()}
		}
		f.change.Contents = []history.Content{{Hash: f.version.Hash, Stored: true}}
	}
	f.data, f.step.Data = nil, nil
}

// unfinished returns how much longer the changes have to wait, and why.
func (r setRecorder) unfinished(changed []*txn, pace *sets.Pace) (wait time.Duration, why string) {
	if r.force {
		return 0, ""
	}
	longer := func(other time.Duration, because string) {
		if other > wait {
			wait, why = other, because
		}
	}
	if len(changed) > 0 {
		longer(pace.Timing(time.Now()).Left, whyWaitsForSet)
	}
	span := spanOf(changed)
	for _, t := range r.members {
		f := t.found
		switch {
		case f == nil && t.view().Wait != nil:
			longer(whole.ShortQuiet, t.path+": "+t.view().Wait.Why)
		case f == nil:
		// With no new file in its place, one that has gone may be about to be written again.
		case f.absent && (!span.hasRemoved(t) || !span.adds && !r.index.groups.InDatabase(t.name)):
			longer(whole.Absence-time.Since(f.wait.changed), t.path+" is away")
		case t.inUse && f.decision.Wait > 0: // Closing a file gives no event.
			longer(min(f.decision.Wait, whole.ShortQuiet), t.path+": "+f.decision.Why)
		default:
			longer(f.decision.Wait, t.path+": "+f.decision.Why)
		}
	}
	return wait, why
}

// stillPrepared returns how long to wait for a temporary file that may become a part of this save. At the top of the
// folder, where other saves are written too, that must be named after one of the set's files.
func (r setRecorder) stillPrepared(files listing, changed []*txn) (time.Duration, string) {
	overdue := func(t *txn) bool { return !t.found.stillHeld && time.Since(t.found.wait.since) >= whole.NeverQuiet }
	if r.force || slices.ContainsFunc(changed, overdue) {
		return 0, ""
	}
	for name, stamp := range files {
		isOwner := func(t *txn) bool { return sets.Stem(t.path) == sets.Stem(name) }
		if !sets.IsGamesTemp(name) || path.Dir(name) == "." && !slices.ContainsFunc(r.members, isOwner) {
			continue
		}
		quiet, seen := r.index.temps.Quiet(name, time.Now())
		if !seen { // It gave no event, so its own time has to do.
			quiet = time.Since(stamp.Touched()).Abs()
		}
		if quiet < sets.Quiet || quiet < whole.LongQuiet && r.members[0].folder.InUse(name, stamp) {
			return max(sets.Quiet-quiet, whole.ShortQuiet), "the game is writing " + name
		}
	}
	return 0, ""
}

// unsteady lists the directories again. The files that were read are one save only if nothing has changed meanwhile.
// Two things may grow: the files of a LevelDB, while those that name them stay the same, and in a set that is overdue
// one file, such as a journal.
func (r setRecorder) unsteady(before listing, pace *sets.Pace) (time.Duration, string, error) {
	after, err := r.list()
	if err != nil || r.force {
		return 0, "", err
	}
	overdue, grown, steady := pace.Timing(time.Now()).Overdue, 0, true
	for _, t := range r.members {
		was, now := before[t.path], after[t.path]
		database := r.index.groups.InDatabase(t.name)
		switch onlyGrew := now.Inode == was.Inode && now.Size > was.Size; {
		case was == now && (t.found == nil || !t.found.unsteady || database):
		case database && onlyGrew && !sets.NamesDatabaseFiles(t.name):
		case overdue && onlyGrew && !database:
			grown++
		default:
			steady = false
		}
	}
	if steady && grown <= 1 && !r.hasStrangers(before) && !r.hasStrangers(after) {
		return 0, "", nil
	}
	pace.Changed(time.Now())
	return soon, whyWaitsForSet, nil
}

// hasStrangers reports whether a LevelDB folder has a file that is not yet in the set, and has it added.
func (r setRecorder) hasStrangers(files listing) (found bool) {
	databases := map[string]bool{}
	for _, t := range r.members {
		if r.index.groups.InDatabase(t.name) {
			databases[path.Dir(t.path)] = true
		}
	}
	for name := range files {
		if !databases[path.Dir(name)] || r.byName[r.index.Slot(name)] != nil || r.Neighbours.WhyLeftOut(name) != "" {
			continue
		}
		if v, err := r.index.Admit(name); err == nil && r.index.groups.Has(v.Name) {
			found = true
			r.result.Rechecks = append(r.result.Rechecks, Recheck{Slot: v.Name})
		}
	}
	return found
}

func (r setRecorder) putOff(changed []*txn, pace *sets.Pace, wait time.Duration, why string, err error) {
	pace.PutOff(time.Now(), wait)
	for _, t := range changed {
		if t.found == nil {
			continue
		}
		refresher{t}.wait(t.found.wait, wait, why)
		if err != nil {
			t.setWriteProblem(fmt.Sprintf("%s: %v", why, err))
		}
	}
	for _, t := range r.members {
		t.found = nil
	}
	if len(changed) == 0 {
		r.result.Rechecks = append(r.result.Rechecks, Recheck{Slot: r.members[0].name, After: wait})
	}
}
