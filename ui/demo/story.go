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
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/inspect"
	"savescope/engine/tree"
	"savescope/ui"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/words"
)

const (
	mainSlot   = "slot1.sav" // plain JSON
	sealedSlot = "slot2.sav" // gzip and AES
	potions    = "variables.potions"
	patience   = 20 * time.Second // for the engine to do what a scene expects of it
)

// story is one telling.
type story struct {
	*Stage
	say     func(ui.Caption)
	beat    time.Duration // the time that a reader is given for a few words
	endless bool
	game    *loop
}

type scene struct {
	tab, caption string
	play         func(*story, context.Context) error
}

var scenes = []scene{
	{"", "A game runs at 60 Hz on the node studio, with 5,000 objects and 500 spawns. The node deck is its peer, over QUIC.", (*story).connect},
	{"", "The game saves, one slot plain and one encrypted. A slot's first version travels whole, as a snapshot.", (*story).firstSaves},
	{"Changes", "Play goes on. Only what changed travels now, as diffs.", (*story).playOn},
	{"Pipeline", "The frame only gathers a copy; a worker does the rest. For comparison, the game now blocks on one save.", (*story).block},
	{"Pipeline", "The player goes to the Foundry, then loads the save from the Docks: first the scene, then a slice a frame.", (*story).travel},
	{"Sync", "The operator forces a snapshot, as the s key does.", (*story).forceSnapshot},
	{"Sync", "deck loses its base. It answers the next diff with a Nack, and that brings a snapshot.", (*story).loseBase},
	{"Changes", "An old build, which writes in place, dies in mid-save. Half a file is held as damaged, and deck keeps its good one.", (*story).crash},
	{"Changes", "The operator restores from .bak, as the b key does. The broken save stays in history as evidence.", (*story).restore},
	{"History", "An alert is set for when potions leaves 0..99. Play goes on, and somewhere a bug takes too many.", (*story).bug},
	{"Trace", "The trace of variables.potions, as the t key gives it, shows the save where it broke.", (*story).hunt},
}

// play runs the game for as long as the story lasts.
func (st *story) play(ctx context.Context) error {
	playing, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- st.game.run(playing) }()
	err := st.tell(ctx)
	stop()
	return cmp.Or(<-ended, err)
}

func (st *story) tell(ctx context.Context) error {
	for _, scene := range scenes {
		st.say(ui.Caption{Text: scene.caption, Tab: scene.tab, Field: potions})
		err := st.pause(ctx, 2)
		if err == nil {
			err = scene.play(st, ctx)
		}
		if err == nil {
			err = st.pause(ctx, 2)
		}
		if err != nil && (ctx.Err() != nil || !st.endless) {
			return err
		} else if err != nil { // the user can act too, and so spoil a scene
			st.say(ui.Caption{Text: "That scene went another way: " + err.Error()})
			if err := st.pause(ctx, 4); err != nil {
				return err
			}
		}
	}
	if !st.endless {
		return nil
	}
	st.say(ui.Caption{Text: "That is the story. The game plays on: try s, r and b, ] for the tabs, or Enter on an envelope in pane 3."})
	for {
		if err := cmp.Or(st.game.save(mainSlot), st.pause(ctx, 3)); err != nil {
			return err
		}
	}
}

