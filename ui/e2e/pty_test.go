//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	"golang.org/x/term"
)

// console is a terminal that answers no query, and keeps all that is written to it in a file.
type console struct {
	t           *testing.T
	keys, tty   *os.File
	log         string
	cmd         *exec.Cmd
	modesBefore *term.State
}

// onTerminal runs savescope under a shell that holds the terminal, as a login shell would. Were savescope
// its session's leader, the system would hang the terminal up when it died.
func onTerminal(t *testing.T, w *world, args ...string) *console {
	return programOnTerminal(t, w, append([]string{"savescope"}, args...)...)
}

func programOnTerminal(t *testing.T, w *world, args ...string) *console {
	keys, tty, err := pty.Open()
	must(t, err)
	must(t, pty.Setsize(keys, &pty.Winsize{Rows: 24, Cols: 80}))
	log, err := os.CreateTemp(w.dir, "terminal")
	must(t, err)
	c := &console{t: t, keys: keys, tty: tty, log: log.Name()}
	c.modesBefore = c.modes()
	const shell = `trap : INT; sh -c 'echo $$ >"$0"; exec "$@"' "$0" "$@"; echo "[exit $?]"; exec sleep 600`
	c.cmd = exec.Command("sh", append([]string{"-c", shell, c.log + ".pid"}, args...)...)
	c.cmd.Dir, c.cmd.Env = w.dir, append([]string{}, w.env...)
	c.cmd.Env = append(c.cmd.Env, "TERM=xterm-256color")
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = tty, tty, tty
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, c.cmd.Start())
	copied := make(chan error, 1)
	go func() {
		_, err := io.Copy(log, keys)
		if errors.Is(err, syscall.EIO) { // Linux's word for the end
			err = nil
		}
		copied <- err
	}()
	t.Cleanup(func() {
		must(t, syscall.Kill(-c.cmd.Process.Pid, syscall.SIGKILL))
		if err := c.cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
			t.Errorf("the shell ended with %v", err)
		}
		must(t, errors.Join(tty.Close(), <-copied, keys.Close(), log.Close()))
	})
	return c
}

func (c *console) modes() *term.State {
	state, err := term.GetState(int(c.tty.Fd()))
	must(c.t, err)
	return state
}

func (c *console) written() string {
	data, err := os.ReadFile(c.log)
	must(c.t, err)
	return string(data)
}

func (c *console) shows(pattern string) {
	c.t.Helper()
	must(c.t, awaitMatch(c.log, pattern))
}

func (c *console) press(keys string) {
	_, err := c.keys.WriteString(keys)
	must(c.t, err)
}

func (c *console) signal(signal syscall.Signal) {
	text, err := os.ReadFile(c.log + ".pid")
	must(c.t, err)
	var pid int
	_, err = fmt.Sscan(string(text), &pid)
	must(c.t, err)
	must(c.t, syscall.Kill(pid, signal))
}

func (c *console) exits(code int) {
	c.t.Helper()
	c.shows(`\[exit \d+\]`)
	must(c.t, matches(c.written(), fmt.Sprintf(`\[exit %d\]`, code)))
}

// putBack says what is not as it was before savescope ran.
func (c *console) putBack() error {
	if !reflect.DeepEqual(c.modes(), c.modesBefore) {
		return errors.New("the terminal's modes are changed")
	}
	written := c.written()
	for _, mode := range []struct{ name, taken, returned string }{
		{"the main screen", "\x1b[?1049h", "\x1b[?1049l"},
		{"the cursor", "\x1b[?25l", "\x1b[?25h"},
		{"plain pasting", "\x1b[?2004h", "\x1b[?2004l"},
	} {
		if strings.LastIndex(written, mode.taken) > strings.LastIndex(written, mode.returned) {
			return fmt.Errorf("%s is not back", mode.name)
		}
	}
	return nil
}
