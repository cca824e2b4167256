package engine

import (
	"os"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/internal/testkit"
)

const silence = 3 * time.Second

// asks checks the answer of the machine's one peer, and returns how long that took.
func (m *machine) asks(want api.Answer) time.Duration {
	m.t.Helper()
	started := time.Now()
	equal(m.t, "the answer", must(m.AskPeers(silence))(m.t)[0], want)
	return time.Since(started)
}

func TestAskingBringsWhatAPeerHasNotSentYet(t *testing.T) {
	for name, c := range map[string]struct {
		settings []config.Setting
		save     func(a *machine, content string)
	}{
		"that it has not noticed": {nil, func(a *machine, content string) { a.put(save, content) }},
		"that may be unfinished":  {nil, func(a *machine, content string) { a.write(save, content) }},
		"that waits for an interval": {[]config.Setting{{Key: "diff_interval", Value: "1h"}},
			func(a *machine, content string) {
				a.write(save, content)
				pass(time.Second)
			}},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair(c.settings...)
				a.write(save, one)
				c.save(a, "an opaque save")
				b.holds(save, one)
				if took := b.asks(api.Answer{Peer: "a", Complete: true}); took > time.Second {
					t.Errorf("it took %s", took)
				}
				b.holds(save, "an opaque save")
			})
		})
	}
}

func TestAskingEndsAtOnceWithNothingToComeAndOtherwiseSaysWhatIsMissing(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one)
		if took := b.asks(api.Answer{Peer: "a", Complete: true}); took > 50*time.Millisecond {
			t.Errorf("it took %s", took)
		}

		testkit.Must(t, os.Chmod(b.path(save), 0o444))
		a.write(save, two)
		b.asks(api.Answer{Peer: "a", Complete: true, Missing: 1})
		testkit.Must(t, os.Chmod(b.path(save), 0o644))

		a.stop()
		equal(t, "the wait for a peer that is off", b.asks(api.Answer{Peer: "a"}).Round(100*time.Millisecond), silence)
	})
}
