package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/history"
)

// cursorDelay gathers the notes of what is uploaded into few writes. After a crash, those uploads are made again.
const cursorDelay = 5 * time.Second

// bucket is where a node's uploads go.
type bucket interface {
	Put(ctx context.Context, o cloud.Object, file []byte) error
	FindMissing(ctx context.Context, objects []cloud.Object, missing func(cloud.Object)) (cloud.Check, error)
	Close()
}

// uploads is a node's background upload. Apart from its pointers, it belongs to whoever is configuring or closing the node.
type uploads struct {
	backlog atomic.Pointer[backlog]         // nil while uploads are off
	problem atomic.Pointer[api.CloudStatus] // set if they could not start
	config  config.Config                   // what they were started with
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// aimUploads starts, stops or redirects uploads to suit the config.
func (n *Node) aimUploads(c config.Config) {
	u := &n.uploads
	if c.Cloud == u.config.Cloud && c.Paused == u.config.Paused && slices.Equal(c.Ignore, u.config.Ignore) && slices.Equal(c.Include, u.config.Include) {
		return
	}
	u.stop()
	u.problem.Store(nil)
	if u.config = c; c.Cloud.Endpoint+c.Cloud.Bucket == "" {
		u.backlog.Store(nil)
		return
	}
	b := newBacklog(c.Cloud.String())
	bucket, err := n.openBucket(c.Cloud)
	if err != nil {
		u.backlog.Store(nil)
		u.problem.Store(&api.CloudStatus{Destination: b.destination, Error: err.Error()})
		return
	}
	u.backlog.Store(b)
	if err = b.load(n.store, n.slotsWithin("")); err != nil {
		u.problem.Store(&api.CloudStatus{Destination: b.destination, Error: err.Error()})
	}
	if outage := n.lastOutage(); n.brief() && outage.Destination == b.destination {
		b.blame(outage.Error)
	}
	if err != nil || n.brief() || c.Paused {
		bucket.Close()
		return
	}
	var ctx context.Context
	ctx, u.cancel = context.WithCancel(n.ctx)
	w := &uploader{n: n, backlog: b, bucket: bucket, moved: make(chan struct{}, 1), savedCheck: b.lastCheck()}
	b.awaitCheck()
	u.running.Go(func() { w.run(ctx) })
}

func (n *Node) lastOutage() history.Outage {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.meta.Outage
}

func (n *Node) openBucket(c cloud.Config) (bucket, error) {
	b, err := cloud.Open(c)
	if err == nil && n.opts.bucket != nil {
		return n.opts.bucket, nil
	}
	return b, err
}

// status is nil for a node with no bucket.
func (u *uploads) status() *api.CloudStatus {
	return cmp.Or(u.problem.Load(), u.backlog.Load().status())
}

// uploading reports whether uploads, or the first check of the bucket, are under way and going well.
func (n *Node) uploading() bool {
	status := n.uploads.status()
	if status == nil || n.brief() || n.setup.Load().Paused {
		return false
	}
	return (status.Waiting > 0 || status.Checking) && status.Error == ""
}

func (u *uploads) stop() {
	if u.cancel != nil {
		u.cancel()
	}
	u.running.Wait()
}

// uploader works off one backlog.
type uploader struct {
	n        *Node
	backlog  *backlog
	bucket   bucket
	moved    chan struct{} // a cursor has
	reported string        // the failure that was emitted last; an outage is one event

	saving     sync.Mutex // Held while progress is written, so that older progress never replaces newer.
	savedCheck history.BucketCheck
}

func (w *uploader) run(ctx context.Context) {
	checker := &bucketChecker{
		store: w.n.store, backlog: w.backlog, bucket: w.bucket, nodeID: w.n.opts.ID, clock: w.n.opts.Clock,
		emit: w.n.emit, changed: w.n.journal.touch, save: w.saveProgress,
	}
	var helpers sync.WaitGroup
	helpers.Go(func() { w.keepCursors(ctx) })
	helpers.Go(func() { checker.run(ctx) })
	w.backlog.jobs.Run(ctx, func(slot string) bool { return w.next(ctx, slot) })
	helpers.Wait()
	w.saveProgress()
	w.bucket.Close()
}

func (w *uploader) keepCursors(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.moved:
		}
		select {
		case <-ctx.Done():
		case <-time.After(cursorDelay):
			w.saveProgress()
			w.n.upkeep.wake() // there may be more to prune
		}
	}
}

