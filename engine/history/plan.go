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
	was   int   // its number in main, or 0
	order int64 // its time, or that of the one before if the clock was put back between them
}

func (p *planned) guessed() bool { return p.Version.Origin == recoveredOrigin }

// sameAs does not compare numbers, since one of the two may have been given another.
func (p *planned) sameAs(e Entry) bool {
	return p.Time == e.Time && p.Role == e.Role && p.Version.Vector.Equal(e.Version.Vector)
}

// slotPlan is one slot of a rebuilt index.
type slotPlan struct {
	*chains
	found    *foundSlot
	versions []*planned
	byHash   map[envelope.Hash][]*planned
	record   Record

	lost       []Loss
	changed    bool // main does not have the slot as it is planned
	renumbered bool
	unrelated  bool // its sync state is lost
}

func planSlot(c *chains) *slotPlan {
	p := &slotPlan{chains: c, found: c.slots[c.slot], byHash: map[envelope.Hash][]*planned{}}
	p.addEntries()
	p.number(p.guesses())
	p.makeRecord()
	for _, number := range p.found.unread {
		p.changed = true
		if !slices.ContainsFunc(p.versions, func(v *planned) bool { return v.Number == number }) {
			p.lost = append(p.lost, Loss{Slot: p.slot, Version: number})
		}
	}
	for _, v := range p.versions {
		p.changed = p.changed || v.was != v.Number || !v.Version.Deleted && !p.chosen[v.Version.Hash].inMain()
		p.renumbered = p.renumbered || v.was != 0 && v.was != v.Number
	}
	return p
}

// addEntries takes each version once, from the most trusted place that has it.
func (p *slotPlan) addEntries() {
	latest := map[*source]int64{}
	for _, e := range p.found.entries {
		v := &planned{Entry: e.Entry, order: e.Time}
		if e.from != nil {
			latest[e.from] = max(latest[e.from], e.Time)
			v.order = latest[e.from]
		}
		if e.from != nil && e.from.main {
			v.was = e.Number
		} else if p.absorb(v) {
			continue
		}
		if e.Version.Deleted || p.find(e.Version.Hash) {
			p.add(v)
		} else {
			p.lose(e)
		}
	}
}

