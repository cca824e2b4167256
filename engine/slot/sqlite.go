package slot

import (
	"fmt"
	"io"
	"os"
)

const (
	// SQLiteSignature starts a SQLite database.
	SQLiteSignature = "SQLite format 3\x00"
	// LogSuffix names the companion that holds a database's latest transactions.
	LogSuffix = "-wal"
)

// sqliteJournal is a file that SQLite applies to whatever database it finds beside it, and so corrupts any but its own.
// A journal that does not start with its signature has nothing to apply. See sqlite.org/fileformat.html.
type sqliteJournal struct{ suffix, signature string }

var (
	rollbackJournal = sqliteJournal{"-journal", "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"}
	writeAheadLog   = sqliteJournal{LogSuffix, "\x37\x7f\x06"}
)

func (j sqliteJournal) existsBeside(dir *os.Root, name string) bool {
	start := make([]byte, len(j.signature))
	err := withFile(dir, name+j.suffix, func(f *os.File, _ Stamp) error {
		_, err := io.ReadFull(f, start)
		return err
	})
	return lockedOut(err) || string(start) == j.signature
}

// checkJournals refuses to replace a database that has a journal beside it.
func checkJournals(dir *os.Root, name string) error {
	for _, j := range []sqliteJournal{rollbackJournal, writeAheadLog} {
		if j.existsBeside(dir, name) {
			return fmt.Errorf("SQLite has left changes in %s; start the game and quit it, or move that file away",
				name+j.suffix)
		}
	}
	return nil
}
