package overwrite

import (
	"math"
	"strings"

	"savescope/engine/tree"
)

// Evidence is weighed roughly in bits: each one halves the odds that ordinary play did the same by chance.
const (
	enough       = 5  // what must be left once all that speaks for play is taken off
	advancedBits = 16 // of a counter that has gone on past the replaced version's
	// Going back to an earlier place in a game undoes any number of fields, so they alone do not outweigh such a
	// counter.
	maxUndone = advancedBits + enough - 1
	maxBehind = 16
	decisive  = maxUndone + maxBehind - enough + 1 // a weight of kept fields that nothing can outweigh

	maxPerNumber = 6 // what one number can weigh by its value
	// A game that had missed a version would mostly change fields which that version changed too.
	unrelatedBits, maxUnrelated = 4, 8

	wallClock = 1e9 // a number this large is a date, which goes on in any game
)

// evidence is what became, in a save, of the fields that the replaced version had changed.
type evidence struct {
	back, forward int // how many speak against play, and for it

	undone   float64 // they are as the game loaded them
	kept     float64 // they are as the replaced version has them
	behind   float64 // numbers that have gone back to what the game loaded, or near it
	advanced float64 // numbers that have gone on in the same direction

	counts    int // of the fields that are as the game loaded them, the whole numbers that had risen
	unrelated int // fields that the replaced version had left alone, and the save has changed

	below bool // a number that had risen is lower than in the version taken for the loaded one
}

func (e evidence) verdict() Verdict {
	most, advanced := e.back > e.forward, e.advanced
	if e.counts > 1 && e.kept == 0 { // a game that is left open still counts its time
		advanced /= 2
	}
	score := min(e.undone, maxUndone) + min(e.behind-advanced, maxBehind) - e.kept
	alone := e.back == 1 && e.behind == 0 // such as the name of a place
	switch {
	case most && !alone && score-float64(min(unrelatedBits*e.unrelated, maxUnrelated)) >= enough:
		return ClearlyUndoes
	case most && e.kept < decisive && (score >= 0 || e.kept == 0 || e.undone >= maxUndone):
		return Undoes
	case score < 0 && (e.kept > 0 || e.back == 0):
		return Follows
	}
	return Unsure
}

// weigh goes through what changed from loaded to replaced. With no trends, every field counts in full.
func weigh(loaded, replaced, save *tree.Node, trends map[string]*trend) (e evidence) {
	changes, played := tree.Diff(loaded, replaced), tree.Diff(loaded, save)
	sinceLoaded, sinceReplaced := newValues(played), newValues(tree.Diff(replaced, save))
	e.unrelated = countUnrelated(played, changes)
	for _, c := range changes {
		var h trend
		if known := trends[trendKey(c)]; known != nil {
			h = *known
		}
		_, notAsLoaded := sinceLoaded[c.Old]
		now, notAsReplaced := sinceReplaced[c.New]
		switch c.Op {
		case tree.Move:
			continue
		case tree.Add:
			notAsLoaded = !notAsReplaced || now != nil
			notAsReplaced = !notAsLoaded
		case tree.Remove:
			notAsLoaded = notAsLoaded && sinceLoaded[c.Old] == nil
			notAsReplaced = !notAsLoaded
		}
		switch {
		case notAsLoaded && !notAsReplaced:
			e.forward++
			if isCount(c) {
				e.kept += maxPerNumber
			} else {
				e.kept += rarity(c)
			}
		case notAsReplaced && !notAsLoaded:
			e.back++
			e.weighUndone(c, h)
		case now != nil && c.Op == tree.Modify:
			e.weighNumber(c, now, h)
		}
	}
	return e
}

// countUnrelated counts the values that a save has changed or dropped, and that the replaced version had not.
func countUnrelated(bySave, byReplaced []tree.Change) (unrelated int) {
	known := make(map[*tree.Node]bool, len(byReplaced))
	for _, c := range byReplaced {
		known[c.Old] = true
	}
	for _, c := range bySave {
		if (c.Op == tree.Modify || c.Op == tree.Remove) && !known[c.Old] {
			unrelated++
		}
	}
	return unrelated
}

// weighUndone adds the evidence of a field that is as the game loaded it.
func (e *evidence) weighUndone(c tree.Change, h trend) {
	switch {
	case h.returns:
	case h.falls == 0 && isCount(c):
		e.counts++
		e.behind += max(rarity(c), h.steadiness())
	default:
		e.undone += rarity(c)
	}
}

// isCount reports whether a change raised a whole number that has a name of its own, unlike a coordinate in a list.
func isCount(c tree.Change) bool {
	if c.Op != tree.Modify || strings.HasSuffix(c.Path, "]") {
		return false
	}
	before, after, ok := numbers(c.Old, c.New)
	return ok && after > before && before == math.Trunc(before) && after == math.Trunc(after)
}

// weighNumber adds the evidence of a field that has a third value now.
func (e *evidence) weighNumber(c tree.Change, value *tree.Node, h trend) {
	loaded, replaced, ok := numbers(c.Old, c.New)
	_, now, stillOK := numbers(c.New, value)
	if !ok || !stillOK || math.Abs(replaced) >= wallClock {
		return
	}
	change := replaced - loaded
	switch progress := (now - loaded) / change; { // 0 as loaded, 1 as replaced
	case progress > 1:
		e.forward++
		if change > 0 && h.falls == 0 {
			e.advanced += advancedBits
		} else {
			e.advanced++
		}
	case progress < 0 && change > 0: // lower than the game could have loaded it, as when a new round starts
		e.unrelated++
		e.below = true
	case progress < 0.5 || h.steadiness() > 0:
		e.back++
		bits := min(max(-math.Log2(math.Abs(progress)), 0), maxPerNumber)
		if change < 0 { // such as health, which comes back in play
			bits /= 2
		}
		if h.rises == 0 || h.falls == 0 {
			e.behind += max(bits, h.steadiness())
		}
	}
}

// newValues maps each value that changed to its new value, or to nil if it is gone.
func newValues(changes []tree.Change) map[*tree.Node]*tree.Node {
	changed := map[*tree.Node]*tree.Node{}
	var drop func(n *tree.Node)
	drop = func(n *tree.Node) {
		for i := range n.Children {
			changed[&n.Children[i]] = nil
			drop(&n.Children[i])
		}
	}
	for _, c := range changes {
		if c.Op == tree.Modify || c.Op == tree.Remove {
			changed[c.Old] = c.New
			drop(c.Old)
		}
	}
	return changed
}

// rarity is how unlikely it is that play makes a change, or takes it back, exactly.
func rarity(c tree.Change) float64 {
	const longText = 16
	if c.Op != tree.Modify {
		return 3
	}
	if before, after, ok := numbers(c.Old, c.New); ok && after > before {
		return min(max(math.Log2(1+after-before), 2), maxPerNumber)
	}
	switch {
	case c.Old.Kind == tree.Bool:
		return 1
	case c.Old.Branch():
		return 4
	case c.Old.Kind != tree.Number && len(c.Old.Text) >= longText:
		return 8
	}
	return 2
}

// numbers returns the values of two nodes if they are different finite numbers.
func numbers(a, b *tree.Node) (x, y float64, ok bool) {
	x, xOK := a.Float()
	y, yOK := b.Float()
	return x, y, xOK && yOK && x != y && !math.IsNaN(y-x) && !math.IsInf(y-x, 0)
}
