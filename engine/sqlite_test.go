package engine

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

const (
	gameDB = "game.db"
	// spillsOver leaves a transaction open that has written over pages in use and free ones.
	spillsOver = `begin; update world set level = 9;
		insert into world select value, 9, randomblob(1000) from generate_series(5000, 5600)`
)

// plays opens the machine's database in a game. The node is given no events, unless a test passes them on.
func (m *machine) plays(journalMode string) *testkit.Connection {
	game := testkit.Connect(m.t, m.path(gameDB))
	game.Do("pragma cache_size=5; pragma journal_mode=" + journalMode)
	return game
}

// startsWorld makes a database at level 1 that has free pages, and waits until it has travelled.
func (m *machine) startsWorld(journalMode string) *testkit.Connection {
	game := m.plays(journalMode)
	game.Do("pragma secure_delete=off;" + testkit.World + "; delete from world where id > 900")
	m.hint(gameDB)
	pass(time.Second)
	return game
}

// commits runs statements, and gives the one event that every commit causes.
func (m *machine) commits(game *testkit.Connection, sql string) {
	m.t.Helper()
	game.Do(sql)
	if _, err := os.Stat(m.path(gameDB + "-wal")); err == nil {
		m.hint(gameDB + "-wal")
	} else {
		m.hint(gameDB + "-journal")
	}
}

func (m *machine) isAtLevel(level int) {
	m.t.Helper()
	got := testkit.Query(m.t, testkit.Recovered(m.t, m.path(gameDB)), testkit.Levels)
	equal(m.t, m.id+"'s database", got, fmt.Sprint("ok\n", level))
}

// levels returns the level of each version, all of which must be sound.
func (m *machine) levels() (levels string) {
	m.t.Helper()
	for _, v := range must(m.History(gameDB))(m.t).Versions {
		data := must(m.Content(api.Source{Slot: gameDB, Version: strconv.Itoa(v.Version)}))(m.t)
		var level int
		must(fmt.Sscanf(testkit.Query(m.t, data, testkit.Levels)+".", "ok\n%d.", &level))(m.t)
		levels += strconv.Itoa(level)
	}
	return levels
}

func forJournalModes(t *testing.T, story func(t *testing.T, w *world, mode string)) {
	for _, mode := range []string{"delete", "persist", "wal", "wal; pragma locking_mode=exclusive"} {
		t.Run(mode, func(t *testing.T) { inBubble(t, func(t *testing.T, w *world) { story(t, w, mode) }) })
	}
}

func TestEachCommitIsAVersionAndNothingElseIs(t *testing.T) {
	forJournalModes(t, func(t *testing.T, w *world, mode string) {
		a, b := w.pair()
		game := a.startsWorld(mode)
		for _, sql := range []string{
			"update world set level = 2", spillsOver, "rollback", "pragma wal_checkpoint(truncate)",
			"update world set level = 3", spillsOver,
		} {
			a.commits(game, sql)
			pass(time.Second)
			a.is(gameDB, api.Synced)
		}
		a.stop() // so that no version is in memory
		game.Die()
		a.start(trusts("b"))
		pass(rescanTime)
		equal(t, "the findings", len(must(a.Verify(api.VerifyRequest{}))(t).Findings), 0)
		testkit.SQL(t, a.path(gameDB), testkit.Levels)
		pass(2 * rescanTime)
		equal(t, "the history", a.levels(), "123")
		b.isAtLevel(3)
		b.lists(gameDB, gameDB+".bak")
		equal(t, "the size", a.is(gameDB, api.Synced).Size, b.is(gameDB, api.Synced).Size)
	})
}

func TestACommitToTheLogAloneIsFoundWithNoEvent(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		game := a.startsWorld("wal; pragma wal_autocheckpoint=0")
		game.Do("update world set level = 2")
		pass(rescanTime)
		equal(t, "after a rescan, the history", a.levels(), "12")
		a.stop()
		game.Do("update world set level = 3")
		a.start()
		pass(time.Second)
		equal(t, "after a restart, the history", a.levels(), "123")
	})
}

