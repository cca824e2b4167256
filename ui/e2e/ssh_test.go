//go:build unix

package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// screenOnA opens the screen on the folder a, and leaves its process id in screen.pid.
const screenOnA = `sh -c 'echo $$ >screen.pid; exec savescope a'`

// draws does something, and waits for text among what is written from then on.
func (c *console) draws(pattern string, do func()) {
	c.t.Helper()
	from := len(c.written())
	do()
	must(c.t, eventually(func() error { return matches(ansi.Strip(c.written()[from:]), pattern) }))
}

func (c *console) answers(keys, pattern string) {
	c.t.Helper()
	c.draws(pattern, func() { c.press(keys) })
}

func (c *console) resize(columns, rows uint16, pattern string) {
	c.t.Helper()
	c.draws(pattern, func() { must(c.t, pty.Setsize(c.keys, &pty.Winsize{Cols: columns, Rows: rows})) })
}

// operate is what an operator does on a screen that shows slot1.sav.
func operate(t *testing.T, w *world, c *console) {
	t.Helper()
	c.shows(`slot1\.sav`)
	c.resize(50, 12, `60x15`)
	c.resize(120, 40, `Envelopes`)
	c.answers("s", `in full`)
	must(t, awaitMatch(w.path("a.log"), `snapshot forced`))
	c.press("2")
	c.answers("]", `Foundry`)
	c.answers("y", `copied Foundry`)
	c.shows(`\x1b\]52;c?;` + regexp.QuoteMeta(base64.StdEncoding.EncodeToString([]byte("Foundry"))))
}

func pairedOverSSH(t *testing.T) (*world, sshServer) {
	w := newWorld(t)
	server := startSSH(t, w)
	must(t, errors.Join(save(w.path("a/slot1.sav"), `{"scene":"Foundry"}`), w.pair("b", "a")))
	must(t, w.awaitStatus("a", "slots.0.state", `"synced"`))
	return w, server
}

// drop ends the client with no goodbye, and checks that the sync goes on.
func drop(t *testing.T, w *world, c *console) {
	t.Helper()
	c.signal(syscall.SIGKILL)
	c.exits(128 + 9)
	must(t, save(w.path("b/while-away.sav"), `{"hp":2}`))
	must(t, awaitContent(w.path("a/while-away.sav"), `{"hp":2}`))
}

func screenPID(t *testing.T, w *world) (pid int) {
	text, err := os.ReadFile(w.path("screen.pid"))
	must(t, err)
	_, err = fmt.Sscan(string(text), &pid)
	must(t, err)
	return pid
}

func awaitEnd(pid int) error {
	return eventually(func() error {
		// In a container there may be nothing to reap an orphan.
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if err == nil && strings.Contains(string(stat), ") Z ") || errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
			return nil
		}
		return fmt.Errorf("process %d is still running", pid)
	})
}

func TestOverSSH(t *testing.T) {
	t.Parallel()
	w, server := pairedOverSSH(t)
	c := server.login("savescope version && savescope status a && savescope history a/slot1.sav && " + screenOnA)
	c.shows(`Envelopes`)
	operate(t, w, c)
	if query.MatchString(c.written()) {
		t.Errorf("the terminal is asked %q", query.FindString(c.written()))
	}
	drop(t, w, c)
	must(t, awaitEnd(screenPID(t, w)))

	again := server.login("savescope a")
	again.shows(`while-away\.sav`)
	again.press("q")
	again.exits(0)
	must(t, again.putBack())
	must(t, w.awaitStatus("a", "running", "true"))
}

func TestOverSSHInsideTmux(t *testing.T) {
	t.Parallel()
	w, server := pairedOverSSH(t)
	tmux := server.tmux()
	c := server.login(tmux + " new-session " + screenOnA)
	operate(t, w, c)
	drop(t, w, c)

	again := server.login(tmux + " attach-session") // tmux has kept the screen
	again.shows(`while-away\.sav`)
	again.press("q")
	again.exits(0)
	must(t, awaitEnd(screenPID(t, w)))
	must(t, w.awaitStatus("a", "running", "true"))
}

// With tmux at both ends, the client's needs the one setting that the docs give.
func TestOverSSHFromInsideTmux(t *testing.T) {
	t.Parallel()
	for name, remote := range map[string]func(sshServer) string{
		"plain": func(sshServer) string { return "savescope a" },
		"tmux":  func(s sshServer) string { return s.tmux() + " new-session savescope a" },
	} {
		t.Run(name, func(t *testing.T) {
			w, server := pairedOverSSH(t)
			local := server.tmux() +
				` set -g set-clipboard on \; set -g default-terminal tmux-256color \; new-session "$@"`
			operate(t, w, programOnTerminal(t, w,
				append([]string{"sh", "-c", local, "sh"}, server.client(remote(server))...)...))
		})
	}
}

func TestSeveralScreensOverSSHOutliveTheNode(t *testing.T) {
	t.Parallel()
	w, server := pairedOverSSH(t)
	screens := []*console{server.login("savescope a"), server.login(server.tmux() + " new-session savescope a")}
	everyScreenShows := func(pattern string) {
		t.Helper()
		for _, c := range screens {
			must(t, eventually(func() error { return matches(ansi.Strip(c.written()), pattern) }))
		}
	}
	everyScreenShows(`slot1\.sav`)
	must(t, w.stop("a"))
	everyScreenShows(`The\s*node\s*has\s*stopped`)
	must(t, errors.Join(w.serve("a"), save(w.path("b/restarted.sav"), `{"hp":3}`)))
	everyScreenShows(`restarted\.sav`)
}

func TestAReadOnlyScreenOverSSH(t *testing.T) {
	t.Parallel()
	w, server := pairedOverSSH(t)
	c := server.login("savescope a --read-only")
	c.shows(`slot1\.sav`)
	c.resize(120, 40, `Envelopes`)
	for _, key := range []string{"s", "r", "R", "b"} {
		c.press(key + "\x0c") // a control key between letters keeps them from being read as one paste
	}
	c.answers("?", `freeze`)
	if offer := regexp.MustCompile(`s +snapshot|resync|restore`).FindString(ansi.Strip(c.written())); offer != "" {
		t.Errorf("the screen offers %q", offer)
	}
	c.press("\x03")
	c.exits(0)
	events, err := w.output("events", "a", "--json")
	must(t, err)
	if strings.Contains(events, `"kind":"action"`) {
		t.Errorf("a key acted:\n%s", events)
	}
}
