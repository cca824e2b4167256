package simulation

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// setOperator is a person who gives a running node commands about a set.
type setOperator struct {
	place
	run *setRun
}

// refusals are the words with which a node may turn a command down.
var refusals = []string{"is held, since", "is damaged (", "a side has changed"}

func (o setOperator) apply(name string, in saves.Input) saves.Result {
	o.run.command, o.run.mix.folder(o.place).commanded = in, true
	result := o.n.process.apply(name, in)
	o.run.command = nil
	err := result.Err
	expected := []error{nil, errDisk, errCrashed, saves.ErrStillWriting, slot.ErrChanged, replica.ErrNoConflict}
	if !slices.ContainsFunc(expected, func(e error) bool { return errors.Is(err, e) }) &&
		!slices.ContainsFunc(refusals, func(words string) bool { return strings.Contains(err.Error(), words) }) {
		o.n.s.failf("%s cannot carry out a %T: %v", o.n.id, in, err)
	}
	return result
}

// resolve ends each conflict in any way.
func (o setOperator) resolve() {
	s := o.n.s
	for _, name := range o.conflicted() {
		if o.n.faults.hasCrashed() || len(o.n.state(name).Rivals) == 0 || o.apply(name, saves.Settle{}).Err != nil {
			continue
		}
		switch rivals := o.rivals(name); {
		case len(rivals) == 0:
		case len(rivals) == 1 && o.n.process.index.Sets().InSet(name) && s.oneIn(3):
			o.merge(name, rivals[0])
		case s.oneIn(2):
			o.keep(name, replica.Ours, nil)
		case len(rivals) == 1 && len(o.n.state(name).Rivals) == 1:
			o.keep(name, replica.Theirs, nil)
		default:
			o.keep(name, replica.From(pick(s, rivals...).Origin.ID), nil)
		}
	}
}

func (o setOperator) keep(name string, side replica.Side, merged []api.MergedFile) {
	o.n.s.logf("%s resolves %s: %s", o.n.id, name, side)
	o.run.resolved[o.place] = true
	o.apply(name, saves.Resolve{Keep: func(replica.State) (replica.Side, error) { return side, nil }, Merged: merged})
}

// merge takes the files that one side has changed, and makes new ones of those that both have.
func (o setOperator) merge(name string, rival replica.SetRival) {
	want := o.disk()
	for i := range want {
		if o.n.s.truth.isDamaged(want[i]) {
			want[i] = o.n.store.record(o.slot(i)).Good.Hash
		}
	}
	var merged []api.MergedFile
	for _, d := range rival.Differences {
		switch i := fileNumber(d.Slot); {
		case !d.TheirsChanged, d.OursChanged && d.Theirs.Hash.IsZero():
		case !d.OursChanged, d.Ours.Hash.IsZero():
			want[i] = d.Theirs.Hash
		default:
			v := o.n.s.truth.newSave(o.n, d.Ours.Hash, false)
			want[i] = v.hash
			file := api.FileContent{Name: d.Slot, Data: v.data}
			merged = append(merged, api.MergedFile{FileContent: file, Ours: d.Ours.Hash, Theirs: d.Theirs.Hash})
		}
	}
	o.run.mix.allow(want)
	o.keep(name, replica.Merge, merged)
}

// restore names any undamaged version of any file, which takes the whole set back to the save that had it.
func (o setOperator) restore() {
	s := o.n.s
	name := o.slot(s.IntN(len(setFiles)))
	entries := o.n.store.soundVersions(name)
	if len(entries) == 0 {
		return
	}
	e := pick(s, entries...)
	request := saves.Restore{From: api.Source{Slot: name, Version: strconv.Itoa(e.Number)}, DryRun: true}
	preview := o.apply(name, request)
	if preview.Err != nil || preview.Restored.Note != "" { // The note warns that other files stay as they are.
		return
	}
	s.logf("%s restores %s in %s", o.n.id, s.truth.name(e.Version.Hash), name)
	request.DryRun = false
	if o.apply(name, request).Err == nil && o.n.store.record(name).Disk.Hash != e.Version.Hash {
		s.failf("a restore had no effect: %s has %s", o.n.id, s.truth.describeImage(o.disk()))
	}
}

// directSend has a collector send a new save to the tester whose place this is.
func (o setOperator) directSend(forced bool) {
	s := o.n.s
	var sent image
	var files []api.FileContent
	for _, i := range s.Perm(len(setFiles))[:2+s.IntN(len(setFiles)-1)] {
		v := s.truth.newSave(o.n, envelope.Hash{}, false)
		v.forced, sent[i] = forced, v.hash
		files = append(files, api.FileContent{Name: o.slot(i), Data: v.data})
	}
	s.logf("%s sends %s to %s, forced: %v", o.n.id, s.truth.describeImage(sent), o.dir, forced)
	o.run.mix.allow(sent)
	o.apply(files[0].Name, saves.DirectSendSet{Files: files, Force: forced})
	for _, f := range files {
		v := s.truth.saves[envelope.Sum(f.Data)]
		for _, e := range o.n.store.versions(f.Name) {
			v.seen = append(v.seen, e.Version.Hash)
		}
	}
}
