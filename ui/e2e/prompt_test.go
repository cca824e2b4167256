//go:build unix

package e2e

import (
	"errors"
	"os"
	"strings"
	"testing"
)

// typePassword waits for echo to be off, which comes just after the question.
func typePassword(c *console, question, password string) {
	c.shows(question)
	must(c.t, eventually(func() error {
		if c.putBack() == nil {
			return errors.New("the terminal still echoes")
		}
		return nil
	}))
	c.press(password + "\n")
}

func TestAPasswordIsAskedForWithoutEcho(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "SAVESCOPE_PASSWORD=")
	must(t, save(w.path("in"), `{"hp":37}`))
	for _, c := range []struct {
		again string
		code  int
	}{{"secrte", 1}, {"secret", 0}} {
		console := onTerminal(t, w, "pack", "in", "-o", "out", "--encrypt")
		typePassword(console, "Password: ", "secret")
		typePassword(console, "again: ", c.again)
		console.exits(c.code)
		if _, err := os.Stat(w.path("out")); (err == nil) != (c.code == 0) {
			t.Fatalf("after exit code %d, the output: %v", c.code, err)
		}
	}
	console := onTerminal(t, w, "inspect", "out")
	typePassword(console, "Password for out: ", "secret")
	console.shows("hp = 37")
	console.exits(0)
	if strings.Contains(console.written(), "secret") {
		t.Error("the password was shown")
	}
	must(t, console.putBack())
}

func TestSetAsksAndDefaultsToNo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		keys, want string
		code       int
	}{{"\n", `{"hp":1}`, 1}, {"y\n", `{"hp":2}`, 0}} {
		w := newWorld(t)
		must(t, save(w.path("slot1.sav"), `{"hp":1}`))
		console := onTerminal(t, w, "set", "slot1.sav", "hp", "2")
		console.shows(`hp: 1 → 2\? \[y/N\]`)
		console.press(c.keys)
		console.exits(c.code)
		must(t, awaitContent(w.path("slot1.sav"), c.want))
	}
}
