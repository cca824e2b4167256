package engine

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/whole"
	"savescope/engine/memory"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// waiting is a file that differs from its record and has not yet been judged finished. It is never changed.
type waiting struct {
	since, changed time.Time
	stamp          slot.Stamp
	hash           envelope.Hash // zero while the file is absent
	why            string
}

// held is a locked slot, and what was in it when it was looked at.
type held struct {
	n *Node
	*tracked
	setup      *setup
	folder     *slot.Folder
	path       string // of its file, which may be spelled in another way than its name
	generation int
	file       *slot.File // nil if there is none
	inUse      bool       // the game has it open, as far as that was asked
	unreadable error
	laps       timeline // of this hold
	turnedAway bool     // this hold ended with a peer being told to wait
	endTurn    func()   // lets the next large file be read
}

// work looks at the slots in the queue.
func (n *Node) work() {
	for name, ok := n.queue.next(); ok; name, ok = n.queue.next() {
		started := time.Now()
		// A name that is no longer admitted has been reported by the scan.
		if h, err := n.hold(name); err == nil {
			unfinished := h.waiting != nil
			if h.Release(); unfinished { // leave the game half the time, while it writes a large file
				time.Sleep(min(time.Since(started), time.Second))
			}
		}
		if n.queue.done(name); n.brief() {
			n.journal.touch()
		}
	}
}

// hold locks a slot and brings its record up to date with the disk.
func (n *Node) hold(name string) (*held, error) {
	t, err := n.acquire(name)
	if err != nil {
		return nil, err
	}
	h := &held{n: n, tracked: t, setup: n.setup.Load(), laps: startTimeline()}
	h.folder, h.generation = n.currentFolder()
	h.path = n.roster.spellings.of(t.name)
	h.endTurn = memory.FileTurn(h.sizeToRead())
	h.unreadable = h.look()
	problem := ""
	switch {
	case errors.Is(h.unreadable, slot.ErrFolderGone):
		h.stopWaiting()
		n.requestScan()
	case errors.Is(h.unreadable, slot.ErrLocked):
		h.wait(h.observe(envelope.Hash{}, slot.File{Unsteady: true}), whole.Ruling{Wait: whole.ShortQuiet, Why: h.unreadable.Error()})
		h.unreadable = slot.ErrChanged
	case errors.Is(h.unreadable, errLog):
		h.n.roster.bursts.drop(t, len(t.burst))
		h.stopWaiting()
	case errors.Is(h.unreadable, slot.ErrTooLarge):
		h.unreadable = fmt.Errorf("not synced: it is larger than max_file_size (%s)", h.setup.MaxFileSize)
		fallthrough
	case h.unreadable != nil:
		h.stopWaiting()
		problem = h.unreadable.Error()
	}
	h.report(&t.readProblem, problem)
	if h.laps.hash.IsZero() { // nothing came of the look, so it is all one stage of whatever follows
		h.laps.stages, h.laps.ended = nil, h.laps.started
	} else {
		h.laps = startTimeline()
	}
	h.laps.lap("read old", 0)
	return h, nil
}

// sizeToRead returns the size of the slot's file, or 0 if it is not going to be read. The look then reports why.
func (h *held) sizeToRead() int64 {
	if h.folder == nil {
		return 0
	}
	entry, err := h.folder.Stat(h.path)
	if err != nil || entry.Stamp.Size > h.setup.MaxFileSize.Bytes {
		return 0
	}
	return entry.Stamp.Size
}

// Release implements replica.Held.
func (h *held) Release() {
	h.endTurn()
	ready := h.keptBusy && h.waiting == nil && !h.inUse && !h.turnedAway
	if ready {
		h.n.change(func() { h.keptBusy = false })
	}
	h.n.release(h.tracked)
	if ready {
		h.n.manager.Ready(h.name)
	}
}

// report sets one of the slot's problems, and emits it if it is news.
func (h *held) report(field *string, problem string) {
	if *field != problem {
		h.n.change(func() { *field = problem })
		if problem != "" {
			h.n.emit(api.Event{Kind: api.KindError, Slot: h.name, Message: problem})
		}
	}
}

