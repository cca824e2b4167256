//go:build linux && (amd64 || arm64)

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/ui/control"
)

// setTrial is one setScenario, done on a faulty disk.
type setTrial struct {
	*trial
	setScenario
	address string // at which a listens
}

func newSetTrial(t *testing.T, d setScenario, at diskStep, m diskFault) *setTrial {
	r := &setTrial{trial: &trial{scenario: scenario{noSwaps: d.noSwaps}, world: newShortWorld(t), t: t}, setScenario: d}
	t.Cleanup(func() {
		if t.Failed() {
			log, err := os.ReadFile(r.path("a.log"))
			t.Logf("a.log:\n%s%v", log, err)
		}
	})
	first := r.old
	if r.action == restoresSet {
		first = r.new
	}
	must(t, errors.Join(os.Mkdir(r.path("home"), 0o700), r.saveWhole("a", nil, first), r.pairLightly()))
	must(t, eventually(func() error { return r.bothHave(first) }))
	if r.action == restoresSet {
		must(t, r.saveWhole("a", r.new, r.old))
		must(t, eventually(func() error { return r.bothHave(r.old) }))
	}
	status, err := r.statusOf("a")
	must(t, errors.Join(err, r.stop("b")))
	r.address = status.Listening

	switch r.action {
	case sendsSet:
		must(t, r.saveWhole("b", r.old, r.new))
	case receivesSet, recoversSet:
		r.savesOnPeer(r.old, r.new)
	}
	r.useFaultyDisk(at, m)
	r.disk.peer = r.running["a"].Process
	if r.action == recoversSet {
		r.dieInTheSwap()
		r.disk.nextFault(at, m)
	}
	return r
}

func (r *setTrial) savesOnPeer(from, to wholeSave) {
	must(r.t, r.saveWhole("a", from, to))
	must(r.t, eventually(func() error { return r.hasRecorded("a", to, api.Local, api.Syncing, api.Synced) }))
}

// dieInTheSwap leaves the folder with a part of each save.
func (r *setTrial) dieInTheSwap() {
	r.disk.nextFault(diskStep{"rename b/world/head.sav.bak", 1}, cutBefore)
	s := r.launch("serve", "b")
	must(r.t, eventually(s.hasEnded))
	if r.holdsWhole("b", r.old, r.new) == nil {
		r.t.Fatal("the node was not killed in the middle of the swap")
	}
}

func (s *tracedProcess) hasEnded() error {
	if !isClosed(s.ended) {
		return errors.New("the command does not end")
	}
	return nil
}

func (r *setTrial) bothHave(want wholeSave) error {
	if err := errors.Join(r.holdsWhole("a", want), r.holdsWhole("b", want)); err != nil {
		return err
	}
	return errors.Join(r.hasRecorded("a", want, api.Synced), r.hasRecorded("b", want, api.Synced))
}

// isAtRest requires that b's node has one of the saves in its folder and on record, and is doing nothing to it.
func (r *setTrial) isAtRest(saves ...wholeSave) error {
	found, err := r.loadWhole("b")
	if err = errors.Join(err, found.isOneOf(saves...)); err != nil {
		return err
	}
	return r.hasRecorded("b", found, api.Local, api.Syncing, api.Synced)
}

func (r *setTrial) peerIsDead() bool { return r.disk.diskFault == cutPeer && isClosed(r.disk.struck) }

// attempt runs the scenario until its fault, and returns the saves that b may hold from then on.
// A node that is still running must recover from a single failure by itself.
func (r *setTrial) attempt() []wholeSave {
	args := []string{"serve", "b"}
	if r.action == restoresSet {
		args = []string{"restore", "b/world@1", "--yes"}
	}
	s := r.launch(args...)
	var fullSince time.Time
	must(r.t, eventually(func() error {
		if r.disk.diskFault == failsOn && isClosed(r.disk.struck) && fullSince.IsZero() {
			fullSince = time.Now()
		}
		switch {
		case isClosed(s.ended), r.action == restoresSet:
			return s.hasEnded()
		case !fullSince.IsZero() && time.Since(fullSince) > 300*time.Millisecond: // time in which to do something wrong
			return nil
		case r.peerIsDead():
			return r.isAtRest(r.old, r.new)
		}
		return r.bothHave(r.new)
	}))
	restored := s.stop() && r.action == restoresSet
	if restored {
		must(r.t, r.disk.durable())
	} else if r.action == restoresSet && r.disk.diskFault == "" {
		r.t.Fatal("the command fails on a sound disk")
	}
	if restored || r.action == sendsSet || r.wasAcknowledged() {
		must(r.t, r.holdsWhole("b", r.new))
		return []wholeSave{r.new}
	}
	return []wholeSave{r.old, r.new}
}

func (r *setTrial) wasAcknowledged() bool {
	return !r.peerIsDead() && r.hasRecorded("a", r.new, api.Synced) == nil
}

// checkFiles requires that each file is from one of the saves, even while the folder has a part of each.
func (r *setTrial) checkFiles() {
	names := maps.Clone(r.old)
	maps.Copy(names, r.new)
	for name := range names {
		must(r.t, r.holdsOneOf("b/"+name, r.old[name], r.new[name]))
		must(r.t, r.holdsOneOf("b/"+name+".bak", noFile, r.old[name], r.new[name]))
	}
}

