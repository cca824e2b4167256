// Package overwrite tells from content alone whether a game saved its old state over a version that it never loaded.
// It does no I/O, and decides nothing about what is done then.
package overwrite

import (
	"bytes"

	"savescope/engine/delta"
	"savescope/engine/tree"
)

// Verdict is what a save's content says about the version that it replaced.
type Verdict uint8

// The verdicts, in order of suspicion.
const (
	Follows       Verdict = iota // it was played on from that version
	Unsure                       // content cannot tell, as in an encrypted save
	Undoes                       // it undoes most of what that version changed, as play sometimes does too
	ClearlyUndoes                // it does so in a way that play hardly ever does
)

// Save is one content of a slot.
type Save struct {
	Tree    *tree.Node // nil if it cannot be decoded
	Payload []byte     // nil if it is lost
}

// Earlier is a version from before the one that was replaced.
type Earlier struct {
	Open     func() Save // may be called more than once, so that few trees are in memory at a time
	Loadable bool        // the game may have loaded it
}

// Judge compares a save with the version that it replaced, and with those before that, the newest first.
// It also returns which of those the game most likely loaded instead, or -1.
func Judge(save, replaced Save, earlier []Earlier) (verdict Verdict, loaded int) {
	if len(earlier) == 0 || save.Payload == nil || replaced.Payload == nil {
		return Unsure, -1
	}
	base := earlier[0].Open()
	byField := save.Tree != nil && replaced.Tree != nil && base.Tree != nil
	if byField && weigh(base.Tree, replaced.Tree, save.Tree, nil).kept >= decisive { // as after nearly all real play
		return Follows, 0
	}
	least, oldest := distance(base, save, byField), 0
	for i, e := range earlier[1:] {
		if !e.Loadable {
			continue
		}
		other := e.Open()
		if other.Payload == nil || byField && other.Tree == nil {
			continue
		}
		oldest = i + 1
		if d := distance(other, save, byField); d < least {
			base, least, loaded = other, d, i+1
		}
	}
	switch {
	case base.Payload == nil:
		return Unsure, -1
	case byField:
		trends := trendsOf(replaced.Tree, earlier)
		e := weigh(base.Tree, replaced.Tree, save.Tree, trends)
		if e.below && loaded != oldest { // so the game has loaded an older one, or has started anew
			if first := earlier[oldest].Open().Tree; first != nil {
				e, loaded = weigh(first, replaced.Tree, save.Tree, trends), oldest
			}
		}
		return e.verdict(), loaded
	}
	return byBytes(least, distance(replaced, save, false)), loaded
}

// distance counts the fields that differ, or the bytes of a delta.
func distance(from, to Save, byField bool) int {
	if byField {
		return len(tree.Diff(from.Tree, to.Tree))
	}
	if bytes.Equal(from.Payload, to.Payload) {
		return 0
	}
	if patch, ok := (delta.CopyInsert{}).Diff(from.Payload, to.Payload); ok {
		return len(patch)
	}
	return len(to.Payload)
}

// byBytes decides by the sizes of a save's two deltas. For ciphertext they differ only by a few bytes, at random.
func byBytes(fromLoaded, fromReplaced int) Verdict {
	const leastGap = 32 // bytes that are no coincidence
	switch {
	case fromLoaded*4 < fromReplaced && fromReplaced-fromLoaded >= leastGap:
		return ClearlyUndoes
	case fromLoaded*10 < fromReplaced*9:
		return Undoes
	case fromReplaced*10 < fromLoaded*9:
		return Follows
	}
	return Unsure
}