// look reads the slot, and records it if it has changed and is finished.
func (h *held) look() error {
	h.n.mu.Lock()
	first := !h.settled
	h.settled = true
	h.n.mu.Unlock()
	if h.folder == nil {
		return slot.ErrFolderGone
	}
	h.followRename()
	h.n.warn(h.name, h.removeUnwantedBackup())
	if err := h.skipLongLog(); err != nil {
		return err
	}
	known, cached := h.n.store.Cached(h.name, h.record.Disk.Hash)
	file, err := h.folder.Reread(h.path, h.setup.MaxFileSize.Bytes, known)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, slot.ErrDirectory) && h.record.Last > 0 {
		return h.absent()
	} else if err != nil {
		return err
	}
	h.file, h.inUse = &file, h.keptBusy && h.folder.InUse(h.path, file.Stamp)
	h.laps.lap("read", len(file.Data))
	if h.record.Intent != nil {
		if err := h.finishIntent(envelope.Sum(file.Data)); err != nil {
			return err
		}
		cached = false // it was for the record as it stood
	}
	stands := h.setup.stands(h.name, h.record) && !file.Unsteady
	stands = stands && !h.heldInError(file.Data)
	if stands && len(h.burst) == 0 && cached && bytes.Equal(known, file.Data) {
		return h.unchanged()
	}
	if stands && len(h.burst) == 0 && file.Stamp == h.record.Disk.Stamp && envelope.Sum(file.Data) == h.record.Disk.Hash {
		return h.unchanged()
	}
	if h.isLog(file.Data) {
		return h.leaveOutLog(file)
	}
	h.n.roster.leftOut.removeLog(h.path)
	s := h.study(file.Data)
	h.dropStageOf(s)
	if stands && len(h.burst) == 0 && s.version.Hash == h.record.Disk.Hash {
		return h.unchanged()
	}
	return h.recordIfFinished(s, first)
}

// recordIfFinished applies the whole-save rule to a file that differs from its record.
func (h *held) recordIfFinished(s studied, first bool) error {
	file := *h.file
	w, now := h.observe(s.version.Hash, file), time.Now()
	if h.waiting == nil || h.waiting.hash != w.hash {
		h.n.gameSaves.note(h.name, file.Stamp.Touched())
	}
	if touched := file.Stamp.Touched(); first && !file.Unsteady && touched.Before(now) {
		w.changed = touched // it has been quiet since before the node started
	}
	if now.Sub(w.changed) >= whole.ShortQuiet { // no sooner: the answer changes nothing, and the game may be about to open it
		h.inUse = h.folder.InUse(h.path, file.Stamp)
	}
	sight := whole.Sight{
		Verdict: s.verdict, Size: s.version.Size, Writer: h.inUse, Unsteady: file.Unsteady, Torn: file.Torn,
		Quiet: now.Sub(w.changed), Waited: now.Sub(w.since), NeverHold: h.setup.neverHolds(h.name),
		MayShrink: h.record.Disk.Shrunk || h.record.Disk.Missing,
	}
	ruling := whole.Rule(h.record.Good, sight)
	if ruling.Wait == 0 {
		s.version.Damage, s.shrunk = ruling.Damage, ruling.Shrunk
		return h.recordLocal(s)
	}
	lookAgain, err := h.joinBurst(s, sight)
	if lookAgain > 0 {
		ruling.Wait = min(ruling.Wait, lookAgain)
	}
	h.wait(w, ruling)
	return err
}

// stands reports whether what is recorded of a slot's file needs no second look under this config.
func (s *setup) stands(name string, r history.Record) bool {
	if r.Disk.Damage != "" {
		return !s.neverHolds(name)
	}
	return r.Disk.Hash == r.State.Head.Hash || s.sync.Mode.Passive()
}

// studied is a file's hash, its verdict and its delta from the last version.
type studied struct {
	data    []byte
	stamp   slot.Stamp
	version replica.Version
	verdict format.Verdict
	patch   replica.Patch
	shrunk  bool // it is damaged, going by its size alone
}

