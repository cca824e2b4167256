//go:build linux

package e2e

import (
	"strings"
	"testing"
)

// A game dies with a commit only in its -wal, or with half a transaction in the file and its -journal.
func TestSetKeepsWhatADatabaseHasCommitted(t *testing.T) {
	for _, place := range []string{"loose", "watched"} {
		for _, journalMode := range []string{"wal", "delete"} {
			t.Run(place+"/"+journalMode, func(t *testing.T) {
				needs(t, "sqlite3")
				t.Parallel()
				p := players{newWorld(t), t}
				p.saves("a/other", level1)
				game := p.openDatabase("a/game.db")
				game.does("pragma journal_mode=" + journalMode + "; pragma cache_size=5; pragma wal_autocheckpoint=0;" +
					"create table world as select 1 as level, randomblob(1000) as state from generate_series(1, 200);" +
					"create table player(id integer primary key, gold); insert into player values (1, 10)")
				if place == "watched" {
					must(t, p.serve("a"))
				}
				game.does("update world set level = 2; update player set gold = 11; begin; update world set level = 9")

				set := []string{"set", "a/game.db", "player[id=1].gold", "999"}
				if _, err := p.output(set...); err == nil || !strings.Contains(err.Error(), "game") {
					t.Fatalf("while the game has it open, set gives %v", err)
				}
				game.dies()
				_, err := p.output(set...)
				must(t, err)
				p.hasNoJournals("a")

				const state = "pragma integrity_check; select group_concat(distinct level) from world;" +
					"select gold from player; pragma journal_mode"
				for name, gold := range map[string]string{"a/game.db": "999", "a/game.db.bak": "11"} {
					if got, want := p.shell("sqlite3", name, state), "ok\n2\n"+gold+"\n"+journalMode; got != want {
						t.Errorf("%s has %q, want %q", name, got, want)
					}
				}
			})
		}
	}
}