func TestAGameThatNeverStopsCommittingGetsAFewVersions(t *testing.T) {
	forJournalModes(t, func(t *testing.T, w *world, mode string) {
		const frame = 50 * time.Millisecond
		a := w.alone()
		game := a.startsWorld(mode + "; pragma synchronous=off")
		for range (2*whole.DatabasePace + time.Second) / frame {
			a.commits(game, "update world set state = randomblob(1000) where id = 1")
			pass(frame)
		}
		equal(t, "the history", a.levels(), "111")
	})
}

func TestAPeersDatabaseWaitsForTheGameToClose(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS does not tell of an idle connection")
	}
	forJournalModes(t, func(t *testing.T, w *world, mode string) {
		a, b := w.pair()
		first := a.startsWorld(mode)
		idle := b.plays(mode)
		idle.Do(testkit.Levels)
		a.commits(first, "update world set level = 2")
		pass(2 * rescanTime)
		b.isAtLevel(1)
		says(t, b.is(gameDB, api.Syncing).Detail, "waits for the game to close")
		idle.Die()
		pass(2 * rescanTime)
		b.is(gameDB, api.Synced)
		b.lists(gameDB, gameDB+".bak")
		b.isAtLevel(2)
	})
}

func TestRestoringAfterACrashKeepsWhatWasCommitted(t *testing.T) {
	forJournalModes(t, func(t *testing.T, w *world, mode string) {
		a := w.alone()
		game := a.startsWorld(mode)
		a.stop()
		game.Do("update world set level = 2;" + spillsOver)
		game.Die()
		a.start()
		pass(time.Second)
		if _, err := os.Stat(a.path(gameDB + "-wal")); err == nil {
			_, err := a.Restore(api.RestoreRequest{From: api.Source{Slot: gameDB, Companion: "-wal"}})
			fails(t, err, "is no save")
		}
		must(a.Restore(api.RestoreRequest{From: api.Source{Slot: gameDB, Version: "1"}}))(t)
		a.lists(gameDB, gameDB+".bak")
		a.isAtLevel(1)
		equal(t, "the history", a.levels(), "121")
		equal(t, ".bak", testkit.SQL(t, a.path(gameDB+".bak"), testkit.Levels), "ok\n2")
	})
}

func TestAVacuumIsNoDamageAndACutIs(t *testing.T) {
	forJournalModes(t, func(t *testing.T, w *world, mode string) {
		a, b := w.pair()
		game := a.startsWorld(mode)
		a.commits(game, "delete from world where id > 20; update world set level = 2; vacuum")
		pass(time.Second)
		b.isAtLevel(2)
		game.Quit()
		testkit.Must(t, os.Truncate(a.path(gameDB), 3*4096))
		a.hint(gameDB)
		pass(whole.DamageQuiet + time.Second)
		says(t, a.is(gameDB, api.Damaged).Detail, "sqlite ends early")
		b.isAtLevel(2)
	})
}

func TestATransactionWithNoJournalIsWaitedFor(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows does not tell of locks")
	}
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		game := a.startsWorld("memory")
		game.Do(spillsOver)
		a.hint(gameDB)
		pass(whole.NeverQuiet + time.Second)
		says(t, a.is(gameDB, api.Writing).Detail, "keeps no journal")
		game.Do("commit")
		pass(time.Second)
		equal(t, "the history", a.levels(), "19")
	})
}

func TestADatabaseInASetTravelsWithItAndLosesItsOldLog(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("sets", `["*"]`))
		a.write("header.json", `{"level":1}`)
		game := a.startsWorld("wal")
		pass(rescanTime)
		crashed := b.plays("wal")
		b.commits(crashed, spillsOver)
		crashed.Die()
		pass(rescanTime)
		a.commits(game, "update world set level = 2")
		a.write("header.json", `{"level":2}`)
		pass(2 * rescanTime)
		b.holds("header.json", `{"level":2}`)
		b.isAtLevel(2)
		b.lists(gameDB, gameDB+".bak", "header.json", "header.json.bak")
		equal(t, "the history", b.levels(), "12")
	})
}
