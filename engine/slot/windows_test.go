//go:build windows

package slot

import (
	"errors"
	"os"
	"testing"

	"savescope/engine/internal/testkit"
)

func TestGameWritesRenamesAndDeletesWhileWeRead(t *testing.T) {
	for name, c := range map[string]struct {
		game func(slot string) error
		want files
	}{
		"write":  {func(slot string) error { return os.WriteFile(slot, []byte("new"), 0o644) }, files{save: "new"}},
		"rename": {func(slot string) error { return os.Rename(slot, slot+BackupSuffix) }, files{backup: "old"}},
		"delete": {os.Remove, files{}},
	} {
		t.Run(name, func(t *testing.T) {
			f := folderWith(t, files{save: "old"})
			testkit.Must(t, f.inDir(".", false, func(dir *os.Root) error {
				return withFile(dir, save, func(*os.File, Stamp) error { return c.game(f.at(save)) })
			}))
			f.has(t, c.want)
		})
	}
}

func TestOpenWriterStopsTheWrite(t *testing.T) {
	f := folderWith(t, files{save: "old"})
	w := f.write(t, save)
	// A root's files are shared for deleting, so nothing but the last look keeps this one in its place.
	testkit.Must(t, f.inDir(".", false, func(dir *os.Root) error {
		game, err := dir.OpenFile(save, os.O_WRONLY, 0)
		testkit.Must(t, err)
		if _, err := f.Replace(w); !f.InUse(save, w.Previous.Stamp) || !errors.Is(err, ErrChanged) {
			t.Errorf("the file is not in use, or the error is %v", err)
		}
		return game.Close()
	}))
	f.has(t, files{save: "old"})
	f.replace(t, w)
}
