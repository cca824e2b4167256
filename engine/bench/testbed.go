package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"savescope/engine/api"
)

const waitLimit = 5 * time.Minute

// testbed is a temporary folder, and the processes that one case runs in it.
type testbed struct {
	ctx          context.Context
	binary, root string
	saves        int
	running      map[string]*exec.Cmd // by folder
	arrivals     *arrivals
}

func newTestbed(ctx context.Context, binary string, saves int) (bed *testbed, err error) {
	bed = &testbed{ctx: ctx, binary: binary, saves: saves, running: map[string]*exec.Cmd{}}
	bed.arrivals, err = watchArrivals()
	if err == nil {
		bed.root, err = os.MkdirTemp("", "savescope-bench-")
	}
	return bed, err
}

func (bed *testbed) close() (err error) {
	for name := range bed.running {
		err = errors.Join(err, bed.stop(name))
	}
	return errors.Join(err, bed.arrivals.Close(), os.RemoveAll(bed.root))
}

func (bed *testbed) path(names ...string) string {
	return filepath.Join(bed.root, filepath.Join(names...))
}

// command returns a savescope command on a folder, which has a state directory of its own.
func (bed *testbed) command(verb, dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(bed.binary, append([]string{verb, bed.path(dir)}, args...)...)
	cmd.Env = append(os.Environ(), "SAVESCOPE_HOME="+bed.path(dir+".home"))
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %s", cmd, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (bed *testbed) id(dir string) (string, error) {
	if err := os.MkdirAll(bed.path(dir), 0o755); err != nil {
		return "", err
	}
	return output(bed.command("id", dir))
}

func (bed *testbed) start(dir string, cmd *exec.Cmd) error {
	log, err := os.Create(bed.path(dir + ".log"))
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err = cmd.Start(); err == nil {
		bed.running[dir] = cmd
	}
	return errors.Join(err, log.Close())
}

// serve starts a node, and returns once it says that it is watching.
func (bed *testbed) serve(dir string, flags ...string) error {
	if err := bed.start(dir, bed.command("serve", dir, flags...)); err != nil {
		return err
	}
	return bed.await(dir+" to start", time.Millisecond, func() (bool, error) {
		log, err := os.ReadFile(bed.path(dir + ".log"))
		if strings.HasPrefix(string(log), "savescope:") {
			err = errors.New(string(log))
		}
		return strings.Contains(string(log), "watching"), err
	})
}

func (bed *testbed) stop(dir string) error {
	cmd := bed.running[dir]
	delete(bed.running, dir)
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	_, err := cmd.Process.Wait() // rsync's exit code reports the signal
	return err
}

func (bed *testbed) status(dir string) (s api.Status, err error) {
	out, err := output(bed.command("status", dir, "--json"))
	if err == nil {
		err = json.Unmarshal([]byte(out), &s)
	}
	return s, err
}

// listener starts a node that listens for the others, and returns what they need to dial it.
func (bed *testbed) listener(dir string, others []string, flags ...string) (peer string, err error) {
	for _, other := range others {
		id, err := bed.id(other)
		if err != nil {
			return "", err
		}
		flags = append(flags, "--peer", id)
	}
	_, err = bed.id(dir)
	if err == nil {
		err = bed.serve(dir, append(flags, "--listen", "127.0.0.1:0")...)
	}
	if err != nil {
		return "", err
	}
	var s api.Status
	err = bed.await(dir+" to listen", time.Millisecond, func() (_ bool, err error) {
		s, err = bed.status(dir)
		return s.Listening != "", err
	})
	return s.ID + "@" + s.Listening, err
}

// pair starts nodes on the folders a and b.
func (bed *testbed) pair() error {
	peer, err := bed.listener("b", []string{"a"})
	if err != nil {
		return err
	}
	return bed.serve("a", "--peer", peer)
}

func (bed *testbed) await(what string, every time.Duration, done func() (bool, error)) error {
	for started := time.Now(); time.Since(started) < waitLimit; time.Sleep(every) {
		if ok, err := done(); ok || err != nil {
			return err
		} else if bed.ctx.Err() != nil {
			return bed.ctx.Err()
		}
	}
	return fmt.Errorf("waited %s for %s", waitLimit, what)
}

// proc returns the number after a label in one of a node's files under /proc.
func (bed *testbed) proc(dir, file, label string) (n int64, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", bed.running[dir].Process.Pid, file))
	if err == nil {
		_, rest, _ := strings.Cut(string(text), label)
		_, err = fmt.Sscan(rest, &n)
	}
	return n, err
}

// cpu returns how long a node's threads have run.
func (bed *testbed) cpu(dir string) (total time.Duration, err error) {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", bed.running[dir].Process.Pid))
	for _, thread := range threads {
		ns, procErr := bed.proc(dir, "task/"+thread.Name()+"/schedstat", "")
		total, err = total+time.Duration(ns), errors.Join(err, procErr)
	}
	return total, err
}

// memory returns the larger of the pair's figures: VmRSS for now, VmHWM for the peak.
func (bed *testbed) memory(label string) (int64, error) {
	a, errA := bed.proc("a", "status", label+":")
	b, errB := bed.proc("b", "status", label+":")
	return max(a, b) << 10, errors.Join(errA, errB)
}
