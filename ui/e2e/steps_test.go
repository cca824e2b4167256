//go:build linux && (amd64 || arm64)

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/quictransport"
	"savescope/ui/control"
)

// deed is something that the node of folder b is made to write. Its steps are whichever it is seen to take.
type deed struct {
	name     string
	peer     string // "sends" or "receives", if a node runs on folder a
	slot     string
	old, new string               // in the slot
	backup   string               // a .bak that the game has made
	slip     string               // what b's game saves between the last look and the swap
	noSwaps  bool                 // the file system cannot exchange two names, as on Windows or NFS
	prepare  func(*world) error   // once b has recorded old
	command  []string             // by default, serve b
	result   func(*trial, string) // checks a command that has succeeded, given what it printed
}

func small(step int) string { return numberedSave(3, step) }

func deeds() []deed {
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
	return []deed{
		{name: "receive", peer: "sends", slot: slot, old: small(1), new: small(2), backup: small(0)},
		{name: "receive with no exchange", peer: "sends", slot: slot, old: small(1), new: small(2), backup: small(0), noSwaps: true},
		{name: "receive as the game saves", peer: "sends", slot: slot, old: small(1), new: small(2), slip: small(3)},
		{name: "receive a new slot", peer: "sends", slot: "deep/er/slot2.sav", new: bulkySave(1)},
		{name: "receive a delete", peer: "sends", slot: slot, old: small(1), prepare: func(w *world) error {
			return errors.Join(run("config", "a", "sync_deletes", "true")(w), run("config", "b", "sync_deletes", "true")(w))
		}},
		{name: "send and prune", peer: "receives", slot: slot, old: bulkySave(1), new: bulkySave(2), prepare: run("config", "b", "history_budget", "1 kB")},
		{name: "first start", slot: slot, new: small(1), command: []string{"serve", "b", "--name", "b"}},
		{name: "key", slot: slot, new: small(1), command: []string{"id", "b"}, result: prints("id", "b")},
		{name: "config", slot: slot, old: small(1), new: small(1), command: []string{"config", "b", "name", "deck"}, result: says("deck", "config", "b", "name")},
		{
			name: "invite", slot: slot, old: small(1), new: small(1), prepare: run("config", "b", "listen", "127.0.0.1:0"),
			command: []string{"invite", "b", "--addr", "127.0.0.1:47474"}, result: says("invite", "peers", "b"),
		},
		{
			name: "edit", slot: slot, old: `{"hp":1}`, new: `{"hp":2}`, backup: small(0), command: []string{"set", "b/" + slot, "hp", "2", "--yes"},
			result: written,
		},
		{name: "restore", slot: slot, old: small(1), new: small(0), backup: small(0), command: []string{"restore", "b/" + slot + ".bak", "--yes"}, result: written},
	}
}

// trial is one deed, done on a faulty disk.
type trial struct {
	deed
	*world
	t    *testing.T
	disk *faultyDisk
}

func newTrial(t *testing.T, d deed, at diskStep, m mishap) *trial {
	r := &trial{deed: d, world: newShortWorld(t), t: t}
	must(t, errors.Join(os.Mkdir(r.path("b"), 0o777), os.Mkdir(r.path("home"), 0o700), r.put("b", r.old)))
	if r.peer != "" {
		// Another slot keeps the folder from seeming emptied.
		must(t, errors.Join(save(r.path("b/other.sav"), small(0)), r.pairLightly()))
		must(t, eventually(func() error { return errors.Join(r.holdsOneOf("a/other.sav", small(0)), r.settled(r.old)) }))
		must(t, r.stop("b"))
	} else if r.old != noFile {
		_, err := r.output("config", "b", "name", "b")
		_, statusErr := r.output("status", "b")
		must(t, errors.Join(err, statusErr))
	}
	if r.prepare != nil {
		must(t, r.prepare(r.world))
	}
	if r.backup != noFile {
		must(t, save(r.path("b/"+r.slot+".bak"), r.backup))
	}
	if r.peer != "" || r.old == noFile {
		must(t, r.put(r.player(), r.new))
	}
	state, err := r.stateOf("b")
	must(t, err)
	r.disk = &faultyDisk{
		root: r.dir, state: state, noSwaps: d.noSwaps, at: at, mishap: m,
		struck: make(chan struct{}), contents: map[string]bool{}, names: map[string]bool{},
	}
	t.Cleanup(func() {
		if t.Failed() {
			log, err := os.ReadFile(r.path("b.log"))
			t.Logf("steps: %v\n%s%v", r.disk.taken(), log, err)
		}
	})
	return r
}

