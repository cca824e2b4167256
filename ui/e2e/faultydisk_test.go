//go:build linux && (amd64 || arm64)

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// diskFault is what goes wrong at a step.
type diskFault string

const (
	cutBefore diskFault = "cut"        // the process is killed
	cutWithin diskFault = "torn"       // half way through a write
	failsOnce diskFault = "fails"      // with EIO
	failsOn   diskFault = "stays full" // with ENOSPC, half way if it is a write, and so does every step after it
	cutPeer   diskFault = "peer cut"   // the node at the other end is killed, and the step goes on
)

// diskStep is a call that changes a file, in words that are the same in every run.
type diskStep struct {
	what string // such as "write STATE/history.db"
	nth  int
}

func (s diskStep) String() string { return fmt.Sprintf("%s %d", s.what, s.nth) }

// possibleFaults returns the faults that can happen at the step.
func (s diskStep) possibleFaults() []diskFault {
	if strings.HasPrefix(s.what, "write ") {
		return []diskFault{cutBefore, cutWithin, failsOnce, failsOn}
	}
	return []diskFault{cutBefore, failsOnce, failsOn}
}

var (
	randomInName = regexp.MustCompile(`[0-9a-f]{12,}|\d{4,}`)
	// expendable is what a power cut may take: the log, and what every start of a node or a game writes afresh.
	expendable = regexp.MustCompile(
		`/(events\.jsonl.*|control\.addr|config\.toml\.last|folder|invites\.lock|play(\.lock)?)$`)
)

// faultyDisk sees every step that savescope takes in a world, over several runs of it. It injects one fault,
// and knows what a power cut could still undo.
type faultyDisk struct {
	root, state string
	noSwaps     bool
	at          diskStep
	diskFault   diskFault
	struck      chan struct{}
	before      func(diskStep) // if set, is called while the step waits
	peer        *os.Process    // for cutPeer

	mu           sync.Mutex
	full, killed bool
	steps        []diskStep
	contents     map[string]bool // files that are written and not synced
	names        map[string]bool // likewise, entries of directories
	err          error
}

func (d *faultyDisk) rule(c *fileCall) callResponse {
	if !strings.HasPrefix(c.path+"/", d.root+"/") {
		return carryOut
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	_, absent := os.Lstat(c.path)
	switch {
	case d.killed:
		return refuse(syscall.EIO)
	case d.noSwaps && c.hasRenameFlags():
		return refuse(syscall.EINVAL)
	case c.name == "remove" && absent != nil, c.name == "mkdir" && absent == nil:
		return carryOut
	}
	step := d.count(c)
	if d.before != nil {
		d.before(step)
	}
	switch {
	case step == d.at && d.diskFault == cutPeer:
		d.err = errors.Join(d.err, d.peer.Kill())
		close(d.struck)
	case step == d.at:
		return d.strike(c)
	case d.full && c.name != "remove":
		return refuse(syscall.ENOSPC)
	}
	d.note(c, absent != nil)
	if c.name == "sync" {
		return pretend // so that it is over when it is noted; only a power cut could tell
	}
	return carryOut
}

func (d *faultyDisk) count(c *fileCall) diskStep {
	path := strings.NewReplacer(d.state, "STATE", d.root+"/", "").Replace(c.path)
	step := diskStep{c.name + " " + randomInName.ReplaceAllString(path, "N"), 1}
	for _, earlier := range d.steps {
		if earlier.what == step.what {
			step.nth++
		}
	}
	d.steps = append(d.steps, step)
	return step
}

func (d *faultyDisk) strike(c *fileCall) callResponse {
	defer close(d.struck)
	if c.name == "write" && (d.diskFault == cutWithin || d.diskFault == failsOn) {
		d.err, d.contents[c.path] = errors.Join(d.err, c.writeHalf()), true
	}
	switch d.diskFault {
	case failsOn:
		d.full = true
		return refuse(syscall.ENOSPC)
	case cutBefore, cutWithin:
		d.killed, d.err = true, errors.Join(d.err, syscall.Kill(int(c.thread), syscall.SIGKILL))
	}
	return refuse(syscall.EIO)
}

// endFault ends the fault.
func (d *faultyDisk) endFault() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.at, d.full, d.killed = diskStep{}, false, false
}

// nextFault ends the fault, and counts steps afresh for another. What a power cut could undo stays.
func (d *faultyDisk) nextFault(at diskStep, m diskFault) {
	d.endFault()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.at, d.diskFault, d.steps, d.struck = at, m, nil, make(chan struct{})
}

func (d *faultyDisk) note(c *fileCall, isNew bool) {
	switch c.name {
	case "create", "mkdir":
		if isNew {
			d.names[c.path] = true
		}
	case "remove":
		delete(d.contents, c.path)
		delete(d.names, c.path)
	case "rename", "link":
		if d.contents[c.from] && !expendable.MatchString(c.path) {
			d.err = errors.Join(d.err, fmt.Errorf("%s became %s before it was synced", c.from, c.path))
		}
		d.names[c.path] = true
	case "sync":
		delete(d.contents, c.path)
		maps.DeleteFunc(d.names, func(name string, _ bool) bool { return filepath.Dir(name) == c.path })
	default:
		d.contents[c.path] = true
	}
}

// durable says what a power cut could undo now, and what has been done out of order.
func (d *faultyDisk) durable() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	err := d.err
	for _, path := range slices.Concat(slices.Sorted(maps.Keys(d.contents)), slices.Sorted(maps.Keys(d.names))) {
		if _, absent := os.Lstat(path); absent == nil && !expendable.MatchString(path) {
			err = errors.Join(err, fmt.Errorf("a power cut could undo %s (content %t, name %t)", path,
				d.contents[path], d.names[path]))
		}
	}
	return err
}

func (d *faultyDisk) taken() []diskStep {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.steps)
}
