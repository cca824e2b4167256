package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// inviterIn starts the node "studio", and returns a way to make its invites.
func inviterIn(t *testing.T, w *world, flags ...string) func(flags ...string) string {
	must(t, w.serve("studio", append(flags, "--name", "studio", "--listen", "127.0.0.1:0")...))
	return func(flags ...string) string {
		token, err := w.output(append([]string{"invite", "studio", "--addr", "127.0.0.1"}, flags...)...)
		must(t, err)
		return token
	}
}

func joinFails(t *testing.T, w *world, dir, token, pattern string) {
	t.Helper()
	must(t, os.MkdirAll(w.path(dir), 0o777))
	_, err := w.output("serve", dir, "--name", "renamed", "--join", token)
	must(t, matches(fmt.Sprint(err), pattern))
}

func TestAnInviteFromFirstUseToRevocation(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	invite := inviterIn(t, w)
	token := invite()
	must(t, save(w.path("deck/slot1.sav"), `{"hp":1}`))
	joinFails(t, w, "deck", token[:len(token)-3], "mistyped")
	joinFails(t, w, "deck", invite("--expires", "1ms"), "has expired")
	must(t, w.serve("deck", "--name", "deck", "--join", "“"+strings.ToUpper(token[:50])+"\n "+token[50:]+"”"))
	must(t, awaitContent(w.path("studio/slot1.sav"), `{"hp":1}`))

	joinFails(t, w, "late", token, "already been used")
	_, err := w.output("status", "late")
	must(t, matches(fmt.Sprint(err), "watch it with"))

	// The flag can stay in a launch command while the inviter is away.
	must(t, w.close())
	joinFails(t, w, "studio", token, "this node's own")
	must(t, w.serve("deck", "--join", token))
	must(t, w.serve("studio"))
	must(t, w.awaitStatus("studio", "peers.0.connected", "true"))

	_, err = w.output("peers", "studio", "--remove", "deck")
	must(t, err)
	must(t, awaitMatch(w.path("deck.log"), "revoked"))
	must(t, w.stop("deck"))
	_, err = w.output("peers", "deck", "--remove", "studio")
	must(t, err)
	joinFails(t, w, "deck", token, "was revoked")
	must(t, w.awaitStatus("deck", "name", `"deck"`))
	must(t, w.serve("deck", "--join", invite()))
	must(t, w.awaitStatus("studio", "peers.0.connected", "true"))
}

func TestJoiningChangesAModeOnlyWithConsent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	token := inviterIn(t, w, "--mode", "send")("--uses", "2")
	other, err := w.id("other")
	must(t, err)
	must(t, w.serve("deck", "--peer", other))
	joinFails(t, w, "deck", token, "another node is running")
	must(t, w.stop("deck"))
	joinFails(t, w, "deck", token, "exit status 2.*add --yes")
	must(t, w.awaitStatus("studio", "peers", `\[\]`))
	must(t, w.serve("deck", "--join", token, "--yes"))
	must(t, w.awaitStatus("deck", "mode", `"receive"`))

	must(t, w.serve("other", "--join", token, "--mode", "send"))
	must(t, w.awaitStatus("other", "mode", `"send"`))
}
