//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// slowGame saves and ends when the test creates the file "over". It also ends if the test's directory has gone.
const slowGame = `echo $$ >game.pid
while [ -e game.sh ] && [ ! -e over ]; do sleep 0.02; done
echo '{"day":3}' >b/slot1.sav`

// signalledGame writes the name of each signal that it gets to got.log. It saves and ends on SIGUSR2.
// The signals reach its sleeps too.
const signalledGame = `for s in HUP INT TERM USR1; do trap "echo $s >>got.log" $s; done
trap 'echo {\"day\":3} >b/slot1.sav; exit' USR2
: >got.log
echo $$ >game.pid
while [ -e game.sh ]; do sleep 0.02 & wait; done`

const waitingNotice = `the command has exited; waiting for .*\(pid \d+\)`

// launch is a `savescope run b`, in a session of its own, whose command starts game.sh.
type launch struct {
	*world
	t   *testing.T
	cmd *exec.Cmd
}

func newLaunch(t *testing.T, game string) *launch {
	needs(t, "setsid", "nohup")
	w := newWorld(t)
	must(t, save(w.path("game.sh"), game))
	return &launch{world: w, t: t}
}

// withPeer gives b the peer a.
func (l *launch) withPeer() *launch {
	must(l.t, errors.Join(l.pair("a", "b"), l.stop("b")))
	return l
}

func (l *launch) run(launcher string) {
	l.runAs(l.command("run", "b", "--start-timeout", "0", "--flush-timeout", "1m", "--", "sh", "-c", launcher))
}

func (l *launch) runAs(cmd *exec.Cmd) {
	log, err := os.Create(l.path("run.log"))
	must(l.t, err)
	cmd.Dir, cmd.Env = l.dir, l.env
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	must(l.t, errors.Join(cmd.Start(), log.Close()))
	l.cmd = cmd
	l.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			must(l.t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
		}
	})
}

func (l *launch) says(pattern string) {
	l.t.Helper()
	must(l.t, awaitMatch(l.path("run.log"), pattern))
}

func (l *launch) read(name string) string {
	l.t.Helper()
	data, err := os.ReadFile(l.path(name))
	must(l.t, err)
	return string(data)
}

// pidIn waits for a script to write a process id.
func (l *launch) pidIn(name string) int {
	l.t.Helper()
	must(l.t, awaitMatch(l.path(name), `\d\n`))
	pid, err := strconv.Atoi(strings.TrimSpace(l.read(name)))
	must(l.t, err)
	return pid
}

func (l *launch) exits(code int) {
	l.t.Helper()
	must(l.t, eventually(func() error { return hasEnded(l.cmd.Process.Pid) }))
	err := l.cmd.Wait()
	if l.cmd.ProcessState.ExitCode() != code {
		l.t.Fatalf("run ended with %v, want the code %d; it said:\n%s", err, code, l.read("run.log"))
	}
}

func (l *launch) peerHasLastSave() {
	l.t.Helper()
	must(l.t, matches(l.read("a/slot1.sav"), `"day":3`))
}

// hasEnded returns nil if a process is gone or is a zombie.
func hasEnded(pid int) error {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return errors.Join(err, matches(string(status), `^State:\s+Z`))
}

func TestRunSyncsUntilTheGameThatALauncherLeftHasEnded(t *testing.T) {
	t.Parallel()
	for name, launcher := range map[string]string{
		"background": `sh game.sh & exit 7`,
		"detached":   `(env -i PATH="$PATH" setsid nohup sh -c '(sh game.sh <&- >&- 2>&- &)' >&- 2>&- &); exit 7`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLaunch(t, slowGame).withPeer()
			l.run(launcher)
			l.says(waitingNotice)
			must(t, save(l.path("over"), ""))
			l.exits(7)
			l.peerHasLastSave()
			if strings.Count(l.read("run.log"), "the command has exited") != 1 {
				t.Errorf("run must say once what it waits for; it said:\n%s", l.read("run.log"))
			}
		})
	}
}

// A signal that is passed on comes after any that savescope had before it, so the last shows that no double is coming.
func TestASignalReachesAGameThatALauncherLeftOnce(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("SIGHUP is ignored here, as under nohup, and the game would inherit that")
	}
	for name, launcher := range map[string]string{
		"in the group":    `sh game.sh & exit 7`,
		"detached":        `setsid sh game.sh & exit 7`,
		"under a wrapper": `setsid sh -c 'trap : HUP TERM USR1 USR2; sh game.sh; :' & exit 7`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLaunch(t, signalledGame)
			l.run(launcher)
			l.pidIn("game.pid")
			l.says(waitingNotice)
			alone, group := l.cmd.Process.Pid, -l.cmd.Process.Pid
			want := ""
			for _, step := range []struct {
				to     int
				signal syscall.Signal
				name   string
			}{
				{group, syscall.SIGHUP, "HUP"}, {alone, syscall.SIGUSR1, "USR1"}, {alone, syscall.SIGHUP, "HUP"},
				{group, syscall.SIGTERM, "TERM"}, {alone, syscall.SIGUSR1, "USR1"},
			} {
				must(t, syscall.Kill(step.to, step.signal))
				want += step.name + "\n"
				must(t, awaitContent(l.path("got.log"), want))
			}
			must(t, syscall.Kill(alone, syscall.SIGUSR2))
			l.exits(7)
			must(t, awaitContent(l.path("got.log"), want))
		})
	}
}

