package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

// playtest starts a collector, hub, and a tester for each id, all of whom give the same name.
func (w *world) playtest(settings []config.Setting, ids ...string) (hub *machine, testers []*machine) {
	hub = w.machine("hub").start(append(settings, trusts(ids...), set("mode", "collect"))...)
	for _, id := range ids {
		testers = append(testers, w.machine(id).start(trusts("hub"), set("name", "Sam")))
	}
	return hub, testers
}

func TestACollectorKeepsTestersApart(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "aaaa", "bbbb")
		a, b := testers[0], testers[1]
		a.write("slot.sav", `{"who":"a"}`)
		a.write("only-a.sav", `{}`)
		b.write("slot.sav", `{"who":"b"}`)
		hub.holds("Sam/slot.sav", `{"who":"a"}`)
		hub.holds("Sam-bbbb/slot.sav", `{"who":"b"}`)

		hub.write("Sam/slot.sav", `{"who":"hub"}`)
		must(hub.Resync(""))(t)
		must(b.Resync(""))(t)
		must(hub.Snapshot(api.SnapshotRequest{}))(t)
		a.holds("slot.sav", `{"who":"a"}`)
		b.lists("slot.sav")
		if log := b.log(); strings.Contains(log, "only-a") || strings.Contains(log, "Sam/") ||
			strings.Contains(log, "aaaa") {
			t.Errorf("b has heard of a:\n%s", log)
		}

		b.configure(set("name", "../Sam"))
		b.write("slot.sav", `{"who":"b again"}`)
		pass(time.Second)
		hub.holds("Sam-bbbb/slot.sav", `{"who":"b again"}`)
	})
}

func TestEveryVersionReachesTheCollectorInOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "aaaa")
		a := testers[0]
		a.write("slot.sav", `{"n":1}`)
		a.configure(set("paused", "true"))
		want := []string{`{"n":1}`}
		// more than are offered as evidence
		for _, cut := range []string{`{"a`, `{"ab`, `{"abc`, `{"abcd`, `{"abcde`, `{"abcdef`} {
			a.write("slot.sav", cut)
			pass(4 * time.Second)
			want = append(want, cut)
		}
		a.write("slot.sav", `{"n":1}`, `{"n":2}`, `{"n":3}`)
		hub.holds("Sam/slot.sav", `{"n":1}`)
		a.configure(set("paused", "false"))
		pass(time.Second)
		hub.remembers("Sam/slot.sav", append(want, `{"n":2}`, `{"n":3}`)...)
		hub.holds("Sam/slot.sav", `{"n":3}`)

		a.stop()
		a.start(set("name", "Sam"))
		pass(time.Second)
		hub.remembers("Sam/slot.sav", append(want, `{"n":2}`, `{"n":3}`)...)
		a.is("slot.sav", api.Synced)
	})
}

func TestSendReachesOneTesterOnceNowOrLater(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "aaaa", "bbbb")
		a, b := testers[0], testers[1]
		a.write("slot.sav", `{"n":1}`)
		b.write("slot.sav", `{"n":1}`)
		equal(t, "delivered",
			must(hub.Send(api.SendRequest{Peer: "sam", Slot: "slot.sav", Data: []byte(`{"n":7}`)}))(t).Delivered, true)
		pass(time.Second)
		a.holds("slot.sav", `{"n":7}`)
		a.holds("slot.sav.bak", `{"n":1}`)
		hub.holds("Sam/slot.sav", `{"n":7}`)
		b.holds("slot.sav", `{"n":1}`)

		b.stop()
		equal(t, "delivered",
			must(hub.Send(api.SendRequest{Peer: "Sam-bbbb", Slot: "slot.sav", Data: []byte(`{"n":8}`), Force: true}))(
				t).Delivered, false)
		hub.stop()
		hub.start()
		b.put("slot.sav", `{"n":2}`)
		b.start(set("name", "Sam"))
		pass(time.Second)
		b.holds("slot.sav", `{"n":8}`)
		b.holds("slot.sav.bak", `{"n":2}`)
		b.write("slot.sav", `{"n":9}`)
		b.stop()
		b.start(set("name", "Sam"))
		pass(time.Second)
		b.holds("slot.sav", `{"n":9}`)
		hub.is("Sam-bbbb/slot.sav", api.Synced)

		for slot, why := range map[string]string{"../Sam/slot.sav": "inside the folder", "x.bak": "companion"} {
			_, err := hub.Send(api.SendRequest{Peer: "Sam-bbbb", Slot: slot, Data: []byte("{}")})
			fails(t, err, why)
		}
		b.configure(set("mode", "send"))
		pass(time.Second)
		_, err := hub.Send(api.SendRequest{Peer: "Sam-bbbb", Slot: "slot.sav", Data: []byte("{}")})
		fails(t, err, "mode send")
		_, err = a.Send(api.SendRequest{Peer: "hub", Slot: "slot.sav", Data: []byte("{}")})
		fails(t, err, "only a collector")
	})
}

