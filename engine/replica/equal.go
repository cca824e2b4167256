package replica

import "slices"

// Equal reports whether two states are the same in every field. It is asked about each slot of a set at each save, for
// which reflection is too slow.
func (s State) Equal(other State) bool {
	return s.Head.identical(other.Head) &&
		slices.EqualFunc(s.Rivals, other.Rivals, Version.identical) &&
		slices.EqualFunc(s.Evidence, other.Evidence, Version.identical) &&
		s.Writer == other.Writer && s.Left == other.Left && s.Taken == other.Taken &&
		s.Outgoing.identical(other.Outgoing) && s.OutgoingWhole == other.OutgoingWhole && s.Forced == other.Forced &&
		s.LastDirectSend == other.LastDirectSend && s.Overtaken == other.Overtaken &&
		s.Unsent.identical(other.Unsent.Version) && s.Unsent.Unrelated == other.Unsent.Unrelated &&
		s.TesterDamage == other.TesterDamage && slices.Equal(s.Staged, other.Staged)
}

func (v Version) identical(w Version) bool {
	return v.Hash == w.Hash && v.Size == w.Size && v.Vector.Equal(w.Vector) && v.Origin == w.Origin &&
		v.Saved == w.Saved && v.Deleted == w.Deleted && v.Damage == w.Damage && v.Made == w.Made &&
		v.Modified == w.Modified && v.FoldersGone == w.FoldersGone && v.Side == w.Side
}
