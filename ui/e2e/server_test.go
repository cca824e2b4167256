//go:build unix

package e2e

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// unit is the text of the systemd unit in docs/server.md.
type unit string

func documentedUnit(t *testing.T) unit {
	for _, block := range fence.FindAllStringSubmatch(readPage(t, "docs/server.md"), -1) {
		if block[1] == "ini" {
			return unit(block[2])
		}
	}
	t.Fatal("docs/server.md has no unit")
	return ""
}

func (u unit) values(key string) []string { return captured(`(?m)^`+key+`=(.*)`, string(u)) }

// start does what systemd.exec(5) says that systemd does for the unit, on a machine whose root is a world.
// local turns the machine's paths into the world's.
func (u unit) start(t *testing.T, box *world, login []string, local *strings.Replacer) {
	env, mode := slices.Clone(login), uint64(0o755)
	for _, text := range u.values("StateDirectoryMode") {
		var err error
		mode, err = strconv.ParseUint(text, 8, 32)
		must(t, err)
	}
	for _, name := range u.values("StateDirectory") {
		dir := local.Replace("/var/lib/" + name)
		must(t, os.Mkdir(dir, fs.FileMode(mode)))
		env = append(env, "STATE_DIRECTORY="+dir)
	}
	for _, variable := range u.values("Environment") {
		env = append(env, local.Replace(variable))
	}
	args := strings.Fields(u.values("ExecStart")[0])
	for i := range args {
		args[i] = local.Replace(args[i])
	}
	service := exec.Command(args[0], args[1:]...)
	service.Dir, service.Env = "/", env
	must(t, box.startCommand("service", service))
	must(t, awaitMatch(box.path("service.log"), watching+`|^savescope: `))
	log, err := os.ReadFile(box.path("service.log"))
	must(t, errors.Join(err, matches(string(log), watching)))
}

// followServer runs the page's unit for a user whose home is the save folder, and logs in as that user.
func followServer(t *testing.T, r *reader) {
	const peer, operator = "A peer that runs for months", "The operator over SSH"
	box := newWorld(t)
	folder := box.path("srv/saves")
	must(t, errors.Join(save(folder+"/slot1.sav", playedSave(1)), os.MkdirAll(box.path("var/lib"), 0o755)))
	r.values = []string{
		"/srv/saves", folder, "/var/lib", box.path("var/lib"), "/usr/local/bin/", "", ":47474", "127.0.0.1:0",
		"ssh -t saves@box ", "",
	}
	login := []string{"HOME=" + folder, "USER=saves", "LOGNAME=saves", "PATH=" + os.Getenv("PATH"), raceOptions}
	documentedUnit(t).start(t, box, login, strings.NewReplacer(r.values...))

	box.env = append(slices.Clone(login), strings.TrimPrefix(r.next(peer), "export "))
	must(t, box.awaitStatus(folder, "running", "true"))
	r.run(peer, box, `^savescope\w+$`)
	r.run(peer, box, `No peers yet`)
	r.start(peer, box, watching)

	box.env = login
	r.onScreen(operator, box, `slot1\.sav`).quit()
	r.onScreen(operator, box, `slot1\.sav`).quit()
	if names, err := os.ReadDir(folder); err != nil || len(names) != 1 {
		t.Errorf("the save folder holds %v (%v)", names, err)
	}
}

func TestSystemdAcceptsTheUnitInTheDocs(t *testing.T) {
	t.Parallel()
	needs(t, "systemd-analyze")
	program, err := exec.LookPath("savescope")
	must(t, err)
	path := newWorld(t).path("savescope.service")
	must(t, save(path, strings.ReplaceAll(string(documentedUnit(t)), "/usr/local/bin/savescope", program)))
	// A line that it does not understand is only a warning, and it also reports on the machine's own units.
	said, err := exec.Command("systemd-analyze", "verify", path).CombinedOutput()
	if err != nil || regexp.MustCompile(`savescope\.service`).Match(said) {
		t.Fatalf("systemd-analyze verify: %v\n%s", err, said)
	}
}
