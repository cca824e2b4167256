package saves

import (
	"errors"
	"fmt"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

var (
	// ErrStillWriting says that an operator's change was not made, because the game has not finished with the slot.
	ErrStillWriting = errors.New("the game is writing this slot or has it open; try again when it has finished")
	// ErrPutOff is the answer of UnlessWriting for a slot that the game may still be writing.
	ErrPutOff = errors.New("put off until the game has finished writing")
)

// UnlessWriting is an Input that is not tried while the game may still be writing the slot.
type UnlessWriting struct{ Input Input }

func (u UnlessWriting) apply(t *txn) error {
	if t.view().Wait != nil {
		return ErrPutOff
	}
	return u.Input.apply(t)
}

// Settle is a Refresh that fails unless the record then says what the slot's file has.
type Settle struct{}

func (Settle) apply(t *txn) error {
	switch {
	case t.view().Wait != nil:
		return ErrStillWriting
	case errors.Is(t.unreadable, slot.ErrFolderGone):
		return nil
	}
	return t.unreadable
}

// Snapshot makes the slot's file its head, and sets Result.InSlot if it is.
type Snapshot struct {
	Force bool // Even if the file is unfinished or damaged.
}

func (s Snapshot) apply(t *txn) error {
	if readable := t.unreadable == nil && t.file != nil; !readable {
		return nil // The slot's status says why.
	}
	sound := t.view().Wait == nil && t.record().Disk.Damage == ""
	t.result.InSlot = sound || s.Force
	if sound || !s.Force {
		return nil
	}
	rec := t.recorder()
	return rec.recordSave(rec.analyze())
}

// Write gives the slot content that was made from its own, as a new version.
type Write struct {
	Data     []byte
	Replaces envelope.Hash // What the slot must still have.
	Why      string        // For the event.
}

func (w Write) apply(t *txn) error {
	switch {
	case t.unreadable != nil:
		return t.unreadable
	case t.record().Disk.Hash != w.Replaces || t.file == nil:
		return errors.New("it has been saved again meanwhile; nothing was written, so try again")
	}
	if err := t.writer().checkSize("the edited save", w.Data); err != nil {
		return err
	}
	v := t.judge().describe(slot.File{Data: w.Data})
	v.Saved = t.Clock.Now().UnixMicro()
	if err := t.writer().edit(v, w.Data); err != nil {
		return err
	}
	number := t.record().Disk.Number
	t.emit(api.Event{Kind: api.KindAction, Version: number, Message: fmt.Sprintf("%s, as @%d", w.Why, number)})
	return nil
}

// checkSize refuses content that the node could not read back.
func (t writer) checkSize(what string, data []byte) error {
	if limit := t.settings.MaxFileSize; int64(len(data)) > limit.Bytes {
		return fmt.Errorf("%s is larger than max_file_size (%s); raise that setting", what, limit)
	}
	return nil
}

// edit writes an operator's change to the slot.
func (t writer) edit(v replica.Version, data []byte) error {
	if t.set != nil {
		return t.set.editor().editOne(t.txn, v, data)
	}
	step := t.reconciler.Edit(t.name, v, data)
	step.Action = replica.Write
	return t.carryOutForOperator(step)
}

func (t writer) carryOutForOperator(step replica.Step) error {
	_, err := t.carryOut(step)
	if errors.Is(err, slot.ErrChanged) {
		return ErrStillWriting
	}
	return err
}

// Resolve ends the slot's conflict. The side that does not stay remains in history.
type Resolve struct {
	// Keep chooses the side that stays, given the slot's state.
	Keep func(replica.State) (replica.Side, error)
	// Merged has, for a merge of a set, the files that both sides have changed.
	Merged []api.MergedFile
}

func (r Resolve) apply(t *txn) error {
	side, err := r.Keep(t.record().State)
	if err != nil {
		return err
	}
	step, err := t.reconciler.Resolve(t.name, side, t.Clock.Now())
	if err != nil {
		return err
	}
	return t.writer().carryOutForOperator(step)
}

// Merge ends the slot's conflict with content that was made from both sides.
type Merge api.Merged

func (m Merge) apply(t *txn) error {
	rivals := t.record().State.Rivals
	if len(rivals) != 1 || rivals[0].Hash != m.Theirs || t.record().Disk.Hash != m.Ours {
		return errors.New("a side has changed since the merge was made; try again")
	}
	step := t.reconciler.Join(t.name, replica.Describe(m.Data, t.Clock.Now()), m.Data)
	return t.writer().carryOutForOperator(step)
}

// DirectSend has a collector keep a save until the tester whose slot this is has answered it.
type DirectSend struct {
	Data  []byte
	Force bool // It replaces the tester's save even if they have played on.
}

func (d DirectSend) apply(t *txn) error {
	if err := t.writer().checkSize("it", d.Data); err != nil {
		return err
	}
	return t.writer().carryOutForOperator(t.reconciler.DirectSend(t.name,
		replica.Describe(d.Data, t.Clock.Now()), d.Data, d.Force))
}
