//go:build linux && amd64

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	keyQuestion = `Press any key to close this window\.$`
	// oddPassword needs AltGr, a dead key, the number pad and a surrogate pair. Its s and q are commands too.
	oddPassword = `@s\é©🎮q`
)

func TestProofATesterAtTheWindowsDesktop(t *testing.T) {
	byProofPass(t, true, true)
	prefix := newWinePrefix(t)
	d := newDesktop(t, prefix)
	t.Run("from a double-click to a join", func(t *testing.T) { joinFromADoubleClick(t, d, prefix) })
	t.Run("dropping", func(t *testing.T) { dropOnTheProgram(t, d) })
	t.Run("keys on the screen", func(t *testing.T) { typeOnTheScreen(t, d) })
	t.Run("keys on the command line", func(t *testing.T) { typeAtAQuestion(t, d) })
	t.Run("an error waits", func(t *testing.T) { failInAWindow(t, d) })
	t.Run("nothing else waits", func(t *testing.T) { endWithoutWaiting(t, d) })
	t.Run("a crash waits", func(t *testing.T) { crashInAWindow(t, d, winePrefix{t, prefix.dir}) })
}

func joinFromADoubleClick(t *testing.T, d desktop, prefix winePrefix) {
	studio := newWorld(t)
	must(t, studio.serve("studio", "--name", "studio", "--listen", "127.0.0.1:0"))
	invite, err := studio.output("invite", "studio")
	must(t, err)
	profiles, err := filepath.Glob(filepath.Join(prefix.dir, "prefix/drive_c/users/*/AppData/LocalLow"))
	if err != nil || len(profiles) != 1 {
		t.Fatalf("the prefix has the profiles %q: %v", profiles, err)
	}
	must(t, save(filepath.Join(profiles[0], "../../Saved Games/Quarry/1.sav"), `{"hp":1}`))
	must(t, save(filepath.Join(profiles[0], "Anvil/Foundry/slot1.sav"), `{"hp":37}`))

	w := d.doubleClick(t)
	w.shows(`Foundry Unity .* Quarry Saved Games`)
	w.paste(invite + "\r").shows(`That is an invite`)
	w.press(enterKey).shows(`Join studio\?.*slot1\.sav`)
	w.paste("y\r").shows(`pasted text was ignored`)
	w.press(escKey).shows(`nothing was changed`)
	w.copy(invite + "\r\n").press(ctrlV).shows(`Join studio\?`)
	w.press(charKey('y')).shows(`joined studio`)
	must(t, awaitContent(studio.path("studio/slot1.sav"), `{"hp":37}`))
	w.press(charKey('q')).closes(0)
}

func dropOnTheProgram(t *testing.T, d desktop) {
	file := d.path("Spielstände 1/dropped.sav")
	must(t, save(file, `{"hp":1}`))
	for _, dropped := range []string{file, filepath.Dir(file), file} { // The file opens alone, with a node or not.
		w := d.doubleClick(t, windowsPath(dropped))
		w.shows(`dropped\.sav +local`)
		w.press(charKey('q')).closes(0)
	}
}

// typeOddPassword also touches keys that type nothing, and takes back a character of several bytes.
func typeOddPassword(w window) window {
	w.press(charKeys(`@s\`)...).press(bareAlt, bareCtrl, bareShift, deadAccent)
	return w.press(charKeys(`é©🎮€`)...).press(backspaceKey, charKey('q'))
}

// packLocked makes a save that oddPassword opens.
func packLocked(t *testing.T, d desktop, name string) {
	linux := newWorld(t).withEnv("SAVESCOPE_PASSWORD=" + oddPassword)
	must(t, errors.Join(save(linux.path("plain"), `{"gold":4711}`), os.MkdirAll(filepath.Dir(d.path(name)), 0o777)))
	_, err := linux.output("pack", "plain", "-o", d.path(name), "--encrypt")
	must(t, err)
}

func typeOnTheScreen(t *testing.T, d desktop) {
	packLocked(t, d, "locked/slot1.sav")
	w := d.doubleClick(t, "locked")
	w.shows(`P password`)
	w.paste("sq\r").shows(`not an invite`)
	w.press(charKey('P')).shows(`password`)
	typeOddPassword(w).shows(` \*{7} `)
	w.press(enterKey).shows(`aes › json`)

	w.press(charKey('L')).shows(`label for`)
	w.paste(`[sq\©€` + "\r").shows(`label for \S+ \[sq\\©€ `)
	w.press(charKey('@')).shows(`label for \S+ \[sq\\©€@ `)
	w.press(enterKey).shows(`labelled`)
	history, err := d.output("history", "locked/slot1.sav", "--json")
	must(t, errors.Join(err, fieldMatches(history, "versions.0.label", `"\[sq\\\\©€@"`)))
	w.press(charKey('q')).closes(0)
}

func typeAtAQuestion(t *testing.T, d desktop) {
	packLocked(t, d, "locked.sav")
	unpack := func(output string) window {
		w := d.doubleClick(t, "unpack", "locked.sav", "-o", output)
		w.shows(`Password.*:$`)
		return w
	}
	typeOddPassword(unpack("typed")).press(enterKey).closes(0)
	must(t, awaitContent(d.path("typed"), `{"gold":4711}`))
	unpack("pasted").paste(oddPassword + "\r").closes(0)
	must(t, awaitContent(d.path("pasted"), `{"gold":4711}`))

	must(t, save(d.path("kept"), "old"))
	w := unpack("kept").paste(oddPassword + "\ry\r")
	w.shows(`\[y/N\]$`) // The rest of the paste has not answered it.
	w.press(enterKey).shows(`nothing was changed.*` + keyQuestion)
	must(t, awaitContent(d.path("kept"), "old"))
}

func failInAWindow(t *testing.T, d desktop) {
	for _, c := range []struct {
		args, says string
		code       int
	}{
		{`Z:\nowhere`, `does not exist`, 1},
		{`status --colour`, `unknown flag`, 2},
		{`run played -- nothing.exe`, `cannot run the game`, 127},
	} {
		w := d.doubleClick(t, strings.Fields(c.args)...)
		w.shows(c.says + `.*` + keyQuestion)
		w.press(charKey('x')).closes(c.code)
	}
}

func endWithoutWaiting(t *testing.T, d desktop) {
	d.doubleClick(t, "run", "played", "--", "cmd", "/c", "exit", "0").closes(0)
	d.doubleClick(t, "run", "played", "--", "cmd", "/c", "exit", "2").closes(2)
	d.open(t, "cmd", "/c", d.exe(), "status", "--colour").closes(2)
	for _, how := range []string{"-hidden", "-no-window", "-no-input"} {
		d.open(t, how, d.exe(), "status", "--colour").closes(2)
	}
}

func crashInAWindow(t *testing.T, d desktop, prefix winePrefix) {
	if !byProofPass(t, false, true) {
		t.Skip("only in the full pass, since it links the program once more")
	}
	crashing := windowsPath(prefix.build("ui/e2e/testdata/crashing", "crashing.exe"))
	must(t, save(d.path("doomed/slot1.sav"), `{"hp":1}`))
	for _, args := range [][]string{{crashing, "serve", "doomed"}, {crashing, "doomed"}} {
		w := d.open(t, args...)
		w.shows(`watching`)
		must(t, save(d.path("crash"), ""))
		w.shows(`panic: the test's own fault.*` + keyQuestion)
		w.press(enterKey).closes(2)
	}
}