// pairLightly is pair with no process but the two nodes, since there are hundreds of trials.
func (r *trial) pairLightly() error {
	ids := map[string]string{}
	for _, dir := range []string{"a", "b"} {
		must(r.t, os.MkdirAll(r.path(dir), 0o777))
		place, err := config.Home(r.path("home")).Prepare(r.path(dir))
		must(r.t, err)
		key, err := quictransport.LoadIdentity(filepath.Join(place.State, "key.pem"))
		must(r.t, err)
		ids[dir] = key.ID().String()
	}
	must(r.t, r.serve("a", "--name", "a", "--listen", "127.0.0.1:0", "--peer", ids["b"]))
	return r.askNode("a", func(node *control.Client) error {
		status, err := control.Status.Call(context.Background(), node, control.StatusRequest{})
		return errors.Join(err, r.serve("b", "--name", "b", "--peer", ids["a"]+"@"+status.Listening))
	})
}

// player is the folder in which the game runs.
func (r *trial) player() string {
	if r.peer == "sends" {
		return "a"
	}
	return "b"
}

func (r *trial) put(dir, content string) error {
	if content == noFile {
		return os.RemoveAll(r.path(dir + "/" + r.slot))
	}
	return saveByRename(r.path(dir+"/"+r.slot), content)
}

// settled requires that every node has the content in its slot, and has recorded it.
func (r *trial) settled(content string) (err error) {
	dirs, state := []string{"a", "b"}, api.Synced
	if r.peer == "" {
		dirs, state = dirs[1:], api.Local
	}
	for _, dir := range dirs {
		err = errors.Join(err, r.holdsOneOf(dir+"/"+r.slot, content), r.atRest(dir, state), r.askNode(dir, func(node *control.Client) error {
			status, err := control.Status.Call(context.Background(), node, control.StatusRequest{})
			if err == nil && (content != noFile) != slices.ContainsFunc(status.Slots, func(s api.SlotStatus) bool {
				return s.Name == r.slot && s.State != api.Missing && (content == noFile || s.SHA256 == hashOf(content))
			}) {
				err = fmt.Errorf("%s has not recorded it: %+v", dir, status.Slots)
			}
			return err
		}))
	}
	return err
}

func hashOf(content string) envelope.Hash {
	if content == noFile {
		return envelope.Hash{}
	}
	return envelope.Sum([]byte(content))
}

// subject is a savescope that runs on the faulty disk.
type subject struct {
	ended   chan struct{}
	printed strings.Builder
	stop    func() (succeeded bool) // asks it to, unless it has ended
}

