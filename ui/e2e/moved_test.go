//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const movedLine = `\Asavescope: .* was moved to .*, and keeps its node, peers and history.*\n\z`

// forget leaves the states as the first release wrote them.
const forget = "rm home/nodes/*/folder.json home/nodes.lock; "

func TestAMovedFolderKeepsItsNode(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, dir string }{
		"renamed":            {"mv games/saves games/new", "games/new"},
		"parent renamed":     {"mv games play", "play/saves"},
		"far on its disk":    {"mkdir -p x/y/z; mv games/saves x/y/z/new", "x/y/z/new"},
		"empty one in place": {"mv games/saves games/new; mkdir games/saves", "games/new"},
		"save in its place":  {"cd games; mv saves new; mkdir saves; echo 1 >saves/slot1.sav", "games/new"},
		"twice":              {"mv games/saves one; savescope id one; mv one $FAR/two", "$FAR/two"},
		"back":               {"mv games/saves one; savescope id one; mv one games/saves", "games/saves"},
		"swapped":            {"cd games; savescope id other; mv saves x; mv other saves; mv x other", "games/other"},
		"link, old path":     {"mv games/saves $FAR; ln -s $FAR/saves games/saves", "games/saves"},
		"link, new path":     {"mv games/saves $FAR; ln -s $FAR/saves games/saves", "$FAR/saves"},
		"link for parent":    {"mv games $FAR; ln -s $FAR/games games", "$FAR/games/saves"},
		"link, one kept":     {"cd games; cp -r saves $FAR; mv saves old; ln -s $FAR/saves saves", "games/saves"},
		"other disk":         {"mv games/saves $FAR/new", "$FAR/new"},
		"times lost":         {"cp -r games/saves $FAR/new; rm -r games/saves", "$FAR/new"},
		"saved since":        {"mv games/saves $FAR/new; echo 2 >$FAR/new/slot1.sav", "$FAR/new"},
	} {
		for state, prelude := range map[string]string{"": "", ", first release": forget} {
			t.Run(name+state, func(t *testing.T) {
				m := newMover(t)
				id := m.watched()
				m.sh(prelude + c.script)
				must(t, matches(m.hasID(c.dir, id, true), movedLine))
				versions, said := m.sh("savescope history " + c.dir + "/slot2.sav")
				must(t, errors.Join(matches(versions, `@1 `), matches(said, `\A\z`)))
			})
		}
	}
}

func TestEveryKindOfCommandFindsAMovedFolder(t *testing.T) {
	m := newMover(t)
	m.watched()
	m.sh("savescope config games/saves mode collect; mv games/saves d")
	for _, c := range [][2]string{
		{"status d", `mode collect`},
		{"config d mode", `collect`},
		{"history d/slot1.sav", `@1 `},
		{"inspect d/slot2.sav@1", `day`},
		{"snapshot d/slot1.sav", `slot1`},
		{"run d -- savescope status d", `running, mode collect`},
	} {
		m.sh("mkdir -p " + c[0][:3] + "; mv d " + c[0][:3])
		out, said := m.sh("cd " + c[0][:3] + "; savescope " + c[0] + "; mv d ..")
		must(t, errors.Join(matches(out, c[1]), matches(said, ` was moved to `)))
	}
	m.sh("savescope id d; mv d renamed")
	screen := onTerminal(t, m.world)
	screen.shows(`recent.*renamed`)
	screen.press("\r")
	screen.shows(`No testers|slot1\.sav`)
	screen.press("q")
	screen.exits(0)
	must(t, matches(screen.written(), ` was moved to `))
}

func TestWhatWasNotMovedGetsANewNodeInSilence(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"copy":                  "cp -a games/saves new",
		"copy of a renamed one": "cp -a games/saves new; mv games/saves games/kept",
		"copy, parent renamed":  "cp -a games/saves new; mv games play",
		"same settings":         "mkdir new; cp -a games/saves/settings.json new; rm -r games/saves",
		"another game":          "mkdir new; cp -a games/saves/settings.json new; echo 1 >new/a.sav; rm -r games/saves",
		"empty":                 "savescope id games/other; rm -r games/*; mkdir new",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMover(t)
			id := m.watched()
			m.sh(script)
			before := fingerprint(t, m.path("home/nodes"))[1:]
			must(t, matches(m.hasID("new", id, false), `\A\z`))
			after := fingerprint(t, m.path("home/nodes"))
			if slices.ContainsFunc(before, func(line string) bool { return !slices.Contains(after, line) }) {
				t.Errorf("the earlier nodes changed from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestSavesInsideAWatchedFolderAreNoMove(t *testing.T) {
	m := newMover(t)
	m.watched()
	studio, _ := m.sh("mkdir studio; savescope id studio; cp -a games/saves studio/deck; rm -r games/saves")
	status, _ := m.sh("savescope status studio/deck/slot1.sav")
	must(t, matches(status, studio))
}

func TestAnUnsureMoveIsToldAndCanBeSettledLater(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"unmounted":                "cp -a games/saves new; mv games $FAR; mkdir games",
		"unmounted, first release": forget + "cp -a games/saves new; mv games $FAR; mkdir games",
		"a slot is absent":         "cp -a games/saves new; rm -r games/saves new/slot2.sav",
		"every save differs":       "mkdir new; echo 1 >new/slot1.sav; echo 2 >new/slot2.sav; rm -r games/saves",
		"only the files moved":     "mkdir new; mv games/saves/* new",
		"linked after first use": "cd games; cp -a saves ../new; savescope id ../new; rm -r saves; " +
			"ln -s ../new saves",
		"replaced by a backup": "mv games/saves new; cp -a new games/saves; savescope id games/saves",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMover(t)
			id := m.watched()
			m.sh(script)
			command := m.advice(m.hasID("new", id, false))
			out, said := m.sh("savescope run new -- echo played")
			if out != "played" || m.advice(said) != command {
				t.Fatalf("run printed %q, and said %q", out, said)
			}
			_, said = m.sh(command)
			must(t, matches(said, movedLine))
			must(t, matches(m.hasID("new", id, true), `\A\z`))
		})
	}
}

