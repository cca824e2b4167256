package history

import (
	"slices"

	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// Ancestor returns the last version that a slot's head and a rival have in common. If that version is not in history,
// it returns none: a merge against an older one would lose a change that set a field back to its earlier value.
func Ancestor(entries []Entry, head, rival replica.Version) (Entry, bool) {
	if found := ancestry(entries, head, rival); len(found) > 0 {
		return found[0], true
	}
	return Entry{}, false
}

// ancestry returns the common ancestor, followed by the entries that are needed to prove that it is the ancestor.
func ancestry(entries []Entry, head, rival replica.Version) []Entry {
	var parting, known envelope.Vector
	for _, c := range slices.Concat(head.Vector, rival.Vector) {
		if shared := (envelope.Vector{c}); head.Vector.Covers(shared) && rival.Vector.Covers(shared) {
			parting = parting.Join(shared)
		}
	}
	inSlot := -1
	for i, e := range slices.Backward(entries) {
		switch v := e.Version; {
		case !v.Exists() || !parting.Covers(v.Vector):
			continue
		case v.Vector.Covers(parting) && v.Deleted:
			return nil
		case v.Vector.Covers(parting):
			return entries[i : i+1]
		case e.Role == InSlot && inSlot < 0:
			inSlot = i
		}
		known = known.Join(e.Version.Vector)
	}
	// If several together make the parting, each side has settled an earlier conflict in its own way.
	if inSlot < 0 || !entries[inSlot].Good() || known.Covers(parting) {
		return nil
	}
	// A vector can move on with no new version, as when ours is kept or a peer has the same content.
	// Only a gap in the numbers tells that from a version that was pruned.
	for i := inSlot + 1; i < len(entries); i++ {
		if entries[i].Number != entries[i-1].Number+1 {
			return nil
		} else if entries[i].Good() {
			return entries[inSlot : i+1]
		}
	}
	return entries[inSlot:]
}
