//go:build unix

package control_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

func TestTheCurlExampleInTheDocsWorks(t *testing.T) {
	for _, program := range []string{"bash", "curl", "realpath"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	page, err := os.ReadFile("../../docs/control.md")
	must(t, err)
	example := regexp.MustCompile("(?s)```bash\n(.*?)```").FindSubmatch(page)
	if example == nil {
		t.Fatal("the page has no example")
	}
	user, home := t.TempDir(), t.TempDir()
	slot := filepath.Join(user, "saves", "slot1.sav")
	must(t, os.Mkdir(filepath.Dir(slot), 0o700))
	place, err := config.Home(home).Prepare(filepath.Dir(slot))
	must(t, err)
	h, err := host.At(place)
	must(t, err)
	node, err := h.Start()
	must(t, err)
	defer func() { must(t, node.Close()) }()
	const first = `{"hp":1}`
	for _, content := range []string{first, `{"hp":20}`} {
		must(t, os.WriteFile(slot, []byte(content), 0o600))
		_, err := control.Snapshot.Call(t.Context(), node, api.SnapshotRequest{Scope: "slot1.sav"})
		must(t, err)
	}

	shell := exec.CommandContext(t.Context(), "bash", "-e", "-c", string(example[1]))
	shell.Dir = user
	shell.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + user, "SAVESCOPE_HOME=" + home}
	output, err := shell.CombinedOutput()
	if err != nil || !strings.Contains(string(output), `"name":"slot1.sav"`) {
		t.Fatalf("%v: %s", err, output)
	}
	for _, path := range []string{filepath.Join(user, "old.sav"), slot} {
		content, err := os.ReadFile(path)
		must(t, err)
		if string(content) != first {
			t.Errorf("%s holds %q; the example printed %s", path, content, output)
		}
	}
}