func TestASignalThatKillsTheLauncherGoesOnToTheGame(t *testing.T) {
	t.Parallel()
	l := newLaunch(t, `trap 'echo {\"day\":3} >b/slot1.sav; exit' TERM
echo $$ >game.pid
while [ -e game.sh ]; do sleep 0.02; done`).withPeer()
	l.run(`setsid sh game.sh & wait`)
	l.pidIn("game.pid")
	must(t, l.cmd.Process.Signal(syscall.SIGTERM))
	l.exits(128 + int(syscall.SIGTERM))
	l.peerHasLastSave()
}

func TestASignalThatTheLauncherPassesOnIsNotDoubled(t *testing.T) {
	t.Parallel()
	l := newLaunch(t, signalledGame)
	l.run(`trap 'kill -TERM $(cat game.pid); exit 7' TERM; sh game.sh & wait`)
	l.pidIn("game.pid")
	must(t, l.cmd.Process.Signal(syscall.SIGTERM))
	l.says(waitingNotice)
	must(t, l.cmd.Process.Signal(syscall.SIGUSR2))
	l.exits(7)
	must(t, awaitContent(l.path("got.log"), "TERM\n"))
}

func TestCtrlCEndsADetachedGameAndItsLastSaveStillGoes(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGINT) {
		t.Skip("SIGINT is ignored here, as in a background job, and the game would inherit that")
	}
	l := newLaunch(t, `trap 'echo {\"day\":3} >b/slot1.sav; exit' INT
echo playing
while [ -e game.sh ]; do sleep 0.02; done`).withPeer()
	c := onTerminal(t, l.world, "run", "b", "--flush-timeout", "1m", "--", "setsid", "--fork", "sh", "game.sh")
	c.shows(`playing`)
	c.shows(waitingNotice)
	c.press("\x03")
	c.exits(0)
	l.peerHasLastSave()
}

func TestARepeatedSignalStopsTheWaitAndTheSavesStillGo(t *testing.T) {
	t.Parallel()
	l := newLaunch(t, signalledGame).withPeer()
	l.run(`setsid sh game.sh & exit 7`)
	game := l.pidIn("game.pid")
	l.says(waitingNotice)
	must(t, eventually(func() error {
		err := l.cmd.Process.Signal(syscall.SIGTERM)
		return errors.Join(err, matches(l.read("run.log"), `the wait for the game ends`))
	}))
	must(t, save(l.path("b/slot1.sav"), `{"day":3}`))
	l.exits(7)
	l.says(fmt.Sprintf(`stopped waiting for sh \(pid %d\)`, game))
	l.peerHasLastSave()
	if hasEnded(game) == nil {
		t.Error("the game was killed")
	}
}

func TestTheGamesOrphansDoNotStayZombies(t *testing.T) {
	t.Parallel()
	l := newLaunch(t, slowGame)
	l.run(`(sh game.sh &); while [ -e game.sh ] && [ ! -e done ]; do sleep 0.02; done; exit 7`)
	orphan := l.pidIn("game.pid")
	must(t, save(l.path("over"), ""))
	must(t, eventually(func() error {
		err := syscall.Kill(orphan, 0) // This finds a zombie too.
		if errors.Is(err, syscall.ESRCH) {
			return nil
		}
		return errors.Join(fmt.Errorf("process %d is still there", orphan), err)
	}))
	must(t, save(l.path("done"), ""))
	l.exits(7)
}

// The shell leaves savescope two children: one that keeps running, and one that leaves an orphan during the game.
func TestRunDoesNotWaitForProcessesThatAreNotTheGames(t *testing.T) {
	t.Parallel()
	l := newLaunch(t, slowGame)
	must(t, save(l.path("other.sh"), `echo $$ >$1; while [ -e game.sh ]; do sleep 0.02; done`))
	l.runAs(exec.Command("sh", "-c", `sh other.sh child.pid &
(while [ -e game.sh ] && [ ! -e game.pid ]; do sleep 0.02; done; sh other.sh orphan.pid &) &
exec savescope run b -- sh -c 'setsid sh game.sh & exit 7'`))
	others := []int{l.pidIn("child.pid"), l.pidIn("orphan.pid")}
	l.says(waitingNotice)
	must(t, l.cmd.Process.Signal(syscall.SIGTERM))
	l.exits(7)
	for _, pid := range others {
		if hasEnded(pid) == nil {
			t.Errorf("process %d is not the game's, and it was ended", pid)
		}
	}
}

func TestTheGameGetsTheDescriptorsThatRunWasGivenAndNoOthers(t *testing.T) {
	t.Parallel()
	l := newLaunch(t, `for fd in 3 4 5 6 7 8 9; do if [ -e /proc/$$/fd/$fd ]; then echo to $fd >&$fd; fi; done`)
	l.runAs(exec.Command("sh", "-c", `exec savescope run b -- sh game.sh 3>>fds 4>>fds 6>>fds`))
	l.exits(0)
	must(t, awaitContent(l.path("fds"), "to 3\nto 4\nto 6\n"))
}

func TestTheGameOutlivesSavescopeAndItsKeeperDoesNot(t *testing.T) {
	t.Parallel()
	l := newLaunch(t, "echo $PPID >keeper.pid\n"+slowGame)
	l.run(`exec sh game.sh`)
	keeper := l.pidIn("keeper.pid")
	must(t, l.cmd.Process.Kill())
	l.exits(-1)
	must(t, eventually(func() error { return hasEnded(keeper) }))
	must(t, save(l.path("over"), ""))
	must(t, awaitMatch(l.path("b/slot1.sav"), `"day":3`))
}
