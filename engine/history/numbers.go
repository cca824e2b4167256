package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/envelope"
)

// gaps gives versions the numbers that no other version has, and moves none that is placed.
type gaps struct {
	plan    *slotPlan
	used    map[int]bool
	waiting map[envelope.Hash]*planned   // those that came with no number, until they are placed
	builtOn map[envelope.Hash][]*planned // the same ones, by their base
}

// fillGaps relies on a delta being later than its base. For content of the first release there may be no other sign
// of the order.
func (p *slotPlan) fillGaps(unplaced []*planned) {
	g := gaps{p, map[int]bool{}, map[envelope.Hash]*planned{}, map[envelope.Hash][]*planned{}}
	for _, v := range p.versions {
		g.used[v.Number] = true
	}
	slices.SortStableFunc(unplaced, func(a, b *planned) int {
		return cmp.Or(cmp.Compare(b.Number, a.Number), cmp.Compare(a.Time, b.Time))
	})
	for _, v := range unplaced {
		if v.Number != 0 {
			g.place(v, g.freeFrom(v.Number))
			continue
		}
		g.waiting[v.Version.Hash] = v
		g.builtOn[g.base(v)] = append(g.builtOn[g.base(v)], v)
	}
	// These numbers are known to be of other contents.
	g.used[p.found.record.Disk.Number] = true
	g.used[p.found.record.Backup.Number] = true
	for _, loss := range p.losses {
		g.used[loss.Version] = true
	}
	for _, v := range slices.SortedFunc(slices.Values(p.versions), byNumber) {
		g.placeBases(v)
	}
	for _, v := range slices.SortedFunc(slices.Values(p.versions), byNumber) {
		g.placeBuiltOn(v.Version.Hash, v.Number)
	}
	for _, v := range unplaced {
		if g.waiting[v.Version.Hash] == v && g.waiting[g.base(v)] == nil {
			g.placeChain(v, 0)
		}
	}
	slices.SortFunc(p.versions, byNumber)
}

func byNumber(a, b *planned) int { return cmp.Compare(a.Number, b.Number) }

// base is zero for a keyframe, and for a delete.
func (g gaps) base(v *planned) envelope.Hash {
	if c := g.plan.chosen[v.Version.Hash]; c != nil {
		return c.Base
	}
	return envelope.Hash{}
}

func (g gaps) freeFrom(number int) int {
	for g.used[number] {
		number++
	}
	return number
}

func (g gaps) place(v *planned, number int) {
	if v.Number != 0 && v.Number != number {
		v.Role = NotInSlot
	}
	v.Number = number
	g.used[number] = true
	delete(g.waiting, v.Version.Hash)
	g.plan.add(v)
}

// placeBases puts the chain that leads to a version just before it, as far as there is room.
func (g gaps) placeBases(v *planned) {
	for number := v.Number - 1; number > 0 && g.waiting[g.base(v)] != nil; number-- {
		if !g.used[number] {
			v = g.waiting[g.base(v)]
			g.place(v, number)
		}
	}
}

// placeChain puts a version after a number and after all that are known to be older, and then those built on it.
func (g gaps) placeChain(v *planned, after int) {
	for _, other := range g.plan.versions {
		if other.Time != 0 && other.Time < v.Time {
			after = max(after, other.Number)
		}
	}
	g.place(v, g.freeFrom(after+1))
	g.placeBuiltOn(v.Version.Hash, v.Number)
}

func (g gaps) placeBuiltOn(base envelope.Hash, number int) {
	if base.IsZero() { // a delete is the base of nothing
		return
	}
	for _, v := range g.builtOn[base] {
		if g.waiting[v.Version.Hash] == v {
			g.placeChain(v, number)
		}
	}
}

// oldNumber is a version's number in one index.
type oldNumber struct {
	in     *source
	number int
}

// renumbering turns the numbers that a record or a mark refers to into those of a rebuilt index.
type renumbering struct {
	plan  *slotPlan
	moved map[oldNumber]int
	at    map[int]*planned
}

func (p *slotPlan) renumbering() renumbering {
	n := renumbering{p, map[oldNumber]int{}, map[int]*planned{}}
	for _, v := range p.versions {
		n.at[v.Number] = v
		if v.old.in != nil {
			n.moved[v.old] = v.Number
		}
	}
	return n
}

// follow returns 0 if the version's entry is lost, and another version may have been given its number.
func (n renumbering) follow(old oldNumber) int {
	if number, found := n.moved[old]; found {
		return number
	}
	if v := n.at[old.number]; v != nil && v.old.number != old.number {
		return 0
	}
	return old.number
}

func (n renumbering) inMain(number int) int { return n.follow(oldNumber{n.plan.main, number}) }

// withContent is inMain for a version whose hash is known. It never returns the number of another content.
func (n renumbering) withContent(number int, hash envelope.Hash) int {
	if number == 0 {
		return 0
	}
	number = n.inMain(number)
	v, same := n.at[number], n.plan.byHash[hash]
	switch {
	case v != nil && v.Version.Hash == hash:
		return number
	case len(same) > 0 && !hash.IsZero():
		return slices.MaxFunc(same, byNumber).Number
	case v != nil:
		return 0
	}
	return number
}

func (n renumbering) record(r Record) Record {
	r.Disk.Number = n.withContent(r.Disk.Number, r.Disk.Hash)
	r.Backup.Number = n.withContent(r.Backup.Number, r.Backup.Hash)
	r.Received.Number = n.withContent(r.Received.Number, r.Good.Hash)
	r.Flag = n.flag(r.Flag, r.Disk.Number)
	return r
}

func (n renumbering) flag(f Flag, inSlot int) Flag {
	f.Checked = n.inMain(f.Checked)
	if n.inMain(f.Number) != f.Number { // its text may name other versions too
		f.Number, f.Text = 0, ""
	}
	for i, s := range f.Active {
		since := cmp.Or(n.inMain(s.Since), inSlot) // one whose start is lost is known to hold in the slot
		f.Active[i].Since = since
		f.Active[i].Text = strings.Replace(s.Text, fmt.Sprintf("@%d: ", s.Since), fmt.Sprintf("@%d: ", since), 1)
	}
	return f
}
