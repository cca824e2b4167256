package slot

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"savescope/engine/internal/sqlitefile"
	"savescope/engine/internal/testkit"
)

const (
	db      = "game.db"
	noLimit = 1 << 30
	// spill leaves a transaction open that has changed, added and reused pages on disk.
	spill = `begin; update world set level = 9;
		insert into world select value, 9, randomblob(1000) from generate_series(5000, 5600)`
)

var journalModes = []string{
	"journal_mode=delete", "journal_mode=truncate", "journal_mode=persist", "journal_mode=wal",
	"journal_mode=persist; pragma synchronous=off", "page_size=512", "page_size=65536; pragma journal_mode=wal",
	"locking_mode=exclusive", "locking_mode=exclusive; pragma journal_mode=wal",
	"auto_vacuum=full", "auto_vacuum=full; pragma journal_mode=wal",
}

// playing returns a folder whose database is at level 1, and the game that has it open.
func playing(t *testing.T, pragma string) (*Folder, *testkit.Connection) {
	t.Helper()
	f := folderWith(t, nil)
	game := testkit.Connect(t, f.at(db))
	game.Do("pragma " + pragma + ";" + testkit.World)
	return f, game
}

func (f *Folder) image(t *testing.T) File {
	t.Helper()
	file, err := f.Read(db, noLimit)
	testkit.Must(t, err)
	return file
}

func wantLevel(t *testing.T, data []byte, level int) {
	t.Helper()
	if got := testkit.Query(t, data, testkit.Levels); got != fmt.Sprint("ok\n", level) {
		t.Fatalf("the database has %.200q, want level %d", got, level)
	}
}

// readsAsSQLiteDoes compares a reading with what SQLite recovers, byte for byte.
func (f *Folder) readsAsSQLiteDoes(t *testing.T) []byte {
	t.Helper()
	file := f.image(t)
	if want := testkit.Recovered(t, f.at(db)); !bytes.Equal(file.Data, want) {
		t.Fatalf("the image of %d bytes differs from SQLite's of %d", len(file.Data), len(want))
	}
	entry, err := f.Stat(db)
	testkit.Must(t, err)
	listed, err := f.List(".")
	testkit.Must(t, err)
	if entry.Stamp != file.Stamp || listed[0].Stamp != file.Stamp {
		t.Fatalf("Read has the stamp %+v, Stat %+v and List %+v", file.Stamp, entry.Stamp, listed[0].Stamp)
	}
	return file.Data
}

func (f *Folder) contents(t *testing.T) files {
	t.Helper()
	entries, err := f.List(".")
	testkit.Must(t, err)
	all := files{}
	for _, e := range entries {
		all[e.Name] = string(testkit.Read(t, f.at(e.Name)))
	}
	return all
}

func TestADatabaseReadsAsItsLastCommit(t *testing.T) {
	for _, mode := range journalModes {
		t.Run(mode, func(t *testing.T) {
			f, game := playing(t, mode)
			game.Do("update world set level = 2; delete from world where id > 900")
			committed := f.readsAsSQLiteDoes(t)
			wantLevel(t, committed, 2)

			game.Do(spill)
			if !sqlitefile.Equivalent(committed, f.readsAsSQLiteDoes(t)) {
				t.Fatal("an open transaction shows")
			}
			game.Die()
			left := f.contents(t)
			wantLevel(t, f.readsAsSQLiteDoes(t), 2)
			f.has(t, left)
		})
	}
}

func TestACheckpointAndACloseChangeNothing(t *testing.T) {
	f, game := playing(t, "journal_mode=wal; pragma wal_autocheckpoint=0")
	if size := len(testkit.Read(t, f.at(db))); size != 4096 {
		t.Fatalf("the new database's own file has %d bytes, so the test shows nothing", size)
	}
	wantLevel(t, f.readsAsSQLiteDoes(t), 1)
	for level, checkpoint := range []string{"passive", "restart", "truncate"} {
		game.Do(fmt.Sprintf("update world set level = %d; delete from world where id %% 7 = %[1]d; vacuum", level))
		before := f.image(t).Data
		game.Do("pragma wal_checkpoint(" + checkpoint + ")")
		if !bytes.Equal(before, f.image(t).Data) {
			t.Fatalf("a %s checkpoint changes the image", checkpoint)
		}
	}
	game.Do("update world set level = 5")
	last := f.image(t).Data
	game.Quit()
	f.has(t, files{db: string(last)})
}

