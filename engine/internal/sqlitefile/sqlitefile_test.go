package sqlitefile_test

import (
	"bytes"
	"path/filepath"
	"testing"

	"savescope/engine/internal/sqlitefile"
	"savescope/engine/internal/testkit"
)

const small = `pragma page_size=512; pragma cache_size=1; pragma secure_delete=off; create table t(v);
	insert into t select randomblob(400) from generate_series(1, 30); delete from t where rowid > 20`

func TestOnlyFreePagesMayDiffer(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	testkit.SQL(t, path, small)
	leaves := testkit.SQL(t, path, "select freelist_count - 1 from pragma_freelist_count")
	db, ignored := testkit.Read(t, path), 0
	for end := 512; end <= len(db); end += 512 {
		other := bytes.Clone(db)
		other[end-1] ^= 1
		if sqlitefile.Equivalent(db, other) {
			ignored++
			if rows := "select hex(v) from t"; testkit.Query(t, other, rows) != testkit.Query(t, db, rows) {
				t.Errorf("a change to the rows at byte %d is passed over", end-1)
			}
		}
	}
	if leaves != "9" || ignored != 9 {
		t.Errorf("%d pages may differ, and SQLite has %s free ones", ignored, leaves)
	}
}

func FuzzJournals(f *testing.F) {
	for suffix, mode := range map[string]string{"-journal": "delete", "-wal": "wal"} {
		path := filepath.Join(f.TempDir(), "db")
		game := testkit.Connect(f, path)
		game.Do(small + "; pragma journal_mode=" + mode + "; update t set v = 1 where rowid = 1")
		game.Do("begin; update t set v = randomblob(400)")
		game.Die()
		f.Add(testkit.Read(f, path), testkit.Read(f, path+suffix))
	}
	f.Fuzz(func(t *testing.T, db, journal []byte) {
		largest := sqlitefile.LargestImage(int64(len(db)), int64(len(journal)))
		for _, apply := range []func([]byte, sqlitefile.Journal, int64) ([]byte, error){
			sqlitefile.ApplyLog, sqlitefile.RollBack,
		} {
			image, err := apply(bytes.Clone(db), bytes.NewReader(journal), largest)
			testkit.Must(t, err)
			// Replacing a database relies on this: it puts the image beside the journal before it removes that.
			again, err := apply(bytes.Clone(image), bytes.NewReader(journal), 1<<30)
			testkit.Must(t, err)
			if !bytes.HasPrefix(again, image) || !sqlitefile.Equivalent(image, image) {
				t.Error("applying the journal a second time changes the database")
			}
		}
		_, err := sqlitefile.SuperJournal(bytes.NewReader(journal))
		testkit.Must(t, err)
	})
}
