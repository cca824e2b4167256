package game

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	scanPace = 250 * time.Millisecond
	launchd  = 1 // The parent of every orphan.
)

// tracker finds the game's processes. macOS has no subreaper, and does not say which process a fork has made, so
// three signs are used together. A process is the game's if
//   - its parent was the game's at a scan, and a scan follows each fork;
//   - it is in a process group that the game made, or is a new orphan in a group that savescope leads; or
//   - it still has a pipe that the command inherited. This sign shows that it runs, but not which process it is.
type tracker struct {
	command int
	since   time.Time
	members map[int]time.Time // The start time of each, which tells it from a later process with its id.
	groups  map[int]bool      // The ids of the groups that members have made, or could make.

	queue    int // A kqueue, which reports the forks and exits of members.
	pipe     *os.File
	released chan error // Receives once, when no process has the other end of the pipe.
	pipeHeld bool
}

func startTracked(cmd *exec.Cmd, log Log) (*tracker, error) {
	queue, err := unix.Kqueue() // A child does not inherit it.
	if err != nil {
		return nil, fmt.Errorf("make a kqueue: %w", err)
	}
	t := &tracker{queue: queue, since: time.Now(), released: make(chan error, 1)}
	log.Warn(followProblem, t.givePipe(cmd))
	err = cmd.Start()
	log.Warn("close the descriptors that the game was given", closeFiles(cmd.ExtraFiles))
	if err != nil {
		return nil, errors.Join(err, t.close())
	}
	t.command = cmd.Process.Pid
	t.groups = map[int]bool{t.command: true}
	return t, nil
}

func (t *tracker) givePipe(cmd *exec.Cmd) error {
	ours, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd.ExtraFiles, err = afterInherited(theirs)
	if err != nil {
		return errors.Join(err, ours.Close())
	}
	t.pipe = ours
	t.pipeHeld = true
	go func() {
		_, err := io.Copy(io.Discard, ours)
		t.released <- err
	}()
	return nil
}

// scan lists the game's processes, and reports whether any is alive, which may be one that it cannot list.
func (t *tracker) scan() (running []process, alive bool, err error) {
	select {
	case err = <-t.released:
		t.pipeHeld = false
	default:
	}
	if err != nil {
		return nil, false, err
	}
	table, err := readTable()
	if err != nil {
		return nil, false, err
	}
	found := descendants(table, t.isMember)
	members := map[int]time.Time{}
	groups := map[int]bool{}
	for _, e := range found {
		members[e.pid] = e.started
		groups[e.pid] = true
		if t.groups[e.group] {
			groups[e.group] = true
		}
		if !t.members[e.pid].Equal(e.started) {
			err = errors.Join(err, t.watch(e.pid))
		}
	}
	t.members = members
	t.groups = groups
	running = stillRunning(found)
	return running, len(running) > 0 || t.pipeHeld, err
}

func (t *tracker) isMember(e entry) bool {
	self := os.Getpid()
	isCommand := e.pid == t.command && e.parent == self
	// A group that savescope does not lead may hold the orphans of any program that was started beside it.
	isOurOrphan := e.parent == launchd && e.group == self && e.started.After(t.since)
	return isCommand || isOurOrphan || t.members[e.pid].Equal(e.started) || t.groups[e.group]
}

func (t *tracker) watch(pid int) error {
	var change unix.Kevent_t
	unix.SetKevent(&change, pid, unix.EVFILT_PROC, unix.EV_ADD|unix.EV_CLEAR)
	change.Fflags = unix.NOTE_FORK | unix.NOTE_EXIT
	_, err := unix.Kevent(t.queue, []unix.Kevent_t{change}, nil, nil)
	// The regular scans still cover a process that has just ended, or that we may not watch.
	if err == nil || errors.Is(err, syscall.ESRCH) || errors.Is(err, os.ErrPermission) {
		return nil
	}
	return fmt.Errorf("watch process %d: %w", pid, err)
}

// awaitChange returns when a member has forked or ended, or it is time for a regular scan.
func (t *tracker) awaitChange() error {
	timeout := unix.NsecToTimespec(scanPace.Nanoseconds())
	_, err := unix.Kevent(t.queue, nil, make([]unix.Kevent_t, 64), &timeout)
	if err != nil && !errors.Is(err, syscall.EINTR) {
		return fmt.Errorf("wait for the game's processes: %w", err)
	}
	return nil
}

func (t *tracker) close() error {
	err := unix.Close(t.queue)
	if t.pipe != nil {
		err = errors.Join(err, t.pipe.Close())
	}
	return err
}
