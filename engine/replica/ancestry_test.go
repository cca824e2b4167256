package replica

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"savescope/engine/envelope"
)

// fork gives both nodes one version, and then an edit each. Theirs is the later.
func fork(a, b *testNode) {
	a.t.Helper()
	a.save("start", 1)
	a.tells(b, applied)
	a.save("left", 2)
	b.save("right", 3)
}

// cross has two nodes' heads pass each other on the wire.
func cross(a, b *testNode, atA, atB string) {
	a.t.Helper()
	fromA, fromB := a.snapshot(), b.snapshot()
	a.hears(b, fromB, atA)
	b.hears(a, fromA, atB)
}

func TestAncestryNotClocksOrdersVersions(t *testing.T) {
	a, b := twoNodes(t)
	a.save("old", 50)
	a.tells(b, applied)
	b.save("new, on a slow clock", 1)
	cross(a, b, applied, known)
	a.has("new, on a slow clock")
	b.has("new, on a slow clock")
}

func TestEqualContentJoinsWithoutAnIncrement(t *testing.T) {
	a, b := twoNodes(t)
	a.save("same", 1)
	b.save("same", 2)
	joined := a.vector().Join(b.vector())
	cross(a, b, "Ack: same content", "Ack: same content")
	a.save("same", 3)
	for _, d := range []*testNode{a, b} {
		d.has("same")
		same(t, d.vector().String(), joined.String())
	}
}

func TestDifferentFilesAtFirstPairingConflict(t *testing.T) {
	a, b := twoNodes(t)
	a.save("left", 1)
	b.save("right", 2)
	same(t, a.tells(b, conflicted).Action, Record)
	b.has("right vs left")
}

func TestPlayGoesOnInAConflict(t *testing.T) {
	a, b := twoNodes(t)
	fork(a, b)
	cross(a, b, conflicted, conflicted)
	a.tells(b, "Ack: already have it, in a conflict")
	a.save("further left", 4)
	a.tells(b, conflicted)
	a.has("further left vs right")
	b.has("right vs further left")
}

func TestResolvingOnOneNodeResolvesOnBoth(t *testing.T) {
	for keep, want := range map[Side][2]string{Ours: {"left", applied}, Theirs: {"right", "Ack: same content"}} {
		a, b := twoNodes(t)
		fork(a, b)
		cross(a, b, conflicted, conflicted)
		a.resolve(keep)
		a.tells(b, want[1])
		a.has(want[0])
		b.has(want[0])
		_, err := b.Resolve("s", keep, time.Time{})
		same(t, err, ErrNoConflict)
	}
}

func TestTheirsMustBeOneVersion(t *testing.T) {
	a, b := twoNodes(t)
	c := newTestNode(t, "c", Settings{})
	fork(a, b)
	c.save("third", 4)
	b.tells(a, conflicted)
	c.tells(a, conflicted)
	_, err := a.Resolve("s", Theirs, time.Time{})
	same(t, errors.Is(err, ErrSeveralRivals), true)
	a.resolve(Ours)
	a.tells(b, applied)
	a.tells(c, applied)
}

func TestAMistypedSideResolvesNothing(t *testing.T) {
	a, b := twoNodes(t)
	fork(a, b)
	b.tells(a, conflicted)
	_, err := a.Resolve("s", "thiers", time.Time{})
	same(t, fmt.Sprint(err), `keep "ours" or "theirs", not "thiers"`)
}

func TestNewestPicksTheSameWinnerEverywhere(t *testing.T) {
	const kept = "Ack: ours is newer; kept in history"
	a, b := newTestNode(t, "a", Settings{OnConflict: Newest}), newTestNode(t, "b", Settings{OnConflict: Newest})
	fork(a, b)
	cross(a, b, applied, kept)
	cross(a, b, known, known)
	a.has("right")
	b.has("right")

	a.save("tie 1", 9) // its hash decides
	b.save("tie 2", 9)
	fromA, fromB := a.snapshot(), b.snapshot()
	a.commit(a.Receive(b.from, fromB))
	b.commit(b.Receive(a.from, fromA))
	a.has(b.text(b.State("s").Head))
	cross(a, b, known, known)
}