func TestATornLogCountsUpToItsLastWholeCommit(t *testing.T) {
	f, game := playing(t, "journal_mode=wal; pragma wal_autocheckpoint=0")
	game.Do("pragma wal_checkpoint(truncate); update world set level = 2; update world set level = 3")
	game.Die()
	log := testkit.Read(t, f.at(db+logSuffix))
	for at, level := range map[int]int{5: 1, 20: 1, 100: 1, len(log) * 3 / 4: 2, len(log) - 1: 2} {
		flipped := bytes.Clone(log)
		flipped[at] ^= 1
		for _, torn := range [][]byte{log[:at], flipped} {
			f.put(t, db+logSuffix, string(torn))
			wantLevel(t, f.image(t).Data, level)
		}
	}
}

func TestADatabaseIsLimitedByItsImage(t *testing.T) {
	for _, mode := range []string{"journal_mode=delete", "journal_mode=wal; pragma wal_autocheckpoint=0"} {
		f, game := playing(t, mode)
		size := int64(len(f.image(t).Data))
		game.Do(spill)
		if _, err := f.Read(db, size+1); err != nil {
			t.Errorf("%s: an open transaction counts against the limit: %v", mode, err)
		}
		if _, err := f.Read(db, size-1); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%s: past the limit, the error is %v", mode, err)
		}
	}
}

func TestReadingWhileTheGameCommits(t *testing.T) {
	for _, mode := range []string{
		"journal_mode=delete", "journal_mode=persist", "locking_mode=exclusive", "journal_mode=wal",
		"journal_mode=wal; pragma wal_autocheckpoint=20; pragma journal_size_limit=0",
	} {
		t.Run(mode, func(t *testing.T) {
			const commits = 400
			const countLevels = "attach '%s' as c; select count(distinct level) from c.world; detach c;\n"
			f, game := playing(t, "synchronous=off; pragma "+mode)
			game.Do("delete from world where id > 200; vacuum")
			game.Start(strings.Repeat("update world set level = level + 1;\n", commits))
			seen := map[string]bool{}
			script, copies := "", t.TempDir()
			// The game stops at its first error, and so would never reach its last level if a reading got in its way.
			lastRow := []byte{0x8f, 0x5c, (commits + 1) >> 8, (commits + 1) & 0xff} // The end of a header, and a level.
			for deadline := time.Now().Add(time.Minute); ; {
				if time.Now().After(deadline) {
					t.Fatal("the game's last commit never shows")
				}
				file, err := f.Read(db, noLimit)
				if errors.Is(err, ErrLocked) {
					continue
				}
				testkit.Must(t, err)
				if !seen[string(file.Data)] {
					seen[string(file.Data)] = true
					name := filepath.Join(copies, fmt.Sprint(len(seen)))
					testkit.Must(t, os.WriteFile(name, file.Data, 0o644))
					script += fmt.Sprintf(countLevels, name)
				}
				if bytes.Count(file.Data, lastRow) >= 200 {
					break
				}
			}
			game.Quit()
			for line := range strings.Lines(testkit.SQL(t, ":memory:", script)) {
				if strings.TrimSpace(line) != "1" {
					t.Fatalf("one of %d images has rows of %s transactions", len(seen), line)
				}
			}
		})
	}
}

func TestAJournalOfSeveralDatabasesGoesByItsSuperJournal(t *testing.T) {
	f, game := playing(t, "journal_mode=delete")
	game.Do(spill)
	game.Die()
	super := f.at(db + "-mj0123459AB")
	var sum uint32
	for _, c := range []byte(super) {
		sum += uint32(c)
	}
	bigEndian := func(n uint32) string { return string([]byte{byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n)}) }
	journal := string(testkit.Read(t, f.at(db+rollbackSuffix)))
	trailer := bigEndian(sqlitefile.LockOffset/4096+1) + super + bigEndian(uint32(len(super))) + bigEndian(sum)
	f.put(t, db+rollbackSuffix, journal+trailer+journal[:8])
	if !bytes.Equal(f.image(t).Data, testkit.Read(t, f.at(db))) {
		t.Error("a transaction that has committed is rolled back")
	}
	testkit.Must(t, os.WriteFile(super, []byte("x"), 0o644))
	wantLevel(t, f.image(t).Data, 1)
}

func TestATransactionWithNoJournalIsNoticed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not tell of locks")
	}
	f, game := playing(t, "journal_mode=memory")
	game.Do(spill)
	if !f.image(t).Unjournaled {
		t.Error("a spilled transaction is not noticed")
	}
	game.Do("commit")
	if f.image(t).Unjournaled {
		t.Error("it is still noticed after its commit")
	}
}
