//go:build unix

package host_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"savescope/engine/config"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

func TestANodeThatCannotReopenSaysSoAndTriesAgain(t *testing.T) {
	t.Parallel()
	succeed := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	place, err := config.Home(t.TempDir()).Prepare(t.TempDir())
	succeed(err)
	h, err := host.At(place)
	succeed(err)
	node, err := h.Start()
	succeed(err)
	defer func() { succeed(node.Close()) }()
	var cursor control.Cursor
	logs := func(text string) {
		t.Helper()
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
			events, _, err := cursor.Next(t.Context(), node, time.Second)
			succeed(err)
			for _, e := range events {
				if strings.Contains(e.Message, text) {
					return
				}
			}
		}
		t.Fatalf("no event says %q", text)
	}

	lock := filepath.Join(place.State, "history.lock")
	succeed(os.Remove(lock))
	succeed(os.Mkdir(lock, 0o700))
	succeed(os.Truncate(filepath.Join(place.State, "history.db"), 0))
	succeed(os.WriteFile(filepath.Join(place.Folder, "slot.sav"), []byte(`{"hp":1}`), 0o600))
	logs("will try again")
	succeed(os.Remove(lock))
	logs("@1 recorded")
}
