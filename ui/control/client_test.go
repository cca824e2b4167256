package control_test

import (
	"errors"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHost(t *testing.T) host.Host {
	place, err := config.Home(t.TempDir()).Prepare(t.TempDir())
	must(t, err)
	h, err := host.At(place)
	must(t, err)
	return h
}

func TestClientAcrossARestart(t *testing.T) {
	h := newHost(t)
	client := control.NewClient(h.State)
	var cursor control.Cursor
	for _, name := range []string{"first", "second"} {
		_, err := control.Status.Call(t.Context(), client, control.StatusRequest{})
		if !errors.Is(err, api.ErrClosed) || client.Running() {
			t.Fatalf("with no node, Status gives %v and Running %v", err, client.Running())
		}
		node, err := h.Start(config.Setting{Key: "name", Value: name})
		must(t, err)
		events, changed, err := cursor.Next(t.Context(), client, time.Minute)
		must(t, err)
		if want := "watching " + h.Folder + " as " + name; !changed || len(events) != 1 || events[0].Message != want {
			t.Errorf("read %+v (changed: %v), want only %q", events, changed, want)
		}
		ended := make(chan error)
		go func() {
			var err error
			for err == nil {
				_, _, err = cursor.Next(t.Context(), client, time.Hour)
			}
			ended <- err
		}()
		must(t, node.Close())
		if err := <-ended; !errors.Is(err, api.ErrClosed) {
			t.Fatalf("a wait for events ended with %v", err)
		}
	}
}

func TestNeitherARefusalNorDetachingStopsTheNode(t *testing.T) {
	h := newHost(t)
	node, err := h.Start()
	must(t, err)
	defer func() { must(t, node.Close()) }()
	client := control.NewClient(h.State)
	_, want := control.History.Call(t.Context(), node, control.HistoryRequest{Slot: "absent.sav"})
	if _, err := control.History.Call(t.Context(), client, control.HistoryRequest{Slot: "absent.sav"}); err == nil ||
		err.Error() != want.Error() || errors.Is(err, api.ErrClosed) {
		t.Errorf("got %v, want %v", err, want)
	}
	must(t, client.Close())
	if !host.IsRunning(h.Place) {
		t.Error("the node stopped with its client")
	}
}
