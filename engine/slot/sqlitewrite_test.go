package slot

import (
	"bytes"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"savescope/engine/internal/sqlitefile"
	"savescope/engine/internal/testkit"
)

// crashed returns a folder whose game committed level 2, and died in the transaction after that.
func crashed(t *testing.T, mode string) *Folder {
	t.Helper()
	f, game := playing(t, mode)
	game.Do("update world set level = 2;" + spill)
	game.Die()
	return f
}

// toLevel7 returns the Write that replaces the database with another.
func (f *Folder) toLevel7(t *testing.T) Write {
	t.Helper()
	w := Write{Name: db, Writer: "test", Good: true}
	w.Data = testkit.Database(t, testkit.World+"; update world set level = 7")
	if file, err := f.Read(db, noLimit); !errors.Is(err, os.ErrNotExist) {
		testkit.Must(t, err)
		w.Previous = &file
	}
	return w
}

var crashModes = []string{"journal_mode=persist", "journal_mode=wal; pragma wal_autocheckpoint=0"}

func TestReplacingACrashedDatabase(t *testing.T) {
	for _, mode := range crashModes {
		for _, deletes := range []bool{false, true} {
			f := crashed(t, mode)
			w := f.toLevel7(t)
			w.Delete = deletes
			var stages []Stage
			w.Before = func(s Stage) error { // What a crash here would leave.
				stages = append(stages, s)
				swapped := slices.Contains(stages[:len(stages)-1], StageSwap) && runtime.GOOS != "windows"
				if swapped && !deletes {
					wantLevel(t, testkit.Recovered(t, f.at(db)), 7)
				} else if !swapped && s != StageSyncDir && s != StageBackup {
					wantLevel(t, testkit.Recovered(t, f.at(db)), 2)
				}
				return nil
			}
			result := f.replace(t, w)
			want := files{db + BackupSuffix: string(w.Previous.Data)}
			if !deletes {
				want[db] = string(w.Data)
			}
			f.has(t, want)
			wantLevel(t, w.Previous.Data, 2)
			if result.Displaced != nil || !slices.Contains(stages, StageFold) {
				t.Errorf("%s: the stages are %q; displaced: %t", mode, stages, result.Displaced != nil)
			}
		}
	}
}

func TestAFailedReplaceLeavesTheOldDatabase(t *testing.T) {
	for _, mode := range crashModes {
		for _, stage := range []Stage{StageFold, StageDropJournals, StageSwap} {
			f := crashed(t, mode)
			w := f.toLevel7(t)
			failure := errors.New("the disk fails")
			w.Before = func(s Stage) error {
				if s == stage {
					return failure
				}
				return nil
			}
			if result, err := f.Replace(w); !errors.Is(err, failure) || result.Swapped {
				t.Fatalf("%s, at %s: %+v, %v", mode, stage, result, err)
			}
			if !bytes.Equal(f.readsAsSQLiteDoes(t), w.Previous.Data) {
				t.Errorf("%s, at %s: the database has changed", mode, stage)
			}
		}
	}
}

func TestAnyConnectionKeepsADatabaseFromBeingReplaced(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS does not tell of an idle connection")
	}
	for _, mode := range []string{"delete", "wal"} {
		for _, flags := range [][]string{nil, {"-readonly"}} {
			f, game := playing(t, "journal_mode="+mode)
			game.Quit()
			game = testkit.Connect(t, f.at(db), flags...)
			game.Do(testkit.Levels)
			w := f.toLevel7(t)
			if _, err := f.Replace(w); !errors.Is(err, ErrChanged) || !f.InUse(db, w.Previous.Stamp) {
				t.Fatalf("%s %s: the error is %v", mode, flags, err)
			}
			game.Quit()
			w = f.toLevel7(t)
			f.replace(t, w)
			f.has(t, files{db: string(w.Data), db + BackupSuffix: string(w.Previous.Data)})
		}
	}
}

func TestAGameThatStartsDuringAReplaceKeepsItsCommits(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs an atomic exchange, and leases")
	}
	for _, stage := range []Stage{StageLastLook, StageFold, StageDropJournals, StageSwap} {
		for _, dies := range []bool{false, true} {
			f := crashed(t, "journal_mode=wal")
			w := f.toLevel7(t)
			w.Before = before(stage, func() {
				game := testkit.Connect(t, f.at(db))
				game.Do("update world set level = 3")
				if dies {
					game.Die()
				}
			})
			if result, err := f.Replace(w); err == nil || result.Swapped {
				t.Fatalf("at %s: %+v, %v", stage, result, err)
			}
			wantLevel(t, testkit.Recovered(t, f.at(db)), 3)
		}
	}
}

func TestALogWithNoDatabaseIsSetAside(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs to remove an open file, and leases")
	}
	f, game := playing(t, "journal_mode=wal")
	testkit.Must(t, os.Remove(f.at(db)))
	w := f.toLevel7(t)
	if _, err := f.Replace(w); err == nil || !strings.Contains(err.Error(), "game.db-wal open") {
		t.Fatalf("while the game runs, the error is %v", err)
	}
	game.Die()
	log := testkit.Read(t, f.at(db+logSuffix))
	f.replace(t, w)
	f.has(t, files{db: string(w.Data), "game.db-wal.bak": string(log)})
}

func TestOtherSavesKeepFilesNamedLikeJournals(t *testing.T) {
	f := folderWith(t, files{save: "old", save + "-journal": "quests", save + "-wal": "walls"})
	f.replace(t, f.write(t, save))
	f.has(t, files{save: "new", backup: "old", save + "-journal": "quests", save + "-wal": "walls"})
}

// This one needs no sqlite3 program, so that it also runs under Wine.
func TestAPlainReaderKeepsADatabaseFromBeingReplaced(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS does not tell of a reader")
	}
	const old = sqlitefile.Signature + "old"
	f := folderWith(t, files{db: old, db + logSuffix: "", db + logIndexSuffix: "index"})
	reader, err := os.Open(f.at(db))
	testkit.Must(t, err)
	_, err = f.Replace(f.write(t, db))
	testkit.Must(t, reader.Close())
	if !errors.Is(err, ErrChanged) {
		t.Fatalf("the error is %v", err)
	}
	f.replace(t, f.write(t, db))
	f.has(t, files{db: "new", db + BackupSuffix: old})
}
