package retention

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/engine/format"
	"savescope/engine/history"
	"savescope/engine/internal/overwrite"
	"savescope/engine/internal/saves"
)

// checker checks the alerts on a slot's new versions, in order.
type checker struct {
	slotOpener
	opts Options
	last *version
}

func newChecker(opts Options, slot string) *checker {
	return &checker{slotOpener: slotOpener{Opener: opts.Opener, settings: opts.Settings(), slot: slot}, opts: opts}
}

// activeAlerts returns the slot's standing alerts.
func (c *checker) activeAlerts() []history.ActiveAlert {
	if v := c.opts.Index.View(c.slot); v != nil {
		return v.Record.Flag.Active
	}
	return nil
}

// check marks a version that has hit an alert, or with which the game has undone a write of ours.
func (c *checker) check(number int) error {
	entries, err := c.opts.Store.Lineage(c.slot, number, 3)
	if err != nil || len(entries) == 0 || entries[0].Number != number {
		return err
	}
	var versions [3]*version // this one, the one before, and the one which that displaced
	for i, e := range entries {
		if i == 2 && (entries[0].Written || !entries[1].Written || entries[1].Received) { // that was judged at once
			break
		}
		versions[i] = c.last
		if c.last == nil || c.last.Number != e.Number {
			versions[i] = &version{Entry: e}
		}
	}
	this, before, displaced := versions[0], versions[1], versions[2]
	c.last, c.err = this, nil
	found := findings{number: number, before: c.activeAlerts(), overwrote: this.Marks.Overwrote}
	c.checkAlerts(before, this, &found)
	if c.settings.DefaultAlerts {
		// A database's files grow and start afresh all the time, and each alert would keep two saves for ever.
		if before != nil && !c.opts.Index.Sets().InDatabase(c.slot) {
			found.once(suddenSize(before.Version.Size, this.Version.Size))
		}
		c.checkFormat(before, this, &found)
		c.checkNaN(before, this, &found)
	}
	if displaced != nil && c.undoes(this, before, displaced) {
		found.overwrote = before.Number
	}
	return errors.Join(c.err, c.mark(found, before))
}

func (c *checker) checkAlerts(before, after *version, found *findings) {
	for _, a := range c.settings.Alerts {
		if !a.Watches(c.slot) {
			continue
		}
		stood := found.activeBefore(a.String())
		if c.open(after).Tree == nil { // nothing shows that the value is right again
			found.keep(stood)
			continue
		}
		result := checkAlert(a, c.open(before).Tree, after.doc.Tree, stood)
		found.hits = append(found.hits, result.hits.lines()...)
		found.passing = append(found.passing, result.passing.lines()...)
		found.raise(a.String(), result.lasting.lines(), result.gone)
		for _, field := range result.seen {
			c.opts.Fields.noteSeen(soughtIn(a, field))
		}
	}
}

