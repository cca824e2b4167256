//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
)

// countingGame names each signal that it gets. It saves and ends on SIGUSR2.
const countingGame = `for s in INT TERM USR1; do trap "echo got $s" $s; done
trap 'echo {} >a/last.sav; exit 5' USR2
echo playing
while :; do sleep 0.02 & wait; done`

// A signal that is passed on comes after any that savescope had before it, so the last one shows that no double is on
// its way.
func TestASignalReachesTheGameOnce(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGINT) {
		t.Skip("SIGINT is ignored here, as in a background job, and the game would inherit that")
	}
	w := newWorld(t)
	log, err := os.Create(w.path("game.log"))
	must(t, err)
	cmd := w.command("run", "a", "--", "sh", "-c", countingGame)
	cmd.Stdout, cmd.SysProcAttr = log, &syscall.SysProcAttr{Setsid: true}
	must(t, errors.Join(cmd.Start(), log.Close()))
	alone, group := cmd.Process.Pid, -cmd.Process.Pid
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			must(t, syscall.Kill(group, syscall.SIGKILL))
		}
	})
	want := "playing\n"
	must(t, awaitContent(log.Name(), want))
	for _, step := range []struct {
		to     int
		signal syscall.Signal
		name   string
	}{
		{group, syscall.SIGINT, "INT"}, {alone, syscall.SIGUSR1, "USR1"}, {alone, syscall.SIGINT, "INT"},
		{group, syscall.SIGTERM, "TERM"}, {alone, syscall.SIGUSR1, "USR1"}, {alone, syscall.SIGTERM, "TERM"},
	} {
		must(t, syscall.Kill(step.to, step.signal))
		want += fmt.Sprintf("got %s\n", step.name)
		must(t, awaitContent(log.Name(), want))
	}
	must(t, cmd.Process.Signal(syscall.SIGUSR2))
	if err := cmd.Wait(); !errors.As(err, new(*exec.ExitError)) || cmd.ProcessState.ExitCode() != 5 {
		t.Fatalf("run ended with %v, want the game's code, 5", err)
	}
	must(t, awaitContent(log.Name(), want))
}

func TestCtrlCEndsTheGameAndItsLastSaveStillGoes(t *testing.T) {
	t.Parallel()
	if signal.Ignored(syscall.SIGINT) {
		t.Skip("SIGINT is ignored here, as in a background job, and the game would inherit that")
	}
	w := newWorld(t)
	must(t, errors.Join(w.pair("a", "b"), w.stop("b")))
	const game = `trap 'printf "{\"name\":\"$name\"}" >b/slot1.sav; exit 3' INT; ` +
		`echo name?; read name; echo playing; while :; do sleep 0.02; done`
	c := onTerminal(t, w, "run", "b", "--flush-timeout", "1m", "--", "sh", "-c", game)
	c.shows(`name\?`)
	c.press("Ada\n")
	c.shows(`playing`)
	c.press("\x03")
	c.exits(3)
	if got, err := os.ReadFile(w.path("a/slot1.sav")); err != nil || !strings.Contains(string(got), "Ada") {
		t.Fatalf("the peer holds %q, %v", got, err)
	}
}
