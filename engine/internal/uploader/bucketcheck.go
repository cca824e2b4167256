package uploader

import (
	"context"
	"errors"
	"fmt"
	"time"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/envelope"
	"savescope/engine/history"
)

// checkSaveGap is how long checks that find nothing new go unrecorded, so that an idle node seldom writes to disk.
// After a crash, status gives the time of an earlier check.
const checkSaveGap = 10 * time.Minute

// bucketChecker looks in the bucket for each slot's newest good version, and puts those that are gone back in the
// backlog. It uploads nothing itself.
type bucketChecker struct {
	store   *history.Store
	backlog *backlog
	bucket  Bucket
	nodeID  string
	clock   envelope.Clock
	emit    func(api.Event)
	changed func() // Wakes whoever waits for the node's status to change.
	save    func() // Writes the backlog's progress and last check to history.

	savedAt  time.Time // It is zero until the first check has ended.
	reported string    // The error of the last check. One that lasts is one event.
}

func (c *bucketChecker) run(ctx context.Context) {
	cloud.RepeatChecks(ctx, func() cloud.Check {
		began := c.clock.Now()
		check, err := c.check(ctx)
		if ctx.Err() == nil {
			c.record(began, check, err)
		}
		return check
	})
}

// check goes on past a slot whose history cannot be read, and then fails.
func (c *bucketChecker) check(ctx context.Context) (cloud.Check, error) {
	var problem error
	var objects []cloud.Object
	numbers := map[string]int{}
	for _, slot := range c.backlog.uploadedSlots() {
		e, err := c.store.NewestGood(slot)
		switch {
		case errors.Is(err, history.ErrNotFound): // History has nothing that could be uploaded.
		case err != nil:
			problem = err
		case c.backlog.expects(slot, e.Number):
			objects = append(objects, uploadOf(slot, e, envelope.Origin{ID: c.nodeID}))
			numbers[slot] = e.Number
		}
	}
	check, err := c.bucket.FindMissing(ctx, objects, func(o cloud.Object) {
		if err := c.uploadAgain(o.Slot, numbers[o.Slot]); err != nil {
			problem = err
		}
	})
	if err != nil {
		return check, err
	}
	return check, problem
}

// uploadAgain does nothing if the slot has had a newer version during the check.
func (c *bucketChecker) uploadAgain(slot string, number int) error {
	newest, err := c.store.NewestGood(slot)
	if err != nil || newest.Number != number {
		return err
	}
	message := fmt.Sprintf("@%d is no longer in the bucket, and will be uploaded again", number)
	c.emit(api.Event{Kind: api.KindUpload, Slot: slot, Version: number, Message: message})
	c.backlog.markMissing(slot, number)
	return nil
}

func (c *bucketChecker) record(began time.Time, check cloud.Check, err error) {
	result := history.BucketCheck{Completed: began.UnixMicro()}
	if err != nil {
		result = c.backlog.lastCheck()
		result.Error = err.Error()
		result.Denied = errors.Is(err, cloud.ErrDenied)
	}
	news := c.savedAt.IsZero() || result.Error != c.reported || len(check.Missing) > 0
	if err != nil && result.Error != c.reported {
		c.emit(api.Event{
			Kind: api.KindError, Message: "could not check that the bucket still has the saves: " + result.Error,
		})
	}
	c.reported = result.Error
	c.backlog.setCheck(result)
	if news {
		c.changed()
	}
	if news || began.Sub(c.savedAt) >= checkSaveGap {
		c.savedAt = began
		c.save()
	}
}
