//go:build linux

package engine

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
)

func (m *machine) openForWriting(name string) *os.File {
	return must(os.OpenFile(m.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644))(m.t)
}

func TestOpenWriterIsWaitedFor(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		f := a.openForWriting(save)
		a.write(save, "opaque")
		pass(whole.LongQuiet - tick)
		says(t, a.is(save, api.Writing).Detail, "has it open")
		pass(tick)
		b.holds(save, "opaque")

		a.write(save, "opaque, and more")
		pass(time.Second)
		b.holds(save, "opaque")
		testkit.Must(t, f.Close())
		pass(whole.ShortQuiet)
		b.holds(save, "opaque, and more")
	})
}

func TestSlotThatTheGameHasOpenIsNotReplaced(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.write(save, one, two)
		f := b.openForWriting(save)
		a.write(save, three)
		pass(time.Minute)
		_, err := b.Restore(api.RestoreRequest{From: api.Source{Slot: save}})
		fails(t, err, "has it open")
		b.holds(save, two)
		says(t, b.is(save, api.Syncing).Detail, "waits for the game")
		testkit.Must(t, f.Close())
		pass(rescanTime)
		b.holds(save, three)
		b.is(save, api.Synced)
	})
}

func TestLinksAndPipesAreSkippedVisibly(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		outside := w.machine("outside")
		outside.put(save, four)
		testkit.Must(t, os.Symlink(outside.path(save), a.path("link")))
		testkit.Must(t, os.Symlink(outside.at.Folder, a.path("dir")))
		testkit.Must(t, syscall.Mkfifo(a.path("pipe"), 0o600))
		pass(rescanTime)
		a.skips("link", "links and special files")
		a.skips("pipe", "links and special files")
		a.skips("dir", "name it in the include setting")
		b.lists()

		for _, name := range []string{"link", "dir/" + save} {
			b.write(name, one)
			says(t, b.is(name, api.Local).Detail, "links and special files")
		}
		outside.lists(save)
		outside.holds(save, four)
	})
}

func TestALinkedFolderIsFollowedOnRequest(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(syncDeletes)
		outside := w.machine("outside")
		outside.put(save, one)
		testkit.Must(t, os.Symlink(outside.at.Folder, a.path("dir")))
		a.configure(set("include", "*"))
		pass(rescanTime)
		b.lists()

		a.configure(set("include", "dir"))
		pass(rescanTime)
		b.holds("dir/"+save, one)
		b.write("dir/"+save, two)
		outside.holds(save, two)

		// A disk that is not mounted deletes nothing.
		testkit.Must(t, os.Rename(outside.at.Folder, outside.at.Folder+"-away"))
		pass(2 * rescanTime)
		says(t, a.is("dir/"+save, api.Failing).Detail, "leads nowhere")
		b.holds("dir/"+save, two)
		testkit.Must(t, os.Rename(outside.at.Folder+"-away", outside.at.Folder))
		pass(rescanTime)
		a.is("dir/"+save, api.Synced)
	})
}

func TestALinkThatWouldLoopOrShowTheStateIsNotFollowed(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair(set("include", "self,up,state,far,again"))
		outside := w.machine("outside")
		a.put(save, one)
		for link, target := range map[string]string{
			a.path("self"): ".", a.path("up"): "..", a.path("state"): a.at.State,
			a.path("far"): outside.at.Folder, outside.path("again"): outside.at.Folder,
		} {
			testkit.Must(t, os.Symlink(target, link))
		}
		pass(rescanTime)
		a.skips("self", "into the watched folder")
		a.skips("up", "a folder above it")
		a.skips("state", "own state")
		a.skips("far/again", "inside a linked folder")
		b.lists(save)
	})
}

func TestAnOpaqueFileThatIsStillOpenJoinsNoBurst(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		a.write(save, opaque(0))
		pass(whole.ShortQuiet)
		f := must(os.OpenFile(a.path(save), os.O_WRONLY, 0))(t)
		next := opaque(1)
		for _, half := range []string{next[:len(next)/2], next[len(next)/2:]} {
			must(f.WriteString(half))(t)
			a.hint(save)
			pass(200 * time.Millisecond)
		}
		testkit.Must(t, f.Close())
		pass(time.Second)
		a.remembers(save, opaque(0), next)
	})
}

func TestAConfigThatIsALinkStaysOne(t *testing.T) {
	place, target := config.Place{State: t.TempDir()}, filepath.Join(t.TempDir(), "deck.toml")
	testkit.Must(t, os.WriteFile(target, []byte("name = 'desk'\n"), 0o600))
	testkit.Must(t, os.Symlink(target, place.ConfigFile()))
	must(place.SaveConfig([]config.Setting{{Key: "name", Value: "deck"}}))(t)
	equal(t, "the linked file", string(testkit.Read(t, target)), "name = 'deck'\n")
}
