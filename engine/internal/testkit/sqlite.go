package testkit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Connection is a game that has a database open, in a process of its own. It fails at once if the database is busy.
type Connection struct {
	t       testing.TB
	cmd     *exec.Cmd
	in      io.WriteCloser
	answers *bufio.Scanner
}

// Connect starts the sqlite3 program on a file, and skips the test without that program.
func Connect(t testing.TB, path string, flags ...string) *Connection {
	t.Helper()
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip("it needs the sqlite3 program")
	}
	cmd := exec.Command("sqlite3", append(flags, "-bail", path)...)
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	Must(t, errors.Join(inErr, outErr, cmd.Start()))
	c := &Connection{t, cmd, in, bufio.NewScanner(out)}
	t.Cleanup(func() {
		if cmd.ProcessState == nil {
			c.Die()
		}
	})
	return c
}

// Start sends statements, and does not wait for them.
func (c *Connection) Start(sql string) {
	c.t.Helper()
	_, err := fmt.Fprintf(c.in, "%s;\n", sql)
	Must(c.t, err)
}

// Do runs statements, and returns the lines that they print.
func (c *Connection) Do(sql string) string {
	c.t.Helper()
	c.Start(sql + ";\nselect 'done'")
	var lines []string
	for c.answers.Scan() {
		if c.answers.Text() == "done" {
			return strings.Join(lines, "\n")
		}
		lines = append(lines, c.answers.Text())
	}
	c.t.Fatalf("SQLite failed at %.200q", sql)
	return ""
}

// Quit closes the database properly.
func (c *Connection) Quit() {
	c.t.Helper()
	Must(c.t, errors.Join(c.in.Close(), c.cmd.Wait()))
}

// Die kills the process.
func (c *Connection) Die() {
	c.t.Helper()
	Must(c.t, c.cmd.Process.Kill())
	if err := c.cmd.Wait(); !errors.As(err, new(*exec.ExitError)) {
		Must(c.t, err)
	}
}

// SQL opens a database, runs statements, closes it, and returns what they print.
func SQL(t testing.TB, path, sql string) string {
	t.Helper()
	c := Connect(t, path)
	defer c.Quit()
	return c.Do(sql)
}

// Database returns the file that some statements make.
func Database(t testing.TB, sql string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db")
	SQL(t, path, sql)
	return Read(t, path)
}

// Query returns what statements print for a database that is given as the bytes of one file.
func Query(t testing.TB, data []byte, sql string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "db")
	Must(t, os.WriteFile(path, data, 0o644))
	return SQL(t, path, sql)
}

// Recovered returns the one file that SQLite makes of copies of a database and its journals.
func Recovered(t testing.TB, path string) []byte {
	t.Helper()
	copied := filepath.Join(t.TempDir(), "db")
	for _, suffix := range []string{"", "-journal", "-wal"} {
		data, err := os.ReadFile(path + suffix)
		if !errors.Is(err, os.ErrNotExist) {
			Must(t, errors.Join(err, os.WriteFile(copied+suffix, data, 0o644)))
		}
	}
	SQL(t, copied, "select count(*) from sqlite_master")
	return Read(t, copied)
}

// World makes a table of 300 pages whose rows are all at level 1. The small cache makes a transaction spill to disk.
const World = `pragma cache_size = 5;
	create table world(id integer primary key, level, state);
	insert into world select value, 1, randomblob(1000) from generate_series(1, 1200)`

// Levels prints "ok" for a sound World, and then the levels that its rows have.
const Levels = "pragma integrity_check; select group_concat(distinct level) from world"