func (c *checker) checkNaN(before, after *version, found *findings) {
	stood := found.activeBefore(nanAlert)
	if before == nil || stood == nil && !c.mayHoldNaN(after) {
		found.keep(stood)
		return
	}
	root := c.open(after).Fields()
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
	describe := func(path string) string { return cmp.Or(path, "the save") + " has a new NaN" }
	if c.open(before).Tree != nil {
		if path, ok := newNaN(before.doc.Tree, root); ok {
			found.hits = append(found.hits, describe(path))
			if len(paths) < mostHits && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	for _, path := range paths {
		texts = append(texts, describe(path))
	}
	found.raise(nanAlert, texts, paths)
}

func (c *checker) reading(v *version) history.Reading {
	if v == nil {
		return history.Reading{}
	}
	if v.Marks.Reading.Kind == "" && c.load(v) != nil {
		v.Marks.Reading = saves.ReadingOf(format.Check(v.data, c.settings.Layers))
	}
	return v.Marks.Reading
}

// checkFormat notes a save that the decoders can no longer read, or that is of another format than the one before.
func (c *checker) checkFormat(before, after *version, found *findings) {
	if _, decoded := c.settings.DecoderFor(c.slot); decoded {
		return
	}
	was, is := c.reading(before), c.reading(after)
	switch stood := found.activeBefore(gapAlert); {
	case is.Gap && stood != nil:
		found.keep(stood)
	case is.Gap:
		cause := cmp.Or(format.Check(c.load(after), c.settings.Layers).Cause, "it stops parsing")
		text := fmt.Sprintf("savescope cannot decode it (%s), so it syncs as opaque bytes", cause)
		found.hits = append(found.hits, text)
		found.raise(gapAlert, []string{text}, nil)
	case was.Fields && is.Kind != "" && is.Kind != was.Kind && c.changesFormat(before, after):
		text := fmt.Sprintf("its format changed from %s to %s", was.Kind, is.Kind)
		if !is.Fields {
			text += ", so it syncs as opaque bytes"
		}
		found.once(text)
	}
}

// changesFormat reads both versions afresh, since an earlier release may have stored another name for the same format.
// The formats that take nearly any lines are much alike, and a file may pass for another of them from save to save.
func (c *checker) changesFormat(before, after *version) bool {
	if c.load(before) == nil || c.load(after) == nil {
		return true
	}
	was, is := format.Check(before.data, c.settings.Layers), format.Check(after.data, c.settings.Layers)
	alike := was.Lenient() && is.Lenient() && slices.Equal(was.Layers, is.Layers)
	return was.Kind() != is.Kind() && !alike
}

// mayHoldNaN spares most saves their tree.
func (c *checker) mayHoldNaN(v *version) bool {
	_, decoded := c.settings.DecoderFor(c.slot)
	return decoded || v.doc != nil || format.MayHoldNaN(c.load(v), c.settings.Layers)
}

// undoes reports whether a save takes back most of what an operator's write changed.
func (c *checker) undoes(save, written, displaced *version) bool {
	content := func(v *version) overwrite.Save {
		doc := c.open(v)
		return overwrite.Save{Tree: doc.Fields(), Payload: doc.Payload}
	}
	earlier := []overwrite.Earlier{{Open: func() overwrite.Save { return content(displaced) }, Loadable: true}}
	verdict, _ := overwrite.Judge(content(save), content(written), earlier)
	return verdict >= overwrite.Undoes
}

// mark stores what a check found, and emits what is new.
func (c *checker) mark(found findings, before *version) error {
	number, hits := found.number, distinct(found.hits)
	edits := map[int]func(*history.Marks){}
	if len(hits) > 0 || found.overwrote > 0 {
		edits[number] = func(m *history.Marks) { m.Alerts, m.Overwrote = hits, found.overwrote }
		if before != nil {
			edits[before.Number] = func(m *history.Marks) { m.Kept = true }
		}
	}
	if len(edits)+len(found.before)+len(found.active) == 0 {
		return nil
	}
	flag := func(record history.Record) (history.Flag, error) {
		return found.flag(c.opts.Store, c.opts.Settings(), c.slot, record) // The settings may have changed meanwhile.
	}
	if err := c.opts.Apply(c.slot, saves.Annotate{Marks: edits, Flag: flag}).Err; err != nil {
		return err
	}
	for _, hit := range hits {
		c.opts.Events.Emit(api.Event{
			Kind: api.KindAlert, Slot: c.slot, Version: number, Message: fmt.Sprintf("@%d: %s", number, hit),
		})
	}
	if found.overwrote > 0 {
		const text = "the game overwrote @%d with its older state, as @%d; quit the game, then restore @%[1]d"
		message := fmt.Sprintf(text, found.overwrote, number)
		c.opts.Events.Emit(api.Event{Kind: api.KindOverwrote, Slot: c.slot, Version: number, Message: message})
	}
	return nil
}
