//go:build unix

package e2e

import (
	"errors"
	"os/exec"
	"strings"
	"testing"
)

// huntTheDemosBug follows the README's bug hunt. The version numbers that it names must be the demo's real ones.
func huntTheDemosBug(t *testing.T, r *reader) {
	const hunt = "Hunt a bug in a playtest"
	w := machine(t)
	r.run(hunt, w, `\A\z`)
	must(t, awaitMatch(w.path("story.txt"), `first match is slot1\.sav@17,`))

	// Each command has a shell of its own, so what these two lines do is kept for all that follow.
	settings, err := shell(w, r.next(hunt)+" && "+r.next(hunt)+" && pwd && env | grep ^SAVESCOPE_").Output()
	must(t, err)
	lines := strings.Split(strings.TrimSpace(string(settings)), "\n")
	w.dir, w.env = lines[0], append(w.env, lines[1:]...)

	r.run(hunt, w, `slot1\.sav.* variables\.gold = -\d+`)
	r.run(hunt, w, `(?s)slot1\.sav.*Docks.* -\d+.*slot2\.sav.*Foundry.* \d+`)
	r.run(hunt, w, `slot1\.sav@17 .* variables\.gold = -\d+`)
	r.run(hunt, w, `@17 .* -\d+ .*20`)
	r.run(hunt, w, `(?s)variables\.arrows +0 → 20.*variables\.gold +\d+ → -\d+`)
	out, err := shell(w, r.next(hunt)).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 {
		t.Fatalf("check ended with %v: %s", err, out)
	}
	must(t, matches(string(out), `variables\.gold is -\d+`))
	r.run(hunt, w, `first bad.*@17\b`)
	r.run(hunt, w, ``) // The next line asks the bundle.
	fromBundle, err := w.output("find", "../bug.zip", "--where", "variables.gold < 0", "--first")
	must(t, errors.Join(err, matches(fromBundle, `slot1\.sav@17 `)))
	r.run(hunt, w, `@16`)
	_, err = w.output("check", "slot1.sav", "--rule", "variables.gold >= 0")
	must(t, err)

	screen := r.onScreen(hunt, w, `slot1\.sav`)
	screen.press("fvariables.gold < 0\r")
	screen.shows(`3 matches in \d+ versions`)
	screen.quit()
}
