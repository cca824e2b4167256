package engine

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
)

// zeroPage damages a file in place, and moves its modification time by so much.
func zeroPage(t *testing.T, path string, later time.Duration) error {
	modified, data := must(os.Stat(path))(t).ModTime(), testkit.Read(t, path)
	clear(data[4096:8192])
	return errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, time.Time{}, modified.Add(later)))
}

func TestNoSaveIsBuiltOnAFileThatIsLost(t *testing.T) {
	for name, damage := range map[string]func(t *testing.T, path string) error{
		"removed":           func(_ *testing.T, path string) error { return os.Remove(path) },
		"cut":               func(_ *testing.T, path string) error { return os.Truncate(path, 1000) },
		"written over":      func(t *testing.T, path string) error { return zeroPage(t, path, time.Second) },
		"with all of blobs": func(_ *testing.T, path string) error { return os.RemoveAll(filepath.Dir(path)) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				m := w.alone()
				m.write(save, bulky(1, fileSized, 1), bulky(1, fileSized, 2))
				testkit.Must(t, damage(t, m.blobFiles()[0]))
				m.write(save, bulky(1, fileSized, 3), bulky(1, fileSized, 4), bulky(1, fileSized, 5))
				m.finds()
				equal(t, "the count of versions", m.is(save, api.Local).Versions, 5)
				tended()
				says(t, m.status().Problem, save, "verify DIR --repair")
				equal(t, "the count of errors", len(m.events(api.KindError)), 1)
				equal(t, "whether a repair ends the report", must(m.Verify(api.VerifyRequest{}))(t).Repairable, true)
			})
		})
	}
}

func TestDamageThatNoStampShowsIsMendedWhileNoOneSaves(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, bulky(1, fileSized, 1))
		pass(time.Minute)
		testkit.Must(t, zeroPage(t, m.blobFiles()[0], 0))
		m.write(save, bulky(1, fileSized, 2))
		pass(time.Minute)
		says(t, m.status().Problem, "verify DIR --repair")
		m.write(save, bulky(1, fileSized, 3))
		m.finds()
	})
}

func TestALargeSaveIsStoredAfterBlobsIsRemoved(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		testkit.Must(t, os.Remove(filepath.Join(b.at.State, "blobs")))
		testkit.Must(t, b.store.RemoveOrphans())
		a.write(save, bulky(1, fileSized, 1))
		b.holds(save, bulky(1, fileSized, 1))
		b.finds()
	})
}

func TestALabelledVersionComesBackFromItsCopy(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m, kept := w.alone(), bulky(1, fileSized, 2)
		m.write(save, bulky(1, fileSized, 1), kept, bulky(2, fileSized/2, 1))
		must(m.Label(api.LabelRequest{Version: at(save, 2), Text: "boss"}))(t)
		tended()
		testkit.Must(t, os.RemoveAll(filepath.Join(m.at.State, "labelled"))) // and the node makes it again
		pass(time.Minute)
		m.stop()
		testkit.Must(t, os.Remove(m.blobFiles()[0]))
		m.start()
		equal(t, "whether it comes back", string(must(m.Content(at(save, 2)))(t)) == kept, true)
		m.finds(1)
	})
}

func TestAVersionThatCannotBeReadIsNotLabelled(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, bulky(1, fileSized, 1), bulky(1, fileSized, 2))
		m.stop()
		testkit.Must(t, os.Remove(m.blobFiles()[0]))
		_, err := m.start().Label(api.LabelRequest{Version: at(save, 1), Text: "boss"})
		fails(t, err, "cannot be kept", "damaged")
		equal(t, "the label", must(m.History(save))(t).Versions[0].Label, "")
		must(m.Label(api.LabelRequest{Version: at(save, 2), Text: "the slot still has this one"}))(t)
		m.finds(1)
	})
}
