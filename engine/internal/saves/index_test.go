package saves

import (
	"testing"

	"savescope/engine/history"
	"savescope/engine/internal/testkit"
)

func TestOfTwoStoredSpellingsTheOneWithAFileIsTheSlot(t *testing.T) {
	gone := history.Record{Last: 1, Disk: history.Disk{Hash: [32]byte{1}, Missing: true}}
	there := history.Record{Last: 1, Disk: history.Disk{Hash: [32]byte{2}}}
	for _, records := range [][2]history.Record{{gone, there}, {there, gone}} {
		x, err := LoadIndex(nil, func(visit func(string, history.Record)) error {
			visit("Slot", records[0])
			visit("slot", records[1])
			return nil
		})
		testkit.Must(t, err)
		equal(t, "the slot's file", x.Find("SLOT").Record.Disk, there.Disk)
		equal(t, "where the first one's versions are", x.Named("Slot"), "Slot")
		equal(t, "where the second one's versions are", x.Named("slot"), "slot")
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %+v, want %+v", what, got, want)
	}
}