func TestASendWaitsInHistoryIfTheTesterHasPlayedOn(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest([]config.Setting{budget("1 B")}, "aaaa")
		a := testers[0]
		send := func(content string) api.Sent {
			return must(hub.Send(api.SendRequest{Peer: "Sam", Slot: save, Data: []byte(content)}))(t)
		}
		a.write(save, one)
		a.stop()
		send(two)
		a.put(save, three)
		a.start(budget("1 B"))
		a.write(save, four, three)
		tended()
		a.holds(save, three)
		says(t, hub.is("Sam/"+save, api.Synced).Flag, "had played on", "--force")
		waiting := a.is(save, api.Synced)
		says(t, waiting.Flag, "waits in history")

		must(a.Restore(api.RestoreRequest{From: api.Source{Slot: save, Version: waiting.Overtaken.Short()}}))(t)
		pass(time.Second)
		hub.holds("Sam/"+save, two)
		equal(t, "the flags", hub.is("Sam/"+save, api.Synced).Flag+a.is(save, api.Synced).Flag, "")

		a.put(save, three) // which its node has not noticed
		equal(t, "the outcome", send(four), api.Sent{Peer: "Sam", Slot: save, Overtaken: true})
		equal(t, "the outcome once the collector has seen that", send(four+" ").Delivered, true)
	})
}

func TestATesterPastItsQuotaIsToldAndHoldsUpNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest([]config.Setting{{Key: "quota", Value: "200 kB"}}, "aaaa", "bbbb")
		save := string(testkit.Save(1000, 0))
		testers[0].write("one.sav", save)
		testers[0].write("two.sav", save)
		testers[1].write("two.sav", save)
		says(t, testers[0].is("two.sav", api.Local).Detail, "quota of 200 kB")
		hub.lacks("Sam/two.sav")
		hub.holds("Sam-bbbb/two.sav", save)
		hub.configure(set("quota", "1 MB"))
		pass(time.Second)
		hub.holds("Sam/two.sav", save)
	})
}

func TestEachTesterHasAHistoryBudgetOfItsOwn(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		const budget = 10_000
		hub, testers := w.playtest([]config.Setting{{Key: "history_budget", Value: fmt.Sprint(budget)}},
			"aaaa", "bbbb", "cccc")
		for i, saves := range []int{60, 15, 15} {
			for n := range saves {
				testers[i].write("slot.sav", fmt.Sprintf(`{"n":%d}`, n))
			}
		}
		pass(time.Second)
		usage := hub.store.Counter.Usage
		if busy, others := usage("Sam/slot.sav").Bytes, usage("Sam-bbbb/slot.sav").Bytes*2; busy > budget ||
			busy < budget/2 || others <= budget {
			t.Errorf("the busy tester has %d bytes and the others %d, against a budget of %d each",
				busy, others, budget)
		}
		equal(t, "versions", usage("Sam-bbbb/slot.sav").Versions, 15)
		equal(t, "versions", usage("Sam-cccc/slot.sav").Versions, 15)
	})
}

func TestResolveKeepsTheNamedPeersSave(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b, c := w.machine("a"), w.machine("b"), w.machine("c")
		for name, m := range map[string]*machine{"a": a, "b": b, "c": c} {
			m.put("slot.sav", `{"from":"`+name+`"}`)
		}
		a.start(trusts("b", "c"), set("name", "ann"))
		b.start(trusts("a"), set("name", "bob"))
		c.start(trusts("a"), set("name", "cy"))
		pass(time.Second)
		_, err := a.Resolve(api.ResolveRequest{Slot: "slot.sav", Keep: "dan"})
		fails(t, err, "bob", "cy")
		must(a.Resolve(api.ResolveRequest{Slot: "slot.sav", Keep: "Cy"}))(t)
		pass(time.Second)
		for _, m := range []*machine{a, b, c} {
			m.holds("slot.sav", `{"from":"c"}`)
			m.is("slot.sav", api.Synced)
		}
	})
}

func TestACollectorShowsThatATestersSaveIsDamaged(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "a")
		a, there := testers[0], "Sam/"+save
		a.write(save, cut)
		pass(whole.DamageQuiet)
		says(t, hub.is(there, api.Damaged).Detail, "on the tester's machine", "ends early")
		a.write(save, one)
		hub.is(there, api.Synced)

		a.write(save, cut)
		pass(whole.DamageQuiet)
		a.stop()
		hub.stop()
		hub.start()
		says(t, hub.is(there, api.Damaged).Detail, "their last good save")
		hub.holds(there, one)

		a.put(save, one) // the same bytes as before, which make no new version there
		a.start()
		pass(time.Second)
		hub.is(there, api.Synced)
	})
}
