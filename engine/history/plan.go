package history

import (
	"cmp"
	"math"
	"os"
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// recoveredOrigin is the origin of a version whose entry was lost, and has been made anew from its bytes.
var recoveredOrigin = envelope.Origin{Name: "(recovered)"}

// planned is a version on its way into a rebuilt index.
type planned struct {
	Entry
	old   oldNumber // the number that it came with; the index is nil unless a tree led to its entry
	order int64     // its time, or that of the one before if the clock was put back between them
}

// numberInMain returns the version's number in history.db, or 0.
func (p *planned) numberInMain() int {
	if p.old.in == nil || !p.old.in.main {
		return 0
	}
	return p.old.number
}

func (p *planned) guessed() bool { return p.Version.Origin == recoveredOrigin }

// sameAs does not compare numbers, since one of the two may have been given another.
func (p *planned) sameAs(e Entry) bool {
	return p.Time == e.Time && p.Role == e.Role && p.Version.Vector.Equal(e.Version.Vector)
}

// isRetagged reports whether this is the later of two copies of an entry, which pruning has taken out of its save.
// A version only ever moves to a later save, or to none.
func (p *planned) isRetagged(e Entry) bool { return e.Save >= 0 && (p.Save < 0 || p.Save > e.Save) }

// slotPlan is one slot of a rebuilt index.
type slotPlan struct {
	*chainFinder
	found    *foundSlot
	versions []*planned
	byHash   map[envelope.Hash][]*planned
	record   Record

	losses     []Loss
	changed    bool // main does not have the slot as it is planned
	renumbered bool
	unrelated  bool // its sync state is lost
}

func planSlot(c *chainFinder) *slotPlan {
	p := &slotPlan{chainFinder: c, found: c.slots[c.slot], byHash: map[envelope.Hash][]*planned{}}
	p.addEntries()
	p.number(p.guesses())
	p.makeRecord()
	for _, number := range p.found.unread {
		p.changed = true
		if !slices.ContainsFunc(p.versions, func(v *planned) bool { return v.Number == number }) {
			p.losses = append(p.losses, Loss{Slot: p.slot, Version: number})
		}
	}
	for _, v := range p.versions {
		p.changed = p.changed || v.numberInMain() != v.Number ||
			!v.Version.Deleted && !p.chosen[v.Version.Hash].inMain()
		p.renumbered = p.renumbered || v.numberInMain() != 0 && v.numberInMain() != v.Number
	}
	return p
}

// addEntries adds each version once, from the most trusted place that has it.
func (p *slotPlan) addEntries() {
	latest := map[*source]int64{}
	for _, e := range p.found.entries {
		v := &planned{Entry: e.Entry, old: oldNumber{e.from, e.Number}, order: e.Time}
		if e.from != nil {
			latest[e.from] = max(latest[e.from], e.Time)
			v.order = latest[e.from]
		}
		if v.numberInMain() == 0 && p.mergeDuplicate(v) {
			continue
		}
		if e.Version.Deleted || p.find(e.Version.Hash) {
			p.add(v)
		} else {
			p.noteLoss(e)
		}
	}
}

// mergeDuplicate reports whether the version is planned already, and then adds what only this entry of it knows.
func (p *slotPlan) mergeDuplicate(other *planned) bool {
	for _, v := range p.byHash[other.Version.Hash] {
		if !v.sameAs(other.Entry) && !v.guessed() && !other.guessed() {
			continue
		}
		label := cmp.Or(v.Marks.Label, other.Marks.Label)
		if v.guessed() && !other.guessed() {
			v.Entry, v.order, p.changed = other.Entry, other.order, true
		}
		p.changed = p.changed || v.Marks.Label != label
		v.Marks.Label = label
		if v.numberInMain() == 0 && other.isRetagged(v.Entry) {
			v.Save, v.SaveNumber, v.BeganAlone = other.Save, other.SaveNumber, other.BeganAlone
		}
		return true
	}
	return false
}

func (p *slotPlan) add(v *planned) {
	if c := p.chosen[v.Version.Hash]; c != nil && c.Size != v.Version.Size {
		v.Version.Size, p.changed = c.Size, true
	}
	p.versions = append(p.versions, v)
	p.byHash[v.Version.Hash] = append(p.byHash[v.Version.Hash], v)
}

// noteLoss records a version that cannot be recovered. It ignores an entry from a free page, which may have been
// pruned.
func (p *slotPlan) noteLoss(e foundEntry) {
	if e.from == nil || e.from.merged {
		return
	}
	p.changed = p.changed || e.from.main
	p.losses = append(p.losses, Loss{Slot: p.slot, Version: e.Number, SHA256: e.Version.Hash, Label: e.Marks.Label})
}

// guesses returns a version for each content whose entry may have been lost.
func (p *slotPlan) guesses() (guesses []*planned) {
	known := map[envelope.Hash]bool{}
	guess := func(hash envelope.Hash, h hint) {
		if !p.find(hash) {
			return
		}
		known[hash] = true
		v := replica.Version{Hash: hash, Origin: recoveredOrigin, Saved: h.Time, Damage: h.Damage}
		e := Entry{Number: h.Number, Time: h.Time, Role: h.Role, Version: v}
		guesses = append(guesses, &planned{Entry: e, old: oldNumber{number: h.Number}, order: h.Time})
	}
	named := map[envelope.Hash]bool{}
	for _, c := range p.found.contents {
		named[c.File] = named[c.File] || c.inMain()
		unlisted := c.from == nil && !named[c.File] || c.from != nil && c.from.mayLackEntries(p.slot)
		if unlisted && !known[c.hash] && len(p.byHash[c.hash]) == 0 {
			guess(c.hash, p.hintFor(c))
		}
	}
	// An earlier version with the same content does not stand in for the one that the slot holds.
	disk := p.found.record.Disk
	isInSlot := func(v *planned) bool { return v.Version.Hash == disk.Hash && v.old.number >= disk.Number }
	if p.trusted() && !disk.Hash.IsZero() && !slices.ContainsFunc(slices.Concat(p.versions, guesses), isInSlot) {
		guess(disk.Hash, hint{Number: disk.Number, Damage: disk.Damage})
	}
	return guesses
}

// hintFor returns a content's hint, and makes one up for a content of the first release. Unless a record shows that
// such a content was in the slot, it may have been a rival or damaged, so it must not count as a good version. Its time
// is then that of its file, or just after that of the file on which it is built.
func (p *slotPlan) hintFor(c *candidate) hint {
	if c.Hint != (hint{}) {
		return c.Hint
	}
	if disk, inSlot := p.found.inSlot[c.hash]; inSlot {
		return hint{Number: disk.Number, Damage: disk.Damage}
	}
	if !p.find(c.hash) {
		return hint{}
	}
	steps := int64(0)
	for c = p.chosen[c.hash]; c.File.IsZero() && !c.Base.IsZero() && len(p.byHash[c.Base]) == 0; steps++ {
		c = p.chosen[c.Base]
	}
	if info, err := os.Stat(p.blobPath(c.File)); err == nil && !c.File.IsZero() {
		return hint{Role: NotInSlot, Time: info.ModTime().UnixMicro() + steps}
	}
	return hint{Role: NotInSlot}
}

func (p *slotPlan) trusted() bool { return p.current && p.found.live }

// number keeps every number that it can. Where two histories are merged, the later one's versions move up.
func (p *slotPlan) number(guesses []*planned) {
	used, first := map[int]bool{}, int64(math.MaxInt64)
	for _, v := range p.versions {
		used[v.Number] = true
		first = min(first, v.order)
	}
	var unplaced []*planned
	for _, v := range guesses {
		if v.Time != 0 && (v.Time < first || v.Number != 0 && !used[v.Number]) {
			p.add(v)
		} else {
			unplaced = append(unplaced, v)
		}
	}
	slices.SortStableFunc(p.versions, func(a, b *planned) int {
		return cmp.Or(cmp.Compare(a.order, b.order), cmp.Compare(a.Number, b.Number))
	})
	previous := 0
	for _, v := range p.versions {
		v.Number = max(v.Number, previous+1)
		previous = v.Number
	}
	p.fillGaps(unplaced)
	p.fillTimes()
}

// fillTimes gives a version that has no time that of the slot's file, if a record has it, or that of a neighbour.
func (p *slotPlan) fillTimes() {
	timeOf := func(v *planned) int64 { return cmp.Or(v.Time, p.found.inSlot[v.Version.Hash].Stamp.Modified/1000) }
	var previous int64
	if first := slices.IndexFunc(p.versions, func(v *planned) bool { return timeOf(v) != 0 }); first >= 0 {
		previous = timeOf(p.versions[first])
	} else if len(p.sources) > 0 {
		previous = p.sources[0].stamp.Modified / 1000
	}
	for _, v := range p.versions {
		if v.Time == 0 && v.guessed() {
			v.Time = max(previous, timeOf(v))
			v.Version.Saved = v.Time
		}
		previous = v.Time
	}
}

// makeRecord keeps the sync state only if it is surely the latest. Without it the slot has lost its ancestry, so that
// whatever is in it conflicts with what peers hold, and replaces nothing.
func (p *slotPlan) makeRecord() {
	numbers, last, lastInSlot := p.renumbering(), p.found.record.Last, 0
	var good replica.Version
	var lastSave int64
	for _, v := range p.versions {
		v.Marks.Overwrote = numbers.follow(oldNumber{v.old.in, v.Marks.Overwrote})
		if v.Role == InSlot && v.numberInMain() == 0 {
			lastInSlot = v.Number
		}
		if v.Good() {
			good = v.Version
		}
		last, lastSave = max(last, v.Number), max(lastSave, v.Save)
	}
	for _, e := range p.found.entries { // the number of one that is lost is not used again
		last = max(last, e.Number)
	}
	r := numbers.record(p.found.record)
	if p.unrelated = !p.trusted() || lastInSlot > r.Disk.Number; p.unrelated {
		shape := r.Good
		if shape.Hash != good.Hash {
			shape = Shape{Hash: good.Hash, Size: good.Size}
		}
		p.record, p.changed = Record{Last: last, Good: shape, Spelling: r.Spelling, Links: r.Links}, true
		p.record.LastSave = lastSave
		return
	}
	for _, hash := range r.needed() {
		if !hash.IsZero() {
			p.find(hash)
		}
	}
	isLost := func(v replica.Version) bool { return !v.Deleted && !p.find(v.Hash) }
	r.State.Rivals = slices.DeleteFunc(r.State.Rivals, isLost) // its peer then offers it again
	r.Last = last
	p.record = r
}
