package cloud

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/slot"
)

// queueChecker looks in the bucket for the file that a Queue took last for each save, and queues those that are gone.
// The Queue keeps no file once it is uploaded, so the save folder is the only source.
type queueChecker struct {
	bucket *Bucket
	opts   QueueOptions
	id     string
	// replace changes what is known of a slot's last file, and queues the file if one is given.
	// It does nothing if the slot has had another file queued since old was read.
	replace func(slot string, old, now lastQueued, file []byte) error

	slotOf map[string]string // By the name of each waiting file that has been read.
}

// run closes checked after the first check, whether or not that succeeds.
func (c *queueChecker) run(ctx context.Context, checked chan<- struct{}) {
	announce := sync.OnceFunc(func() { close(checked) })
	RepeatChecks(ctx, func() Check {
		defer announce()
		check, err := c.check(ctx)
		if c.opts.OnChecked != nil && ctx.Err() == nil {
			c.opts.OnChecked(err)
		}
		return check
	})
}

func (c *queueChecker) check(ctx context.Context) (Check, error) {
	lasts, problems := c.uploaded()
	var objects []Object
	for name, last := range lasts {
		if last.Time == 0 {
			listing, err := c.bucket.List(ctx, name)
			if err != nil {
				return Check{Objects: len(lasts)}, errors.Join(problems, err)
			}
			last, err = c.recoverTime(name, last, listing)
			if err != nil {
				problems = errors.Join(problems, err)
				continue
			}
			lasts[name] = last
		}
		objects = append(objects, Object{
			Slot: name, Time: time.UnixMicro(last.Time), SHA256: last.SHA256, NodeID: c.id, Size: last.Size,
		})
	}
	check, err := c.bucket.FindMissing(ctx, objects, func(o Object) {
		if err := c.queueAgain(o.Slot, lasts[o.Slot]); err != nil {
			problems = errors.Join(problems, fmt.Errorf("%s is no longer in the bucket: %w", o.Slot, err))
		}
	})
	return check, errors.Join(problems, err)
}

// uploaded returns the last file of each save that has no file waiting. It goes on past a slot that it cannot read.
func (c *queueChecker) uploaded() (map[string]lastQueued, error) {
	lasts := map[string]lastQueued{}
	var problems error
	err := walkSaves(c.opts.Saves, func(name string) error {
		last, err := readLast(c.opts.Dir, name)
		problems = errors.Join(problems, err)
		if !last.SHA256.IsZero() {
			lasts[name] = last
		}
		return nil
	})
	problems = errors.Join(problems, err)
	// The order matters. A file that was queued by the time of the walk either waits now, or has been uploaded.
	problems = errors.Join(problems, c.readWaiting())
	for _, name := range c.slotOf {
		delete(lasts, name)
	}
	return lasts, problems
}

// readWaiting brings slotOf up to date. A waiting file that is damaged will never be uploaded, and so is left out.
func (c *queueChecker) readWaiting() error {
	known := c.slotOf
	c.slotOf = map[string]string{}
	entries, problems := os.ReadDir(c.opts.Dir)
	for _, e := range entries {
		if name, read := known[e.Name()]; read {
			c.slotOf[e.Name()] = name
			continue
		}
		if !strings.HasSuffix(e.Name(), waitingSuffix) {
			continue
		}
		encoded, err := os.ReadFile(filepath.Join(c.opts.Dir, e.Name()))
		if !errors.Is(err, fs.ErrNotExist) {
			problems = errors.Join(problems, err)
		}
		if s, sound := decodeQueuedFile(encoded); sound {
			c.slotOf[e.Name()] = s.Slot
		}
	}
	return problems
}

// recoverTime completes and stores a record that has only a hash, given the slot's uploads.
func (c *queueChecker) recoverTime(name string, old lastQueued, listing Listing) (lastQueued, error) {
	var newest Object
	for _, o := range listing.Objects {
		if o.Slot == name && o.NodeID == label(c.id) {
			newest = o
		}
	}
	now := lastQueued{SHA256: old.SHA256, Time: newest.Time.UnixMicro(), Size: newest.Size}
	if newest.SHA256 != old.SHA256 {
		// The key is gone, and its time with it. The save and the record were both written at about that time.
		// The earlier of the two is taken, so that the copy cannot pass for newer than a later save elsewhere.
		save, saveErr := os.Stat(filepath.Join(c.opts.Saves, filepath.FromSlash(name)))
		record, recordErr := os.Stat(lastPath(c.opts.Dir, name))
		if err := errors.Join(saveErr, recordErr); err != nil {
			return old, err
		}
		written := min(save.ModTime().UnixMicro(), record.ModTime().UnixMicro())
		now.Time = max(written, now.Time+1, 1)
		now.Size = save.Size()
	}
	return now, c.replace(name, old, now, nil)
}

func (c *queueChecker) queueAgain(name string, last lastQueued) error {
	folder, err := slot.Open(c.opts.Saves)
	if err != nil {
		return err
	}
	// This way of reading does not stop the game from replacing the file meanwhile.
	file, err := folder.Read(name, math.MaxInt64)
	if err != nil {
		return err
	}
	if envelope.Sum(file.Data) != last.SHA256 {
		return errors.New("the save folder no longer has those bytes; the slot is uploaded when the game next saves it")
	}
	now := last
	now.Size = int64(len(file.Data))
	return c.replace(name, last, now, file.Data)
}
