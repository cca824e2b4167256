package scan

import (
	"encoding/hex"
	"sync"
	"time"

	"savescope/engine/internal/saves"
	"savescope/engine/internal/sqlitefile"
	"savescope/engine/internal/whole"
	"savescope/engine/slot"
)

// databaseHintDelay is how long the events of a database are gathered. SQLite causes one for each page that it writes,
// and each refresh reads the whole database.
const databaseHintDelay = 100 * time.Millisecond

var databaseStart = hex.EncodeToString([]byte(sqlitefile.Signature))

// databaseHints turns the events of databases and their journals into a few refreshes.
type databaseHints struct {
	index *saves.Index
	queue *queue

	mu  sync.Mutex
	due map[string]bool // The slots that a timer is going to queue.
}

// takeJournal has a slot refreshed if the name is that of its -wal or -journal, which a commit may change alone.
func (d *databaseHints) takeJournal(name string) {
	if owner, ok := slot.JournalOwner(name); ok {
		if v := d.index.Find(owner); v != nil {
			d.queueSoon(v)
		}
	}
}

// takeSlot queues a slot whose own file has changed: at once, unless it is a database.
func (d *databaseHints) takeSlot(v *saves.View) {
	if v.Record.Good.Start == databaseStart {
		d.queueSoon(v)
	} else {
		d.queue.add(v.Name, true)
	}
}

func (d *databaseHints) queueSoon(v *saves.View) {
	name, delay := v.Name, databaseHintDelay
	if v.Wait != nil { // The game is busy, and only a commit that outlasts this can become a version.
		delay = whole.ShortQuiet
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.due[name] {
		return
	}
	d.due[name] = true
	time.AfterFunc(delay, func() {
		d.mu.Lock()
		delete(d.due, name)
		d.mu.Unlock()
		d.queue.add(name, true)
	})
}
