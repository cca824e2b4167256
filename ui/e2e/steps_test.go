//go:build linux && (amd64 || arm64)

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// scenario is something that the node of folder b is made to write. Its steps are whichever it is seen to take.
type scenario struct {
	name     string
	peer     string // "sends" or "receives", if a node runs on folder a
	slot     string
	old, new string               // in the slot
	backup   string               // a .bak that the game has made
	unseen   string               // what b's game saves between the last look and the swap
	noSwaps  bool                 // the file system cannot exchange two names, as on Windows or NFS
	prepare  func(*world) error   // once b has recorded old
	command  []string             // by default, serve b
	result   func(*trial, string) // checks a command that has succeeded, given what it printed
}

func small(step int) string { return numberedSave(3, step) }

func scenarios() []scenario {
	prints := func(args ...string) func(*trial, string) {
		return func(r *trial, printed string) {
			if now, err := r.output(args...); err != nil || now != printed {
				r.t.Fatalf("%q prints %q (%v), after %q", args, now, err, printed)
			}
		}
	}
	says := func(pattern string, args ...string) func(*trial, string) {
		return func(r *trial, _ string) {
			now, err := r.output(args...)
			must(r.t, errors.Join(err, matches(now, pattern)))
		}
	}
	run := func(args ...string) func(*world) error {
		return func(w *world) error { _, err := w.output(args...); return err }
	}
	const slot = "slot1.sav"
	written := func(r *trial, _ string) { must(r.t, r.holdsOneOf("b/"+slot, r.new)) }
	return []scenario{
		{name: "receive", peer: "sends", slot: slot, old: small(1), new: small(2), backup: small(0)},
		{
			name: "receive with no exchange", peer: "sends", slot: slot, old: small(1), new: small(2),
			backup: small(0), noSwaps: true,
		},
		{name: "receive as the game saves", peer: "sends", slot: slot, old: small(1), new: small(2), unseen: small(3)},
		{name: "receive a new slot", peer: "sends", slot: "deep/er/slot2.sav", new: bulkySave(1)},
		{name: "receive a delete", peer: "sends", slot: slot, old: small(1), prepare: func(w *world) error {
			return errors.Join(run("config", "a", "sync_deletes", "true")(w),
				run("config", "b", "sync_deletes", "true")(w))
		}},
		{
			name: "send and prune", peer: "receives", slot: slot, old: bulkySave(1), new: bulkySave(2),
			prepare: run("config", "b", "history_budget", "1 kB"),
		},
		{name: "first start", slot: slot, new: small(1), command: []string{"serve", "b", "--name", "b"}},
		{name: "key", slot: slot, new: small(1), command: []string{"id", "b"}, result: prints("id", "b")},
		{
			name: "config", slot: slot, old: small(1), new: small(1), command: []string{"config", "b", "name", "deck"},
			result: says("deck", "config", "b", "name"),
		},
		{
			name: "invite", slot: slot, old: small(1), new: small(1),
			prepare: run("config", "b", "listen", "127.0.0.1:0"),
			command: []string{"invite", "b", "--addr", "127.0.0.1:47474"}, result: says("invite", "peers", "b"),
		},
		{
			name: "edit", slot: slot, old: `{"hp":1}`, new: `{"hp":2}`, backup: small(0),
			command: []string{"set", "b/" + slot, "hp", "2", "--yes"},
			result:  written,
		},
		{
			name: "restore", slot: slot, old: small(1), new: small(0), backup: small(0),
			command: []string{"restore", "b/" + slot + ".bak", "--yes"}, result: written,
		},
	}
}

// repeatable is a scenario that can be run with a fault at any of its steps.
type repeatable interface {
	faultsAt(diskStep) []diskFault
	// try returns the steps that were taken, and whether the fault struck.
	try(*testing.T, diskStep, diskFault) ([]diskStep, bool)
}

func (scenario) faultsAt(step diskStep) []diskFault { return step.possibleFaults() }

func (d scenario) try(t *testing.T, at diskStep, m diskFault) ([]diskStep, bool) {
	r := newTrial(t, d, at, m)
	steps := r.run()
	return steps, isClosed(r.disk.struck)
}

// tryEveryStep injects each possible fault at each of a scenario's steps, or at those that chosen picks.
func tryEveryStep(t *testing.T, d repeatable, chosen func(of int) []int) {
	var steps []diskStep
	t.Run("sound", func(t *testing.T) {
		if steps, _ = d.try(t, diskStep{}, ""); len(steps) == 0 {
			t.Fatal("no step was seen")
		}
	})
	if len(steps) == 0 {
		t.Skip("the run on a sound disk did not finish")
	}
	var trials []func()
	var struck atomic.Int64
	for _, step := range steps {
		for _, m := range d.faultsAt(step) {
			trials = append(trials, func() {
				t.Run(fmt.Sprint(strings.ReplaceAll(step.String(), "/", ":"), " ", m), func(t *testing.T) {
					if _, hit := d.try(t, step, m); hit {
						struck.Add(1)
					} else { // how many pages a commit writes, and how often the log is written, vary a little
						t.Log("this run did not take that step")
					}
				})
			})
		}
	}
	var running sync.WaitGroup
	picks, turns := chosen(len(trials)), make(chan struct{}, 6) // a trial mostly waits
	for _, i := range picks {
		turns <- struct{}{}
		running.Go(func() { trials[i](); <-turns })
	}
	running.Wait()
	t.Logf("%d steps, %d mishaps; %d tried, of which %d struck", len(steps), len(trials), len(picks), struck.Load())
	if !t.Failed() && len(picks) > 10 && int(struck.Load()) < len(picks)*3/4 {
		t.Error("too few struck")
	}
}

func TestProofEveryStepFailsAndIsCut(t *testing.T) {
	most, dice := byProofPass(t, 2, 1<<20), proofRand(t)
	for _, d := range scenarios() {
		t.Run(d.name, func(t *testing.T) {
			tryEveryStep(t, d, func(of int) []int { return dice.Perm(of)[:min(of, most)] })
		})
	}
}

// Each step waits, so that an Ack which did not wait for it would arrive first.
func TestAnAckFollowsTheSyncs(t *testing.T) {
	t.Parallel()
	r := newTrial(t, scenarios()[0], diskStep{}, "")
	var beforeAck []string
	r.disk.before = func(step diskStep) {
		if strings.HasPrefix(step.what, "sync ") {
			time.Sleep(30 * time.Millisecond)
		}
		if acked, err := r.acknowledged("a", r.slot); err != nil {
			t.Error(err)
		} else if !slices.Contains(acked, hashOf(r.new)) {
			beforeAck = append(beforeAck, step.what+";")
		}
	}
	r.attempt()
	const (
		// A commit writes and syncs its pages, and then the root.
		commit = `write STATE/history.db;.*sync STATE/history.db;.*write STATE/history.db;.*sync STATE/history.db;.*`
		swap   = `rename b/slot1.sav;.*rename b/slot1.sav.bak;.*sync b;.*`
	)
	order := strings.Join(beforeAck, " ")
	must(t, errors.Join(matches(order, `write b/\.[^;]*;.*sync b/\.[^;]*;.*`+swap+commit), r.disk.durable()))
	// Between the last write to history before the swap, which is the intent, and the swap, there is a sync.
	intent, _, _ := strings.Cut(order, "rename b/slot1.sav;")
	must(t, matches(intent[strings.LastIndex(intent, "write STATE/history.db")+1:], `sync STATE/history.db`))
}
