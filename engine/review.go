package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/overwrite"
)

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
	found := findings{number: number, stood: flagOf(r.n, r.slot).Standing, overwrote: this.Marks.Overwrote}
	r.checkAlerts(before, this, &found)
	if r.setup.DefaultAlerts {
		if before != nil {
			found.once(suddenSize(before.Version.Size, this.Version.Size))
		}
		r.checkFormat(before, this, &found)
		r.checkNaN(before, this, &found)
	}
	if displaced != nil && r.undoes(this, before, displaced) {
		found.overwrote = before.Number
	}
	return errors.Join(r.err, r.mark(found, before))
}

func (r *reviewer) checkAlerts(before, after *reviewed, found *findings) {
	for _, a := range r.setup.Alerts {
		if !a.Watches(r.slot) {
			continue
		}
		stood := found.standingOf(a.String())
		if r.open(after).Tree == nil { // nothing shows that the value is right again
			found.keep(stood)
			continue
		}
		result := checkAlert(a, r.open(before).Tree, after.doc.Tree, stood)
		found.hits = append(found.hits, result.hits.lines()...)
		found.passing = append(found.passing, result.passing.lines()...)
		found.stand(a.String(), result.lasting.lines(), result.gone)
		if result.seen {
			r.n.settings.fields.saw(r.n, a)
		}
	}
}

func (r *reviewer) checkNaN(before, after *reviewed, found *findings) {
	stood := found.standingOf(nanAlert)
	if before == nil || stood == nil && !r.mayHoldNaN(after) {
		found.keep(stood)
		return
	}
	root := r.open(after).Tree
	if root == nil {
		found.keep(stood)
		return
	}
	if countNaN(root) == 0 {
		return
	}
	var paths, texts []string
	if stood != nil {
		paths = slices.DeleteFunc(slices.Clone(stood.Paths), func(path string) bool {
			return countNaN(lookUp(root, path)) == 0
		})
	}
	word := func(path string) string { return cmp.Or(path, "the save") + " has a new NaN" }
	if r.open(before).Tree != nil {
		if path, ok := newNaN(before.doc.Tree, root); ok {
			found.hits = append(found.hits, word(path))
			if len(paths) < mostHits && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range paths {
		texts = append(texts, word(path))
	}
	found.stand(nanAlert, texts, paths)
}

// readingOf is what a version keeps of its verdict, so that its review need not decode it again.
func readingOf(v format.Verdict) history.Reading {
	gap := v.Proof == format.Unparsed || v.Cause != "" && !v.Locked
	return history.Reading{Kind: v.Kind(), Fields: v.Format != format.Binary && !gap, Gap: gap}
}

func (r *reviewer) reading(v *reviewed) history.Reading {
	if v == nil {
		return history.Reading{}
	}
	if v.Marks.Reading.Kind == "" && r.load(v) != nil {
		v.Marks.Reading = readingOf(format.Check(v.data, r.setup.layers))
	}
	return v.Marks.Reading
}

// checkFormat notes a save that the decoders can no longer read, or that is of another format than the one before.
func (r *reviewer) checkFormat(before, after *reviewed, found *findings) {
	if _, decoded := r.setup.DecoderFor(r.slot); decoded {
		return
	}
	was, is := r.reading(before), r.reading(after)
	switch stood := found.standingOf(gapAlert); {
	case is.Gap && stood != nil:
		found.keep(stood)
	case is.Gap:
		cause := cmp.Or(format.Check(r.load(after), r.setup.layers).Cause, "it stops parsing")
		text := fmt.Sprintf("savescope cannot decode it (%s), so it syncs as opaque bytes", cause)
		found.hits = append(found.hits, text)
		found.stand(gapAlert, []string{text}, nil)
	case was.Fields && is.Kind != "" && is.Kind != was.Kind:
		text := fmt.Sprintf("its format changed from %s to %s", was.Kind, is.Kind)
		if !is.Fields {
			text += ", so it syncs as opaque bytes"
		}
		found.once(text)
	}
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

// mark stores what a review found, and emits what is new.
func (r *reviewer) mark(found findings, before *reviewed) error {
	number, hits := found.number, distinct(found.hits)
	edits := map[int]func(*history.Marks){}
	if len(hits) > 0 || found.overwrote > 0 {
		edits[number] = func(m *history.Marks) { m.Alerts, m.Overwrote = hits, found.overwrote }
		if before != nil {
			edits[before.Number] = func(m *history.Marks) { m.Kept = true }
		}
	}
	if len(edits)+len(found.stood)+len(found.standing) == 0 {
		return nil
	}
	err := r.n.amend(r.slot, edits, func(record *history.Record) error { return found.raise(r.n, r.slot, record) })
	if err != nil {
		return err
	}
	for _, hit := range hits {
		r.n.emit(api.Event{Kind: api.KindAlert, Slot: r.slot, Version: number, Message: fmt.Sprintf("@%d: %s", number, hit)})
	}
	if found.overwrote > 0 {
		const text = "the game overwrote @%d with its older state, as @%d; quit the game, then restore @%[1]d"
		message := fmt.Sprintf(text, found.overwrote, number)
		r.n.emit(api.Event{Kind: api.KindOverwrote, Slot: r.slot, Version: number, Message: message})
	}
	return nil
}