func TestANodeThatWasSetAsideCanBeBroughtBack(t *testing.T) {
	m := newMover(t)
	first := m.watched()
	second, _ := m.sh("savescope id games/other")
	must(t, m.serve("games/other"))
	_, said := m.sh("! savescope moved games/saves games/other")
	must(t, errors.Join(matches(said, `a node is running on .*; stop it`), m.stop("games/other")))
	_, said = m.sh("savescope moved games/saves games/other")
	m.hasID("games/other", first, true)
	m.hasID("games/saves", first, false)
	m.sh("mkdir third; savescope moved " + captured(`is kept in (\S+)`, said)[0] + " third")
	m.hasID("third", second, true)
}

func TestADoubtEnds(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"when it is declined":   "savescope moved --no new",
		"when the disk is back": "rmdir games; mv x/y/z/games games",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMover(t)
			id := m.watched()
			_, said := m.sh("cp -a games/saves new; mkdir -p x/y/z; mv games x/y/z; mkdir games; " +
				"! savescope status new")
			must(t, matches(said, `\A.* not in a watched folder; .* not mounted; .*savescope moved .*\n\z`))
			m.advice(m.hasID("new", id, false))
			m.sh(script)
			must(t, matches(m.hasID("new", id, false), `\A\z`))
		})
	}
}

func TestTwoNodesWithTheSameSavesAreNotGuessedBetween(t *testing.T) {
	m := newMover(t)
	id := m.watched()
	m.sh("cp -a games/saves games/twin; savescope snapshot games/twin; mv games/saves $FAR; rm -r games/twin")
	must(t, matches(m.hasID("$FAR/saves", id, false), `moved \S+/games/saves .*moved \S+/games/twin `))
}

func TestAnUnsureMoveIsAskedAboutOnATerminal(t *testing.T) {
	t.Parallel()
	for answer, kept := range map[string]bool{"y": true, "n": false} {
		t.Run(answer, func(t *testing.T) {
			m := newMover(t)
			id := m.watched()
			m.sh("mv games $FAR; mv $FAR/games/saves new")
			interrupted := onTerminal(t, m.world, "serve", "new")
			interrupted.shows(`\[y/N\]`)
			interrupted.press("\x03")
			interrupted.exits(exitFailed)
			onTerminal(t, m.world, "run", "new", "--mode", "wrong", "--", "true").exits(0)
			asked := onTerminal(t, m.world, "id", "new")
			asked.shows(`\[y/N\]`)
			asked.press(answer + "\n")
			asked.exits(0)
			must(t, matches(m.hasID("new", id, kept), `\A\z`))
		})
	}
}

func TestANewFolderAtTheOldPathIsUsedFirst(t *testing.T) {
	t.Parallel()
	for name, fill := range map[string]string{
		"empty":        "",
		"another game": "cp games/new/settings.json games/saves; echo 1 >games/saves/other.sav",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMover(t)
			id := m.watched()
			m.sh("mv games/saves games/new; mkdir games/saves; " + fill)
			must(t, matches(m.hasID("games/saves", id, false), movedLine))
			m.hasID("games/new", id, true)

			// When the folder comes back, the node that was made meanwhile gives way.
			m.sh("rm -r games/saves; mv games/new games/saves")
			m.hasID("games/saves", id, true)
		})
	}
	t.Run("and the moved one is far away", func(t *testing.T) {
		m := newMover(t)
		id := m.watched()
		m.sh("mkdir -p x/y/z; mv games/saves x/y/z/new; mkdir games/saves")
		must(t, matches(m.hasID("games/saves", id, true), `is a new folder with none of its node's saves`))
		must(t, matches(m.hasID("x/y/z/new", id, true), movedLine))
		m.hasID("games/saves", id, false)
	})
}

func TestSavesMadeAfterAMoveSyncOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, dir string }{
		"renamed":    {"mv b new", "new"},
		"link":       {"mv b $FAR/new; ln -s $FAR/new b", "b"},
		"link, copy": {"cp -r b $FAR/new; rm -r b; ln -s $FAR/new b", "$FAR/new"},
		"other disk": {"mv b $FAR/new", "$FAR/new"},
	} {
		for _, running := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", running ", running), func(t *testing.T) {
				m := newMover(t)
				m.synced()
				if !running {
					must(t, m.stop("b"))
				}
				m.sh(c.script + `; printf '{"day":3}' >` + c.dir + "/one.sav")
				dir := strings.Replace(c.dir, "$FAR", m.far, 1)
				if !running {
					must(t, m.start("b", "serve", dir))
				} else if dir != "b" { // a link is followed with no command at all
					status, _ := m.sh("savescope status " + dir)
					must(t, matches(status, `(?s)folder +\S+/new\n.*b, running`))
				}
				must(t, awaitContent(m.path("a/one.sav"), `{"day":3}`))
				must(t, save(m.path("a/two.sav"), `{"day":8}`))
				must(t, m.awaitStatus(dir+"/two.sav", "slots.0.version", "2"))
				m.sh(`printf '{"day":4}' >` + c.dir + "/one.sav")
				must(t, awaitContent(m.path("a/one.sav"), `{"day":4}`))
			})
		}
	}
}

func TestAnEarlyCopyCannotUndoLaterSaves(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"with its times": "cp -a early $FAR/new",
		"with new times": "cp -r early $FAR/new",
		"played on":      `printf '{"day":11}' >early/one.sav; ln -s $PWD/early $FAR/new`,
	} {
		t.Run(name, func(t *testing.T) {
			m := newMover(t)
			m.synced()
			must(t, m.stop("b"))
			m.sh(script + "; rm -r b; ln -s $FAR/new b")
			must(t, errors.Join(m.serve("b"), m.awaitStatus("a/one.sav", "slots.0.state", `"conflict"`)))
			must(t, awaitContent(m.path("a/one.sav"), `{"day":2}`))
		})
	}
}

func TestARunningNodeLeavesAnotherGamesFolderAlone(t *testing.T) {
	m := newMover(t)
	m.synced()
	m.sh("mkdir next; echo 1 >next/other.sav; mv b new; mv next b")
	must(t, awaitMatch(m.path("b.log"), `it was moved to \S+/new, and another is in its place`))
	_, said := m.sh("! savescope serve new")
	must(t, matches(said, `another node is running on \S+/new`))
	must(t, errors.Join(save(m.path("new/one.sav"), `{"day":3}`), awaitContent(m.path("a/one.sav"), `{"day":3}`)))
	m.sh("test ! -e a/other.sav")
}

func TestARunningNodeFollowsPastAnEmptyFolder(t *testing.T) {
	m := newMover(t)
	m.synced()
	status, _ := m.sh("mv b new; mkdir b; savescope status new")
	must(t, matches(status, `b, running`))
	must(t, errors.Join(save(m.path("new/one.sav"), `{"day":3}`), awaitContent(m.path("a/one.sav"), `{"day":3}`)))
}

func TestOnlyOneOfManyProcessesAdopts(t *testing.T) {
	m := newMover(t)
	id := m.watched()
	m.sh("cp -a games/saves $FAR/one; mv games/saves $FAR/two")
	ids, errs := make([]string, 8), make([]error, 8)
	var racing sync.WaitGroup
	for i := range ids {
		racing.Go(func() { ids[i], errs[i] = m.output("id", filepath.Join(m.far, []string{"one", "two"}[i%2])) })
	}
	racing.Wait()
	must(t, errors.Join(errs...))
	if (ids[0] == id) == (ids[1] == id) || !slices.Equal(ids, slices.Repeat(ids[:2], 4)) {
		t.Errorf("the two folders got %q; the node's id is %s", ids, id)
	}
}

func TestAMoveThatWasCutShortIsFinished(t *testing.T) {
	m := newMover(t)
	id := m.watched()
	// A directory under the name of the temporary file stops the move between its two writes.
	m.sh(`mv games/saves $FAR; state=$(echo home/nodes/*); mkdir -p $state/folder.new/x
		if savescope id $FAR/saves; then exit 1; fi
		grep sources $state/folder.json; grep games/saves $state/folder
		rm -r $state/folder.new; echo /half >$state/folder.new`)
	must(t, matches(m.hasID("$FAR/saves", id, true), movedLine))
}

func TestANewerReleasesStateIsNotMoved(t *testing.T) {
	t.Parallel()
	for file, renew := range newerFiles {
		t.Run(file, func(t *testing.T) {
			m := newMover(t)
			m.watched()
			state, err := m.stateOf("games/saves")
			must(t, errors.Join(err, renew(filepath.Join(state, file))))
			before := fingerprint(t, state)
			command := "! savescope id games/new"
			if file == "folder.json" { // nothing then ties the folder to that state, so it may not be refused
				command = "savescope id games/new"
			}
			_, said := m.sh("mv games/saves games/new; " + command)
			must(t, matches(said, `upgrade`))
			m.sh("savescope id games/other")
			if after := fingerprint(t, state); !slices.Equal(after, before) {
				t.Errorf("the state changed from\n%s\nto\n%s", before, after)
			}
		})
	}
}
