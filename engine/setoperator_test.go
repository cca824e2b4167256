package engine

import (
	"fmt"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/whole"
)

func TestARestoreGivesTheSaveAsItWasAndCanBeUndone(t *testing.T) {
	for _, from := range []api.Source{
		{Slot: "w", Version: "1"}, {Slot: playerFile + "+", Version: "1"}, {Slot: worldFile, Version: "1"},
		{Slot: "w"}, {Slot: worldFile},
	} {
		t.Run(from.String(), func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, b, base := w.sharing()
				later := files{worldFile: two, regionFile: two}
				a.play(later)
				preview := must(a.Restore(api.RestoreRequest{From: from, DryRun: true}))(t)
				equal(t, "the source", preview.From, api.Source{Slot: "w", Version: "1"})
				equal(t, "what changes", []api.FileOp{preview.Files[0].Op, preview.Files[1].Op},
					[]api.FileOp{api.FileRemoved, api.FileChanged})
				a.has(base.with(later))

				done := must(a.Restore(api.RestoreRequest{From: from, Expect: preview.SHA256}))(t)
				pass(tick)
				a.has(base)
				b.has(base)
				equal(t, "the new version", done.Version, 3)
				undo := api.Source{Slot: done.From.Slot, Version: fmt.Sprint(done.Replaces)}
				must(a.Restore(api.RestoreRequest{From: undo}))(t)
				pass(tick)
				b.has(base.with(later))
				a.saved("w", base, base.with(later), base, base.with(later))
			})
		})
	}
}

func TestARestoreOfOneFileLeavesTheOthers(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.play(of("a", worldFile, playerFile))
		must(a.Restore(api.RestoreRequest{From: api.Source{Slot: worldFile, Version: "1"}, Only: true}))(t)
		pass(tick)
		b.has(base.with(of("a", playerFile)))
	})
}

func TestARestoreRemovesNoSlotThatWasSavedByItself(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.play(files{"first": one})
		a.play(files{"second": one})
		a.play(files{"first": two, "second": two})
		done := must(a.Restore(api.RestoreRequest{From: api.Source{Slot: "first", Version: "1"}}))(t)
		a.has(files{"first": one, "second": two})
		says(t, done.Note, "stay as they are")
	})
}

func TestARestoreOfADamagedSetGivesItsLastWholeSave(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		a.play(files{worldFile: cut, playerFile: two})
		pass(whole.DamageQuiet)
		_, err := a.Restore(api.RestoreRequest{From: api.Source{Slot: "w", Version: "2"}})
		fails(t, err, "damaged", "--only")
		must(a.Restore(api.RestoreRequest{From: api.Source{Slot: worldFile}}))(t)
		pass(time.Minute)
		for _, m := range []*machine{a, b} {
			m.has(base)
			m.setIs("w", api.Synced)
		}
	})
}

func TestAnEditOfOneFileIsASaveOfItsSet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, base := w.sharing()
		old := envelope.Sum([]byte(base[worldFile]))
		must(a.Write(api.WriteRequest{Slot: worldFile, Data: []byte(two), Replaces: old, Why: "edited"}))(t)
		pass(tick)
		b.saved("w", base, base.with(files{worldFile: two}))
	})
}

func TestALabelNamesTheSaveThatHasJustBeenMade(t *testing.T) {
	for _, name := range []string{"w", playerFile} {
		t.Run(name, func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				a, _, _ := w.sharing()
				a.begin(of("a", worldFile))
				must(a.Label(api.LabelRequest{Version: api.Source{Slot: name}, Text: "boss"}))(t)
				equal(t, "the label", must(a.History("w"))(t).Versions[1].Label, "boss")
			})
		})
	}
}

func TestACollectorIsSentEveryWholeSaveInOrder(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "aaaa")
		a, now := testers[0], files{}
		var want []files
		a.configure(set("paused", "true"))
		for _, change := range []files{
			of("1", worldFile, playerFile), of("2", worldFile), of("3", playerFile, regionFile),
			of("4", worldFile, "w/last").with(of("4", playerFile)), {regionFile: "", worldFile: one},
		} {
			a.play(change)
			now = now.with(change)
			want = append(want, now.under("Sam"))
		}
		a.configure(set("paused", "false"))
		pass(settled)
		a.play(of("6", playerFile))
		want = append(want, now.with(of("6", playerFile)).under("Sam"))
		hub.saved("Sam/w", want...)
		hub.has(want[len(want)-1])
		a.setIs("w", api.Synced)
	})
}

func TestACollectorGetsTheDamageBetweenTwoSaves(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "aaaa")
		a, base := testers[0], of("base", worldFile, playerFile)
		a.play(base)
		a.configure(set("paused", "true"))
		a.play(files{worldFile: cut, playerFile: two})
		pass(whole.DamageQuiet)
		a.play(files{worldFile: three})
		a.configure(set("paused", "false"))
		pass(settled)
		hub.remembers("Sam/"+worldFile, base[worldFile], cut, three)
		hub.saved("Sam/w", base.under("Sam"), files{worldFile: three, playerFile: two}.under("Sam"))
	})
}

func contentsOf(save files) (list []api.FileContent) {
	for name, content := range save {
		list = append(list, api.FileContent{Name: name, Data: []byte(content)})
	}
	return list
}

func TestACollectorSendsAWholeSave(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "aaaa")
		a, fixed := testers[0], of("hub", worldFile, playerFile)
		a.play(of("a", worldFile, playerFile, regionFile))
		sent := must(hub.Send(api.SendRequest{Peer: "Sam", Slot: "w", Files: contentsOf(fixed)}))(t)
		pass(settled)
		equal(t, "delivered", sent.Delivered, true)
		a.has(fixed)
		hub.has(fixed.under("Sam"))
		hub.setIs("Sam/w", api.Synced)

		must(hub.Send(api.SendRequest{Peer: "Sam", Slot: worldFile, Data: []byte(two)}))(t)
		a.has(fixed.with(files{worldFile: two}))
	})
}

func TestASentSaveWaitsInHistoryIfTheTesterHasPlayedOn(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		hub, testers := w.playtest(nil, "aaaa")
		a, base, fixed := testers[0], of("base", worldFile, playerFile), of("hub", worldFile)
		a.play(base)
		for _, force := range []bool{false, true} {
			a.configure(set("paused", "true"))
			request := api.SendRequest{Peer: "Sam", Slot: "w", Files: contentsOf(base.with(fixed)), Force: force}
			must(hub.Send(request))(t)
			played := of(fmt.Sprint(force), playerFile, regionFile)
			a.play(played)
			a.configure(set("paused", "false"))
			pass(settled)
			if force {
				a.has(base.with(fixed))
				continue
			}
			a.has(base.with(played))
			equal(t, "the save in history", a.saveOf("w", 3), base.with(fixed))
		}
		hub.has(base.with(fixed).under("Sam"))
	})
}

func TestAskingPeersWaitsForAWholeSet(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		a, b, _ := w.sharing()
		next := of("a", worldFile, playerFile)
		a.begin(next)
		equal(t, "the answers", must(b.AskPeers(3*time.Second))(t), []api.Answer{{Peer: "a", Complete: true}})
		b.has(next)
	})
}
