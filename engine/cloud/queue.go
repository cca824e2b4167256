package cloud

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/durable"
	"savescope/engine/envelope"
	"savescope/engine/format"
	"savescope/engine/internal/logfile"
	"savescope/engine/internal/retry"
	"savescope/engine/layer"
	"savescope/engine/slot"
)

// The files in a Queue's directory.
const (
	idFile        = "id"       // the NodeID of its uploads
	waitingSuffix = ".waiting" // a queuedFile
	lastSuffix    = ".last"    // after the hash of a slot's name: a lastQueued
)

// QueueOptions are a Queue's choices. Only Dir is needed.
type QueueOptions struct {
	Dir  string // where files wait: outside the save folder, and for one Queue at a time
	Name string // the Node of its uploads
	// Saves is the save folder. If it is set, OpenQueue queues each sound save there that is not the one queued last,
	// as after a crash. The Queue then checks, at once and regularly, that the bucket still has each of those saves.
	Saves string
	// OnUploaded has the outcome of every try, on the Queue's goroutine.
	OnUploaded func(slot string, err error)
	// OnChecked has the outcome of every check, on another goroutine. Uploads go on after a check has failed.
	OnChecked func(err error)
}

// Queue is a pipeline.Uploader that loses nothing to an outage or a restart. It is safe for concurrent use.
type Queue struct {
	bucket  *Bucket
	opts    QueueOptions
	id      string
	jobs    *retry.Queue
	cancel  context.CancelFunc
	running sync.WaitGroup
	checked chan struct{} // Closed after the first check, or at once if there will be none.

	enqueuing sync.Mutex

	mu      sync.Mutex
	waiting int
	empty   chan struct{} // closed while nothing waits
}

type queuedFile struct {
	Slot   string        `cbor:"1,keyasint"`
	Time   int64         `cbor:"2,keyasint"` // microseconds since 1970
	SHA256 envelope.Hash `cbor:"3,keyasint"`
	File   []byte        `cbor:"4,keyasint"`
}

func decodeQueuedFile(encoded []byte) (s queuedFile, sound bool) {
	err := cbor.Unmarshal(encoded, &s)
	return s, err == nil && envelope.Sum(s.File) == s.SHA256
}

// OpenQueue starts to upload whatever an earlier run left. Close the Queue after the pipeline.
func OpenQueue(bucket *Bucket, opts QueueOptions) (*Queue, error) {
	q := &Queue{bucket: bucket, opts: opts, jobs: retry.New(), empty: make(chan struct{})}
	close(q.empty)
	err := q.load()
	if err == nil && opts.Saves != "" {
		err = q.queueChangedSaves()
	}
	if err != nil {
		return nil, fmt.Errorf("open the upload queue: %w", err)
	}
	var ctx context.Context
	ctx, q.cancel = context.WithCancel(context.Background())
	q.running.Go(func() { q.jobs.Run(ctx, func(name string) bool { return q.send(ctx, name) }) })
	q.checked = make(chan struct{})
	if opts.Saves == "" {
		close(q.checked)
		return q, nil
	}
	checker := &queueChecker{bucket: bucket, opts: opts, id: q.id, replace: q.replaceLast}
	q.running.Go(func() { checker.run(ctx, q.checked) })
	return q, nil
}

func (q *Queue) path(name string) string { return filepath.Join(q.opts.Dir, name) }

func (q *Queue) load() error {
	if err := os.MkdirAll(q.opts.Dir, 0o700); err != nil {
		return err
	}
	id, err := os.ReadFile(q.path(idFile))
	if errors.Is(err, fs.ErrNotExist) {
		id = []byte(strings.ToLower(rand.Text()))
		err = durable.WriteFile(q.path(idFile), id)
	}
	q.id = string(id)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(q.opts.Dir)
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), waitingSuffix) {
			q.count(1)
			q.jobs.Add(e.Name())
		} else if strings.HasSuffix(e.Name(), waitingSuffix+".new") { // cut off by a crash
			err = errors.Join(err, os.Remove(q.path(e.Name())))
		}
	}
	return err
}

// walkSaves calls visit with the name of each slot in a save folder.
func walkSaves(dir string, visit func(name string) error) error {
	var filter slot.Filter
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		switch _, _, companion := slot.Companion(name); {
		case errors.Is(err, fs.ErrNotExist): // a first run
			return nil
		case err != nil:
			return err
		case e.IsDir() && name != "." && !filter.Enters(name):
			return fs.SkipDir
		case !slot.IsRegular(filepath.Join(dir, name)), companion, filter.Ignores(name), slot.CheckName(name) != nil:
			return nil //nolint:nilerr // a file whose name no slot can have is no save
		}
		return visit(name)
	})
}

