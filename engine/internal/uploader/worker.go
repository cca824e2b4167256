package uploader

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/envelope"
	"savescope/engine/history"
)

// progressDelay gathers the notes of what is uploaded into few writes. After a crash, those uploads are made again.
const progressDelay = 5 * time.Second

// worker works off one backlog.
type worker struct {
	Options
	backlog  *backlog
	bucket   Bucket
	uploaded chan struct{} // Signalled after each upload, so that progress is saved.
	reported string        // the failure that was emitted last; an outage is one event

	saving     sync.Mutex // Held while progress is written, so that older progress never replaces newer.
	savedCheck history.BucketCheck
}

func (w *worker) run(ctx context.Context) {
	reader := saveReader{store: w.Store, backlog: w.backlog, settings: w.Settings}
	lister := &lister{saveReader: reader, index: w.Index, bucket: w.bucket, events: w.Events}
	checker := &bucketChecker{
		saveReader: reader, index: w.Index, bucket: w.bucket, nodeID: w.NodeID, clock: w.Clock,
		emit: w.Events.Emit, changed: w.Events.Touch, save: w.saveProgress,
	}
	var helpers sync.WaitGroup
	helpers.Go(func() { w.saveProgressOften(ctx) })
	helpers.Go(func() { checker.run(ctx) })
	w.backlog.jobs.Run(ctx, func(job string) bool {
		if job == listsJob {
			return w.nextLists(ctx, lister)
		}
		return w.next(ctx, job)
	})
	helpers.Wait()
	w.saveProgress()
	w.bucket.Close()
}

func (w *worker) saveProgressOften(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.uploaded:
		}
		select {
		case <-ctx.Done():
		case <-time.After(progressDelay):
			w.saveProgress()
			w.Saved()
		}
	}
}

func (w *worker) saveProgress() {
	w.saving.Lock()
	defer w.saving.Unlock()
	unsaved, check := w.backlog.drainUnsaved()
	if listed := w.backlog.lists.drainUnsaved(); len(listed) > 0 {
		w.Events.Warn("", w.Store.Uploads.SetListed(w.backlog.destination, listed))
	}
	if len(unsaved) == 0 && check == w.savedCheck {
		return
	}
	w.savedCheck = check
	w.Events.Warn("", w.Store.Uploads.SetUploads(w.backlog.destination, unsaved, check))
}

// next uploads a slot's oldest version that is owed. It returns false if that should be tried again.
func (w *worker) next(ctx context.Context, slot string) bool {
	number := w.backlog.oldest(slot)
	if number == 0 {
		return true
	}
	switch err := w.put(ctx, slot, number); {
	case err == nil:
		w.backlog.finish(slot, number, "")
		w.report("")
		w.Events.Emit(api.Event{
			Kind: api.KindUpload, Slot: slot, Version: number, Message: fmt.Sprintf("@%d uploaded", number),
		})
		w.noteProgress()
	case ctx.Err() != nil:
	case errors.Is(err, history.ErrDamaged), errors.Is(err, history.ErrNotFound), errors.Is(err, cloud.ErrKeyTooLong):
		err = fmt.Errorf("@%d cannot be uploaded: %w", number, err)
		w.backlog.finish(slot, number, err.Error())
		w.Events.Warn(slot, err)
	default:
		if w.reported != err.Error() {
			w.report(err.Error())
			w.Events.Warn(slot, fmt.Errorf("@%d is not uploaded yet: %w", number, err))
		}
		w.backlog.edit(slot, func(s *uploadState) { s.failure, s.failed = err.Error(), w.Clock.Now().UnixMicro() })
		w.Events.Touch()
		return false
	}
	return true
}

// nextLists uploads the lists that are ready. It returns false if that should be tried again.
func (w *worker) nextLists(ctx context.Context, lister *lister) bool {
	uploaded, err := lister.listAll(ctx)
	defer w.Events.Touch()
	w.noteProgress()
	switch {
	case ctx.Err() != nil:
	case err != nil:
		if w.reported != err.Error() {
			w.report(err.Error())
			w.Events.Warn("", fmt.Errorf("the list of a save's files is not uploaded yet: %w", err))
		}
		w.backlog.lists.setFailure(err.Error())
		return false
	default:
		w.backlog.lists.setFailure("")
		if uploaded {
			w.report("")
		}
	}
	return true
}

func (w *worker) noteProgress() {
	select {
	case w.uploaded <- struct{}{}:
	default:
	}
}

// report notes how the last try went, for a status that is asked after the node has stopped.
func (w *worker) report(failure string) {
	var outage history.Outage
	w.reported = failure
	if failure != "" {
		outage = history.Outage{Destination: w.backlog.destination, Error: failure}
	}
	w.Events.Warn("", w.Meta.Update(func(stored *history.Meta) bool {
		changed := stored.Outage != outage
		stored.Outage = outage
		return changed
	}))
}

func (w *worker) put(ctx context.Context, slot string, number int) error {
	e, err := w.Store.Entry(slot, number)
	if err != nil {
		return err
	}
	file, cached := w.Store.Contents.Cached(slot, e.Version.Hash)
	if !cached {
		if file, err = w.Store.Contents.Reader(slot).Load(e.Version.Hash); err != nil {
			return err
		}
	}
	o := uploadOf(slot, e, w.Settings().Sync.Self)
	o.InSet = w.Index.Sets().InSet(slot)
	if err := w.bucket.Put(ctx, o, file); err != nil {
		return err
	}
	w.backlog.lists.noteUpload(slot, o.InSet)
	return nil
}

// uploadOf returns the object that a version is uploaded as. Its time comes from the entry alone, so a version that
// is uploaded again keeps its place among other nodes' saves.
func uploadOf(slot string, e history.Entry, self envelope.Origin) cloud.Object {
	when := e.Time
	// A .bak or a folder that was found late, or an upload that was fetched, must not pass for the newest save.
	if e.Role != history.InSlot || e.Number == 1 || e.Written && e.Version.Origin.ID == self.ID {
		when = min(when, e.Version.Saved)
	}
	return cloud.Object{
		Slot: slot, Time: time.UnixMicro(when), SHA256: e.Version.Hash, Size: e.Version.Size,
		NodeID: self.ID, Node: self.Name,
	}
}
