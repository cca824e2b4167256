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
	"syscall"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/quictransport"
	"savescope/ui/control"
)

// trial is one scenario, done on a faulty disk.
type trial struct {
	scenario
	*world
	t    *testing.T
	disk *faultyDisk
}

func newTrial(t *testing.T, d scenario, at diskStep, m diskFault) *trial {
	r := &trial{scenario: d, world: newShortWorld(t), t: t}
	must(t, errors.Join(os.Mkdir(r.path("b"), 0o777), os.Mkdir(r.path("home"), 0o700), r.put("b", r.old)))
	if r.peer != "" {
		// Another slot keeps the folder from seeming emptied.
		must(t, errors.Join(save(r.path("b/other.sav"), small(0)), r.pairLightly()))
		must(t, eventually(func() error {
			return errors.Join(r.holdsOneOf("a/other.sav", small(0)), r.settled(r.old))
		}))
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
	r.useFaultyDisk(at, m)
	return r
}

// useFaultyDisk puts whatever is launched from now on on a disk with this fault.
func (r *trial) useFaultyDisk(at diskStep, m diskFault) {
	state, err := r.stateOf("b")
	must(r.t, err)
	r.disk = &faultyDisk{
		root: r.dir, state: state, noSwaps: r.noSwaps, at: at, diskFault: m,
		struck: make(chan struct{}), contents: map[string]bool{}, names: map[string]bool{},
	}
	r.t.Cleanup(func() {
		if r.t.Failed() {
			log, err := os.ReadFile(r.path("b.log"))
			r.t.Logf("steps: %v\n%s%v", r.disk.taken(), log, err)
		}
	})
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
		err = errors.Join(err, r.holdsOneOf(dir+"/"+r.slot, content), r.checkIdle(dir, state),
			r.askNode(dir, func(node *control.Client) error {
				status, err := control.Status.Call(context.Background(), node, control.StatusRequest{})
				if err == nil && (content != noFile) != slices.ContainsFunc(status.Slots, func(s api.SlotStatus) bool {
					return s.Name == r.slot && s.State != api.Missing &&
						(content == noFile || s.SHA256 == hashOf(content))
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

// tracedProcess is a savescope that runs on the faulty disk.
type tracedProcess struct {
	ended   chan struct{}
	printed strings.Builder
	stop    func() (succeeded bool) // asks it to, unless it has ended
}

func (r *trial) launch(args ...string) *tracedProcess {
	s, cmd := &tracedProcess{ended: make(chan struct{})}, r.world.command(args...)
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
		<-s.ended
		if err != nil || cmd.ProcessState.ExitCode() > exitFailed {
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

// attempt runs the scenario until its fault. A node that is still running must recover from a single failure by itself.
func (r *trial) attempt() (printed string, succeeded bool) {
	args := r.scenario.command
	if args == nil {
		args = []string{"serve", "b"}
	}
	s := r.launch(args...)
	var fullSince time.Time
	must(r.t, eventually(func() error {
		if r.disk.diskFault == failsOn && isClosed(r.disk.struck) && fullSince.IsZero() {
			fullSince = time.Now()
		}
		switch {
		case isClosed(s.ended):
			return nil
		case r.result != nil:
			return errors.New("the command does not end")
		case !fullSince.IsZero() && time.Since(fullSince) > 300*time.Millisecond: // time in which to do something wrong
			return nil
		case r.unseen != noFile:
			return r.inConflict()
		}
		return r.settled(r.new)
	}))
	succeeded = s.stop()
	r.disk.endFault()
	return strings.TrimSpace(s.printed.String()), succeeded
}

// checkBeforeRestart checks what was left on disk, before a restart can repair it.
func (r *trial) checkBeforeRestart() {
	name := "b/" + r.slot
	must(r.t, errors.Join(r.holdsOneOf(name, r.old, r.new), r.holdsOneOf(name+".bak", r.backup, r.old)))
	switch r.peer {
	case "sends":
		acked, err := r.acknowledged("a", r.slot)
		must(r.t, err)
		if slices.Contains(acked, hashOf(r.new)) {
			must(r.t, errors.Join(r.holdsOneOf(name, r.new), r.checkHasVersions("b", r.slot, hashOf(r.new))))
		}
	case "receives":
		if r.holdsOneOf("a/"+r.slot, r.new) == nil {
			must(r.t, r.checkHasVersions("b", r.slot, hashOf(r.new)))
		}
	}
}

func (r *trial) serveUntil(done func() error) *tracedProcess {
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
	if r.peer != "" && r.new != noFile && r.disk.diskFault != failsOnce {
		want = small(9) // which would conflict with new, if b took its own write for a game's
		must(r.t, r.put(r.player(), want))
	} else if r.peer != "" {
		want = r.new
	}
	s := r.serveUntil(func() error { return r.settled(want) })
	must(r.t, r.checkUndamaged("b"))
	if r.peer != "" {
		must(r.t, r.checkUndamaged("a"))
	}
	if r.name == "invite" { // only the commands that use invites.json tidy it
		_, err := r.output("peers", "b")
		must(r.t, err)
	}
	if !s.stop() {
		r.t.Fatal("the node did not end well")
	}
	must(r.t, errors.Join(r.disk.durable(), r.checkNoLeftovers("b")))
	if r.peer != "receives" { // which prunes
		for _, content := range []string{r.old, r.backup, left, want} {
			if content != noFile && r.holdsOneOf("b/"+r.slot+".bak", content) != nil {
				must(r.t, r.checkHasVersions("b", r.slot, hashOf(content)))
			}
		}
	}
}

// run returns the steps of the attempt.
func (r *trial) run() []diskStep {
	if r.unseen != noFile {
		return r.runWithUnseenSave()
	}
	printed, succeeded := r.attempt()
	steps := r.disk.taken()
	r.checkBeforeRestart()
	if r.result != nil && succeeded {
		must(r.t, r.disk.durable())
	} else if r.result != nil && r.disk.diskFault == "" {
		r.t.Fatal("the command fails on a sound disk")
	}
	r.restart()
	if r.result != nil && succeeded {
		r.result(r, printed)
	}
	return steps
}
