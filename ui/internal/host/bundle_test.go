package host_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"savescope/engine/api"
	"savescope/engine/bundle"
	"savescope/engine/config"
	"savescope/engine/history"
	"savescope/engine/inspect"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

func require(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// played returns a Writer for a node whose slot a.sav has had the contents, which differ little from each other.
// Any other saves follow those.
func played(t *testing.T, versions int, then ...string) (w bundle.Writer, contents [][]byte) {
	place, err := config.Home(t.TempDir()).Prepare(t.TempDir())
	require(t, err)
	h, err := host.At(place)
	require(t, err)
	node, err := h.Peek(t.Context())
	require(t, err)
	t.Cleanup(func() { require(t, node.Close()) })
	noise := make([]byte, 20_000)
	rand.Read(noise)
	for i := range versions {
		contents = append(contents, fmt.Appendf(nil, `{"n":%d,"noise":"%x"}`, i, noise))
	}
	for _, text := range then {
		contents = append(contents, []byte(text))
	}
	for _, content := range contents {
		require(t, os.WriteFile(filepath.Join(place.Folder, "a.sav"), content, 0o600))
		_, err := control.Snapshot.Call(t.Context(), node, api.SnapshotRequest{Scope: "a.sav"})
		require(t, err)
	}
	require(t, node.Close()) // It checks the alerts before it closes.
	node, err = h.Peek(t.Context())
	require(t, err)
	w.Node = control.Bind(t.Context(), node)
	w.Choice, err = bundle.Choose(w.Node, []string{""}, nil)
	require(t, err)
	return w, contents
}

func writeAndOpen(t *testing.T, w bundle.Writer) (bundle.Report, control.Node) {
	path := filepath.Join(t.TempDir(), "bug.zip")
	report, err := w.WriteFile(t.Context(), path)
	require(t, err)
	b, err := bundle.Open(path)
	require(t, err)
	t.Cleanup(func() { require(t, b.Close()) })
	return report, host.BundleNode{Bundle: b}
}

func TestABundleGivesEveryVersionBackFromDeltas(t *testing.T) {
	w, contents := played(t, 40)
	report, node := writeAndOpen(t, w)
	const twoWholeAndTheDeltas = 52_000
	if report.Versions != len(contents) || report.Bytes > twoWholeAndTheDeltas {
		t.Errorf("the report is %+v", report)
	}
	for _, step := range []int{1, 39, 7} { // That is forwards, backwards, and here and there.
		for i := range contents {
			at := i * step % len(contents)
			data, err := control.Content.Call(t.Context(), node, inspect.Version("a.sav", at+1))
			if err != nil || !bytes.Equal(data, contents[at]) {
				t.Fatalf("a.sav@%d is %.20q, %v", at+1, data, err)
			}
		}
	}
}

// losingNode cannot read one version.
type losingNode struct {
	inspect.Node
	lost string
}

func (n losingNode) Content(s api.Source) ([]byte, error) {
	if s.Version == n.lost {
		return nil, history.ErrDamaged
	}
	return n.Node.Content(s)
}

func TestAVersionThatCannotBeReadIsReportedOnBothMachines(t *testing.T) {
	w, contents := played(t, 3)
	w.Node = losingNode{w.Node, "2"}
	report, node := writeAndOpen(t, w)
	if len(report.Unread) != 1 || report.Unread[0].Version != 2 {
		t.Errorf("the report is %+v", report)
	}
	if _, err := control.Content.Call(t.Context(), node, inspect.Version("a.sav", 2)); err == nil {
		t.Error("a.sav@2 can be read")
	}
	data, err := control.Content.Call(t.Context(), node, inspect.Version("a.sav", 3))
	if err != nil || !bytes.Equal(data, contents[2]) {
		t.Errorf("a.sav@3 is %.20q, %v", data, err)
	}
}

func TestAnAlertIsLeftOutIfASaveThatItMayQuoteCannotBeRead(t *testing.T) {
	w, _ := played(t, 1, `{"n":NaN}`)
	whole := w.Node
	for lost, isKept := range map[string]bool{"none": true, "1": false, "2": false} {
		w.Node = losingNode{whole, lost}
		_, node := writeAndOpen(t, w)
		got, err := control.History.Call(t.Context(), node, control.HistoryRequest{Slot: "a.sav"})
		require(t, err)
		if alerts := got.Versions[1].Alerts; len(alerts) == 0 || slices.Contains(alerts, "n has a new NaN") != isKept {
			t.Errorf("with version %s lost, the alerts are %q", lost, alerts)
		}
	}
}

func TestAStoppedBundleLeavesNoFile(t *testing.T) {
	w, _ := played(t, 3)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	w.Progress = func(int) { stop() }
	dir := t.TempDir()
	if _, err := w.WriteFile(ctx, filepath.Join(dir, "bug.zip")); !errors.Is(err, context.Canceled) {
		t.Errorf("WriteFile gives %v", err)
	}
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Errorf("it leaves %v, %v", left, err)
	}
}
