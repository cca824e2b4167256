//go:build linux

package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const level1, level2, level3 = `{"level":1}`, `{"level":2}`, `{"level":3}`

// players is two paired nodes, a and b, of which b can be restarted. Its methods end the test on a failure.
type players struct {
	*world
	t *testing.T
}

// newPlayers starts no node until meet.
func newPlayers(t *testing.T) players {
	byProofPass(t, true, true)
	t.Parallel()
	return players{newWorld(t), t}
}

// meet pairs the nodes, with deletes synced so that a false one would show.
func (p players) meet() {
	p.t.Helper()
	must(p.t, p.pair("a", "b"))
	for _, dir := range []string{"a", "b"} {
		_, err := p.output("config", dir, "sync_deletes", "true")
		must(p.t, err)
	}
}

func (p players) saves(name, content string) {
	p.t.Helper()
	must(p.t, save(p.path(name), content))
}

func (p players) holds(name, content string) {
	p.t.Helper()
	must(p.t, awaitContent(p.path(name), content))
}

// reaches waits for a slot's state, with some words in its detail.
func (p players) reaches(slot, state, detail string) {
	p.t.Helper()
	must(p.t, eventually(func() error {
		status, err := p.output("status", slot, "--json")
		if detail != "" {
			err = errors.Join(err, fieldMatches(status, "slots.0.detail", ".*"+detail+".*"))
		}
		return errors.Join(err, fieldMatches(status, "slots.0.state", strconv.Quote(state)))
	}))
}

func (p players) shell(program string, args ...string) string {
	p.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s %q: %v: %s", program, args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestProofPlayedWhileOffThenStateLost(t *testing.T) {
	p := newPlayers(t)
	p.meet()
	p.saves("a/slot", level1)
	p.reaches("b/slot", "synced", "")
	must(t, p.stop("b"))
	p.saves("b/slot", level2)
	p.saves("a/slot", level3)
	for _, lose := range []bool{false, true} {
		if lose {
			state, err := p.stateOf("b")
			must(t, errors.Join(err, os.Remove(filepath.Join(state, "history.db"))))
		}
		must(t, p.serve("b"))
		p.reaches("a/slot", "conflict", "")
		p.reaches("b/slot", "conflict", "")
		p.holds("a/slot", level3)
		p.holds("b/slot", level2)
		must(t, p.stop("b"))
	}
}

func TestProofWriteThroughAMappingIsNoticed(t *testing.T) {
	p := newPlayers(t)
	p.saves("a/slot", level1)
	game, err := os.OpenFile(p.path("a/slot"), os.O_RDWR, 0)
	must(t, err)
	mapped, err := syscall.Mmap(int(game.Fd()), 0, len(level1), syscall.PROT_WRITE, syscall.MAP_SHARED)
	must(t, err)
	copy(mapped, level2) // only the first write to a page moves the file's times
	p.meet()
	p.holds("b/slot", level2)
	copy(mapped, level3)
	p.holds("b/slot", level3)
	must(t, errors.Join(syscall.Munmap(mapped), game.Close()))
}

func TestProofKernelEventQueueOverflows(t *testing.T) {
	p := newPlayers(t)
	limit, err := strconv.Atoi(p.shell("cat", "/proc/sys/fs/inotify/max_queued_events"))
	must(t, err)
	p.meet()
	p.saves("a/world/slot", level1)
	p.holds("b/world/slot", level1)

	node := p.running["a"].Process
	must(t, node.Signal(syscall.SIGSTOP))
	for i := 0; err == nil && i < limit+1000; i++ { // by turns, so that the kernel cannot merge them
		err = os.WriteFile(p.path(fmt.Sprintf("a/%d.log", i%2)), nil, 0o666)
	}
	err = errors.Join(err, os.RemoveAll(p.path("a/world")), save(p.path("a/world/slot"), level2),
		save(p.path("a/new/slot"), level1))
	must(t, errors.Join(err, node.Signal(syscall.SIGCONT)))
	p.holds("b/world/slot", level2)
	p.holds("b/new/slot", level1)

	// The kernel lists the inodes that the node watches.
	for _, dir := range []string{"a/world", "a/new"} {
		info, err := os.Stat(p.path(dir))
		must(t, err)
		p.shell("grep", "-rqs", fmt.Sprintf("^inotify .* ino:%x ", info.Sys().(*syscall.Stat_t).Ino),
			fmt.Sprintf("/proc/%d/fdinfo", node.Pid))
	}
	p.saves("a/world/slot", level3)
	p.holds("b/world/slot", level3)
}

// Wine opens every file this way, so games under Proton do.
func TestProofGameThatWillNotWaitIsNotRefused(t *testing.T) {
	p := newPlayers(t)
	p.meet()
	last := ""
	for i := range byProofPass(t, 20_000, 500_000) {
		last = fmt.Sprintf(`{"level":%9d}`, i)
		game, err := os.OpenFile(p.path("a/slot"), os.O_WRONLY|os.O_CREATE|syscall.O_NONBLOCK, 0o666)
		must(t, err)
		_, err = game.WriteString(last)
		must(t, errors.Join(err, game.Close()))
	}
	p.holds("b/slot", last)
}