func (st *story) pause(ctx context.Context, beats int) error {
	select {
	case <-time.After(time.Duration(beats) * st.beat):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// until waits for a node's status to meet a condition.
func until(ctx context.Context, node control.Node, what string, met func(api.Status) bool) error {
	var cursor control.Cursor
	for deadline := time.Now().Add(patience); ctx.Err() == nil; {
		if _, _, err := cursor.Next(ctx, node, 100*time.Millisecond); err != nil {
			return err
		}
		if status, err := control.Status.Call(ctx, node, control.StatusRequest{}); err != nil || met(status) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited in vain for %s", what)
		}
	}
	return ctx.Err()
}

// reaches waits until studio has recorded what is in a slot now, and the slot has a state.
func (st *story) reaches(ctx context.Context, slot string, state api.State) error {
	data, err := os.ReadFile(filepath.Join(st.Saves, slot))
	if err != nil {
		return err
	}
	hash := envelope.Sum(data)
	return until(ctx, st.studio, fmt.Sprintf("%s to be %s", slot, state), func(status api.Status) bool {
		return slices.ContainsFunc(status.Slots, func(s api.SlotStatus) bool { return s.Name == slot && s.SHA256 == hash && s.State == state })
	})
}

func (st *story) save(ctx context.Context, slots ...string) error {
	for _, slot := range slots {
		if err := st.game.save(slot); err != nil {
			return err
		}
		if err := st.reaches(ctx, slot, api.Synced); err != nil {
			return err
		}
		if err := st.pause(ctx, 1); err != nil {
			return err
		}
	}
	return nil
}

func (st *story) connect(ctx context.Context) error {
	return until(ctx, st.studio, "deck to connect", func(s api.Status) bool { return len(s.Peers) > 0 && s.Peers[0].Connected })
}

func (st *story) firstSaves(ctx context.Context) error { return st.save(ctx, mainSlot, sealedSlot) }

func (st *story) playOn(ctx context.Context) error {
	return st.save(ctx, mainSlot, mainSlot, mainSlot, mainSlot)
}

// quote says something of what the game has measured.
func (st *story) quote(ctx context.Context, text func(pane.GameReport) string) error {
	var report pane.GameReport
	if err := st.game.once(func() { report = st.game.measured() }); err != nil {
		return err
	}
	st.say(ui.Caption{Text: text(report)})
	return st.pause(ctx, 2)
}

func millis(d time.Duration) string { return words.Millis(float64(d) / float64(time.Millisecond)) }

func (st *story) block(ctx context.Context) error {
	if err := st.game.saveBlocking(mainSlot); err != nil {
		return err
	}
	return cmp.Or(st.reaches(ctx, mainSlot, api.Synced), st.quote(ctx, func(r pane.GameReport) string {
		return fmt.Sprintf("A frame has %s. The worst one with a save took %s; the one that blocked took %s.", millis(r.Budget), millis(r.Saving), millis(r.Blocking))
	}))
}

func (st *story) travel(ctx context.Context) error {
	if err := cmp.Or(st.game.travel(foundry), st.save(ctx, sealedSlot)); err != nil {
		return err
	}
	return cmp.Or(st.game.load(mainSlot), st.quote(ctx, func(r pane.GameReport) string {
		m := r.Pipelines[0]
		return fmt.Sprintf("Back in the Docks: the load took %s, and the longest was %s.", words.Count(m.Slices, "slice"), millis(m.LongestSlice))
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
	return st.reaches(ctx, mainSlot, api.Damaged)
}

func (st *story) restore(ctx context.Context) error {
	if _, err := control.Restore.Call(ctx, st.studio,
		api.RestoreRequest{From: api.Source{Slot: mainSlot}}); err != nil {
		return err
	}
	return st.reaches(ctx, mainSlot, api.Synced)
}

func (st *story) bug(ctx context.Context) error {
	_, err := control.Configure.Call(ctx, st.studio, control.ConfigureRequest{Changes: []config.Setting{
		{Key: "alert", Value: config.FormatTables([]config.Alert{{Slot: mainSlot, Field: potions, Min: "0", Max: "99"}})},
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
	return until(ctx, st.studio, "the alert", func(status api.Status) bool {
		return slices.ContainsFunc(status.Slots, func(s api.SlotStatus) bool { return strings.Contains(s.Flag, potions) })
	})
}

// hunt traces the field to the save where it broke, restores the one before, and has the game load that.
func (st *story) hunt(ctx context.Context) error {
	history, err := control.History.Call(ctx, st.studio, control.HistoryRequest{Slot: mainSlot})
	if err != nil {
		return err
	}
	field, err := tree.ParseField(potions)
	if err != nil {
		return err
	}
	var good, broken inspect.Point
	reader := inspect.Reader{Node: control.ForInspect(ctx, st.studio), Keys: &inspect.Keyring{}}
	err = reader.Trace(mainSlot, inspect.Timeline(history), field, func(p inspect.Point) error {
		if p.Value == nil || broken.Value != nil {
			return nil
		} else if count, _ := p.Value.Float(); count < 0 {
			broken = p
		} else {
			good = p
		}
		return nil
	})
	if err != nil || broken.Value == nil || good.Value == nil {
		return cmp.Or(err, errors.New("the trace shows no save where it broke"))
	}
	if err := st.pause(ctx, 3); err != nil {
		return err
	}
	st.say(ui.Caption{Text: fmt.Sprintf("It went from %s to %s at @%d. The operator restores @%d, and the game loads it.",
		good.Value.Text, broken.Value.Text, broken.Version.Version, good.Version.Version)})
	if _, err := control.Restore.Call(ctx, st.studio,
		api.RestoreRequest{From: inspect.Version(mainSlot, good.Version.Version)}); err != nil {
		return err
	}
	return cmp.Or(st.reaches(ctx, mainSlot, api.Synced), st.game.load(mainSlot), st.pause(ctx, 2))
}
