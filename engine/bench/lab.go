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

const patience = 5 * time.Minute

// lab is a temporary folder, and the processes that one case runs in it.
type lab struct {
	ctx          context.Context
	binary, root string
	saves        int
	running      map[string]*exec.Cmd // by folder
	arrivals     *arrivals
}

func newLab(ctx context.Context, binary string, saves int) (l *lab, err error) {
	l = &lab{ctx: ctx, binary: binary, saves: saves, running: map[string]*exec.Cmd{}}
	if l.arrivals, err = watchArrivals(); err == nil {
		l.root, err = os.MkdirTemp("", "savescope-bench-")
	}
	return l, err
}

func (l *lab) close() (err error) {
	for name := range l.running {
		err = errors.Join(err, l.stop(name))
	}
	return errors.Join(err, l.arrivals.Close(), os.RemoveAll(l.root))
}

func (l *lab) path(names ...string) string { return filepath.Join(l.root, filepath.Join(names...)) }

// command returns a savescope command on a folder, which has a state directory of its own.
func (l *lab) command(verb, dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(l.binary, append([]string{verb, l.path(dir)}, args...)...)
	cmd.Env = append(os.Environ(), "SAVESCOPE_HOME="+l.path(dir+".home"))
	return cmd
}

func output(cmd *exec.Cmd) (string, error) {
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %s", cmd, exit.Stderr)
	}
	return strings.TrimSpace(string(out)), err
}

func (l *lab) id(dir string) (string, error) {
	if err := os.MkdirAll(l.path(dir), 0o755); err != nil {
		return "", err
	}
	return output(l.command("id", dir))
}

func (l *lab) start(dir string, cmd *exec.Cmd) error {
	log, err := os.Create(l.path(dir + ".log"))
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err = cmd.Start(); err == nil {
		l.running[dir] = cmd
	}
	return errors.Join(err, log.Close())
}

// serve starts a node, and returns once it says that it is watching.
func (l *lab) serve(dir string, flags ...string) error {
	if err := l.start(dir, l.command("serve", dir, flags...)); err != nil {
		return err
	}
	return l.await(dir+" to start", time.Millisecond, func() (bool, error) {
		log, err := os.ReadFile(l.path(dir + ".log"))
		if strings.HasPrefix(string(log), "savescope:") {
			err = errors.New(string(log))
		}
		return strings.Contains(string(log), "watching"), err
	})
}

func (l *lab) stop(dir string) error {
	cmd := l.running[dir]
	delete(l.running, dir)
	if err := cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	_, err := cmd.Process.Wait() // rsync's exit code reports the signal
	return err
}

func (l *lab) status(dir string) (s api.Status, err error) {
	out, err := output(l.command("status", dir, "--json"))
	if err == nil {
		err = json.Unmarshal([]byte(out), &s)
	}
	return s, err
}

// hub starts a node that listens for the others, and returns what they need to dial it.
func (l *lab) hub(dir string, others []string, flags ...string) (peer string, err error) {
	for _, other := range others {
		id, err := l.id(other)
		if err != nil {
			return "", err
		}
		flags = append(flags, "--peer", id)
	}
	if _, err = l.id(dir); err == nil {
		err = l.serve(dir, append(flags, "--listen", "127.0.0.1:0")...)
	}
	if err != nil {
		return "", err
	}
	var s api.Status
	err = l.await(dir+" to listen", time.Millisecond, func() (_ bool, err error) {
		s, err = l.status(dir)
		return s.Listening != "", err
	})
	return s.ID + "@" + s.Listening, err
}

// pair starts nodes on the folders a and b.
func (l *lab) pair() error {
	peer, err := l.hub("b", []string{"a"})
	if err != nil {
		return err
	}
	return l.serve("a", "--peer", peer)
}

func (l *lab) await(what string, every time.Duration, done func() (bool, error)) error {
	for started := time.Now(); time.Since(started) < patience; time.Sleep(every) {
		if ok, err := done(); ok || err != nil {
			return err
		} else if l.ctx.Err() != nil {
			return l.ctx.Err()
		}
	}
	return fmt.Errorf("waited %s for %s", patience, what)
}

// proc returns the number after a label in one of a node's files under /proc.
func (l *lab) proc(dir, file, label string) (n int64, err error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", l.running[dir].Process.Pid, file))
	if err == nil {
		_, rest, _ := strings.Cut(string(text), label)
		_, err = fmt.Sscan(rest, &n)
	}
	return n, err
}

// cpu returns how long a node's threads have run.
func (l *lab) cpu(dir string) (total time.Duration, err error) {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", l.running[dir].Process.Pid))
	for _, thread := range threads {
		ns, procErr := l.proc(dir, "task/"+thread.Name()+"/schedstat", "")
		total, err = total+time.Duration(ns), errors.Join(err, procErr)
	}
	return total, err
}

// memory returns the larger of the pair's figures: VmRSS for now, VmHWM for the peak.
func (l *lab) memory(label string) (int64, error) {
	a, errA := l.proc("a", "status", label+":")
	b, errB := l.proc("b", "status", label+":")
	return max(a, b) << 10, errors.Join(errA, errB)
}
