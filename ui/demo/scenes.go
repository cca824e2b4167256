package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/query"
	"savescope/ui"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/words"
)

type scene struct {
	tab, caption string
	field        string // It is for the Trace tab.
	find         string // The screen searches for this.
	play         func(*story, context.Context) error
}

var scenes = []scene{
	{
		caption: "A game runs at 60 Hz on the node studio, with 5,000 objects and 500 spawns. " +
			"The node deck is its peer, over QUIC.",
		play: (*story).connect,
	},
	{
		caption: "The game saves, one slot plain and one encrypted. " +
			"A slot's first version travels whole, as a snapshot.",
		play: (*story).firstSaves,
	},
	{
		tab:     "Changes",
		caption: "Play goes on. Only what changed travels now, as diffs.",
		play:    (*story).playOn,
	},
	{
		tab: "Pipeline",
		caption: "The frame only gathers a copy; a worker does the rest. " +
			"For comparison, the game now blocks on one save.",
		play: (*story).block,
	},
	{
		tab: "Pipeline",
		caption: "The player goes to the Foundry, then loads the save from the Docks: " +
			"first the scene, then a slice a frame.",
		play: (*story).travel,
	},
	{
		tab:     "Sync",
		caption: "The operator forces a snapshot, as the s key does.",
		play:    (*story).forceSnapshot,
	},
	{
		tab:     "Sync",
		caption: "deck loses its base. It answers the next diff with a Nack, and that brings a snapshot.",
		play:    (*story).loseBase,
	},
	{
		tab: "Changes",
		caption: "An old build, which writes in place, dies in mid-save. " +
			"Half a file is held as damaged, and deck keeps its good one.",
		play: (*story).crash,
	},
	{
		tab:     "Changes",
		caption: "The operator restores from .bak, as the b key does. The broken save stays in history as evidence.",
		play:    (*story).restore,
	},
	{
		tab:     "History",
		caption: "An alert is set for when potions leaves 0..99. Play goes on, and somewhere a bug takes too many.",
		play:    (*story).bug,
	},
	{
		tab:     "Trace",
		field:   potions,
		caption: "The trace of variables.potions, as the t key gives it, shows the save where it broke.",
		play:    (*story).findBug,
	},
	{
		tab:     "History",
		caption: "The player goes shopping and plays on. A second bug strikes, and no alert is set for this one.",
		play:    (*story).shop,
	},
	{
		find: inDebt,
		caption: "A tester reports a debt. The f key, or \"savescope find --where\", " +
			"searches every version for " + inDebt + ".",
		play: (*story).findDebt,
	},
}

func (st *story) connect(ctx context.Context) error {
	return waitUntil(ctx, st.studio, "deck to connect", func(s api.Status) bool {
		return len(s.Peers) > 0 && s.Peers[0].Connected
	})
}

func (st *story) firstSaves(ctx context.Context) error { return st.save(ctx, mainSlot, encryptedSlot) }

func (st *story) playOn(ctx context.Context) error {
	return st.save(ctx, mainSlot, mainSlot, mainSlot, mainSlot)
}

func (st *story) block(ctx context.Context) error {
	if err := st.game.saveBlocking(mainSlot); err != nil {
		return err
	}
	return cmp.Or(st.waitForState(ctx, mainSlot, api.Synced), st.sayMeasured(ctx, func(r pane.GameReport) string {
		return fmt.Sprintf("A frame has %s. The worst one with a save took %s; the one that blocked took %s.",
			millis(r.Budget), millis(r.Saving), millis(r.Blocking))
	}))
}

func (st *story) travel(ctx context.Context) error {
	if err := cmp.Or(st.game.travel(foundry), st.save(ctx, encryptedSlot)); err != nil {
		return err
	}
	return cmp.Or(st.game.load(mainSlot), st.sayMeasured(ctx, func(r pane.GameReport) string {
		m := r.Pipelines[0]
		return fmt.Sprintf("Back in the Docks: the load took %s, and the longest was %s.",
			words.Count(m.Slices, "slice"), millis(m.LongestSlice))
	}))
}

func (st *story) forceSnapshot(ctx context.Context) error {
	_, err := control.Snapshot.Call(ctx, st.studio, api.SnapshotRequest{Scope: mainSlot})
	return err
}

func (st *story) loseBase(ctx context.Context) error {
	st.deck.Engine.DropBase(mainSlot)
	return st.save(ctx, mainSlot)
}

func (st *story) crash(ctx context.Context) error {
	path := filepath.Join(st.Saves, mainSlot)
	data, err := os.ReadFile(path)
	if err == nil {
		err = os.Rename(path, path+".bak")
	}
	if err == nil {
		err = os.WriteFile(path, data[:len(data)/2], 0o666)
	}
	if err != nil {
		return err
	}
	return st.waitForState(ctx, mainSlot, api.Damaged)
}

func (st *story) restore(ctx context.Context) error {
	req := api.RestoreRequest{From: api.Source{Slot: mainSlot}}
	if _, err := control.Restore.Call(ctx, st.studio, req); err != nil {
		return err
	}
	return st.waitForState(ctx, mainSlot, api.Synced)
}

func (st *story) bug(ctx context.Context) error {
	alert := config.Alert{Slot: mainSlot, Field: potions, Min: "0", Max: "99"}
	_, err := control.Configure.Call(ctx, st.studio, control.ConfigureRequest{Changes: []config.Setting{
		{Key: "alert", Value: config.FormatTables([]config.Alert{alert})},
		{Key: "pin", Value: config.FormatTables([]config.Pin{{Slot: mainSlot, Field: potions}})},
	}})
	for _, change := range []int64{2, -1, -7, 0, 1} {
		if err == nil {
			err = st.game.once(func() { st.game.add("potions", change) })
		}
		if err == nil {
			err = st.save(ctx, mainSlot)
		}
	}
	if err != nil {
		return err
	}
	return waitUntil(ctx, st.studio, "the alert", func(status api.Status) bool {
		return slices.ContainsFunc(status.Slots, func(s api.SlotStatus) bool {
			return strings.Contains(s.Flag, potions)
		})
	})
}

// findBug traces the field to the save where it broke, restores the one before, and has the game load that.
func (st *story) findBug(ctx context.Context) error {
	var good, broken query.Row
	question := query.Question{Scope: mainSlot, Fields: []string{potions}}
	_, err := query.Runner{Node: control.Bind(ctx, st.studio)}.Run(question, func(row query.Row) error {
		switch {
		case len(row.Values) == 0 || row.Values[0].Number == nil || broken.Values != nil:
		case *row.Values[0].Number < 0:
			broken = row
		default:
			good = row
		}
		return nil
	})
	if err != nil || broken.Values == nil || good.Values == nil {
		return cmp.Or(err, errors.New("the trace shows no save where it broke"))
	}
	if err := st.pause(ctx, 3); err != nil {
		return err
	}
	const format = "It went from %s to %s at @%d. The operator restores @%d, and the game loads it."
	st.say(ui.Caption{Text: fmt.Sprintf(format,
		good.Values[0].Shown, broken.Values[0].Shown, broken.Version.Version, good.Version.Version)})
	req := api.RestoreRequest{From: inspect.Version(mainSlot, good.Version.Version)}
	if _, err := control.Restore.Call(ctx, st.studio, req); err != nil {
		return err
	}
	return cmp.Or(st.waitForState(ctx, mainSlot, api.Synced), st.game.load(mainSlot), st.pause(ctx, 2))
}
