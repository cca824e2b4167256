//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"savescope/engine/envelope"
)

// frozenState is a folder and its node's state as the first release left them, so it never changes. A new format gets a
// folder beside it. The node had one peer and a bucket, which stopped answering after each slot's first saves.
const frozenState = "testdata/state1"

// frozenWorld returns a world whose folder "saves" has the frozen state, where the first release would have put it.
func frozenWorld(t *testing.T) *world {
	w := newWorld(t)
	must(t, os.CopyFS(w.path("saves"), os.DirFS(frozenState+"/saves")))
	folder, err := filepath.EvalSymlinks(w.path("saves"))
	must(t, err)
	state := w.path(fmt.Sprintf("home/nodes/saves-%.12s", envelope.Sum([]byte(folder))))
	must(t, errors.Join(os.CopyFS(state, os.DirFS(frozenState+"/state")), save(state+"/folder", folder),
		os.Chmod(state, 0o700), os.Chmod(state+"/key.pem", 0o600)))
	return w
}

func TestAFrozenStateDirectoryStillOpens(t *testing.T) {
	t.Parallel()
	w := frozenWorld(t)
	for _, c := range [][2]string{
		{"id saves", `\AVTZL3V-TUWCM6-WPVUVY-LNISRH-5PFIOI-4C27M3\z`},
		{"config saves ignore", `\*\.png`},
		{"config saves history_budget", `\A2\.0 GiB`},
		{"config saves alert", `turn.*3`},
		{"peers saves", `^deck .* BZEPRT-5HOOZH`},
		{"events saves", `slot1\.sav +@2 recorded, from deck`},
		{
			"status saves",
			`(?s)9 versions.*4 versions to upload.*world\.dat +missing .*uploaded @1.*` +
				`slot1\.sav +local +@5 .*2 to upload.*slot2\.sav +conflict .*on deck`,
		},
		{
			"history saves/slot1.sav",
			`(?s)@2 .*deck +“before the boss”.*@4 .*damaged: JSON ends early.*@5 .*alert: turn is 5`,
		},
		{"verify saves", `9 versions`},
		{"invite saves --cancel", `cancelled 1 invite`},
	} {
		out, err := w.output(strings.Fields(c[0])...)
		if err = errors.Join(err, matches(out, c[1])); err != nil {
			t.Errorf("%s: %v", c[0], err)
		}
	}
	for version, hash := range map[string]string{
		"slot1.sav@1": "229a89", "slot1.sav@2": "19115f", "slot1.sav@3": "0813e3", "slot1.sav@4": "b38903",
		"slot1.sav@5": "ca682b",
		"slot2.sav@2": "03e405", "maps/world.dat@1": "a7e4ba",
	} {
		_, err := w.output("export", "saves/"+version, "-o", hash)
		data, readErr := os.ReadFile(w.path(hash))
		must(t, errors.Join(err, readErr))
		if envelope.Sum(data).Short() != hash {
			t.Errorf("%s comes back with the hash %s, not %s", version, envelope.Sum(data).Short(), hash)
		}
	}
}

func TestANodeCarriesOnFromAFrozenState(t *testing.T) {
	t.Parallel()
	w := frozenWorld(t)
	_, err := w.output("config", "saves", "paused", "true") // so that its port and its bucket are left alone
	must(t, errors.Join(err, w.serve("saves"), save(w.path("saves/slot1.sav"), `{"turn":6}`)))
	must(t, errors.Join(w.awaitStatus("saves/slot1.sav", "slots.0.version", "6"),
		w.awaitStatus("saves/slot1.sav", "slots.0.upload.waiting", "3")))
	_, err = w.output("resolve", "saves/slot2.sav", "--keep", "deck", "--yes")
	must(t, err)
	must(t, awaitContent(w.path("saves/slot2.sav"), `{"hp":3}`))
}
