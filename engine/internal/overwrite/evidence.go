package overwrite

import (
	"math"
	"strings"

	"savescope/engine/tree"
)

// Evidence is weighed roughly in bits: each one halves the odds that ordinary play did the same by chance.
const (
	enough     = 5  // what must be left once all that speaks for play is taken off
	wentOnBits = 16 // of a counter that has gone on past the replaced version's
	// Going back to an earlier place in a game undoes any number of fields, so they alone do not outweigh such a counter.
	mostUndone = wentOnBits + enough - 1
	mostBehind = 16
	decisive   = mostUndone + mostBehind - enough + 1 // kept, which nothing can outweigh

	mostOfANumber = 6 // what one number can weigh by its value
	// A game that had missed a version would mostly change fields which that version changed too.
	novelBits, mostNovel = 4, 8

	wallClock = 1e9 // a number this large is a date, which goes on in any game
)

// evidence is what became, in a save, of the fields that the replaced version had changed.
type evidence struct {
	back, forward int // how many speak against play, and for it

	undone float64 // they are as the game loaded them
	kept   float64 // they are as the replaced version has them
	behind float64 // numbers that have gone back to what the game loaded, or near it
	wentOn float64 // numbers that have gone on in the same direction

	counts int // of the fields that are as the game loaded them, the whole numbers that had risen
	novel  int // fields that the replaced version had left alone, and the save has changed

	below bool // a number that had risen is lower than in the version taken for the loaded one
}

func (e evidence) verdict() Verdict {
	most, wentOn := e.back > e.forward, e.wentOn
	if e.counts > 1 && e.kept == 0 { // a game that is left open still counts its time
		wentOn /= 2
	}
	score := min(e.undone, mostUndone) + min(e.behind-wentOn, mostBehind) - e.kept
	alone := e.back == 1 && e.behind == 0 // such as the name of a place
	switch {
	case most && !alone && score-float64(min(novelBits*e.novel, mostNovel)) >= enough:
		return ClearlyUndoes
	case most && e.kept < decisive && (score >= 0 || e.kept == 0 || e.undone >= mostUndone):
		return Undoes
	case score < 0 && (e.kept > 0 || e.back == 0):
		return Follows
	}
	return Unsure
}

// weigh goes through what changed from loaded to replaced. With no habits, every field counts in full.
func weigh(loaded, replaced, save *tree.Node, habits map[string]*habit) (e evidence) {
	changes, played := tree.Diff(loaded, replaced), tree.Diff(loaded, save)
	sinceLoaded, sinceReplaced := fates(played), fates(tree.Diff(replaced, save))
	e.novel = countNovel(played, changes)
	for _, c := range changes {
		var h habit
		if known := habits[habitKey(c)]; known != nil {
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
				e.kept += mostOfANumber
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

// countNovel counts the values that a save has changed or dropped, and that the replaced version had not.
func countNovel(bySave, byReplaced []tree.Change) (novel int) {
	known := make(map[*tree.Node]bool, len(byReplaced))
	for _, c := range byReplaced {
		known[c.Old] = true
	}
	for _, c := range bySave {
		if (c.Op == tree.Modify || c.Op == tree.Remove) && !known[c.Old] {
			novel++
		}
	}
	return novel
}

// weighUndone takes a field that is as the game loaded it.
func (e *evidence) weighUndone(c tree.Change, h habit) {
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

// weighNumber takes a field that has a third value now.
func (e *evidence) weighNumber(c tree.Change, value *tree.Node, h habit) {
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
			e.wentOn += wentOnBits
		} else {
			e.wentOn++
		}
	case progress < 0 && change > 0: // lower than the game could have loaded it, as when a new round starts
		e.novel++
		e.below = true
	case progress < 0.5 || h.steadiness() > 0:
		e.back++
		bits := min(max(-math.Log2(math.Abs(progress)), 0), mostOfANumber)
		if change < 0 { // such as health, which comes back in play
			bits /= 2
		}
		if h.rises == 0 || h.falls == 0 {
			e.behind += max(bits, h.steadiness())
		}
	}
}

// fates gives what has become of each value that changed: its new value, or nil if it is gone.
func fates(changes []tree.Change) map[*tree.Node]*tree.Node {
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
		return min(max(math.Log2(1+after-before), 2), mostOfANumber)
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
