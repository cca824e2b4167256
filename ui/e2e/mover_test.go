//go:build linux

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// mover is a world in which folders are moved. Its shell has $FAR, a directory on another disk.
type mover struct {
	*world
	t   *testing.T
	far string
}

func newMover(t *testing.T) *mover {
	t.Parallel()
	far, err := os.MkdirTemp("/dev/shm", "savescope-") //nolint:usetesting // it must be on another disk
	if err != nil {
		t.Skipf("this test needs a second disk: %v", err)
	}
	t.Cleanup(func() { must(t, os.RemoveAll(far)) })
	m := &mover{newWorld(t), t, far}
	m.env = append(m.env, "FAR="+far)
	return m
}

// sh runs a script that must succeed, and returns its two outputs.
func (m *mover) sh(script string) (out, said string) {
	m.t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.Stderr = m.dir, m.env, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		m.t.Fatalf("%s: %v: %s", script, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), stderr.String()
}

// watched gives the folder games/saves two slots, a settings file and a node that has recorded them.
func (m *mover) watched() (id string) {
	m.t.Helper()
	id, _ = m.sh(`mkdir -p games/saves games/other; cd games/saves
		echo '{"day":1}' >slot1.sav; echo '{"day":7}' >slot2.sav; echo '{"volume":5}' >settings.json
		savescope snapshot . >&2; savescope id .`)
	return id
}

// hasID requires a folder's id to be, or not to be, the given one. It returns what the command said.
func (m *mover) hasID(dir, id string, want bool) (said string) {
	m.t.Helper()
	got, said := m.sh("savescope id " + dir)
	if (got == id) != want {
		m.t.Fatalf("%s has the id %s, and the first node's is %s; it said: %s", dir, got, id, said)
	}
	return said
}

// advice returns the first command that a message suggests.
func (m *mover) advice(said string) string {
	m.t.Helper()
	found := regexp.MustCompile(`"(savescope moved [^"]+)"`).FindStringSubmatch(said)
	if found == nil {
		m.t.Fatalf("there is no command in %q", said)
	}
	return found[1]
}

// synced starts the nodes a and b, which both have the second version of one slot and the first of another.
func (m *mover) synced() {
	m.t.Helper()
	must(m.t, errors.Join(save(m.path("a/one.sav"), `{"day":1}`), save(m.path("a/two.sav"), `{"day":7}`)))
	must(m.t, m.pair("a", "b"))
	must(m.t, awaitContent(m.path("b/one.sav"), `{"day":1}`))
	must(m.t, awaitContent(m.path("b/two.sav"), `{"day":7}`))
	m.sh("cp -a b early")
	must(m.t, save(m.path("a/one.sav"), `{"day":2}`))
	must(m.t, m.awaitStatus("b/one.sav", "slots.0.version", "2"))
	must(m.t, m.awaitStatus("a/one.sav", "slots.0.state", `"synced"`))
}
