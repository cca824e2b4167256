//go:build unix

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"savescope/engine/api"
	"savescope/engine/envelope"
)

// playtestMachines is the machines of a playtest, and the network between them.
type playtestMachines struct {
	studio   *world
	testers  [3]*world
	address  string // at which testers reach the studio
	cutOff   func() // the second tester
	restored func()
	move     func() // the first tester, to another address
}

// tester plays in the folder "saves" of a machine of its own.
type tester struct {
	*world
	t     *testing.T
	name  string
	mark  string   // is in each of its saves and in one slot's name, and in no one else's
	saved []string // what slot1.sav has held
}

func (p *tester) next() string {
	p.saved = append(p.saved, fmt.Sprintf(`{"player":%q,"step":%d}`, p.mark, len(p.saved)))
	return p.saved[len(p.saved)-1]
}

// play saves, and each time waits only for the tester's own node.
func (p *tester) play(saves int) {
	p.t.Helper()
	for range saves {
		content := p.next()
		must(p.t, save(p.path("saves/slot1.sav"), content))
		must(p.t, p.awaitStatus("saves/slot1.sav", "slots.0.sha256",
			fmt.Sprintf(`"%s"`, envelope.Sum([]byte(content)))))
	}
}

// crashingGame saves, waits until that is recorded, and is killed half way through its next save.
const crashingGame = `printf %s "$1" >saves/slot1.sav; savescope snapshot saves >/dev/null; ` +
	`printf %s "$2" >saves/slot1.sav; kill -9 $$`

func (p *tester) crash(token string) {
	p.t.Helper()
	whole, half := p.next(), p.next()
	half = half[:len(half)/2]
	p.saved[len(p.saved)-1] = half
	out, err := p.command("run", "saves", "--join", token, "--name", p.name, "--flush-timeout", "1m", "--", "sh", "-c",
		crashingGame, "game", whole, half).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 137 {
		p.t.Fatalf("run ended with %v, want the killed game's 137:\n%s", err, out)
	}
	must(p.t, matches(string(out), `slot1.sav did not get through \(damaged`))
}

func reportOf[T any](w *world, args ...string) (report T, err error) {
	out, err := w.output(append(args, "--json")...)
	if err == nil {
		err = json.Unmarshal([]byte(out), &report)
	}
	return report, err
}

// runPlaytest has three testers join by one invite. Two give the same name, one plays offline and one's game dies
// mid-save.
func runPlaytest(t *testing.T, v playtestMachines) {
	must(t, v.studio.serve("playtest", "--name", "studio", "--mode", "collect", "--listen", v.address+":0"))
	token, err := v.studio.output("invite", "playtest", "--uses", "3")
	must(t, err)
	var testers []*tester
	for i, name := range []string{"Samantha", "Samantha", "Quincy"} {
		p := &tester{world: v.testers[i], t: t, name: name, mark: []string{"aardvark", "bluebird", "chipmunk"}[i]}
		must(t, errors.Join(save(p.path("saves/slot1.sav"), p.next()),
			save(p.path("saves/profiles/"+p.mark+".sav"), "{}")))
		testers = append(testers, p)
	}
	steady, offline, crashing := testers[0], testers[1], testers[2]
	for _, p := range testers[:2] {
		must(t, p.serve("saves", "--join", token, "--name", p.name))
		p.play(2)
		must(t, p.awaitStatus("saves/slot1.sav", "slots.0.state", `"synced"`))
	}
	v.move()
	steady.play(2)

	v.cutOff()
	offline.play(2)
	must(t, errors.Join(offline.kill("saves"), offline.serve("saves")))
	offline.play(2)
	must(t, offline.awaitStatus("saves/slot1.sav", "slots.0.state", `"local"`))
	v.restored()

	crashing.crash(token)
	steady.play(1)

	folders := make([]string, len(testers))
	for i, p := range testers {
		folders[i] = p.awaitCollected(v.studio)
	}
	if folders[0] != "Samantha" || !strings.HasPrefix(folders[1], "Samantha-") || folders[2] != "Quincy" {
		t.Errorf("the testers' folders are %q", folders)
	}
	_, err = v.studio.output("verify", "playtest")
	must(t, errors.Join(err, v.studio.close()))
	for _, p := range testers {
		must(t, p.close())
		for i, other := range testers {
			if other != p {
				p.checkHasNothingOf(other, folders[i], v.studio)
			}
		}
	}
}

// awaitCollected requires every version in the collector's history, in order, and the last good one in its slot.
func (p *tester) awaitCollected(studio *world) (folder string) {
	id, err := p.id("saves")
	must(p.t, err)
	status, err := reportOf[api.Status](studio, "status", "playtest")
	must(p.t, err)
	peer, err := status.Peer(id)
	must(p.t, err)
	slot := "playtest/" + peer.Folder + "/slot1.sav"
	var want []string
	var lastGood string
	for _, content := range p.saved {
		whole := strings.HasSuffix(content, "}")
		want = append(want, fmt.Sprint(envelope.Sum([]byte(content)).Short(), " ", p.name, " ", !whole))
		if whole {
			lastGood = content
		}
	}
	must(p.t, eventually(func() error {
		history, err := reportOf[api.History](studio, "history", slot)
		var got []string
		for _, v := range history.Versions {
			got = append(got, fmt.Sprint(v.SHA256.Short(), " ", v.Origin, " ", v.Damaged))
		}
		if err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("%s has the hashes, origins and damage %q, want %q", slot, got, want)
		}
		return err
	}))
	must(p.t, errors.Join(awaitContent(studio.path(slot), lastGood),
		awaitContent(studio.path("playtest/"+peer.Folder+"/profiles/"+p.mark+".sav"), "{}")))
	return peer.Folder
}

// checkHasNothingOf searches all that a tester's machine holds. The same search must succeed on the collector's.
func (p *tester) checkHasNothingOf(other *tester, folder string, studio *world) {
	id, err := other.id("saves")
	must(p.t, err)
	traces := []string{other.mark, id, envelope.Sum([]byte(other.saved[0])).String()}
	if folder != p.name {
		traces = append(traces, folder)
	}
	own, collected := everythingIn(p.t, p.dir), everythingIn(p.t, studio.dir)
	for _, trace := range traces {
		if here, there := bytes.Contains(own, []byte(trace)), bytes.Contains(collected, []byte(trace)); here || !there {
			p.t.Errorf("%q, of %s: found on %s's machine %t, and on the collector's %t", trace,
				other.mark, p.mark, here, there)
		}
	}
}

// everythingIn is the names and bytes of every file: saves, settings, history, events and logs.
func everythingIn(t *testing.T, dir string) (all []byte) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		all = append(all, path...)
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		all = append(all, data...)
		return err
	}))
	return all
}

func TestAPlaytestCollectsEveryVersionAndKeepsTestersApart(t *testing.T) {
	t.Parallel()
	studio := newWorld(t)
	runPlaytest(t, playtestMachines{
		studio: studio, testers: [3]*world{newWorld(t), newWorld(t), newWorld(t)}, address: "127.0.0.1",
		cutOff:   func() { must(t, studio.stop("playtest")) },
		restored: func() { must(t, studio.serve("playtest")) },
		move:     func() {},
	})
}
