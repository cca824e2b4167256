//go:build darwin || windows

package game

import (
	"os/exec"
	"sync"
)

// tree is the game's processes, as a tracker finds them in the process table.
type tree struct {
	command int
	exited  chan exit  // Receives once, when the command has ended.
	ended   chan error // Receives once, when every process has ended or they can no longer be followed.

	stop      chan struct{}
	following sync.WaitGroup
	scanning  sync.Mutex // Held around tracker.scan.
	tracker   *tracker
}

func startTree(cmd *exec.Cmd, log Log) (*tree, error) {
	tracker, err := startTracked(cmd, log)
	if err != nil {
		return nil, err
	}
	t := &tree{
		command: cmd.Process.Pid,
		exited:  make(chan exit, 1),
		ended:   make(chan error, 1),
		stop:    make(chan struct{}),
		tracker: tracker,
	}
	go func() { t.exited <- awaitExit(cmd, log) }()
	t.following.Go(func() { t.ended <- t.follow() })
	return t, nil
}

// follow scans from the start of the game, because a process may be recognised only while its parent is known.
func (t *tree) follow() error {
	for {
		_, alive, err := t.scan()
		if err != nil || !alive {
			return err
		}
		err = t.tracker.awaitChange()
		if err != nil {
			return err
		}
		select {
		case <-t.stop:
			return nil
		default:
		}
	}
}

func (t *tree) scan() (running []process, alive bool, err error) {
	t.scanning.Lock()
	defer t.scanning.Unlock()
	return t.tracker.scan()
}

// running lists the game's processes.
func (t *tree) running() ([]process, error) {
	running, _, err := t.scan()
	return running, err
}

// close leaves any process of the game running.
func (t *tree) close() error {
	close(t.stop)
	t.following.Wait()
	return t.tracker.close()
}
