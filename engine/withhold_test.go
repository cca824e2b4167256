package engine

import (
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/whole"
)

const private = "private.json"

func TestWhatWasDeletedBeforeJoiningNeverLeaves(t *testing.T) {
	for name, remove := range map[string]func(a *machine){
		"long before":       func(a *machine) { a.remove(private); pass(time.Minute) },
		"a moment before":   func(a *machine) { a.remove(private) },
		"while no node ran": func(a *machine) { a.stop(); a.remove(private); a.start() },
		"as a synced delete": func(a *machine) {
			a.configure(syncDeletes)
			a.remove(private)
			pass(time.Minute)
		},
		"between two joins": func(a *machine) {
			a.configure(set("ignore", private))
			a.configure(trusts("hub"))
			a.configure(trusts(), set("ignore", ""))
			a.remove(private)
		},
	} {
		for _, mode := range []string{"collect", "both"} {
			t.Run(name+", "+mode, func(t *testing.T) {
				inBubble(t, func(t *testing.T, w *world) {
					hub, a := w.machine("hub").start(trusts("a"), set("mode", mode)), w.machine("a").start()
					dir := map[string]string{"collect": "a/"}[mode]
					a.write(save, one, two)
					a.write(private, three, cut)
					pass(whole.DamageQuiet)
					remove(a)
					a.configure(trusts("hub"))
					pass(time.Minute)
					a.stop()
					a.start()
					must(a.Resync(""))(t)
					must(hub.Resync(""))(t)
					hub.holds(dir+save, two)
					if log := hub.log(); strings.Contains(log, private) {
						t.Fatalf("the peer has heard of it:\n%s", log)
					}

					a.write(private, four) // another file of that name
					hub.remembers(dir+private, four)
				})
			})
		}
	}
}

func TestAFileThatIsPutBackTravels(t *testing.T) {
	for name, putBack := range map[string]func(a *machine){
		"by hand":      func(a *machine) { a.write(save, one) },
		"by a restore": func(a *machine) { must(a.Restore(api.RestoreRequest{From: api.Source{Slot: save}}))(a.t) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.machine("a").start(), w.machine("b").start(trusts("a"))
				a.write(save, one)
				a.remove(save)
				pass(time.Minute)
				a.configure(trusts("b"))
				b.lacks(save)
				putBack(a)
				pass(0)
				b.holds(save, one)
			})
		})
	}
}

func TestASendFillsASlotThatWasDeletedBeforeJoining(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, a := w.machine("hub").start(trusts("a"), set("mode", "collect")), w.machine("a").start()
		a.write(save, one)
		a.remove(save)
		pass(time.Minute)
		a.configure(trusts("hub"))
		equal(t, "delivered", must(hub.Send(api.SendRequest{Peer: "a", Slot: save, Data: []byte(two)}))(t).Delivered,
			true)
		pass(0)
		a.holds(save, two)
		hub.remembers("a/"+save, two, two)
	})
}

func TestWhatWasDeletedAfterJoiningIsStillCollected(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "aaaa")
		a := testers[0]
		hub.stop()
		a.write(save, one, two)
		a.remove(save)
		pass(time.Minute)
		hub.start().remembers("Sam/"+save, one, two)
	})
}
