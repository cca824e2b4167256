//go:build unix

package e2e

import "testing"

func TestReplacingAListAsksAndDefaultsToNo(t *testing.T) {
	t.Parallel()
	w := machine(t)
	_, err := w.output("config", "saves", "mute", "clock,seed")
	must(t, err)
	for _, c := range []struct {
		keys, want string
		code       int
	}{{"\n", `\["clock", "seed"\]`, 1}, {"y\n", `\["seed"\]`, 0}} {
		console := onTerminal(t, w, "config", "saves", "mute", "seed")
		console.shows(`(?s)--add keeps them.*  clock\s+Replace the list\? \[y/N\]`)
		console.press(c.keys)
		console.exits(c.code)
		list, err := w.output("config", "saves", "mute")
		must(t, err)
		must(t, matches(list, c.want))
	}
	onTerminal(t, w, "config", "saves", "mute", "seed,more").exits(0) // nothing goes, so there is no question
	onTerminal(t, w, "config", "saves", "mute", "", "--yes").exits(0)
}
