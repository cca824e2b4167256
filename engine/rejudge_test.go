package engine

import (
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/replica"
)

// recordAsDamaged gives a stopped machine a file, recorded as by a release that called it damaged wherever a parser
// stopped.
func (m *machine) recordAsDamaged(name, content, cause string) {
	m.t.Helper()
	m.put(name, content)
	v := replica.Describe([]byte(content), time.Now())
	v.Damage = cause
	m.editStored(name, func(c *history.Change) {
		r := &c.Record
		r.Last++
		r.State.Evidence = []replica.Version{v}
		r.Disk = history.Disk{Number: r.Last, Hash: v.Hash, Stamp: m.stamp(name), Damage: cause}
		c.Entries = []history.Entry{{Number: r.Last, Time: v.Saved, Version: v}}
		c.Contents = []history.Content{{Hash: v.Hash, Data: []byte(content)}}
	})
}

func TestASaveThatWasHeldInErrorIsReleasedAtTheNextStart(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		const dialect, tailed = `{"level":undefined}`, `{"a":1}":1}`
		a, b := w.pair()
		a.write("dialect", one)
		a.write("tailed", one)
		a.stop()
		a.recordAsDamaged("dialect", dialect, "JSON stops parsing at byte 9")
		a.recordAsDamaged("tailed", tailed, "JSON has other bytes after its end, at byte 7")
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