// study does its three jobs at once: they are independent, and all on the way to the peer.
func (h *held) study(data []byte) studied {
	s := studied{data: data, stamp: h.file.Stamp}
	var wg sync.WaitGroup
	hashing := timeline{started: h.laps.started, ended: h.laps.ended}
	diffing := hashing
	wg.Go(func() {
		s.version = replica.Describe(data, h.n.opts.Clock.Now())
		hashing.lap("hash", 0)
	})
	base, codec := h.record.State.Head.Hash, h.setup.sync.Codec
	if known, ok := h.n.store.Cached(h.name, base); ok {
		wg.Go(func() {
			if patch, ok := codec.Diff(known, data); ok {
				s.patch = replica.Patch{Base: base, Encoding: codec.Name(), Bytes: patch}
			}
			diffing.lap("delta", len(s.patch.Bytes))
		})
	}
	s.verdict = h.judge(data)
	h.laps.lap("unwrap", 0)
	wg.Wait()
	h.laps.stages, h.laps.ended = slices.Concat(h.laps.stages, hashing.stages, diffing.stages), time.Now()
	return s
}

// observe carries over how long the file has been different, and how long it has been as it is now.
func (h *held) observe(hash envelope.Hash, file slot.File) waiting {
	now := time.Now()
	w := waiting{since: now, changed: now, stamp: file.Stamp, hash: hash}
	if old := h.waiting; old != nil {
		if w.since = old.since; old.hash == hash && old.stamp == file.Stamp && !file.Unsteady {
			w.changed = old.changed
		}
	}
	return w
}

func (h *held) wait(w waiting, ruling whole.Ruling) {
	w.why = ruling.Why
	h.n.change(func() { h.waiting = &w })
	if h.timer != nil {
		h.timer.Stop()
	}
	// Closing a file gives no event, so a writer is asked after again and again.
	wait := ruling.Wait
	if h.inUse && !h.file.Torn {
		wait = min(wait, whole.ShortQuiet)
	}
	queue, name := h.n.queue, h.name
	h.timer = time.AfterFunc(wait, func() { queue.add(name, true) })
}

func (h *held) stopWaiting() {
	if h.waiting != nil {
		h.timer.Stop()
		h.n.change(func() { h.waiting = nil })
	}
}

// unchanged notes that the file is the recorded one, though it may have been touched, or away.
func (h *held) unchanged() error {
	r := h.record
	if h.file.Stamp.Modified != r.Disk.Stamp.Modified { // the game has saved the same bytes again
		h.n.gameSaves.note(h.name, h.file.Stamp.Touched())
	}
	r.Disk.Stamp, r.Disk.Missing, r.Disk.ByGame = h.file.Stamp, false, false
	if r.Disk.Hash == r.State.Head.Hash {
		r.Generation = h.generation
	}
	respelled := r.File(h.name) != h.path || r.Twin != h.currentTwin()
	if r.Disk != h.record.Disk || r.Generation != h.record.Generation || respelled {
		if err := h.commit(history.Change{Record: r}); err != nil {
			return err
		}
	}
	h.goneAtStart.Store(false)
	h.n.roster.leftOut.removeLog(h.path)
	h.stopWaiting()
	return h.n.withholder().release(h.name, r.Disk.Hash)
}

// absent gives a game that deletes and renames while saving time to finish.
func (h *held) absent() error {
	if h.record.Intent != nil {
		if err := h.finishIntent(envelope.Hash{}); err != nil {
			return err
		}
	}
	if !h.record.Disk.Present() {
		h.n.roster.bursts.drop(h.tracked, len(h.burst)) // it was a file that the game uses only while it saves
		h.stopWaiting()
		return h.recordFoldersGone()
	}
	// For as long as the game writes its next save beside the slot, the absence does not count.
	w := h.observe(envelope.Hash{}, slot.File{Stamp: h.nextSaveStamp()})
	if left := whole.Absence - time.Since(w.changed); left > 0 {
		h.wait(w, whole.Ruling{Wait: left, Why: "the file is away"})
		return nil
	}
	if renamed, err := h.findRenamed(); err != nil {
		return err
	} else if renamed {
		h.wait(w, whole.Ruling{Wait: whole.ShortQuiet, Why: "the file was renamed"})
		return nil
	}
	if err := h.setBurstAside(); err != nil {
		return err
	}
	return h.recordAbsence(!h.goneAtStart.Load() && h.n.gameSaves.savedAnother(h.name, w.changed))
}
