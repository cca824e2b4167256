package durable

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"savescope/engine/internal/testkit"
)

func TestWriteFileReplacesPrivately(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	testkit.Must(t, os.WriteFile(path, []byte("the old content"), 0o644))
	testkit.Must(t, os.WriteFile(path+".new", []byte("what a crash left behind"), 0o600))
	testkit.Must(t, WriteFile(path, []byte("new")))
	if got := string(testkit.Read(t, path)); got != "new" {
		t.Errorf("the file holds %q", got)
	}
	info, err := os.Stat(path)
	testkit.Must(t, err)
	if runtime.GOOS != "windows" && info.Mode() != 0o600 {
		t.Errorf("its mode is %v", info.Mode())
	}
}

func TestFailedWriteLeavesNoLitter(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(dir, "taken"), 0o700))
	if err := WriteFile(filepath.Join(dir, "taken"), nil); err == nil {
		t.Error("a directory was replaced")
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 1 {
		t.Errorf("the directory has %v (%v)", entries, err)
	}
}
