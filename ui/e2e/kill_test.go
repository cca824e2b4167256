//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/slot"
	"savescope/ui/control"
)

// playedSlot is one that a game saves again and again, in one of two folders.
type playedSlot struct {
	name, from, to string
	content        func(step int) string
	pace           time.Duration
	save           func(path, content string) error

	step  atomic.Int64 // the last that the game began to save
	steps sync.Map     // by hash
}

func (s *playedSlot) saveNext(w *world) error {
	step := int(s.step.Add(1))
	content := s.content(step)
	s.steps.Store(envelope.Sum([]byte(content)), step)
	return s.save(w.path(s.from+"/"+s.name), content)
}

// stepIn returns which of the game's saves a file is, whole; 0 if there is no file.
func (s *playedSlot) stepIn(w *world, name string) (int, error) {
	content, err := w.content(name)
	if err != nil || content == noFile {
		return 0, err
	}
	return s.stepOf(envelope.Sum([]byte(content)), name)
}

func (s *playedSlot) stepOf(hash envelope.Hash, where string) (int, error) {
	if step, ok := s.steps.Load(hash); ok {
		return step.(int), nil
	}
	return 0, fmt.Errorf("%s has bytes that the game never saved", where)
}

// play saves until the result is called.
func play(w *world, slots []*playedSlot) (stop func() error) {
	var playing sync.WaitGroup
	stopped, errs := make(chan struct{}), make([]error, len(slots))
	for i, s := range slots {
		playing.Go(func() {
			for errs[i] == nil {
				select {
				case <-stopped:
					return
				case <-time.After(s.pace):
					errs[i] = s.saveNext(w)
				}
			}
		})
	}
	return sync.OnceValue(func() error { close(stopped); playing.Wait(); return errors.Join(errs...) })
}

func TestProofKillsLoseNothing(t *testing.T) {
	kills, dice := byProofPass(t, 10, 200), proofRand(t)
	w := newShortWorld(t)
	slots := []*playedSlot{
		{
			name: "renamed.sav", from: "a", to: "b", content: func(step int) string { return numberedSave(50, step) },
			pace: 25 * time.Millisecond, save: saveByRename,
		},
		{
			name: "back/in place.sav", from: "b", to: "a", pace: 40 * time.Millisecond, save: save,
			content: func(step int) string { return numberedSave(10, step) },
		},
		{name: "large.sav", from: "a", to: "b", content: bulkySave, pace: 200 * time.Millisecond, save: saveByRename},
	}
	for _, dir := range []string{"a", "b"} { // The game saves them all at once, which would make them a set.
		_, idErr := w.id(dir)
		_, err := w.output("config", dir, "independent", "*")
		must(t, errors.Join(idErr, err))
	}
	must(t, w.pair("a", "b"))
	address, err := w.address("a")
	must(t, err)
	flags := map[string][]string{"a": {"--listen", address}}
	stop := play(w, slots)
	defer func() { must(t, stop()) }()

	acks, midWrite := 0, 0
	for kill := range kills {
		victim := []string{"a", "b"}[dice.IntN(2)]
		if kill == 0 || dice.IntN(4) > 0 { // the others come as it starts, recovers and connects
			awaitFlow(t, w, slots)
		}
		time.Sleep(time.Duration(dice.Int64N(int64(150 * time.Millisecond))))
		must(t, w.kill(victim))
		for _, s := range slots {
			acks += s.checkAfterKill(t, w, victim)
		}
		if files, err := filesUnder(w.path(victim)); err == nil && slices.ContainsFunc(files, slot.IsTemp) {
			midWrite++
		}
		must(t, w.serve(victim, flags[victim]...))
	}
	must(t, stop())
	for _, s := range slots {
		must(t, awaitContent(w.path(s.to+"/"+s.name), s.content(int(s.step.Load()))))
		t.Logf("%s was saved %d times", s.name, s.step.Load())
	}
	for _, dir := range []string{"a", "b"} {
		must(t, errors.Join(eventually(func() error { return w.checkIdle(dir, api.Synced) }), w.checkUndamaged(dir)))
	}
	for _, s := range slots {
		s.checkOrigins(t, w)
	}
	must(t, errors.Join(w.stop("a"), w.stop("b"), w.checkNoLeftovers("a"), w.checkNoLeftovers("b")))
	t.Logf("%d kills, %d of which left a temporary file; %d Acks checked", kills, midWrite, acks)
	if acks == 0 {
		t.Error("no Ack was checked")
	}
}

// awaitFlow waits until a save that is made from now on has arrived in each slot, which a conflict would prevent.
func awaitFlow(t *testing.T, w *world, slots []*playedSlot) {
	var now []int
	for _, s := range slots {
		now = append(now, int(s.step.Load()))
	}
	for i, s := range slots {
		must(t, eventually(func() error {
			step, err := s.stepIn(w, s.to+"/"+s.name)
			must(t, err)
			if step <= now[i] {
				return errors.Join(fmt.Errorf("%s/%s is stuck at step %d", s.to, s.name, step),
					w.checkIdle(s.to, api.Synced), w.checkIdle(s.from, api.Synced))
			}
			return nil
		}))
	}
}

// checkAfterKill checks what the killed node left, before a restart can repair it. It returns how many Acks it checked.
func (s *playedSlot) checkAfterKill(t *testing.T, w *world, victim string) int {
	step, err := s.stepIn(w, s.to+"/"+s.name)
	_, backupErr := s.stepIn(w, s.to+"/"+s.name+".bak")
	must(t, errors.Join(err, backupErr))
	if victim == s.from {
		if step > 0 { // what a peer has seen must survive in its sender
			must(t, w.checkHasVersions(victim, s.name, envelope.Sum([]byte(s.content(step)))))
		}
		return 0
	}
	acked, err := w.acknowledged(s.from, s.name)
	must(t, err)
	acked = acked[max(0, len(acked)-3):]
	must(t, w.checkHasVersions(victim, s.name, acked...))
	for _, hash := range acked {
		ackedStep, err := s.stepOf(hash, "an Ack")
		must(t, err)
		if ackedStep > step {
			t.Fatalf("%s acknowledged step %d of %s, and holds step %d", victim, ackedStep, s.name, step)
		}
	}
	return len(acked)
}

// checkOrigins requires that the receiver never took a write of its own for a game's, and never went back.
func (s *playedSlot) checkOrigins(t *testing.T, w *world) {
	must(t, w.askNode(s.to, func(node *control.Client) error {
		h, err := control.History.Call(t.Context(), node, control.HistoryRequest{Slot: s.name})
		last := 0
		for _, v := range h.Versions {
			step, err := s.stepOf(v.SHA256, s.to+"'s history")
			must(t, err)
			if v.Origin != s.from || step < last {
				t.Errorf("%s/%s@%d is step %d from %s, after step %d", s.to, s.name, v.Version, step, v.Origin, last)
			}
			last = step
		}
		return err
	}))
}