func (r *trial) launch(args ...string) *subject {
	s, cmd := &subject{ended: make(chan struct{})}, r.world.command(args...)
	log, err := os.OpenFile(r.path("b.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	must(r.t, err)
	cmd.Stdout, cmd.Stderr = &s.printed, struct{ *os.File }{log} // through a pipe, so that it is no step
	wait, err := intercept(cmd, r.disk.rule)
	if errors.Is(err, errNoInterception) {
		r.t.Skip(errors.Join(err, log.Close()))
	}
	must(r.t, err)
	go func() { err = errors.Join(wait(), log.Close()); close(s.ended) }()
	s.stop = sync.OnceValue(func() bool {
		if err := cmd.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
			r.t.Error(err)
		}
		if <-s.ended; err != nil || cmd.ProcessState.ExitCode() > exitFailed {
			r.t.Errorf("savescope %q: %v, %v", args, cmd.ProcessState, err)
		}
		return cmd.ProcessState.Success()
	})
	r.t.Cleanup(func() { s.stop() })
	return s
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// attempt runs the deed into its mishap. A node that is still running must get over a single failure by itself.
func (r *trial) attempt() (printed string, succeeded bool) {
	args := r.deed.command
	if args == nil {
		args = []string{"serve", "b"}
	}
	s := r.launch(args...)
	var fullSince time.Time
	must(r.t, eventually(func() error {
		if r.disk.mishap == failsOn && isClosed(r.disk.struck) && fullSince.IsZero() {
			fullSince = time.Now()
		}
		switch {
		case isClosed(s.ended):
			return nil
		case r.result != nil:
			return errors.New("the command does not end")
		case !fullSince.IsZero() && time.Since(fullSince) > 300*time.Millisecond: // time in which to do something wrong
			return nil
		case r.slip != noFile:
			return r.inConflict()
		}
		return r.settled(r.new)
	}))
	succeeded = s.stop()
	r.disk.mend()
	return strings.TrimSpace(s.printed.String()), succeeded
}

// checkWreck looks at what was left, before a restart can mend it.
func (r *trial) checkWreck() {
	name := "b/" + r.slot
	must(r.t, errors.Join(r.holdsOneOf(name, r.old, r.new), r.holdsOneOf(name+".bak", r.backup, r.old)))
	switch r.peer {
	case "sends":
		acked, err := r.acknowledged("a", r.slot)
		if must(r.t, err); slices.Contains(acked, hashOf(r.new)) {
			must(r.t, errors.Join(r.holdsOneOf(name, r.new), r.remembers("b", r.slot, hashOf(r.new))))
		}
	case "receives":
		if r.holdsOneOf("a/"+r.slot, r.new) == nil {
			must(r.t, r.remembers("b", r.slot, hashOf(r.new)))
		}
	}
}

func (r *trial) serveUntil(done func() error) *subject {
	s := r.launch("serve", "b")
	must(r.t, eventually(func() error {
		if isClosed(s.ended) {
			r.t.Fatal("the node does not start again")
		}
		return done()
	}))
	return s
}

// restart requires that the node comes back, and carries on as if nothing had happened.
func (r *trial) restart() {
	left, err := r.content("b/" + r.slot)
	must(r.t, err)
	want := left
	if r.peer != "" && r.new != noFile && r.disk.mishap != failsOnce {
		want = small(9) // which would conflict with new, if b took its own write for a game's
		must(r.t, r.put(r.player(), want))
	} else if r.peer != "" {
		want = r.new
	}
	s := r.serveUntil(func() error { return r.settled(want) })
	if must(r.t, r.unharmed("b")); r.peer != "" {
		must(r.t, r.unharmed("a"))
	}
	if r.name == "invite" { // only the commands that use invites.json tidy it
		_, err := r.output("peers", "b")
		must(r.t, err)
	}
	if !s.stop() {
		r.t.Fatal("the node did not end well")
	}
	must(r.t, errors.Join(r.disk.durable(), r.tidy("b")))
	if r.peer != "receives" { // which prunes
		for _, content := range []string{r.old, r.backup, left, want} {
			if content != noFile && r.holdsOneOf("b/"+r.slot+".bak", content) != nil {
				must(r.t, r.remembers("b", r.slot, hashOf(content)))
			}
		}
	}
}

// run returns the steps of the attempt.
func (r *trial) run() []diskStep {
	if r.slip != noFile {
		return r.runWithSlip()
	}
	printed, succeeded := r.attempt()
	steps := r.disk.taken()
	if r.checkWreck(); r.result != nil && succeeded {
		must(r.t, r.disk.durable())
	} else if r.result != nil && r.disk.mishap == "" {
		r.t.Fatal("the command fails on a sound disk")
	}
	if r.restart(); r.result != nil && succeeded {
		r.result(r, printed)
	}
	return steps
}

// tryEveryStep has each mishap befall each of a deed's steps, or those that chosen picks.
func tryEveryStep(t *testing.T, d deed, chosen func(of int) []int) {
	var steps []diskStep
	t.Run("sound", func(t *testing.T) {
		if steps = newTrial(t, d, diskStep{}, "").run(); len(steps) == 0 {
			t.Fatal("no step was seen")
		}
	})
	if len(steps) == 0 {
		t.Skip("the run on a sound disk did not finish")
	}
	var trials []func()
	var struck atomic.Int64
	for _, step := range steps {
		for _, m := range step.mishaps() {
			trials = append(trials, func() {
				t.Run(fmt.Sprint(strings.ReplaceAll(step.String(), "/", ":"), " ", m), func(t *testing.T) {
					r := newTrial(t, d, step, m)
					if r.run(); isClosed(r.disk.struck) {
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
	most, dice := byProofPass(t, 2, 1<<20), proofDice(t)
	for _, d := range deeds() {
		t.Run(d.name, func(t *testing.T) {
			tryEveryStep(t, d, func(of int) []int { return dice.Perm(of)[:min(of, most)] })
		})
	}
}

// Each step waits, so that an Ack which did not wait for it would arrive first.
func TestAnAckFollowsTheSyncs(t *testing.T) {
	t.Parallel()
	r := newTrial(t, deeds()[0], diskStep{}, "")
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
		commit = `write STATE/history.db;.*sync STATE/history.db;.*write STATE/history.db;.*sync STATE/history.db;.*` // pages, then the root
		swap   = `rename b/slot1.sav;.*rename b/slot1.sav.bak;.*sync b;.*`
	)
	order := strings.Join(beforeAck, " ")
	must(t, errors.Join(matches(order, `write b/\.[^;]*;.*sync b/\.[^;]*;.*`+swap+commit), r.disk.durable()))
	// Between the last write to history before the swap, which is the intent, and the swap, there is a sync.
	intent, _, _ := strings.Cut(order, "rename b/slot1.sav;")
	must(t, matches(intent[strings.LastIndex(intent, "write STATE/history.db")+1:], `sync STATE/history.db`))
}
