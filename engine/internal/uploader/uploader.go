// Package uploader copies a node's good versions to a bucket, in the background. History is its durable queue.
// Once the bucket has every file of a set's save, it also gets a list of them, by which the save is read back whole.
// It never delays a save, and changes no record.
package uploader

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/meta"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
)

// Bucket is where uploads go. A *cloud.Bucket is one.
type Bucket interface {
	Put(ctx context.Context, o cloud.Object, file []byte) error
	FindMissing(ctx context.Context, objects []cloud.Object, missing func(cloud.Object)) (cloud.Check, error)
	Close()
}

// Options are what an Uploader is made of.
type Options struct {
	NodeID   string
	Store    *history.Store
	Meta     *meta.Store
	Index    *saves.Index
	Settings settings.Source
	Events   *eventlog.Log
	Clock    envelope.Clock
	// Saved is called when progress has been stored, after which there may be more to prune.
	Saved func()
	// ReportOnly is for a node that only answers a command. It shows what is owed, and uploads nothing.
	ReportOnly bool
	Bucket     Bucket // If set, it stands in for the config's.
}

// Uploader is a node's uploads. Configure and Stop are for one goroutine at a time; the rest is for any.
type Uploader struct {
	opts    Options
	backlog atomic.Pointer[backlog]         // It is nil while uploads are off.
	problem atomic.Pointer[api.CloudStatus] // Set if they could not start.

	config  config.Config // What they were started with.
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// New returns an Uploader that does nothing until it is configured.
func New(opts Options) *Uploader { return &Uploader{opts: opts} }

// Configure starts, stops or redirects uploads to suit a config. They run until ctx is done, or until Stop.
func (u *Uploader) Configure(ctx context.Context, c config.Config) {
	old := u.config
	sameSlots := slices.Equal(c.Ignore, old.Ignore) && slices.Equal(c.Include, old.Include)
	if c.Cloud == old.Cloud && c.Paused == old.Paused && sameSlots {
		return
	}
	u.Stop()
	u.problem.Store(nil)
	u.config = c
	if c.Cloud.Endpoint+c.Cloud.Bucket == "" {
		u.backlog.Store(nil)
		return
	}
	b := newBacklog(c.Cloud.String())
	bucket, err := u.openBucket(c.Cloud)
	if err != nil {
		u.backlog.Store(nil)
		u.problem.Store(&api.CloudStatus{Destination: b.destination, Error: err.Error()})
		return
	}
	u.backlog.Store(b)
	if err = b.load(u.opts.Store, u.opts.Index); err != nil {
		u.problem.Store(&api.CloudStatus{Destination: b.destination, Error: err.Error()})
	}
	if outage := u.opts.Meta.Get().Outage; u.opts.ReportOnly && outage.Destination == b.destination {
		b.setFailure(outage.Error)
	}
	if err != nil || u.opts.ReportOnly || c.Paused {
		bucket.Close()
		return
	}
	ctx, u.cancel = context.WithCancel(ctx)
	w := &worker{
		Options: u.opts, backlog: b, bucket: bucket, uploaded: make(chan struct{}, 1), savedCheck: b.lastCheck(),
	}
	b.awaitCheck()
	u.running.Go(func() { w.run(ctx) })
}

func (u *Uploader) openBucket(c cloud.Config) (Bucket, error) {
	b, err := cloud.Open(c)
	if err == nil && u.opts.Bucket != nil {
		return u.opts.Bucket, nil
	}
	return b, err
}

// Stop ends the uploads, and stores how far they have come.
func (u *Uploader) Stop() {
	if u.cancel != nil {
		u.cancel()
	}
	u.running.Wait()
}

// Handle queues the good versions in a Result. It is on the sync path, and does no I/O.
func (u *Uploader) Handle(r saves.Result) {
	for _, c := range r.Commits {
		u.backlog.Load().add(c.Slot, c.Entries)
	}
}

// Oldest returns the first version of a slot that may still have to be uploaded, or 0.
func (u *Uploader) Oldest(slot string) int { return u.backlog.Load().firstNeeded(slot) }

// Status is nil for a node with no bucket.
func (u *Uploader) Status() *api.CloudStatus {
	return cmp.Or(u.problem.Load(), u.backlog.Load().status())
}

// SlotStatus is nil with no bucket, and for a slot that has had no good version.
func (u *Uploader) SlotStatus(slot string) *api.UploadStatus {
	return u.backlog.Load().slotStatus(slot)
}

// Busy reports whether uploads, or the first check of the bucket, are under way and going well.
func (u *Uploader) Busy() bool {
	status := u.Status()
	if status == nil || u.opts.ReportOnly || u.opts.Settings().Paused {
		return false
	}
	return (status.Waiting > 0 || status.Checking) && status.Error == ""
}