// play returns what a game under "savescope run" loads, or nil if it was not started.
func (r *setTrial) play() wholeSave {
	s := r.launch("run", "b", "--start-timeout", "0", "--flush-timeout", "0", "--",
		"grep", "-r", "--include=*.sav", "", "b")
	must(r.t, eventually(s.hasEnded))
	if !s.stop() && s.printed.Len() == 0 {
		return nil
	}
	loaded := wholeSave{}
	for line := range strings.Lines(s.printed.String()) {
		name, content, _ := strings.Cut(strings.TrimSpace(line), ":")
		loaded[strings.TrimPrefix(name, "b/")] = content
	}
	return loaded
}

// cutOffPeer makes a silent, until the result is called.
func (r *setTrial) cutOffPeer() (reconnect func()) {
	if r.peerIsDead() {
		must(r.t, r.kill("a"))
		return func() { must(r.t, r.serve("a", "--listen", r.address)) }
	}
	signal := func(s syscall.Signal) { must(r.t, r.disk.peer.Signal(s)) }
	signal(syscall.SIGSTOP)
	r.t.Cleanup(func() { signal(syscall.SIGCONT) })
	return func() { signal(syscall.SIGCONT) }
}

// restartAlone starts b with no peer to mend it, and returns the save that it then holds.
func (r *setTrial) restartAlone(saves []wholeSave) (*tracedProcess, wholeSave) {
	if r.disk.diskFault == failsOn && !r.byServe { // On a disk that is still full, the game may be kept from starting.
		if loaded := r.play(); loaded != nil {
			must(r.t, loaded.isOneOf(saves...))
			saves = []wholeSave{loaded}
		}
	}
	r.disk.endFault()
	if !r.byServe {
		loaded := r.play()
		must(r.t, loaded.isOneOf(saves...))
		saves = []wholeSave{loaded}
	}
	s := r.serveUntil(func() error { return r.isAtRest(saves...) })
	left, err := r.loadWhole("b")
	must(r.t, errors.Join(err, left.isOneOf(saves...)))
	return s, left
}

// run returns the steps of the attempt.
func (r *setTrial) run() []diskStep {
	saves := r.attempt()
	steps := r.disk.taken()
	r.checkFiles()
	if r.disk.diskFault == "" && r.action != sendsSet {
		must(r.t, checkSwapOrder(steps, r.action != recoversSet))
	}
	want := r.new
	if r.action == sendsSet {
		must(r.t, eventually(func() error { return r.holdsWhole("a", r.old, r.new) }))
	} else if r.byServe {
		want = maps.Clone(r.new)
		want["world/head.sav"] = small(30) // which would be a conflict, if b took its own write for a game's
		r.savesOnPeer(r.new, want)
	}
	reconnect := r.cutOffPeer()
	s, left := r.restartAlone(saves)
	if r.action == restoresSet {
		want = left
	}
	reconnect()
	must(r.t, eventually(func() error { return r.bothHave(want) }))
	must(r.t, errors.Join(r.checkUndamaged("a"), r.checkUndamaged("b"), r.checkOrigins()))
	if !s.stop() {
		r.t.Fatal("the node did not end well")
	}
	must(r.t, errors.Join(r.disk.durable(), r.checkNoLeftovers("b")))
	for _, kept := range []wholeSave{r.old, left, want} {
		for name, content := range kept {
			must(r.t, r.checkHasVersions("b", name, hashOf(content)))
		}
	}
	return steps
}

// checkOrigins requires that a receiver never took a write of its own for a game's.
func (r *setTrial) checkOrigins() error {
	if r.action == sendsSet || r.action == restoresSet {
		return nil
	}
	return r.askNode("b", func(node *control.Client) (err error) {
		for name := range r.new {
			h, callErr := control.History.Call(r.t.Context(), node, control.HistoryRequest{Slot: name})
			err = errors.Join(err, callErr)
			for _, v := range h.Versions {
				if v.Origin != "a" {
					err = errors.Join(err, fmt.Errorf("b/%s@%d is from %q", name, v.Version, v.Origin))
				}
			}
		}
		return err
	})
}

// checkSwapOrder requires the order that a power cut needs: the intents are durable before the first file is swapped,
// and the last swap is before history says that it was made.
func checkSwapOrder(steps []diskStep, recordsIntents bool) error {
	order := ""
	for _, step := range steps {
		order += step.what + ";"
	}
	const swap, record, synced = "rename b/", "write STATE/history.db;", "sync STATE/history.db;"
	before, after := order[:max(0, strings.Index(order, swap))], order[strings.LastIndex(order, swap)+1:]
	beforeRecord, _, _ := strings.Cut(after, record)
	err := errors.Join(matches(beforeRecord, `sync b/world;`), matches(after, record+`.*`+synced))
	if recordsIntents {
		err = errors.Join(err, matches(before, record), matches(before[strings.LastIndex(before, record)+1:], synced))
	}
	return err
}
