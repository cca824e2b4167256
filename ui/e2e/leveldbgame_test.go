//go:build linux

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"testing"
)

// levelDB starts testdata/leveldb_game.py, which says what its actions are.
type levelDB struct {
	t      *testing.T
	python string
}

func findLevelDB(t *testing.T) levelDB {
	var failures error
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		err := exec.Command(python, "-c", "import plyvel").Run()
		if err == nil {
			return levelDB{t, python}
		}
		failures = errors.Join(failures, fmt.Errorf("%s: %w", python, err))
	}
	t.Skipf("this test needs LevelDB for Python, which is python3-plyvel in Debian: %v", failures)
	return levelDB{}
}

// levelDBGame is a game that has a database open.
type levelDBGame struct {
	t       *testing.T
	cmd     *exec.Cmd
	in      io.Closer
	printed *bufio.Scanner
	loaded  int // the step at which it found the database
}

// open ends the test unless the database is whole.
func (l levelDB) open(action, path string) *levelDBGame {
	l.t.Helper()
	cmd := exec.Command(l.python, "testdata/leveldb_game.py", action, path)
	cmd.Stderr = l.t.Output()
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(l.t, errors.Join(inErr, outErr, cmd.Start()))
	g := &levelDBGame{t: l.t, cmd: cmd, in: in, printed: bufio.NewScanner(out)}
	l.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			g.dies()
		}
	})
	g.loaded = g.nextStep()
	return g
}

// load returns the step that a database is at. Opening it changes its files, so it should be a copy.
func (l levelDB) load(path string) int {
	l.t.Helper()
	g := l.open("load", path)
	g.quits()
	return g.loaded
}

func (g *levelDBGame) nextStep() int {
	g.t.Helper()
	if !g.printed.Scan() {
		g.t.Fatalf("%q has failed: %v", g.cmd.Args, g.printed.Err())
	}
	step, err := strconv.Atoi(g.printed.Text())
	must(g.t, err)
	return step
}

// stopsPlaying returns the last step that was saved.
func (g *levelDBGame) stopsPlaying() int {
	must(g.t, g.in.Close())
	step := g.nextStep()
	must(g.t, g.cmd.Wait())
	return step
}

func (g *levelDBGame) quits() { must(g.t, errors.Join(g.in.Close(), g.cmd.Wait())) }

func (g *levelDBGame) dies() {
	must(g.t, g.cmd.Process.Kill())
	if err := g.cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		must(g.t, err)
	}
}
