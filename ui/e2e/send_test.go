//go:build unix

package e2e

import (
	"bytes"
	"syscall"
	"testing"
)

func TestASilentTesterDelaysNoOther(t *testing.T) {
	t.Parallel()
	const boss = `{"scene":"boss"}`
	w := newWorld(t)
	must(t, w.serve("hub", "--mode", "collect", "--listen", "127.0.0.1:0"))
	token, err := w.output("invite", "hub", "--addr", "127.0.0.1", "--uses", "2")
	must(t, err)
	for _, tester := range []string{"ada", "bo"} {
		must(t, save(w.path(tester+"/slot.sav"), `{}`))
		must(t, w.serve(tester, "--name", tester, "--join", token))
		must(t, awaitContent(w.path("hub/"+tester+"/slot.sav"), `{}`))
	}
	must(t, save(w.path("boss.sav"), boss))

	var out bytes.Buffer
	send := w.command("send", "boss.sav", "--from", "hub", "--to", "ada", "--to", "bo", "--json")
	send.Stdout = &out
	ada := w.running["ada"].Process
	must(t, ada.Signal(syscall.SIGSTOP))
	startErr := send.Start()
	arrivalErr := awaitContent(w.path("bo/boss.sav"), boss)
	must(t, ada.Signal(syscall.SIGCONT))
	must(t, startErr)
	must(t, arrivalErr)
	must(t, send.Wait())
	// Had they been sent in turn, ada would have been given up on before bo got anything.
	must(t, fieldMatches(out.String(), "sent.0.delivered", "true"))
}
