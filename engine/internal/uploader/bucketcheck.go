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
	"savescope/engine/internal/saves"
)

// checkSaveGap is how long checks that find nothing new go unrecorded, so that an idle node seldom writes to disk.
// After a crash, status gives the time of an earlier check.
const checkSaveGap = 10 * time.Minute

// bucketChecker looks in the bucket for each slot's newest good version and each set's last list, and puts those that
// are gone back in the backlog. It uploads nothing itself.
type bucketChecker struct {
	saveReader
	index   *saves.Index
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
	objects, members, problem := c.expectedLists()
	numbers := map[string]int{}
	for _, slot := range c.backlog.uploadedSlots() {
		e, err := c.expected(slot)
		switch {
		case errors.Is(err, history.ErrNotFound): // History has nothing that could be uploaded.
		case err != nil:
			problem = err
		case !c.backlog.expects(slot, e.Number):
		case c.hasLeftSet(slot):
			c.backlog.markMissing(slot, e.Number)
		default:
			objects = append(objects, uploadOf(slot, e, envelope.Origin{ID: c.nodeID}))
			numbers[slot] = e.Number
		}
	}
	check, err := c.bucket.FindMissing(ctx, objects, func(o cloud.Object) {
		if o.Kind != cloud.File {
			return
		}
		if err := c.uploadAgain(o.Slot, numbers[o.Slot]); err != nil {
			problem = err
		}
	})
	if err != nil {
		return check, err
	}
	for _, o := range check.Missing { // Only now is it known which files a list has to wait for.
		if member := members[o.Slot]; o.Kind != cloud.File && member != "" {
			c.backlog.lists.addAgain(member)
			delete(members, o.Slot)
		}
	}
	return check, problem
}

// expectedLists returns the objects of each set's last list, and one slot of each set by the name of its list.
// A set that has come about with no new save is put in the backlog.
func (c *bucketChecker) expectedLists() (objects []cloud.Object, members map[string]string, problem error) {
	all := c.index.Sets().All()
	c.backlog.lists.addUnseen(all)
	members = map[string]string{}
	for _, set := range all {
		last, err := c.lastListed(set)
		if err != nil {
			problem = err
		}
		uploads, err := c.encode(set, last)
		if err != nil {
			problem = err
		}
		for _, u := range uploads {
			objects, members[u.Slot] = append(objects, u.Object), set.Members[0]
		}
	}
	return objects, members, problem
}

// expected returns the version of a slot that the bucket should have, or history.ErrNotFound. For a slot in a set, that
// is the one in the last list.
func (c *bucketChecker) expected(slot string) (history.Entry, error) {
	listed := c.backlog.lists.progress(slot)[slot].Listed
	if listed > 0 && c.index.Sets().InSet(slot) {
		e, err := c.store.Entry(slot, listed)
		if err == nil && !e.Sound() {
			err = history.ErrNotFound
		}
		return e, err
	}
	if v := c.index.View(slot); v != nil && v.Removed() {
		return history.Entry{}, history.ErrNotFound
	}
	return c.store.NewestGood(slot)
}

// hasLeftSet reports whether a slot needs an upload by itself, since no later list is going to name it.
func (c *bucketChecker) hasLeftSet(slot string) bool {
	v := c.index.View(slot)
	return v != nil && v.Active && c.backlog.lists.progress(slot)[slot].InSet && !c.index.Sets().InSet(slot)
}

// uploadAgain does nothing if the slot has had a newer version during the check.
func (c *bucketChecker) uploadAgain(slot string, number int) error {
	newest, err := c.expected(slot)
	if errors.Is(err, history.ErrNotFound) {
		return nil
	}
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
