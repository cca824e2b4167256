//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	gameSlot = "Foundry/saves/slot1.sav"
	ownSlot  = "saves/slot1.sav"
	watching = `\bwatching `
)

// playedSave is a version of the save that the manual speaks of, whose values go wrong in the twelfth.
func playedSave(version int) string {
	hp, potions := 100, 3
	if version == 12 {
		hp, potions = -1, -4
	}
	return fmt.Sprintf(`{"turn":%d,"player":{"hp":%d},"inventory":[{"id":"potion","count":%d}]}`, version, hp, potions)
}

// playTwelve records a slot's twelve versions.
func playTwelve(t *testing.T, w *world, slot string) {
	for version := 1; version <= 12; version++ {
		must(t, saveByRename(w.path(slot), playedSave(version)))
		_, err := w.output("snapshot", strings.TrimSuffix(slot, "/slot1.sav"))
		must(t, err)
	}
}

// syncs saves on one machine, and waits for it on the other.
func syncs(t *testing.T, from, to *world) {
	t.Helper()
	must(t, saveByRename(from.path(ownSlot), playedSave(1)))
	must(t, awaitContent(to.path(ownSlot), playedSave(1)))
}

var walkthroughs = map[string]func(*testing.T, *reader){
	"README.md": followReadme, "docs/using.md": followUsing, "docs/history.md": followHistory,
	"docs/screen.md": followScreen, "docs/server.md": followServer, "docs/playtests.md": followPlaytests,
	"docs/sets.md": followSets, "docs/bundles.md": followBundles,
}

// provedElsewhere are the pages whose commands need more than a shell, and what runs them.
var provedElsewhere = []string{
	"docs/formats.md",     // TestTheTextconvRecipeInTheDocs
	"docs/embedding.md",   // engine/pipeline's recipe_test.go
	"docs/releasing.md",   // .ci/release
	"docs/performance.md", // engine/bench
	"docs/cloud.md",       // TestCloud
}

func TestTheManualsCommandsRun(t *testing.T) {
	t.Parallel()
	for _, page := range manual(t) {
		if slices.Contains(provedElsewhere, page) {
			continue
		}
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			if r, follow := open(t, page), walkthroughs[page]; follow != nil {
				follow(t, r)
			}
		})
	}
}

func followReadme(t *testing.T, r *reader) {
	desk, deck := machine(t), machine(t)
	r.onScreen("savescope", desk, "A game runs").quit()
	r.skip("savescope", "go test ./...")
	r.skip("savescope", "go install -buildvcs=true .") // .ci/release does that

	huntTheDemosBug(t, r)

	const sync, ssh = "Keep two machines in sync", "Look in over SSH"
	r.let("INVITE", r.run(sync, desk, `^savescope\w+$`))
	r.start(sync, desk, watching)
	r.start(sync, deck, watching)
	syncs(t, desk, deck)

	box := machine(t)
	must(t, save(box.path(ownSlot), playedSave(1)))
	r.start(ssh, box, watching)
	r.onScreen(ssh, box, `slot1\.sav`).quit()
	must(t, box.awaitStatus("saves", "running", "true"))
}

func followUsing(t *testing.T, r *reader) {
	desk, deck := machine(t), machine(t)
	const first = "A first folder"
	playTwelve(t, desk, gameSlot)
	screen := r.onScreen(first, desk, `Changes`)
	r.run(first, desk, `slot1\.sav +local +@12`)
	r.run(first, desk, `(?s)@1 .*@12 `)
	r.run(first, desk, `\A100\n\z`)
	screen.quit()

	r.let("DESK-ID", r.run("Pairing", desk, `\A\S+\n\z`))
	r.let("DECK-ID", r.run("Pairing", deck, `\A\S+\n\z`))
	r.start("Pairing", desk, watching)
	address, err := desk.address("saves")
	must(t, err)
	r.let("desk.local:47474", address)
	r.start("Pairing", deck, watching)
	syncs(t, deck, desk)
}

func followHistory(t *testing.T, r *reader) {
	const heading = `"It was fine an hour ago"`
	w := machine(t)
	playTwelve(t, w, ownSlot)
	r.run(heading, w, `@12 .* -4`)
	r.run(heading, w, `count +3 → -4`)
	r.run(heading, w, `@11`)
	must(t, awaitContent(w.path(ownSlot), playedSave(11)))
	r.run("Repair", w, `13 versions`)
}