func (w *uploader) saveProgress() {
	w.saving.Lock()
	defer w.saving.Unlock()
	unsaved, check := w.backlog.takeUnsaved()
	if len(unsaved) == 0 && check == w.savedCheck {
		return
	}
	w.savedCheck = check
	w.n.warn("", w.n.store.SetUploads(w.backlog.destination, unsaved, check))
}

// next uploads a slot's oldest version that is owed. It returns false if that should be tried again.
func (w *uploader) next(ctx context.Context, slot string) bool {
	number := w.backlog.oldest(slot)
	if number == 0 {
		return true
	}
	switch err := w.put(ctx, slot, number); {
	case err == nil:
		w.backlog.settle(slot, number, "")
		w.report("")
		w.n.emit(api.Event{Kind: api.KindUpload, Slot: slot, Version: number, Message: fmt.Sprintf("@%d uploaded", number)})
		select {
		case w.moved <- struct{}{}:
		default:
		}
	case ctx.Err() != nil:
	case errors.Is(err, history.ErrDamaged), errors.Is(err, history.ErrNotFound), errors.Is(err, cloud.ErrKeyTooLong):
		err = fmt.Errorf("@%d cannot be uploaded: %w", number, err)
		w.backlog.settle(slot, number, err.Error())
		w.n.warn(slot, err)
	default:
		if w.reported != err.Error() {
			w.report(err.Error())
			w.n.warn(slot, fmt.Errorf("@%d is not uploaded yet: %w", number, err))
		}
		w.backlog.edit(slot, func(d *debt) { d.failure, d.failed = err.Error(), w.n.opts.Clock.Now().UnixMicro() })
		w.n.journal.touch()
		return false
	}
	return true
}

// report notes how the last try went, for a status that is asked after the node has stopped.
func (w *uploader) report(failure string) {
	var outage history.Outage
	if w.reported = failure; failure != "" {
		outage = history.Outage{Destination: w.backlog.destination, Error: failure}
	}
	w.n.warn("", w.n.updateMeta(func(meta *history.Meta) bool {
		changed := meta.Outage != outage
		meta.Outage = outage
		return changed
	}))
}

func (w *uploader) put(ctx context.Context, slot string, number int) error {
	e, err := w.n.store.Entry(slot, number)
	if err != nil {
		return err
	}
	file, cached := w.n.store.Cached(slot, e.Version.Hash)
	if !cached {
		if file, err = w.n.store.Reader(slot).Load(e.Version.Hash); err != nil {
			return err
		}
	}
	return w.bucket.Put(ctx, uploadOf(slot, e, w.n.setup.Load().sync.Self), file)
}

// uploadOf returns the object that a version is uploaded as. Its time comes from the entry alone, so a version that
// is uploaded again keeps its place among other nodes' saves.
func uploadOf(slot string, e history.Entry, self envelope.Origin) cloud.Object {
	when := e.Time
	// A .bak or a folder that was found late, or an upload that was fetched, must not pass for the newest save.
	if e.Role != history.Held || e.Number == 1 || e.Written && e.Version.Origin.ID == self.ID {
		when = min(when, e.Version.Saved)
	}
	return cloud.Object{
		Slot: slot, Time: time.UnixMicro(when), SHA256: e.Version.Hash, Size: e.Version.Size,
		NodeID: self.ID, Node: self.Name,
	}
}

// keptFrom returns the first version of a slot that awaits a review or an upload, or 0.
func (n *Node) keptFrom(slot string) int {
	review, upload := n.upkeep.oldest(slot), n.uploads.backlog.Load().oldest(slot)
	if review == 0 || upload == 0 {
		return max(review, upload)
	}
	return min(review, upload)
}
