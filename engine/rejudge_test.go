package engine

import (
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
)

// holdAsDamaged records a file as a release did that held whatever its parsers stopped in.
func (m *machine) holdAsDamaged(name, content, cause string) {
	m.t.Helper()
	m.put(name, content)
	h := must(m.hold(name))(m.t)
	defer h.Release()
	s := h.study([]byte(content))
	s.version.Damage = cause
	testkit.Must(m.t, h.recordLocal(s))
}

func TestASaveThatWasHeldInErrorIsReleasedAtTheNextStart(t *testing.T) {
	play(t, func(t *testing.T, w *world) {
		const dialect, tailed = `{"level":undefined}`, `{"a":1}":1}`
		a, b := w.pair()
		a.write("dialect", one)
		a.write("tailed", one)
		a.holdAsDamaged("dialect", dialect, "JSON stops parsing at byte 9")
		a.holdAsDamaged("tailed", tailed, "JSON has other bytes after its end, at byte 7")
		a.stop()
		b.holds("dialect", one)

		a.start()
		pass(time.Second)
		b.holds("dialect", dialect)
		a.is("dialect", api.Synced)
		pass(time.Minute)
		b.holds("tailed", one)
		a.is("tailed", api.Damaged)
		a.remembers("tailed", one, tailed)
	})
}
