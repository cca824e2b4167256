package eventlog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

func open(t *testing.T, dir string) *Log {
	t.Helper()
	return must(Open(dir, Options{Clock: envelope.SystemClock{}}))(t)
}

func TestHalfALineInTheLogCostsNoOtherEvent(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "events.jsonl"),
		[]byte(`{"id":1,"message":"before"}`+"\n"+`{"id":2,"mess`), 0o600))
	log := open(t, dir)
	log.Emit(api.Event{Message: "after"})
	testkit.Must(t, log.Close())

	log = open(t, dir)
	testkit.Must(t, log.Close())
	var got []string
	for _, e := range must(log.Read(t.Context(), api.EventQuery{}))(t).Events {
		got = append(got, e.Message)
	}
	equal(t, "the events", strings.Join(got, " "), "before after")
}

func TestLogIsBounded(t *testing.T) {
	dir := t.TempDir()
	const runs = 4
	for range runs {
		log := open(t, dir)
		for range eventsKept {
			log.Emit(api.Event{Message: strings.Repeat("x", largestFile/eventsKept)})
		}
		testkit.Must(t, log.Close())
	}
	var size int64
	for _, e := range must(os.ReadDir(dir))(t) {
		size += must(e.Info())(t).Size()
	}
	if size > 7*largestFile/2 {
		t.Fatalf("the logs take %d bytes", size)
	}
	log := open(t, dir)
	testkit.Must(t, log.Close())
	equal(t, "the last id", must(log.Read(t.Context(), api.EventQuery{}))(t).Last, runs*eventsKept)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		testkit.Must(t, err)
		return value
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %+v, want %+v", what, got, want)
	}
}
