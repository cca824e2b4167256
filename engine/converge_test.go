package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/replica"
)

// TestChainConvergesAndForgetsNothing plays at random on three machines, which save, crash, delete and restart.
func TestChainConvergesAndForgetsNothing(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				deletes := set("sync_deletes", fmt.Sprint(seed%2 == 0))
				all := []*machine{
					w.machine("a").start(trusts("b"), deletes), w.machine("b").start(trusts("a", "c"), deletes),
					w.machine("c").start(trusts("b"), deletes),
				}
				saved := playAtRandom(rand.New(rand.NewPCG(seed, 0)), all)
				for _, m := range all {
					if m.Node == nil {
						m.start()
					}
				}
				pass(time.Minute)

				all[0].write(save, one)
				pass(time.Minute)
				if _, err := all[0].Resolve(api.ResolveRequest{Slot: save, Keep: replica.Ours}); !errors.Is(err,
					replica.ErrNoConflict) {
					testkit.Must(t, err)
				}
				pass(time.Minute)
				for _, m := range all {
					m.holds(save, one)
					m.is(save, api.Synced)
					m.lacks(slotTemp)
					equal(t, "the errors", fmt.Sprint(m.events(api.KindError)), "[]")
					for _, content := range saved[m] {
						got := must(m.Content(api.Source{Slot: save, Version: envelope.Sum([]byte(content)).String()}))(
							t)
						equal(t, "a version", string(got), content)
					}
				}
			})
		})
	}
}

// playAtRandom returns the good saves that each machine made while its node ran.
func playAtRandom(r *rand.Rand, all []*machine) map[*machine][]string {
	saved, crashed := map[*machine][]string{}, map[*machine][]string{}
	for step := range 40 {
		m, content := all[r.IntN(len(all))], string(testkit.Save(10, step))
		switch r.IntN(8) {
		case 0, 1:
			if m.Node == nil {
				m.start()
			} else {
				m.stop()
			}
		case 2:
			content = content[:len(content)/2]
			m.write(save, content)
			crashed[m] = append(crashed[m], content)
		case 3:
			testkit.Must(m.t, os.RemoveAll(m.path(save)))
			m.hint(save)
		case 4:
			pass(whole.DamageQuiet)
		default:
			m.write(save, content)
			if m.Node != nil {
				saved[m] = append(saved[m], content)
			}
		}
		for _, m := range all {
			m.holdsNoDamageBut(save, crashed[m])
			m.holdsNoDamageBut(save+".bak", nil)
		}
	}
	return saved
}

func (m *machine) holdsNoDamageBut(name string, own []string) {
	data, err := os.ReadFile(m.path(name))
	if !errors.Is(err, fs.ErrNotExist) && (err != nil || !json.Valid(data) && !slices.Contains(own, string(data))) {
		m.t.Fatalf("%s: %s holds %q (%v)\n%s", m.id, name, data, err, m.log())
	}
}
