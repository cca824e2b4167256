package savefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/internal/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := Read(path, config.Default().MaxFileSize); err != nil || string(got) != want {
		t.Errorf("%s has %q (%v), want %q", filepath.Base(path), got, err, want)
	}
}

func TestReplaceRefusesAFileThatHasChanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "slot.json")
	must(t, Replace(path, []byte(`{"hp":1}`), nil, true))
	must(t, Replace(path, []byte(`{"hp":2}`), []byte(`{"hp":1}`), true))
	if err := Replace(path, []byte(`{"hp":3}`), []byte(`{"hp":1}`), true); err == nil {
		t.Error("a save that nobody has seen was replaced")
	}
	wantContent(t, path, `{"hp":2}`)
	wantContent(t, path+".bak", `{"hp":1}`)
}

func TestABlankFileDoesNotReplaceAnEarlierBak(t *testing.T) {
	path := filepath.Join(t.TempDir(), "slot.json")
	must(t, os.WriteFile(path, make([]byte, 64), 0o600))
	must(t, os.WriteFile(path+".bak", []byte(`{"hp":1}`), 0o600))
	must(t, WithLock(path, func() error { return Replace(path, []byte(`{"hp":2}`), nil, true) }))
	wantContent(t, path+".bak", `{"hp":1}`)
}

func TestReadSaysWhichLimitAFilePasses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "slot.json")
	must(t, os.WriteFile(path, []byte(`{"hp":1}`), 0o600))
	if _, err := Read(path, config.Size{Bytes: 4}); !strings.Contains(fmt.Sprint(err), "max_file_size") {
		t.Errorf("got %v", err)
	}
}

func TestSidecarsAreNamedAfterTheirSave(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.json", "a.json.md5", "b.json.md5"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	paths, err := Sidecars(filepath.Join(dir, "a.json"))
	if err != nil || len(paths) != 1 || filepath.Base(paths[0]) != "a.json.md5" {
		t.Errorf("got %v, %v", paths, err)
	}
}

func TestOnlyTheNextVersionIsWaitedFor(t *testing.T) {
	status := api.Status{Slots: []api.SlotStatus{{Name: "a", Version: 2, State: api.Writing}}}
	for version, want := range map[string]bool{"": false, "2": true, "3": false, "4": true} {
		if got := IsRecorded(status, t.TempDir(), api.Source{Slot: "a", Version: version}); got != want {
			t.Errorf("version %q: got %v", version, got)
		}
	}
}

func TestADatabaseIsReadAndDatedWithItsLog(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "game.db")
	testkit.Connect(t, path).Do("pragma journal_mode=wal; create table t as select 37 as hp")
	must(t, os.Chtimes(path, time.Time{}, time.Unix(1, 0)))
	data, err := Read(path, config.Default().MaxFileSize)
	must(t, err)
	if got := testkit.Query(t, data, "select hp from t"); got != "37" {
		t.Errorf("hp is %q", got)
	}
	log, err := os.Stat(path + "-wal")
	must(t, err)
	for modified, want := range map[time.Time]bool{time.Unix(1, 0): false, log.ModTime(): true} {
		status := api.Status{Slots: []api.SlotStatus{{Name: "game.db", Modified: modified}}}
		if got := IsRecorded(status, dir, api.Source{Slot: "game.db"}); got != want {
			t.Errorf("recorded at %v: got %v", modified, got)
		}
	}
}