func followScreen(t *testing.T, r *reader) {
	const heading = "The screen"
	w := machine(t)
	must(t, save(w.path(ownSlot), playedSave(1)))
	r.let("DIR...", "~/Foundry/saves")
	r.let("DIR", "~/saves")
	r.onScreen(heading, w, "Which save folder").quit()
	owner := r.onScreen(heading, w, `slot1\.sav`)
	r.onScreen(heading, w, `Foundry`).quit()
	r.onScreen(heading, w, `slot1\.sav`).quit()
	owner.quit()
}

func followPlaytests(t *testing.T, r *reader) {
	const setUp, daily, back = "Setting up", "Day to day", "Sending a save back"
	studio, ada, bo := machine(t), machine(t), machine(t)
	playTwelve(t, ada, gameSlot)
	must(t, os.WriteFile(ada.path("foundry"), []byte("#!/bin/sh\necho played \"$@\"\n"), 0o777))
	r.run(setUp, studio, `\A\z`)
	r.run(setUp, studio, `collect`)
	r.run(setUp, studio, `studio`)
	invite := r.run(setUp, studio, `^savescope\w+$`)
	r.let("INVITE", invite)
	r.start(setUp, studio, watching)
	r.run(setUp, ada, `played`)
	must(t, errors.Join(save(bo.path(ownSlot), playedSave(1)), bo.serve("saves", "--join", invite, "--name", "bo"),
		ada.serve("Foundry/saves")))
	must(t, errors.Join(awaitContent(studio.path("playtest/ada/slot1.sav"), playedSave(12)),
		awaitContent(studio.path("playtest/bo/slot1.sav"), playedSave(1))))

	r.onScreen(daily, studio, `ada`).quit()
	r.run(daily, studio, `ada/slot1\.sav`)
	r.run(daily, studio, `bo +connected`)
	r.run(daily, studio, `@12 `)
	r.run(daily, studio, `\A\z`)
	must(t, awaitContent(studio.path(gameSlot), playedSave(12)))
	r.run(daily, studio, `turn +12 → 1`)

	must(t, errors.Join(saveByRename(ada.path(gameSlot), playedSave(13)),
		save(studio.path("fixed.sav"), playedSave(14))))
	must(t, awaitContent(studio.path("playtest/ada/slot1.sav"), playedSave(13)))
	r.run(back, studio, `ada`)
	r.run(back, studio, `bo`)
	must(t, errors.Join(awaitContent(ada.path(gameSlot), playedSave(12)),
		awaitContent(bo.path(ownSlot), playedSave(14))))
	must(t, save(studio.path("boss.sav"), playedSave(15)))
	r.run(back, studio, `(?s)ada has the new boss.*bo has the new boss`)
	r.run(back, studio, `(?s)has the new boss.*has the new boss`)
	followSendingASet(t, r, studio, ada, bo)
	r.run("Quota and history", studio, `^5(\.0)? GiB`)
	r.run("Syncing while a game runs", ada, `played --windowed`)

	r.run(daily, studio, `removed ada`)
	r.run(daily, studio, `cancelled 1 invite`)
	r.run(daily, ada, `^paused`)
}

func followSendingASet(t *testing.T, r *reader, studio, ada, bo *world) {
	const heading, first = "Sending a set", `{"day":1}`
	for _, setting := range [][]string{{"independent", "*.sav"}, {"sets", "world1/"}} {
		_, err := ada.output("config", "Foundry/saves", setting[0], setting[1])
		must(t, err)
	}
	for _, name := range []string{"world.dat", "player.dat"} {
		must(t, save(ada.path("world1/"+name), first))
		must(t, save(studio.path("fixed-world/"+name), `{"day":2}`))
	}
	must(t, os.Rename(ada.path("world1"), ada.path("Foundry/saves/world1")))
	must(t, studio.awaitStatus("playtest", "sets.0.name", `"ada/world1"`))
	r.run(heading, studio, `bo has the new world1`)
	must(t, awaitContent(bo.path("saves/world1/world.dat"), first))
	r.run(heading, studio, `bo has the new world1`)
	must(t, awaitContent(studio.path("playtest/bo/world1/player.dat"), `{"day":2}`))
	r.run(heading, studio, `bo has the new world1/player.dat`)
	must(t, awaitContent(bo.path("saves/world1/player.dat"), first))
}

func followSets(t *testing.T, r *reader) {
	desk := machine(t)
	for _, name := range []string{"world.dat", "player.dat", "stats.dat"} {
		must(t, save(desk.path("saves/"+name), playedSave(1)))
	}
	r.run("Overruling it", desk, `stats\.dat`)
	r.run("Overruling it", desk, `world,player`)
	must(t, desk.awaitStatus("saves", "sets.0.files", `(?s).*"player.dat",\s*"world.dat".*`))
}