func TestARolledBackNodeSeesItsOwnCounterAhead(t *testing.T) {
	a, b := twoNodes(t)
	a.save("one", 1)
	backup := a.restored()
	a.save("two", 2)
	a.tells(b, applied)
	b.tells(backup, conflicted)
	same(t, backup.State("s").Writer == a.State("s").Writer, false)
	backup.tells(b, conflicted)
	backup.has("one vs two")
	b.has("two vs one")
}

func TestARolledBackNodeThatPassesItsOldCounterConflicts(t *testing.T) {
	a, b := twoNodes(t)
	a.save("one", 1)
	backup := a.restored()
	a.save("two", 2)
	a.tells(b, applied)
	for _, text := range []string{"another two", "three", "four"} {
		backup.save(text, 3)
	}
	backup.tells(b, conflicted)
	b.tells(backup, conflicted)
	b.has("two vs four")
}

func TestAnEqualVectorWithAnotherHashConflicts(t *testing.T) {
	a, b := twoNodes(t)
	a.save("one", 1)
	backup := a.restored()
	// as in a virtual machine that is resumed from a snapshot
	backup.ancestry.epoch, backup.sequence = a.ancestry.epoch, 9
	a.save("two", 2)
	a.tells(b, applied)
	backup.save("another two", 3)
	same(t, backup.vector().Equal(b.vector()), true)
	backup.tells(b, conflicted)
	b.tells(backup, conflicted)
	b.has("two vs another two")
}

func TestFoundAndDisplacedContentConflicts(t *testing.T) {
	a, b := twoNodes(t)
	a.save("one", 1)
	a.tells(b, applied)
	v, data := described("from another folder", 2)
	a.commit(a.Found("s", v, data))
	a.tells(b, conflicted)

	a, b = twoNodes(t)
	a.save("one", 1)
	step, displaced := b.Displace(b.Receive(a.from, a.snapshot()), v)
	b.commit(step)
	b.save("two", 3)
	same(t, len(b.State("s").Rivals), 1)
	same(t, b.State("s").Rivals[0].Hash, displaced.Hash)
}

func TestADeleteLosesOnlyToAConcurrentEdit(t *testing.T) {
	a, b := twoNodes(t)
	fork(a, b)
	a.remove(9)
	cross(a, b, applied, "Ack: the delete loses to an edit here")
	cross(a, b, known, known)
	a.has("right")
	a.remove(10)
	same(t, a.tells(b, applied).Action, Write)
	b.has("(deleted)")
}

func TestOnAOneWayLinkTheReceiversOwnChangeGivesWay(t *testing.T) {
	for _, modes := range [][2]Mode{{Send, Both}, {Send, Receive}, {Both, Receive}} {
		a, b := newTestNode(t, "a", Settings{Mode: modes[0]}), newTestNode(t, "b", Settings{Mode: modes[1]})
		fork(a, b)
		b.tells(a, fmt.Sprintf("Nack refused: a node in mode %s takes nothing from one in mode %s", modes[0], modes[1]))
		a.tells(b, applied)
		a.has("left")
		b.has("left")
		if modes[1] == Receive { // whose own change did not advance the vector
			same(t, b.vector().String(), a.vector().String())
		}
	}
}

// oneWay runs a test on each kind of link over which versions go only from a to b.
func oneWay(t *testing.T, test func(a, b *testNode)) {
	for _, modes := range [][2]Mode{{Send, Both}, {Send, Receive}, {Both, Receive}, {Both, Collect}} {
		t.Run(fmt.Sprint(modes), func(t *testing.T) {
			test(newTestNode(t, "a", Settings{Mode: modes[0]}), newTestNode(t, "b", Settings{Mode: modes[1]}))
		})
	}
}

func (d *testNode) finds(text string) {
	v, data := described(text, 9)
	d.commit(d.Found("s", v, data))
}

