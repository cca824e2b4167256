package replica

import (
	"testing"
	"testing/synctest"

	"savescope/engine/internal/testkit"
)

func TestAChainAndAStarConverge(t *testing.T) {
	for _, links := range [][]string{{"ab", "bc", "cd"}, {"ba", "bc", "bd"}} {
		inMesh(t, func(t *testing.T, m *mesh) {
			a, b, c, d := m.add("a", Settings{}), m.add("b", Settings{}), m.add("c", Settings{}), m.add("d", Settings{})
			all := []*member{a, b, c, d}
			for _, link := range links {
				m.Join(link[:1], link[1:])
			}
			a.publish("s", save(0))
			d.publish("s", save(1))
			a.has("s", save(1))
			same(t, a.rec.State("s").Head.Origin.ID, "d")

			m.Cut("a", "b")
			a.publish("s", save(2))
			d.publish("s", save(3))
			m.join(a, b)
			for _, n := range all {
				same(t, len(n.rec.State("s").Rivals), 1)
			}
			testkit.Must(t, d.Resolve("s", Theirs))
			v, data := described("cut short", 1)
			v.Damage = "ends early"
			a.commit(a.rec.Edit("t", v, data))
			synctest.Wait()
			for _, n := range all {
				n.has("s", save(2))
				same(t, len(n.rec.State("s").Rivals), 0)
				same(t, containsHash(n.rec.State("t").Evidence, v.Hash), true)
				same(t, n.rec.State("t").Head.Exists(), false)
			}
		})
	}
}

func TestVersionsTravelOnlyAsTheModesAllow(t *testing.T) {
	inMesh(t, func(t *testing.T, m *mesh) {
		hub, sender, receiver := m.add("h", Settings{}), m.add("s", Settings{Mode: Send}), m.add("r",
			Settings{Mode: Receive})
		m.join(hub, sender, receiver)
		for _, n := range []*member{hub, sender, receiver} {
			n.publish(n.id, save(0))
		}
		hub.sent("Snapshot h>r, Snapshot s>r")
		sender.sent("Snapshot s>h")
		receiver.sent("")
	})
}
