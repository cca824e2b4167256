package saves

import (
	"fmt"

	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Input is something that is to happen to a slot. One that is also a setInput can happen to a whole set.
type Input interface {
	// apply runs with the slot locked and, unless the input is recordOnly, refreshed.
	apply(t *txn) error
}

// recordOnly is an Input that has nothing to do with the slot's file. It also reaches a slot that is ignored now.
type recordOnly interface{ recordOnly() }

// fromPeer is an Input whose error chooses the reason in a Nack.
type fromPeer interface{ fromPeer() }

// whyNotApplied takes the reason why a name can be no slot.
func whyNotApplied(in Input, err error) error {
	if _, ok := in.(fromPeer); ok {
		return fmt.Errorf("%w: %w", replica.ErrObstacle, err)
	}
	return err
}

// Refresh only brings the record up to date with the disk. It is how the game's saves become versions.
type Refresh struct{}

func (Refresh) apply(*txn) error { return nil }

// Remote is what a peer has sent or said. Result.Step has the answer.
type Remote struct{ Input replica.Input }

func (Remote) fromPeer() {}

func (r Remote) apply(t *txn) (err error) {
	if err := checkSameSlot(t); err != nil {
		return err
	}
	step, err := t.reconciler.Decide(r.Input)
	if err != nil {
		return err
	}
	if t.index.groups.Has(t.name) && step.ChangesSet(t.record().State) {
		return t.writer().stageForList(step)
	}
	if step.Action == replica.Refill && !replica.HasOnlyHeads(t.index.Sets().SetsOf([]string{t.name})) {
		step.Action = replica.Adopt
	}
	t.result.Step, err = t.writer().carryOut(step)
	return err
}

// checkSameSlot turns a peer away for now if its name for a new slot has just become a spelling of another.
func checkSameSlot(t *txn) error {
	if t.name != t.requested {
		return fmt.Errorf("%w: the slot has just been made, as %q", replica.ErrBusy, t.name)
	}
	return nil
}

// Probe asks whether a peer's version would be refused, without its content. Result.Err has the answer.
type Probe struct{ Version replica.Version }

func (Probe) fromPeer() {}

func (p Probe) apply(t *txn) error {
	if err := checkSameSlot(t); err != nil {
		return err
	}
	if err := t.writer().checkQuota(p.Version); err != nil {
		return err
	}
	if inTheWay(t.unreadable) {
		return fmt.Errorf("%w: %w", replica.ErrObstacle, t.unreadable)
	}
	if t.unreadable == nil && t.file == nil && !p.Version.Deleted {
		if entry, err := t.folder.Stat(t.path); err == nil && entry.Dir {
			return fmt.Errorf("%w: %w", replica.ErrObstacle, slot.ErrDirectory)
		}
	}
	return nil
}

// Refilter starts or stops syncing a slot, as the settings say.
type Refilter struct{}

func (Refilter) recordOnly() {}

func (Refilter) apply(t *txn) error {
	t.setActive(t.index.shouldBeActive(t.name))
	return nil
}

// Annotate changes what is said of a slot and its versions, such as labels and alerts. It can change nothing else.
type Annotate struct {
	Marks map[int]func(*history.Marks) // By version.
	// Flag, if set, returns the slot's new flag.
	Flag func(history.Record) (history.Flag, error)
}

func (Annotate) recordOnly() {}

func (a Annotate) apply(t *txn) (err error) {
	c := history.Change{Record: t.record()}
	if a.Flag != nil {
		if c.Record.Flag, err = a.Flag(c.Record); err != nil {
			return err
		}
	}
	for number, edit := range a.Marks {
		e, err := t.History.Entry(t.name, number)
		if err != nil {
			return err
		}
		edit(&e.Marks)
		c.Entries = append(c.Entries, e)
	}
	return t.store([]slotChange{{t, c}}, func(*View, history.Change) {})
}
