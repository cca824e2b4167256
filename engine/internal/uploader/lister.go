package uploader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/envelope"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/saves"
)

// errFilesWait says that a list has to wait for the upload of some files. The last of them wakes the lister.
var errFilesWait = errors.New("some of its files are not uploaded yet")

// lister uploads the list of each good save of a set, in order, once the bucket has every file that it names.
// It is for one goroutine.
type lister struct {
	saveReader
	index  *saves.Index
	bucket Bucket
	events *eventlog.Log

	sets     map[string]*setState // By the name of the list.
	uploaded bool                 // This round has uploaded a list.
}

// setState spares reading and uploading the same again.
type setState struct {
	unlisted *unlisted              // It is nil unless a save waits.
	parts    map[envelope.Hash]bool // Those of the last list that this run has uploaded.
}

// listAll goes on past a set that fails, and returns the first failure.
func (l *lister) listAll(ctx context.Context) (uploaded bool, failure error) {
	newest, again := l.backlog.lists.waiting()
	known := l.sets
	l.sets, l.uploaded = map[string]*setState{}, false
	for _, set := range l.index.Sets().All() {
		name := listName(set)
		state := cmp.Or(known[name], &setState{})
		l.sets[name] = state
		owed, lost := false, map[string]bool{}
		for _, slot := range set.Members {
			owed = owed || newest[slot] > 0 || again[slot]
			if again[slot] {
				lost[slot] = true
			}
			delete(newest, slot)
			delete(again, slot)
		}
		if !owed {
			continue
		}
		if err := l.listSet(ctx, set, state, lost); !errors.Is(err, errFilesWait) {
			failure = cmp.Or(failure, err)
		}
	}
	if len(newest)+len(again) > 0 { // These are in no set now.
		l.backlog.lists.finish(newest, again)
	}
	return l.uploaded, failure
}

// listSet takes the slots for which the check has found the last list to be lost.
func (l *lister) listSet(ctx context.Context, set saves.SetView, state *setState, lost map[string]bool) (err error) {
	if len(lost) > 0 {
		state.parts = nil
	}
	if state.unlisted == nil || !slices.Equal(state.unlisted.members, set.Members) {
		if state.unlisted, err = l.read(set); err != nil {
			return err
		}
		// A save that was recorded meanwhile may have a file which the set did not have yet.
		if !slices.Equal(l.index.Sets().Members(set.Members[0]), set.Members) {
			state.unlisted = nil
			l.backlog.lists.wake()
			return nil
		}
	}
	u := state.unlisted
	for ; len(u.ahead) > 0; u.ahead = u.ahead[1:] {
		if err := l.listNext(ctx, set, state); err != nil {
			return err
		}
	}
	state.unlisted = nil
	if len(lost) > 0 && state.parts == nil {
		last, err := l.lastListed(set)
		if err != nil {
			return err
		}
		if _, err := l.put(ctx, set, state, last); err != nil {
			return err
		}
	}
	l.backlog.lists.finish(u.seen, lost)
	return nil
}

// listNext does no harm if it fails and is called again.
func (l *lister) listNext(ctx context.Context, set saves.SetView, state *setState) error {
	u := state.unlisted
	next := u.ahead[0]
	for _, f := range next.Changes {
		u.reached.files[f.Slot] = f.Entry
	}
	switch {
	case !next.HasAncestry() && !l.settings().Sync.Mode.Passive(): // It is held.
		return nil
	// Files that were recorded one by one are surely a whole save only if the game has left them at that.
	case !next.Together && len(u.ahead) > 1:
		return nil
	case !next.Together && l.index.Sets().Waits(set.Members[0]):
		state.unlisted = nil
		return errFilesWait
	}
	save := wholeSave{u.reached.files, l.timeOf(u.reached)}
	listed, err := l.put(ctx, set, state, save)
	if listed {
		u.reached.time = save.time
		l.backlog.lists.noteListed(save)
	}
	return err
}

// put returns false and no error for a save that can never have a list.
func (l *lister) put(ctx context.Context, set saves.SetView, state *setState, save wholeSave) (bool, error) {
	if !save.isGood() {
		return false, nil
	}
	for slot, e := range save.files {
		switch {
		case e.Version.Deleted:
		case l.backlog.isLost(slot, e.Number):
			l.events.Warn(set.Name, fmt.Errorf("a save is not uploaded, since %s@%d cannot be", slot, e.Number))
			return false, nil
		case !l.backlog.expects(slot, e.Number):
			return false, errFilesWait
		}
	}
	uploads, err := l.encode(set, save)
	if err != nil {
		return false, err
	}
	parts := map[envelope.Hash]bool{}
	for _, u := range uploads {
		if u.Kind == cloud.SetList || !state.parts[u.SHA256] && !parts[u.SHA256] {
			err = l.bucket.Put(ctx, u.Object, u.Data)
		}
		if errors.Is(err, cloud.ErrKeyTooLong) {
			l.events.Warn(set.Name, fmt.Errorf("a save cannot be uploaded: %w", err))
			return false, nil
		} else if err != nil {
			return false, err
		}
		parts[u.SHA256] = true
	}
	state.parts, l.uploaded = parts, true
	message := "a whole save uploaded, as @" + uploads[len(uploads)-1].SHA256.Short()
	l.events.Emit(api.Event{Kind: api.KindUpload, Slot: set.Name, Message: message})
	return true, nil
}