// database is a game that has a SQLite file open. It fails at once if the file is busy.
type database struct {
	t       *testing.T
	cmd     *exec.Cmd
	in      io.WriteCloser
	answers *bufio.Scanner
}

func (p players) openDatabase(name string) database {
	cmd := exec.Command("sqlite3", "-bail", p.path(name))
	cmd.Stderr = p.t.Output()
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	must(p.t, errors.Join(inErr, outErr, cmd.Start()))
	d := database{p.t, cmd, in, bufio.NewScanner(out)}
	p.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			d.dies()
		}
	})
	return d
}

func (d database) does(sql string) {
	d.t.Helper()
	_, err := fmt.Fprintf(d.in, "%s;\nselect 'done';\n", sql)
	must(d.t, err)
	for d.answers.Scan() {
		if d.answers.Text() == "done" {
			return
		}
	}
	d.t.Fatalf("the game failed at %q", sql)
}

func (d database) quits() { must(d.t, errors.Join(d.in.Close(), d.cmd.Wait())) }

func (d database) dies() {
	must(d.t, d.cmd.Process.Kill())
	if err := d.cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		must(d.t, err)
	}
}

// plays waits until every row of a database is at one level, reading a copy of the file alone.
func (p players) plays(name string, level int) {
	p.t.Helper()
	must(p.t, eventually(func() error {
		data, err := os.ReadFile(p.path(name))
		if err != nil {
			return err
		}
		p.saves("copy.db", string(data))
		got := p.shell("sqlite3", "copy.db", "pragma integrity_check; select group_concat(distinct level) from world")
		if got != fmt.Sprintf("ok\n%d", level) && (!strings.HasPrefix(got, "ok\n") || strings.Contains(got, ",")) {
			p.t.Fatalf("%s holds part of a transaction: %q", name, got)
		}
		return matches(got, fmt.Sprintf("^%d$", level))
	}))
}

func (p players) startDatabase(journalMode string) database {
	needs(p.t, "sqlite3")
	p.saves("a/other", level1)
	p.shell("sqlite3", "a/game.db", "pragma journal_mode="+journalMode+";"+
		"create table world as select 1 as level, randomblob(1000) as state from generate_series(1, 500)")
	p.meet()
	p.plays("b/game.db", 1)
	game := p.openDatabase("a/game.db")
	// The cache is small, so that a transaction spills to the disk.
	game.does("pragma journal_mode=" + journalMode + "; pragma cache_size=5")
	return game
}

// awaitLongestQuiet returns once a file that has just shrunk, and so waits the longest, has travelled.
func (p players) awaitLongestQuiet() {
	p.saves("a/other", "x")
	p.holds("b/other", "x")
}

func (p players) hasNoJournals(dir string) {
	p.t.Helper()
	if found, err := filepath.Glob(p.path(dir + "/game.db-*")); err != nil || len(found) > 0 {
		p.t.Fatalf("SQLite's own files have travelled: %q, %v", found, err)
	}
}

func TestProofSQLiteInATransaction(t *testing.T) {
	byProofPass(t, true, true)
	t.Parallel()
	for _, journalMode := range byProofPass(t, []string{"delete"}, []string{"delete", "truncate", "persist"}) {
		t.Run(journalMode, func(t *testing.T) {
			p := newPlayers(t)
			game := p.startDatabase(journalMode)
			game.does("begin; update world set level = 2 where rowid < 400")
			game.dies()
			p.awaitLongestQuiet()
			p.reaches("a/game.db", "synced", "")
			p.plays("b/game.db", 1)

			game = p.openDatabase("a/game.db")
			game.does("pragma journal_mode=" + journalMode)
			end := time.Now().Add(byProofPass(t, time.Second, 35*time.Second))
			for level := 3; time.Now().Before(end); level++ {
				game.does(fmt.Sprintf("update world set level = %d", level))
			}
			game.does("update world set level = 0")
			game.quits()
			p.plays("b/game.db", 0)
			p.hasNoJournals("b")
		})
	}
}

func TestProofSQLiteWithAWriteAheadLog(t *testing.T) {
	p := newPlayers(t)
	game := p.startDatabase("wal")
	game.does("update world set level = 2; begin; update world set level = 9 where rowid < 400")
	p.plays("b/game.db", 2)
	p.hasNoJournals("b")

	// The peer's next version waits for the game, and must not land under the log that the game leaves.
	p.shell("sqlite3", "b/game.db", "update world set level = 3, state = randomblob(1000)")
	p.reaches("a/game.db", "syncing", "waits for the game to close")
	game.dies()
	p.reaches("a/game.db", "synced", "")
	p.plays("a/game.db", 3)
	p.plays("a/game.db.bak", 2)
	p.hasNoJournals("a")
}
