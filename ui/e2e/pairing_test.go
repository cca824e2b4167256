//go:build unix

package e2e

import (
	"os"
	"syscall"
	"testing"
)

func TestAJoinerSeesWhatWillGoAndDefaultsToNo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	must(t, w.serve("studio", "--name", "studio", "--listen", "127.0.0.1:0"))
	token, err := w.output("invite", "studio", "--addr", "127.0.0.1")
	must(t, err)
	must(t, save(w.path("deck/slot1.sav"), `{"hp":1}`))
	asked := func() *console {
		c := onTerminal(t, w, "serve", "deck", "--join", token)
		c.shows(`will go to studio[^?]*slot1.sav[^?]*Join studio\? \[y/N\]`)
		return c
	}
	c := asked()
	c.press("\n")
	c.exits(1)
	c = asked()
	c.signal(syscall.SIGINT)
	c.exits(1)
	must(t, w.awaitStatus("studio", "peers", `\[\]`))
	if _, err := os.Stat(w.path("studio/slot1.sav")); err == nil {
		t.Fatal("the save was sent")
	}
	c = asked()
	c.press("y\n")
	must(t, awaitContent(w.path("studio/slot1.sav"), `{"hp":1}`))
	c.signal(syscall.SIGTERM)
	c.exits(0)
}
