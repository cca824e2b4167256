package simulation

import (
	"errors"
	"slices"
	"strconv"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
)

// operator is a person who gives commands to a running node.
type operator struct{ *node }

// apply returns whether the input was carried out, or is going to be once its intent is finished.
func (o operator) apply(name string, in saves.Input) (done bool) {
	before := o.store.record(name).Intent
	err := o.process.apply(name, in).Err
	for _, expected := range []error{nil, errDisk, errCrashed, saves.ErrStillWriting, replica.ErrNoConflict} {
		if errors.Is(err, expected) {
			return err == nil || o.store.record(name).Intent != before && o.game.hasUnrecordedWrite(name)
		}
	}
	o.s.failf("%s cannot carry out a %T: %v", o.id, in, err)
	return false
}

// resolve ends a conflict in any way.
func (o operator) resolve(name string) {
	if len(o.state(name).Rivals) == 0 {
		return
	}
	o.keep(name, func(state replica.State) replica.Side {
		if len(state.Rivals) == 0 || o.s.oneIn(2) {
			return replica.Ours
		}
		return replica.From(pick(o.s, state.Rivals...).Origin.ID)
	})
}

func (o operator) keep(name string, choose func(replica.State) replica.Side) {
	var losers []replica.Version
	keep := func(state replica.State) (replica.Side, error) {
		side := choose(state)
		o.s.logf("%s resolves %s: %s", o.id, name, side)
		losers = append(slices.Clone(sides(state)), state.Ours())
		return side, nil
	}
	if !o.apply(name, saves.Resolve{Keep: keep}) {
		return
	}
	record := o.store.record(name)
	winner := record.State.Head
	if record.Intent != nil {
		winner = record.Intent.State.Head
	}
	delete(o.game.loaded, name)
	for _, v := range losers {
		o.s.truth.choose(name, winner.Hash, v.Hash)
	}
}

// restore puts any undamaged version from history in the slot.
func (o operator) restore(name string) {
	entries := o.store.soundVersions(name)
	if len(entries) == 0 {
		return
	}
	e, old := pick(o.s, entries...), o.soundFile(name)
	o.s.logf("%s restores %s in %s", o.id, o.s.truth.name(e.Version.Hash), name)
	before := o.state(name)
	if !o.apply(name, saves.Restore{From: api.Source{Slot: name, Version: strconv.Itoa(e.Number)}}) {
		return
	}
	o.game.noteChoice(name, e.Version.Hash, old)
	if !o.mode().Passive() || containsHash(before.Rivals, e.Version.Hash) { // The slot's file may have been missing.
		o.s.truth.choose(name, e.Version.Hash, before.Head.Hash)
	}
}

// directSend has a collector send a save to a tester.
func (o operator) directSend(tester *node, name string, forced bool) {
	v := o.s.truth.newSave(o.node, envelope.Hash{}, false)
	v.forced, v.unknownParent = forced, true
	name = o.nameFor(tester, name)
	o.s.logf("%s sends %s to %s, forced: %v", o.id, v.name, name, forced)
	o.apply(name, saves.DirectSend{Data: v.data, Force: forced})
	for _, e := range o.store.versions(name) {
		if !e.Version.Deleted {
			v.seen = append(v.seen, e.Version.Hash)
		}
	}
}