func TestLostAncestryIsAConflictOnAOneWayLink(t *testing.T) {
	for name, lose := range map[string]func(a *testNode) *testNode{
		"a reinstall": func(a *testNode) *testNode { a.finds("5 hours"); return a },
		"no state": func(a *testNode) *testNode {
			fresh := newTestNode(a.t, "fresh", a.settings)
			fresh.save("5 hours", 9)
			return fresh
		},
	} {
		t.Run(name, func(t *testing.T) {
			oneWay(t, func(a, b *testNode) {
				a.save("40 hours", 1)
				a.tells(b, applied)
				a = lose(a)
				a.tells(b, conflicted)
				b.has("40 hours vs 5 hours")

				b.resolve(Ours)
				a.tells(b, known)
				a.save("6 hours", 10)
				a.tells(b, conflicted)
				b.has("40 hours vs 6 hours")

				b.resolve(Theirs)
				a.save("7 hours", 11)
				a.tells(b, applied)
				b.has("7 hours")
			})
		})
	}
}

func TestARolledBackSenderConflictsOnItsReceiver(t *testing.T) {
	oneWay(t, func(a, b *testNode) {
		a.save("5 hours", 1)
		backup := a.restored()
		a.save("40 hours", 2)
		a.tells(b, applied)
		backup.save("6 hours", 3)
		backup.tells(b, conflicted)
		b.has("40 hours vs 6 hours")
	})
}

func TestAReceiversOwnGameIsNotReplacedAtFirstPairing(t *testing.T) {
	oneWay(t, func(a, b *testNode) {
		b.save("40 hours", 1)
		b.save("41 hours", 2)
		a.save("5 hours", 3)
		a.tells(b, conflicted)
		b.resolve(Ours)
		a.tells(b, known)
		a.save("6 hours", 4)
		a.tells(b, conflicted)
		b.resolve(Theirs)
		a.save("7 hours", 5)
		a.tells(b, applied)
	})
}

func TestAReceiverShowsItsSendersConflictUntilTheyEndIt(t *testing.T) {
	a, b := twoNodes(t)
	fork(a, b)
	r := newTestNode(t, "r", Settings{Mode: Receive})
	a.tells(r, applied)
	b.tells(r, conflicted)
	a.tells(b, conflicted)
	b.resolve(Ours)
	b.tells(r, applied)
	r.has("right")
}

func TestAReceiverKnowsAnOlderSaveThatHasGainedAncestry(t *testing.T) {
	a, b := twoNodes(t)
	c, r := newTestNode(t, "c", Settings{}), newTestNode(t, "r", Settings{Mode: Receive})
	a.save("one", 2)
	a.tells(b, applied)
	b.save("two", 3)
	b.tells(r, applied)
	c.save("one", 1)
	c.tells(a, "Ack: same content")
	a.tells(r, "Ack: already have a later one")
	r.has("two")
}

func TestAReceiverKeepsAnEditOverAConcurrentDelete(t *testing.T) {
	a, b := twoNodes(t)
	r := newTestNode(t, "r", Settings{Mode: Receive})
	fork(a, b)
	a.remove(9)
	b.tells(r, applied)
	a.tells(r, "Ack: the delete loses to an edit here")
	r.has("right")
}

func TestASaveOverAReceivedVersionConflictsWithIt(t *testing.T) {
	a, b := twoNodes(t)
	b.save("day 1", 1)
	b.tells(a, applied)
	loaded := b.vector()
	a.save("day 40", 2)
	a.tells(b, applied)
	v, data := described("day 2", 3)
	b.commit(b.SavedOver("s", v, data, loaded))
	b.save("day 3", 4)
	b.has("day 3 vs day 40")
	b.tells(a, conflicted)
	a.has("day 40 vs day 3")
}

func TestAVectorStaysShortOverManyRuns(t *testing.T) {
	a, b := twoNodes(t)
	a.save("one", 1)
	a.tells(b, applied)
	for run := range 3 * envelope.RunsKept {
		a = a.restored()
		a.save(fmt.Sprint(run), 2)
	}
	same(t, len(a.vector()), envelope.RunsKept)
	b.tells(a, known)
	a.tells(b, applied)
}
