//go:build unix

package slot

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/internal/testkit"
)

func (f *Folder) lstat(t *testing.T, name string) fs.FileInfo {
	t.Helper()
	info, err := os.Lstat(f.at(name))
	testkit.Must(t, err)
	return info
}

func TestModeIsKeptButNeverExecutable(t *testing.T) {
	bothSwaps(t, func(t *testing.T, replace func(*Folder, Write) (Result, error)) {
		for was, want := range map[fs.FileMode]fs.FileMode{
			0o600: 0o600, 0o666: 0o666, 0o644: 0o644, 0o750: 0o640, fs.ModeSetuid | 0o755: 0o644,
		} {
			f := folderWith(t, files{save: "old"})
			testkit.Must(t, os.Chmod(f.at(save), was))
			_, err := replace(f, f.write(t, save))
			testkit.Must(t, err)
			if got := f.lstat(t, save).Mode(); got != want {
				t.Errorf("%v becomes %v, want %v", was, got, want)
			}
		}
	})
	f := folderWith(t, nil)
	f.replace(t, f.write(t, save))
	if got := f.lstat(t, save).Mode(); got&0o711 != 0o600 {
		t.Errorf("a new slot has mode %v", got)
	}
}

func TestOwnerIsKept(t *testing.T) {
	bothSwaps(t, func(t *testing.T, replace func(*Folder, Write) (Result, error)) {
		f := folderWith(t, files{save: "old"})
		if err := errors.Join(os.Chown(f.at(save), 1001, 1001), os.Chown(f.path, 1002, 1002)); err != nil {
			t.Skipf("only root can give files away: %v", err)
		}
		for _, name := range []string{save, "d/new"} {
			_, err := replace(f, f.write(t, name))
			testkit.Must(t, err)
		}
		for name, want := range map[string]uint32{save: 1001, backup: 1001, "d": 1002, "d/new": 1002} {
			if got := f.lstat(t, name).Sys().(*syscall.Stat_t); got.Uid != want || got.Gid != want {
				t.Errorf("%s belongs to %d:%d, want %d", name, got.Uid, got.Gid, want)
			}
		}
	})
}

func TestLinksAreNeverFollowed(t *testing.T) {
	outer := folderWith(t, files{"x": "outside", "saves/d/x": "inside", "saves/" + save: "old"})
	f := outer.sub(t, "saves")
	for link, target := range map[string]string{
		"out": "../x", "up": "..", "in": "d/x", "dir": "d", backup: "../x", Temp("test", save): "../x",
	} {
		testkit.Must(t, os.Symlink(target, f.at(link)))
	}
	testkit.Must(t, syscall.Mkfifo(f.at("pipe"), 0o600))
	entries, err := f.List(".")
	testkit.Must(t, err)
	for _, e := range entries {
		if e.Dir != (e.Name == "d") || e.Special != (e.Name != "d" && e.Name != save) {
			t.Errorf("listed as %+v", e)
		}
	}
	for _, name := range []string{"out", "up/x", "in", "dir/x", "pipe"} {
		_, readErr := f.Read(name, 100)
		_, writeErr := f.Replace(Write{Name: name, Data: []byte("new")})
		if !errors.Is(readErr, ErrSpecial) || !errors.Is(writeErr, ErrSpecial) {
			t.Errorf("%s: read %v, write %v", name, readErr, writeErr)
		}
	}
	f.replace(t, f.write(t, save))
	outer.has(t, files{"x": "outside", "saves/d/x": "inside", "saves/" + save: "new", "saves/" + backup: "old"})
}

func (f *Folder) openForWriting(t *testing.T) *os.File {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells of an open writer")
	}
	game, err := os.OpenFile(f.at(save), os.O_WRONLY, 0)
	testkit.Must(t, err)
	return game
}

func TestOpenWriterStopsTheWrite(t *testing.T) {
	f := folderWith(t, files{save: "old"})
	game := f.openForWriting(t)
	w := f.write(t, save)
	if _, err := f.Replace(w); !f.InUse(save, w.Previous.Stamp) || !errors.Is(err, ErrChanged) {
		t.Errorf("the file is not in use, or the error is %v", err)
	}
	testkit.Must(t, game.Close())
	f.has(t, files{save: "old"})
}

func TestGameThatOpenedJustBeforeTheSwapMayFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := folderWith(t, files{save: "old"})
		w := f.write(t, save)
		w.Before = before(StageSwap, func() {
			game := f.openForWriting(t)
			time.AfterFunc(time.Second, func() {
				_, err := game.WriteString("the game's")
				if err = errors.Join(err, game.Close()); err != nil {
					t.Error(err)
				}
			})
		})
		if surprise := f.replace(t, w).Displaced; surprise == nil || string(surprise.Data) != "the game's" {
			t.Fatalf("the surprise is %+v", surprise)
		}
	})
}
