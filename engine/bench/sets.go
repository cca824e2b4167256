package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"savescope/engine/internal/testkit"
)

const (
	setDir = "world"
	// mostChanged is how many of a set's files each save changes, if it has as many.
	mostChanged = 5
	// setPause lets whatever follows a save finish, and keeps two saves from being one.
	setPause = 1500 * time.Millisecond
)

// gameSet is a save of several files in one subfolder.
type gameSet struct {
	names []string
	games map[string]*testkit.Game // by name
	saves int
}

func newGameSet(count int) *gameSet {
	s := &gameSet{games: map[string]*testkit.Game{}}
	for i := range count {
		s.names = append(s.names, fmt.Sprintf("%s/chunk%05d.json", setDir, i))
	}
	return s
}

// create writes every file, with one time, so that a first scan finds them to be a set.
func (s *gameSet) create(bed *testbed) error {
	err, now := os.MkdirAll(bed.path("a", setDir), 0o755), time.Now()
	for i := 0; i < len(s.names) && err == nil; i++ {
		name := s.names[i]
		s.games[name] = testkit.NewGame(uint64(i), slotSize)
		err = errors.Join(os.WriteFile(bed.path("a", name), s.games[name].Save(), 0o644),
			os.Chtimes(bed.path("a", name), now, now))
	}
	return err
}

// next returns the files that the next save changes. They are others each time, as when a player moves on.
func (s *gameSet) next() map[string][]byte {
	files := map[string][]byte{}
	for i := range min(mostChanged, len(s.names)) {
		name := s.names[(s.saves*mostChanged+i)%len(s.names)]
		s.games[name].Step()
		files[name] = s.games[name].Save()
	}
	s.saves++
	return files
}

// deliverSet saves each file by a rename, and times how long after the last of those the peer has them all.
func (bed *testbed) deliverSet(files map[string][]byte) (time.Duration, error) {
	wake := make(chan struct{}, 1)
	err := bed.arrivals.Add(bed.path("b", setDir))
	for name, data := range files {
		bed.arrivals.waiting.Store(bed.path("b", name), wake)
		defer bed.arrivals.waiting.Delete(bed.path("b", name))
		from := bed.path("a", name)
		err = errors.Join(err, os.WriteFile(from+".tmp", data, 0o644), os.Rename(from+".tmp", from))
	}
	if err != nil {
		return 0, err
	}
	return bed.timeArrival(time.Now(), wake, "a set", func() (bool, error) {
		for name, data := range files {
			if same, err := hasContent(bed.path("b", name), data); !same {
				return false, err
			}
		}
		return true, nil
	})
}

// oneSet times the first sync of a set, and then saves that change a few of its files.
func oneSet(bed *testbed, count int) (string, error) {
	set := newGameSet(count)
	if err := set.create(bed); err != nil {
		return "", err
	}
	synced, err := bed.firstSync(set.names)
	if err != nil {
		return "", err
	}
	time.Sleep(setPause + synced/2)
	before, err := bed.status("a")
	if err == nil && (len(before.Sets) != 1 || len(before.Sets[0].Files) != count) {
		fmt.Fprintln(os.Stderr, "bench: this savescope does not take the files for one set")
	}
	cpuBefore, cpuErr := bed.pairCPU()
	err = errors.Join(err, cpuErr)
	times := make([]time.Duration, bed.saves)
	for i := 0; i < bed.saves && err == nil; i++ {
		times[i], err = bed.deliverSet(set.next())
		time.Sleep(setPause)
	}
	cpuAfter, cpuErr := bed.pairCPU()
	after, statusErr := bed.status("a")
	if err = errors.Join(err, cpuErr, statusErr, bed.same(set.names)); err != nil {
		return "", err
	}
	sent := after.Sent.Bytes + after.Received.Bytes - before.Sent.Bytes - before.Received.Bytes
	cpu := (cpuAfter - cpuBefore) / time.Duration(bed.saves)
	return fmt.Sprintf("first sync %s; a save of %d: median %s, slowest %s, %d bytes, %s of CPU",
		synced.Round(time.Millisecond), min(mostChanged, count), percentile(times, 50), percentile(times, 100),
		sent/int64(bed.saves), cpu.Round(100*time.Microsecond)), nil
}

func (bed *testbed) pairCPU() (time.Duration, error) {
	a, errA := bed.cpu("a")
	b, errB := bed.cpu("b")
	return a + b, errors.Join(errA, errB)
}

// checkNoSets makes sure that a case which is about lone slots has measured those.
func (bed *testbed) checkNoSets() error {
	status, err := bed.status("b")
	if err == nil && len(status.Sets) > 0 {
		err = fmt.Errorf("%s has become a set, so the times are not those of a lone slot", status.Sets[0].Name)
	}
	return err
}
