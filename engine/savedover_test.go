package engine

import (
	"io"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/play"
	"savescope/engine/replica"
)

const (
	day1  = `{"day":1,"gold":5,"scene":"farm"}`
	day2  = `{"day":2,"gold":5,"scene":"farm"}`
	day40 = `{"day":40,"gold":9000,"scene":"mine"}`
	day41 = `{"day":41,"gold":9000,"scene":"farm"}`
)

func (m *machine) launch() io.Closer {
	game := must(play.Begin(m.at.State))(m.t)
	m.t.Cleanup(func() { testkit.Must(m.t, game.Close()) })
	equal(m.t, "playing", m.status().Playing, true)
	return game
}

// encrypted saves a file that shares nothing with any other.
func (m *machine) encrypted(seed uint64) string {
	content := "CRYPT" + string(testkit.Noise(seed, 500))
	m.write(save, content)
	pass(whole.ShortQuiet)
	return content
}

func TestASaveOverAReceivedVersionIsAConflict(t *testing.T) {
	for name, meanwhile := range map[string]func(a, b *machine){
		"at once":         func(_, _ *machine) {},
		"after a restart": func(_, b *machine) { b.stop(); b.start() },
		"after a crash":   func(_, b *machine) { b.write(save, cut); pass(whole.DamageQuiet) },
		"after many more": func(a, _ *machine) {
			for range 2 * saves.VersionsCompared {
				a.write(save, day40+" ", day40)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				b.write(save, day1)
				a.write(save, day40)
				meanwhile(a, b)
				b.write(save, day2, day2+" ")
				sendsNoMore(a, b)
				a.holds(save, day40)
				a.is(save, api.Conflict)
				says(t, b.is(save, api.Conflict).Flag, "the game overwrote @")
				equal(t, "the ancestor", b.versions(save)[0].Ancestor, true)

				must(b.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Theirs}))(t)
				b.write(save, day2) // the game is still running
				a.holds(save, day40)
				must(a.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Ours}))(t)
				pass(0)
				b.write(save, day41)
				a.holds(save, day41)
			})
		})
	}
}

func TestANewGameThatKeepsRunningDoesNotUndoAResolvedReinstall(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, day40)
		a.remove(save)
		pass(whole.Absence)
		a.write(save, day1)
		must(a.Resolve(api.ResolveRequest{Slot: save, Keep: replica.Theirs}))(t)
		a.write(save, day2)
		b.holds(save, day40)
		b.is(save, api.Conflict)
	})
}

func TestANewRunAfterADeathIsNoSaveOverAReceivedVersion(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		b.write(profile, one)
		a.write(save, day1, day40)
		pass(time.Minute)
		b.remove(save)
		b.write(profile, one) // the same bytes
		pass(whole.Absence)
		b.write(save, day2)
		a.holds(save, day2)
	})
}

func TestASaveThatIsSeenAfterThePlayHasEndedIsJudgedByItsTime(t *testing.T) {
	for want, offset := range map[api.State]time.Duration{api.Conflict: -time.Second, api.Synced: time.Second} {
		t.Run(string(want), func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.encrypted(1)
				game := b.launch()
				a.encrypted(2)
				testkit.Must(t, game.Close())
				ended := must(os.Stat(b.at.State + "/play"))(t).ModTime()
				b.writeAt(save, "CRYPT"+string(testkit.Noise(3, 500)), ended.Add(offset))
				pass(whole.ShortQuiet)
				a.is(save, want)
			})
		})
	}
}

func TestWhereContentCannotTellARunningGameDoes(t *testing.T) {
	for name, c := range map[string]struct {
		before, after func(b *machine)
		want          api.State
	}{
		"it was running": {func(b *machine) { b.launch() }, func(*machine) {}, api.Conflict},
		"across a restart of its node": {
			func(b *machine) { b.launch() }, func(b *machine) { b.stop(); b.start() }, api.Conflict,
		},
		"it started afterwards":  {func(*machine) {}, func(b *machine) { b.launch() }, api.Synced},
		"nothing is known of it": {func(*machine) {}, func(*machine) {}, api.Synced},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				a.encrypted(1)
				c.before(b)
				received := a.encrypted(2)
				c.after(b)
				saved := b.encrypted(3)
				a.is(save, c.want)
				a.holds(save, map[api.State]string{api.Conflict: received, api.Synced: saved}[c.want])
			})
		})
	}
}

func TestAGameThatLoadsWhatCameWhileItRanHasNoConflict(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, day1)
		game := b.launch()
		a.write(save, day40)
		b.write(save, day41)
		a.holds(save, day41)

		a.encrypted(1)
		testkit.Must(t, game.Close())
		equal(t, "playing", b.status().Playing, false)
		b.launch()
		a.holds(save, b.encrypted(2))
	})
}

func TestTakingTurnsNeverGivesAConflict(t *testing.T) { takeTurns(t, 1, 150) }

func TestProofTakingTurnsNeverGivesAConflict(t *testing.T) {
	turns, wanted := map[string]int{"short": 600, "full": 10_000}[os.Getenv("SAVESCOPE_PROOF")]
	if !wanted {
		t.Skip("SAVESCOPE_PROOF is not short or full")
	}
	takeTurns(t, 2, turns)
}

// takeTurns has two machines play one game in turn, in a plain slot and an encrypted one. Some turns are under run.
func takeTurns(t *testing.T, seed uint64, turns int) {
	inBubble(t, func(t *testing.T, w *world) {
		dice := rand.New(rand.NewPCG(seed, 0))
		here, there := w.pair()
		var saved []byte
		for turn := range turns {
			if dice.IntN(8) == 0 {
				here.stop()
				here.start()
			}
			game := io.Closer(io.NopCloser(nil))
			if dice.IntN(2) == 0 {
				game = must(play.Begin(here.at.State))(t)
			}
			var secret string
			for range 1 + dice.IntN(3) {
				saved = testkit.PlayOn(t, saved, 1+dice.IntN(8), dice)
				here.write("plain.sav", string(saved))
				secret = here.encrypted(dice.Uint64())
			}
			testkit.Must(t, game.Close())
			pass(time.Second)
			if len(there.status().Slots[0].Rivals)+len(there.status().Slots[1].Rivals) > 0 {
				t.Fatalf("seed %d: a conflict in turn %d, over %s", seed, turn, saved)
			}
			there.holds("plain.sav", string(saved))
			there.holds(save, secret)
			here, there = there, here
		}
	})
}