// absorb reports whether the version is planned already, and then adds what only this entry of it knows.
func (p *slotPlan) absorb(other *planned) bool {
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

// lose says nothing of an entry in a free page, which may well have been pruned.
func (p *slotPlan) lose(e foundEntry) {
	if e.from == nil || e.from.merged {
		return
	}
	p.changed = p.changed || e.from.main
	p.lost = append(p.lost, Loss{Slot: p.slot, Version: e.Number, SHA256: e.Version.Hash, Label: e.Marks.Label})
}

// guesses returns a version for each content whose entry may have been lost.
func (p *slotPlan) guesses() (guesses []*planned) {
	known := map[envelope.Hash]bool{}
	guess := func(hash envelope.Hash, h hint) {
		if known[hash] || len(p.byHash[hash]) > 0 || !p.find(hash) {
			return
		}
		known[hash] = true
		v := replica.Version{Hash: hash, Origin: recoveredOrigin, Saved: h.Time, Damage: h.Damage}
		e := Entry{Number: h.Number, Time: h.Time, Role: h.Role, Version: v}
		guesses = append(guesses, &planned{Entry: e, order: h.Time})
	}
	named := map[envelope.Hash]bool{}
	for _, c := range p.found.contents {
		named[c.File] = named[c.File] || c.inMain()
		if c.from == nil && !named[c.File] || c.from != nil && c.from.mayLackEntries(p.slot) {
			guess(c.hash, p.hintFor(c))
		}
	}
	if disk := p.found.record.Disk; p.trusted() && !disk.Hash.IsZero() {
		guess(disk.Hash, hint{Number: disk.Number, Damage: disk.Damage})
	}
	return guesses
}

// hintFor makes one up for content of the first release. That may have been a rival or damaged, so it must not count as
// a good version. Its time is that of its file, or just after that of the file on which it is built.
func (p *slotPlan) hintFor(c *candidate) hint {
	if c.Hint != (hint{}) {
		return c.Hint
	}
	if !p.find(c.hash) {
		return hint{}
	}
	steps := int64(0)
	for c = p.chosen[c.hash]; c.File.IsZero() && !c.Base.IsZero() && len(p.byHash[c.Base]) == 0; steps++ {
		c = p.chosen[c.Base]
	}
	if info, err := os.Stat(p.blobPath(c.File)); err == nil && !c.File.IsZero() {
		return hint{Role: Aside, Time: info.ModTime().UnixMicro() + steps}
	}
	return hint{Role: Aside}
}

func (p *slotPlan) trusted() bool { return p.current && p.found.live }

// number keeps every number that it can. Where two histories are merged, the later one's versions move up.
func (p *slotPlan) number(guesses []*planned) {
	taken, first := map[int]bool{}, int64(math.MaxInt64)
	for _, v := range p.versions {
		taken[v.Number], first = true, min(first, v.order)
	}
	var unplaced []*planned
	for _, v := range guesses {
		if v.Time != 0 && (v.Time < first || v.Number != 0 && !taken[v.Number]) {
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
	depth := func(v *planned) int { return p.chosen[v.Version.Hash].Depth }
	slices.SortStableFunc(unplaced, func(a, b *planned) int { // those with a number first, then each after its base
		return cmp.Or(cmp.Compare(b.Number, a.Number), cmp.Compare(a.Time, b.Time), cmp.Compare(depth(a), depth(b)))
	})
	for _, v := range unplaced {
		p.fillGap(v)
	}
}

// fillGap gives a version the first free number from where it seems to belong, and moves no other.
func (p *slotPlan) fillGap(v *planned) {
	number := max(v.Number, 1)
	if base := p.chosen[v.Version.Hash].Base; v.Number == 0 && !base.IsZero() && len(p.byHash[base]) > 0 {
		number = p.byHash[base][0].Number + 1
	}
	at := 0
	for ; at < len(p.versions); at++ {
		other := p.versions[at]
		if other.Number == number || v.Number == 0 && other.Number > number && other.Time < v.Time {
			number = other.Number + 1
		} else if other.Number > number {
			break
		}
	}
	if v.Number != 0 && v.Number != number {
		v.Role = Aside
	}
	if v.Time == 0 && len(p.versions) > 0 {
		v.Time = p.versions[max(0, at-1)].Time
	}
	if v.Time == 0 {
		v.Time = p.sources[0].stamp.Modified / 1000
	}
	v.Number, v.Version.Saved = number, v.Time
	p.add(v)
	p.versions = slices.Insert(p.versions[:len(p.versions)-1], at, v)
}

// makeRecord keeps the sync state only if it is surely the latest. Without it the slot has lost its ancestry, so that
// whatever is in it conflicts with what peers hold, and replaces nothing.
func (p *slotPlan) makeRecord() {
	moved, last, lastHeld := map[int]int{}, p.found.record.Last, 0
	var good replica.Version
	for _, v := range p.versions {
		moved[v.was] = v.Number
		if v.Role == Held && v.was == 0 {
			lastHeld = v.Number
		}
		if v.Good() {
			good = v.Version
		}
		last = max(last, v.Number)
	}
	delete(moved, 0)
	for _, e := range p.found.entries { // the number of one that is lost is not used again
		last = max(last, e.Number)
	}
	for _, v := range p.versions {
		if v.was != 0 {
			v.Marks.Overwrote = cmp.Or(moved[v.Marks.Overwrote], v.Marks.Overwrote)
		}
	}
	r := p.found.record
	numbers := []*int{&r.Disk.Number, &r.Backup.Number, &r.Received.Number, &r.Flag.Number, &r.Flag.Checked}
	for i := range r.Flag.Standing {
		numbers = append(numbers, &r.Flag.Standing[i].Since)
	}
	for _, number := range numbers {
		*number = cmp.Or(moved[*number], *number)
	}
	if p.unrelated = !p.trusted() || lastHeld > r.Disk.Number; p.unrelated {
		shape := r.Good
		if shape.Hash != good.Hash {
			shape = Shape{Hash: good.Hash, Size: good.Size}
		}
		p.record, p.changed = Record{Last: last, Good: shape, Spelling: r.Spelling}, true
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
