//go:build unix

package e2e

import (
	"errors"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"testing"
)

// query is a question to the terminal: an OSC colour query, a status report or device attributes.
var query = regexp.MustCompile(`\x1b\]\d+;\?|\x1b\[\??\d*n|\x1b\[[>=]?0?c`)

func TestNothingWaitsForTheTerminalToAnswer(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, save(w.path("a/slot1.sav"), `{"hp":1}`))
	for _, args := range [][]string{{"version"}, {"--help"}, {"id", "a"}, {"status", "a"}, {"a"}} {
		c := onTerminal(t, w, args...)
		if args[0] == "a" {
			c.shows(`slot1\.sav`)
			c.press("q")
		}
		c.exits(0)
		if query.MatchString(c.written()) {
			t.Errorf("savescope %v asks the terminal %q", args, query.FindString(c.written()))
		}
	}
}

func TestRestoreAsksAndDefaultsToNo(t *testing.T) {
	t.Parallel()
	const now, before = `{"hp":37}`, `{"hp":100}`
	for _, c := range []struct {
		name, keys, want string
		code             int
	}{{"Enter", "\n", now, 1}, {"end of input", "\x04", now, 1}, {"yes", "y\n", before, 0}} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			must(t, errors.Join(save(w.path("a/slot1.sav"), now), save(w.path("a/slot1.sav.bak"), before)))
			_, err := w.id("a")
			must(t, err)
			console := onTerminal(t, w, "restore", "a/slot1.sav")
			console.shows(`(?s)hp +37 → 100.*\[y/N\]`)
			must(t, w.serve("a")) // an open question keeps no node from starting
			console.press(c.keys)
			console.exits(c.code)
			must(t, awaitContent(w.path("a/slot1.sav"), c.want))
		})
	}
}

func TestResolveAsksAndDefaultsToNo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, errors.Join(save(w.path("a/slot1.sav"), `{"hp":1}`),
		save(w.path("b/slot1.sav"), `{"hp":2}`), w.pair("a", "b")))
	must(t, w.awaitStatus("a", "slots.0.state", `"conflict"`))
	c := onTerminal(t, w, "resolve", "a", "--keep", "theirs")
	c.shows(`(?s)hp +1 → 2.*\[y/N\]`)
	c.press("\n")
	c.exits(1)
	must(t, w.awaitStatus("a", "slots.0.state", `"conflict"`))
}

func TestQuittingAnAttachedScreenLeavesTheSyncRunning(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, w.pair("a", "b"))
	c := onTerminal(t, w, "a")
	must(t, save(w.path("b/first.sav"), `{"hp":1}`))
	c.shows(`first\.sav`)
	c.press("q")
	c.exits(0)
	must(t, save(w.path("b/second.sav"), `{"hp":2}`))
	must(t, awaitContent(w.path("a/second.sav"), `{"hp":2}`))
}

func TestTheTerminalIsAlwaysPutBack(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		signal syscall.Signal
		code   int
		report string // must be readable afterwards, on the main screen
	}{
		{name: "q"},
		{name: "SIGTERM", signal: syscall.SIGTERM},
		{name: "SIGHUP", signal: syscall.SIGHUP},
		{name: "SIGKILL", signal: syscall.SIGKILL, code: 128 + 9},
		{name: "SIGABRT", signal: syscall.SIGABRT, code: 2, report: `goroutine \d+`},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.signal == syscall.SIGHUP && signal.Ignored(c.signal) {
				t.Skip("SIGHUP is ignored here, as under nohup, and savescope would inherit that")
			}
			w := newWorld(t)
			must(t, save(w.path("a/slot1.sav"), `{"hp":1}`))
			console := onTerminal(t, w, "a")
			console.shows(`slot1\.sav`)
			if console.putBack() == nil {
				t.Fatal("the screen has not taken the terminal")
			}
			if c.signal == 0 {
				console.press("q")
			} else {
				console.signal(c.signal)
			}
			console.exits(c.code)
			must(t, eventually(console.putBack))
			console.shows(`(?s)\x1b\[\?1049l.*` + c.report)
			must(t, w.serve("a")) // the folder is free again
		})
	}
}

func TestServeOutlivesTheReaderOfItsLog(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, save(w.path("a/slot1.sav"), `{"hp":1}`))
	reader, writer, err := os.Pipe()
	must(t, err)
	cmd := w.command("serve", "a")
	cmd.Stderr = writer
	must(t, errors.Join(reader.Close(), cmd.Start(), writer.Close()))
	w.running["a"] = cmd
	must(t, errors.Join(w.awaitStatus("a", "running", "true"), w.awaitStatus("a", "slots.0.version", "1")))
	must(t, save(w.path("a/slot1.sav"), `{"hp":2}`))
	must(t, w.awaitStatus("a", "slots.0.version", "2"))
	must(t, w.awaitStatus("a", "running", "true"))
}
