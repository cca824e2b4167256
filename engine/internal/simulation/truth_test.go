package simulation

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/replica"
)

// truth is what games and people have really done. It is kept without vectors.
type truth struct {
	saves      map[envelope.Hash]*save
	overruled  map[content][]envelope.Hash // By winner. The zero hash is a delete.
	chosen     map[envelope.Hash]bool      // Saves that someone has put in a slot again.
	abandoned  map[envelope.Hash]bool      // By a reinstall, perhaps before any peer had them.
	rolledBack bool
}

// save is the truth about one content.
type save struct {
	name   string
	hash   envelope.Hash
	data   []byte
	maker  *node
	parent envelope.Hash   // What the game had loaded when it saved this.
	fields string          // One JSON field for this save, and one for each of its ancestors.
	vector envelope.Vector // The first that it had. It only shows that the save has been joined with no other.

	damaged       bool // The game stopped in the middle of it.
	unknownParent bool // It has been in a slot whose node could not know its parent.

	// These are for a save that a collector sends.
	forced bool
	seen   []envelope.Hash // What the collector had of the slot.
}

func newTruth() *truth {
	return &truth{
		saves: map[envelope.Hash]*save{}, overruled: map[content][]envelope.Hash{}, chosen: map[envelope.Hash]bool{},
		abandoned: map[envelope.Hash]bool{},
	}
}

// newSave makes a JSON save. It is long enough for a diff to pay, and its fields show what it was played on from.
func (t *truth) newSave(maker *node, parent envelope.Hash, damaged bool) *save {
	v := &save{name: fmt.Sprintf("%s%d", maker.id, len(t.saves)), maker: maker, parent: parent, damaged: damaged}
	if loaded := t.saves[parent]; loaded != nil {
		v.fields = loaded.fields
	}
	v.fields += fmt.Sprintf(",%q:%[1]q", v.name)
	v.data = fmt.Appendf(nil, `{"world":"%x"%s}`, testkit.Noise(1, 200), v.fields)
	if damaged {
		v.name, v.data = "half-"+v.name, v.data[:len(v.data)-2]
	}
	v.hash = envelope.Sum(v.data)
	t.saves[v.hash] = v
	return v
}

// overrule notes that someone knowingly put one content of a slot in place of another.
func (t *truth) overrule(slot string, winner, loser envelope.Hash) {
	key := content{path.Base(slot), winner} // A collector's directory makes no difference.
	t.overruled[key] = append(t.overruled[key], loser)
}

// choose is overrule for content that had been saved before, which is then as good as new.
func (t *truth) choose(slot string, winner, loser envelope.Hash) {
	t.overrule(slot, winner, loser)
	t.chosen[winner] = true
}

// overrules reports whether a chain of such choices leads from loser to winner.
func (t *truth) overrules(slot string, winner, loser envelope.Hash) bool {
	reached := []envelope.Hash{winner}
	for i := 0; i < len(reached); i++ {
		for _, next := range t.overruled[content{path.Base(slot), reached[i]}] {
			if !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return slices.Contains(reached, loser)
}

// wasDeleted reports whether someone has deleted this content from a slot, or a save that was played on from it.
func (t *truth) wasDeleted(slot string, hash envelope.Hash) bool {
	follows := func(deleted envelope.Hash) bool { return deleted == hash || t.playedOnFrom(deleted, hash) }
	return slices.ContainsFunc(t.overruled[content{slot: path.Base(slot)}], follows)
}

func (t *truth) setUnknownParent(hash envelope.Hash) {
	if v := t.saves[hash]; v != nil {
		v.unknownParent = true
	}
}

// playedOnFrom follows only the ancestry that nodes can know. The rest is concurrent, and on a two-way link a conflict.
func (t *truth) playedOnFrom(later, earlier envelope.Hash) bool {
	for v := t.saves[later]; v != nil && !v.unknownParent; v = t.saves[v.parent] {
		if v.parent == earlier {
			return true
		}
	}
	return false
}

func (t *truth) isDamaged(hash envelope.Hash) bool {
	return t.saves[hash] != nil && t.saves[hash].damaged
}

// sound returns a content, or the one that it has ruined if it is damaged.
func (t *truth) sound(hash envelope.Hash) envelope.Hash {
	if t.isDamaged(hash) {
		return t.saves[hash].parent
	}
	return hash
}

func (t *truth) name(hash envelope.Hash) string {
	if v := t.saves[hash]; v != nil {
		return v.name
	}
	return cmp.Or(hash.Short(), "nothing")
}

func (t *truth) describe(state replica.State) string {
	var parts []string
	for _, v := range sides(state) {
		parts = append(parts, fmt.Sprintf("%s [%s]", t.name(v.Hash), v.Vector))
	}
	if !state.Head.Exists() && len(parts) > 0 {
		parts = slices.Insert(parts, 0, "no head")
	}
	return strings.Join(parts, " vs ")
}

// sides returns a state's head, if it has one, and its rivals.
func sides(state replica.State) []replica.Version {
	if !state.Head.Exists() {
		return state.Rivals
	}
	return append([]replica.Version{state.Head}, state.Rivals...)
}

func containsHash(versions []replica.Version, hash envelope.Hash) bool {
	return slices.ContainsFunc(versions, func(v replica.Version) bool { return v.Hash == hash })
}

// flows says where the modes let versions travel. It repeats the rule, so that a mistake in the product's copy shows.
func flows(from, to replica.Mode) bool {
	return to != replica.Send && (!from.Passive() || from == replica.Receive && to == replica.Receive)
}

func twoWay(a, b replica.Mode) bool { return a == replica.Both && b == replica.Both }