func (q *Queue) queueChangedSaves() error {
	return walkSaves(q.opts.Saves, func(name string) error {
		file, err := fs.ReadFile(os.DirFS(q.opts.Saves), name)
		if err != nil || format.Check(file, layer.Options{}).Proof == format.Broken {
			return err
		}
		if (slot.Filter{}).MayBeLog(name) && logfile.Is(file, layer.Options{}, "") {
			return nil
		}
		err = q.Upload(context.Background(), name, file)
		if errors.Is(err, ErrKeyTooLong) { // The game was told of that when it saved.
			return nil
		}
		return err
	})
}

// Upload returns once the file is safe in the Queue, with no wait for a network. A slot's file that has not changed is
// left out.
func (q *Queue) Upload(_ context.Context, slot string, file []byte) error {
	q.enqueuing.Lock()
	defer q.enqueuing.Unlock()
	s := queuedFile{slot, time.Now().UnixMicro(), envelope.Sum(file), file}
	if _, err := q.object(s).key(q.bucket.config.root()); err != nil {
		return err
	}
	// A record that cannot be read is no reason to refuse a save. It is written again below.
	last, err := readLast(q.opts.Dir, slot)
	if err == nil && last.SHA256 == s.SHA256 {
		return nil
	}
	if err := q.enqueue(s); err != nil {
		return err
	}
	return writeLast(q.opts.Dir, slot, lastQueued{s.SHA256, s.Time, int64(len(file))})
}

// replaceLast does what queueChecker.replace describes.
func (q *Queue) replaceLast(slot string, old, now lastQueued, file []byte) error {
	q.enqueuing.Lock()
	defer q.enqueuing.Unlock()
	last, err := readLast(q.opts.Dir, slot)
	if err != nil || last != old {
		return err
	}
	if file != nil {
		err = q.enqueue(queuedFile{slot, now.Time, now.SHA256, file})
	}
	if err != nil || now == old {
		return err
	}
	return writeLast(q.opts.Dir, slot, now)
}

func (q *Queue) enqueue(s queuedFile) error {
	name := fmt.Sprintf("%020d-%s%s", s.Time, rand.Text(), waitingSuffix)
	encoded, err := cbor.Marshal(s)
	if err == nil {
		err = durable.WriteFile(q.path(name), encoded)
	}
	if err != nil {
		return fmt.Errorf("queue the upload: %w", err)
	}
	q.count(1)
	q.jobs.Add(name)
	return nil
}

func (q *Queue) object(s queuedFile) Object {
	return Object{Slot: s.Slot, Time: time.UnixMicro(s.Time), SHA256: s.SHA256, NodeID: q.id, Node: q.opts.Name}
}

// send reports whether the file has left the queue.
func (q *Queue) send(ctx context.Context, name string) (left bool) {
	path := q.path(name)
	encoded, err := os.ReadFile(path)
	s, sound := decodeQueuedFile(encoded)
	switch {
	case err != nil:
		left = errors.Is(err, fs.ErrNotExist)
	case !sound:
		left = true
		err = errors.Join(fmt.Errorf("%s is damaged, and is set aside", path), os.Rename(path, path+".damaged"))
	default:
		if err = q.bucket.Put(ctx, q.object(s), s.File); err == nil {
			left, err = true, os.Remove(path)
		}
	}
	if q.opts.OnUploaded != nil && !errors.Is(err, context.Canceled) {
		q.opts.OnUploaded(s.Slot, err)
	}
	if left {
		q.count(-1)
	}
	return left
}

func (q *Queue) count(more int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting == 0 {
		q.empty = make(chan struct{})
	}
	q.waiting += more
	if q.waiting == 0 {
		close(q.empty)
	}
}

// Close waits for the first check, and goes on uploading until nothing waits. It stops early when ctx is done.
// It returns how many files are left for the next run.
func (q *Queue) Close(ctx context.Context) (left int) {
	select {
	case <-q.checked:
	case <-ctx.Done():
	}
	q.mu.Lock()
	empty := q.empty
	q.mu.Unlock()
	select {
	case <-empty:
	case <-ctx.Done():
	}
	q.cancel()
	q.running.Wait()
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting
}
