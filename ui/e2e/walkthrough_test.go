//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// reader types a page's commands into a shell. Only places and secrets are changed, so that all stays on loopback.
type reader struct {
	t       *testing.T
	pending map[string][]string // the commands not yet followed, by heading
	values  []string            // placeholders and what they stand for, in pairs
}

// open fails the test, at its end, if any of the page's commands was not followed.
func open(t *testing.T, page string) *reader {
	r := &reader{t: t, pending: map[string][]string{}}
	r.values = []string{
		"go run . ", "savescope ", "ssh -t saves@box ", "", "/srv/saves", "~/saves", "lab.example.com", "127.0.0.1",
		"--listen :47474", "--listen 127.0.0.1:0",
	}
	heading := ""
	// A heading, a block, or a code span that is a whole command.
	parts := regexp.MustCompile("(?ms)^#+ ([^\n]+)|^```(\\w*)\n(.*?)^```$|`(savescope [^`]*(?:~|/srv)/[^`]*)`")
	for _, part := range parts.FindAllStringSubmatch(readPage(t, page), -1) {
		switch {
		case part[1] != "":
			heading = part[1]
		case part[2] == "sh":
			r.pending[heading] = append(r.pending[heading], strings.Split(strings.TrimSpace(part[3]), "\n")...)
		case part[4] != "":
			r.pending[heading] = append(r.pending[heading], part[4])
		}
	}
	t.Cleanup(func() {
		for heading, lines := range r.pending {
			if len(lines) > 0 && !t.Failed() {
				t.Errorf("no test follows these commands under %q in %s: %q", heading, page, lines)
			}
		}
	})
	return r
}

// machine is a world that is its user's home.
func machine(t *testing.T) *world {
	w := newWorld(t)
	w.env = append(w.env, "HOME="+w.dir)
	must(t, errors.Join(os.Mkdir(w.path("saves"), 0o777), os.MkdirAll(w.path("Foundry/saves"), 0o777)))
	return w
}

func (r *reader) let(placeholder, value string) { r.values = append(r.values, placeholder, value) }

// skip passes over the next command under a heading, which must be this one.
func (r *reader) skip(heading, command string) {
	r.t.Helper()
	if line := r.next(heading); line != command {
		r.t.Fatalf("under %q comes %q, not %q", heading, line, command)
	}
}

func (r *reader) next(heading string) string {
	r.t.Helper()
	if len(r.pending[heading]) == 0 {
		r.t.Fatalf("there are no more commands under %q", heading)
	}
	line, _, _ := strings.Cut(r.pending[heading][0], " # ")
	r.pending[heading] = r.pending[heading][1:]
	return strings.NewReplacer(r.values...).Replace(strings.TrimSpace(line))
}

// run follows the next command to its end, and returns its standard output, which must match a pattern.
func (r *reader) run(heading string, w *world, pattern string) string {
	r.t.Helper()
	line := r.next(heading)
	if args := strings.Fields(line); slices.Contains(args, "invite") && !slices.Contains(args, "--cancel") {
		listening, err := w.output("config", strings.TrimPrefix(args[2], "~/"), "listen")
		if err == nil && listening == "" {
			_, err = w.output("config", strings.TrimPrefix(args[2], "~/"), "listen", "127.0.0.1:0")
		}
		must(r.t, err)
	}
	out, err := shell(w, line).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, exit.Stderr)
	}
	if err = errors.Join(err, matches(string(out), pattern)); err != nil {
		r.t.Fatalf("%s: %v", line, err)
	}
	return strings.TrimSpace(string(out))
}

// start leaves the next command running, once it has printed a match.
func (r *reader) start(heading string, w *world, pattern string) {
	r.t.Helper()
	name := fmt.Sprint("command", len(w.running))
	must(r.t, w.startCommand(name, shell(w, "exec "+r.next(heading))))
	must(r.t, awaitMatch(w.path(name+".log"), pattern))
}

// onScreen runs the next command on a terminal, until that shows a match.
func (r *reader) onScreen(heading string, w *world, pattern string) *console {
	r.t.Helper()
	c := programOnTerminal(r.t, w, "sh", "-c", "exec "+r.next(heading))
	c.shows(pattern)
	return c
}

func (c *console) quit() {
	c.t.Helper()
	c.press("q")
	c.exits(0)
}

func shell(w *world, line string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", line)
	cmd.Dir, cmd.Env = w.dir, w.env
	return cmd
}
