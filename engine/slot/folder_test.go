package slot

import (
	"errors"
	"io/fs"
	"os"
	"testing"
	"testing/synctest"

	"savescope/engine/internal/testkit"
)

func (f *Folder) sub(t *testing.T, name string) *Folder {
	t.Helper()
	sub, err := Open(f.at(name))
	testkit.Must(t, err)
	return sub
}

func TestNamesCannotEscape(t *testing.T) {
	content := files{"x": "outside", "saves/a/y": "inside"}
	outer := folderWith(t, content)
	f := outer.sub(t, "saves")
	for _, name := range []string{"../x", "a/../../x", outer.at("x"), "../z"} {
		_, readErr := f.Read(name, 100)
		_, statErr := f.Stat(name)
		_, writeErr := f.Replace(Write{Name: name, Data: []byte("new")})
		if readErr == nil || statErr == nil || writeErr == nil {
			t.Errorf("%s: read %v, stat %v, write %v", name, readErr, statErr, writeErr)
		}
	}
	outer.has(t, content)
}

func TestRead(t *testing.T) {
	f := folderWith(t, files{"d/" + save: "12345"})
	if file, err := f.Read("d/"+save, 5); err != nil || string(file.Data) != "12345" || file.Unsteady || file.Database {
		t.Errorf("Read gives %+v, %v", file, err)
	}
	for name, want := range map[string]error{
		"d/" + save: ErrTooLarge, "d": ErrSpecial, "absent": fs.ErrNotExist, "absent/x": fs.ErrNotExist,
		"d/" + save + "/x": fs.ErrNotExist,
	} {
		if _, err := f.Read(name, 4); !errors.Is(err, want) {
			t.Errorf("%s: %v, want %v", name, err, want)
		}
	}
}

func TestReplacedFolderIsGone(t *testing.T) {
	outer := folderWith(t, files{"saves/" + save: "old"})
	f := outer.sub(t, "saves")
	identity := f.Identity()
	gone := func() {
		t.Helper()
		_, readErr := f.Read(save, 100)
		_, writeErr := f.Replace(Write{Name: "new"})
		for _, err := range []error{f.Check(), readErr, writeErr} {
			if !errors.Is(err, ErrFolderGone) || errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("the error is %v", err)
			}
		}
	}
	testkit.Must(t, os.Rename(outer.at("saves"), outer.at("away")))
	gone()
	outer.put(t, "saves/"+save, "other")
	gone()
	outer.has(t, files{"away/" + save: "old", "saves/" + save: "other"})
	if outer.sub(t, "away").Identity() != identity {
		t.Error("the folder's identity has not lasted")
	}
}

func TestClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outer := folderWith(t, files{"games/one/world/x": "", "games/two/x": ""})
		owner := outer.sub(t, "games/one")
		claim, err := owner.Claim(Filter{})
		testkit.Must(t, err)
		overlapping := []string{"games/one", "games/one/world", "games", "."}
		for _, name := range overlapping {
			_, err := outer.sub(t, name).Claim(Filter{})
			if owned, ok := errors.AsType[*OwnedError](err); !ok || owned.Dir != owner.path {
				t.Errorf("%s: %v", name, err)
			}
		}
		claimAndRelease := func(name string) {
			claim, err := outer.sub(t, name).Claim(Filter{})
			testkit.Must(t, err)
			testkit.Must(t, claim.Close())
		}
		claimAndRelease("games/two")
		testkit.Must(t, claim.Close())
		for _, name := range overlapping {
			claimAndRelease(name)
		}
	})
}
