package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/overwrite"
	"savescope/engine/replica"
)

// flagVersions is for how many versions a slot shows what a review found, unless a write by the node ends that.
const flagVersions = 10

// shownFlag words what a slot shows of its recent reviews, or returns "".
func shownFlag(r history.Record) string {
	if r.Flag.Number == 0 || r.Last-r.Flag.Number >= flagVersions {
		return ""
	}
	return fmt.Sprintf("@%d: %s", r.Flag.Number, r.Flag.Text)
}

// flagAfterWrite returns what a slot shows once the node has written a version to it.
func flagAfterWrite(*setup, history.Flag, replica.Step) history.Flag { return history.Flag{} }

// reviewed is a version that is being looked into. It is loaded, and its tree built, only if something asks.
type reviewed struct {
	history.Entry
	data   []byte // nil if it is lost, which leaves nothing to compare
	loaded bool
	doc    *format.Document
}

// reviewer looks into a slot's new versions, in order and off the sync path.
type reviewer struct {
	n     *Node
	setup *setup
	slot  string
	last  *reviewed
	err   error // from loading
}

func (r *reviewer) load(v *reviewed) []byte {
	if !v.loaded {
		data, err := readAside(r.n.store, r.slot, v.Version.Hash)
		v.data, v.loaded, r.err = data, true, errors.Join(r.err, err)
	}
	return v.data
}

func (r *reviewer) open(v *reviewed) *format.Document {
	if v == nil || r.load(v) == nil {
		return &format.Document{}
	}
	if v.doc == nil {
		v.doc = new(format.Open(v.data, r.setup.layers))
		if _, ok := r.setup.DecoderFor(r.slot); ok && r.n.opts.Decode != nil {
			v.doc.Tree = r.n.opts.Decode(r.setup.Config, r.slot, v.data)
		}
	}
	return v.doc
}

// review marks a version that has hit an alert, or with which the game has undone a write of ours.
func (r *reviewer) review(number int) error {
	entries, err := r.n.store.Lineage(r.slot, number, 3)
	if err != nil || len(entries) == 0 || entries[0].Number != number {
		return err
	}
	var versions [3]*reviewed // this one, the one before, and the one which that displaced
	for i, e := range entries {
		if i == 2 && (entries[0].Written || !entries[1].Written || entries[1].Received) { // that was judged at once
			break
		}
		if versions[i] = r.last; r.last == nil || r.last.Number != e.Number {
			versions[i] = &reviewed{Entry: e}
		}
	}
	this, before, displaced := versions[0], versions[1], versions[2]
	r.last, r.err = this, nil
	found := history.Marks{Alerts: r.alerts(before, this), Overwrote: this.Marks.Overwrote}
	if displaced != nil && r.undoes(this, before, displaced) {
		found.Overwrote = before.Number
	}
	if !found.Keeps() {
		return r.err
	}
	return errors.Join(r.err, r.mark(number, found, before))
}

func (r *reviewer) alerts(before, after *reviewed) (hits []string) {
	for _, a := range r.setup.Alerts {
		if a.Watches(r.slot) && r.open(after).Tree != nil {
			hits = append(hits, a.hit(r.open(before).Tree, r.open(after).Tree))
		}
	}
	if r.setup.DefaultAlerts && before != nil {
		hits = append(hits, suddenSize(before.Version.Size, after.Version.Size))
		if r.mayHoldNaN(after) && r.open(after).Tree != nil && countNaN(after.doc.Tree) > 0 && r.open(before).Tree != nil {
			hits = append(hits, newNaN(before.doc.Tree, after.doc.Tree))
		}
	}
	return slices.Compact(slices.DeleteFunc(hits, func(hit string) bool { return hit == "" }))
}

// mayHoldNaN spares most saves their tree.
func (r *reviewer) mayHoldNaN(v *reviewed) bool {
	_, decoded := r.setup.DecoderFor(r.slot)
	return decoded || v.doc != nil || format.MayHoldNaN(r.load(v), r.setup.layers)
}

// undoes reports whether a save takes back most of what an operator's write changed.
func (r *reviewer) undoes(save, written, displaced *reviewed) bool {
	content := func(v *reviewed) overwrite.Save {
		doc := r.open(v)
		return overwrite.Save{Tree: doc.Tree, Payload: doc.Payload}
	}
	earlier := []overwrite.Earlier{{Open: func() overwrite.Save { return content(displaced) }, Loadable: true}}
	verdict, _ := overwrite.Judge(content(save), content(written), earlier)
	return verdict >= overwrite.Undoes
}

func (r *reviewer) mark(number int, found history.Marks, before *reviewed) error {
	notes := slices.Clone(found.Alerts)
	if found.Overwrote > 0 {
		notes = append(notes, fmt.Sprintf("the game overwrote @%d", found.Overwrote))
	}
	edits := map[int]func(*history.Marks){number: func(m *history.Marks) { m.Alerts, m.Overwrote = found.Alerts, found.Overwrote }}
	if before != nil {
		edits[before.Number] = func(m *history.Marks) { m.Kept = true }
	}
	if err := r.n.amend(r.slot, edits, &history.Flag{Number: number, Text: strings.Join(notes, "; ")}); err != nil {
		return err
	}
	for _, hit := range found.Alerts {
		r.n.emit(Event{Kind: KindAlert, Slot: r.slot, Version: number, Message: fmt.Sprintf("@%d: %s", number, hit)})
	}
	if found.Overwrote > 0 {
		message := fmt.Sprintf("the game overwrote @%d with its older state, as @%d; quit the game, then restore @%[1]d", found.Overwrote, number)
		r.n.emit(Event{Kind: KindOverwrote, Slot: r.slot, Version: number, Message: message})
	}
	return nil
}
