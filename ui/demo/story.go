package demo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/ui"
	"savescope/ui/control"
	"savescope/ui/internal/pane"
	"savescope/ui/internal/words"
)

const (
	mainSlot      = "slot1.sav" // plain JSON
	encryptedSlot = "slot2.sav" // gzip and AES
	potions       = "variables.potions"
	gold          = "variables.gold"
	inDebt        = gold + " < 0"    // It holds from the shop's bug on.
	waitLimit     = 20 * time.Second // The engine has this long to do what a scene expects.
)

// story plays the scenes, with a caption for each.
type story struct {
	*Stage
	say         func(ui.Caption)
	readingTime time.Duration // the time that a reader is given for a few words
	endless     bool
	game        *loop
}

// play runs the game for as long as the story lasts.
func (st *story) play(ctx context.Context) error {
	playing, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- st.game.run(playing) }()
	err := st.playScenes(ctx)
	stop()
	return cmp.Or(<-ended, err)
}

func (st *story) playScenes(ctx context.Context) error {
	for _, scene := range scenes {
		st.say(ui.Caption{Text: scene.caption, Tab: scene.tab, Field: scene.field, Find: scene.find})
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
	const advice = "try f to search, s, r and b, ] for the tabs, or Enter on an envelope in pane 3."
	st.say(ui.Caption{Text: "That is the story. The game plays on: " + advice, Tab: "Trace", Field: gold})
	for {
		if err := cmp.Or(st.game.save(mainSlot), st.pause(ctx, 3)); err != nil {
			return err
		}
	}
}

func (st *story) pause(ctx context.Context, times int) error {
	select {
	case <-time.After(time.Duration(times) * st.readingTime):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// waitUntil waits for a node's status to meet a condition.
func waitUntil(ctx context.Context, node control.Node, what string, met func(api.Status) bool) error {
	var cursor control.Cursor
	for deadline := time.Now().Add(waitLimit); ctx.Err() == nil; {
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

// waitForState waits until studio has recorded what is in a slot now, and the slot has a state.
func (st *story) waitForState(ctx context.Context, slot string, state api.State) error {
	data, err := os.ReadFile(filepath.Join(st.Saves, slot))
	if err != nil {
		return err
	}
	hash := envelope.Sum(data)
	return waitUntil(ctx, st.studio, fmt.Sprintf("%s to be %s", slot, state), func(status api.Status) bool {
		return slices.ContainsFunc(status.Slots, func(s api.SlotStatus) bool {
			return s.Name == slot && s.SHA256 == hash && s.State == state
		})
	})
}

func (st *story) save(ctx context.Context, slots ...string) error {
	for _, slot := range slots {
		if err := st.game.save(slot); err != nil {
			return err
		}
		if err := st.waitForState(ctx, slot, api.Synced); err != nil {
			return err
		}
		if err := st.pause(ctx, 1); err != nil {
			return err
		}
	}
	return nil
}

// sayMeasured says something of what the game has measured.
func (st *story) sayMeasured(ctx context.Context, text func(pane.GameReport) string) error {
	var report pane.GameReport
	if err := st.game.once(func() { report = st.game.measured() }); err != nil {
		return err
	}
	st.say(ui.Caption{Text: text(report)})
	return st.pause(ctx, 2)
}

func millis(d time.Duration) string { return words.Millis(float64(d) / float64(time.Millisecond)) }
