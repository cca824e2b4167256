package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"

	"savescope/engine/internal/testkit"
)

const (
	slotSize   = 20_000
	peerSave   = 100_000
	peerPeriod = 5 * time.Second
	// restlessTime is long enough for a node to see that a slot is saved all the time, and so belongs with no other.
	restlessTime = 4 * time.Second
)

// manySlots times the first sync of a full folder, a restart, and one save among them all.
func manySlots(bed *testbed, count int) (string, error) {
	names, game := make([]string, count), testkit.NewGame(1, slotSize)
	if err := os.Mkdir(bed.path("a"), 0o755); err != nil {
		return "", err
	}
	for i := range names {
		game.Step()
		names[i] = fmt.Sprintf("save%05d.json", i)
		if err := os.WriteFile(bed.path("a", names[i]), game.Save(), 0o644); err != nil {
			return "", err
		}
	}
	synced, err := bed.firstSync(names)
	if err != nil {
		return "", err
	}
	if err := bed.stop("a"); err != nil {
		return "", err
	}
	started := time.Now()
	if err := bed.serve("a"); err != nil {
		return "", err
	}
	restart := time.Since(started)
	read, err := bed.proc("a", "io", "rchar:")
	if err != nil {
		return "", err
	}
	medians, err := bed.play(slotSize, false, bed.save)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("first sync %s; restart %s, reading %d bytes; one save %s", synced.Round(time.Millisecond),
		restart.Round(time.Millisecond), read, medians[0]), nil
}

// firstSync starts a pair of which a has these files, and times how long b takes to have them all.
func (bed *testbed) firstSync(names []string) (time.Duration, error) {
	peer, err := bed.listener("b", []string{"a"})
	if err != nil {
		return 0, err
	}
	started, left := time.Now(), names
	allArrived := func() (bool, error) {
		for ; len(left) > 0; left = left[1:] {
			if _, err := os.Stat(bed.path("b", left[0])); errors.Is(err, os.ErrNotExist) {
				return false, nil
			} else if err != nil {
				return false, err
			}
		}
		return true, nil
	}
	err = errors.Join(bed.serve("a", "--peer", peer), bed.await("the first sync", 5*time.Millisecond, allArrived))
	synced := time.Since(started)
	return synced, errors.Join(err, bed.same(names))
}

func (bed *testbed) same(names []string) error {
	for _, name := range names {
		a, errA := os.ReadFile(bed.path("a", name))
		b, errB := os.ReadFile(bed.path("b", name))
		if err := errors.Join(errA, errB); err != nil || !bytes.Equal(a, b) {
			return errors.Join(fmt.Errorf("%s differs", name), err)
		}
	}
	return nil
}

// manyPeers times the saves of testers, each a process of its own, on their way to one collector.
func manyPeers(bed *testbed, count int) (string, error) {
	testers := make([]string, count)
	for i := range testers {
		testers[i] = fmt.Sprint("tester", i)
	}
	peer, err := bed.listener("b", testers, "--mode", "collect")
	for _, name := range testers {
		if err == nil {
			err = errors.Join(bed.serve(name, "--peer", peer, "--name", name),
				os.WriteFile(bed.path(name, "first.json"), []byte("{}"), 0o644))
		}
		if err == nil {
			err = bed.await(name+"'s folder", time.Millisecond, func() (bool, error) {
				_, absent := os.Stat(bed.path("b", name))
				return absent == nil, nil
			})
		}
	}
	if err != nil {
		return "", err
	}
	time.Sleep(setPause) // or a tester's first two files would be a set
	times, errs, started := make([][]time.Duration, count), make([]error, count), time.Now()
	var playing sync.WaitGroup
	for i, name := range testers {
		playing.Go(func() {
			game := testkit.NewGame(uint64(i), peerSave)
			first := started.Add(time.Duration(rand.New(rand.NewPCG(1, uint64(i))).Int64N(int64(peerPeriod))))
			times[i] = make([]time.Duration, bed.saves)
			for n := 0; n < bed.saves && errs[i] == nil; n++ {
				time.Sleep(time.Until(first.Add(time.Duration(n) * peerPeriod)))
				game.Step()
				from, to := bed.path(name, saveName), bed.path("b", name, saveName)
				times[i][n], errs[i] = bed.deliver(from, to, game.Save(), nil)
			}
		})
	}
	playing.Wait()
	all := slices.Concat(times...)
	peak, err := bed.proc("b", "status", "VmHWM:")
	figures := fmt.Sprintf("median %s; 99th percentile %s; the collector's peak %s",
		percentile(all, 50), percentile(all, 99), mib(peak<<10))
	return figures, errors.Join(append(errs, err)...)
}

// largeSave sends a large save and three changes to it, while a small slot is saved all the time.
func largeSave(bed *testbed, size int) (string, error) {
	if err := bed.pair(); err != nil {
		return "", err
	}
	ctx, done := context.WithCancel(bed.ctx)
	var small, large []time.Duration
	var err, smallErr error
	var playing sync.WaitGroup
	playing.Go(func() {
		game := testkit.NewGame(2, slotSize)
		for ; ctx.Err() == nil && smallErr == nil; time.Sleep(50 * time.Millisecond) {
			var took time.Duration
			game.Step()
			took, smallErr = bed.save(game.Save())
			small = append(small, took)
		}
	})
	time.Sleep(restlessTime)
	for game := testkit.NewGame(1, size); len(large) < 4 && err == nil; pauseAfter(size / 4) {
		var took time.Duration
		game.Step()
		took, err = bed.deliver(bed.path("a", "large.sav"), bed.path("b", "large.sav"), game.Save(), nil)
		large = append(large, took)
	}
	done()
	playing.Wait()
	peak, peakErr := bed.memory("VmHWM")
	if err = errors.Join(err, smallErr, peakErr); err != nil {
		return "", err
	}
	times := fmt.Sprintf("first copy %s, a change %s", percentile(large[:1], 50), percentile(large[1:], 50))
	memory := fmt.Sprintf("peak %s, %.1f times its size", mib(peak), float64(peak)/float64(size))
	meanwhile := fmt.Sprintf("median %s, slowest %s", percentile(small, 50), percentile(small, 100))
	return fmt.Sprintf("%s; %s; a small slot meanwhile: %s", times, memory, meanwhile), nil
}
