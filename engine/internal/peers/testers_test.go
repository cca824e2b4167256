package peers

import (
	"testing"

	"savescope/engine/replica"
	"savescope/engine/slot"
)

func TestATestersDirectoryIsSafeAndItsOwn(t *testing.T) {
	for name, want := range map[string]string{
		"Zoë": "Zoë", "../../x": "x", "": "tester", "ADA": "ADA-abcd", "logs": "logs-abcd", ".git": "git",
		`a/b\c: d`: "a-b-c--d",
	} {
		if got := freeDir(replica.Peer{ID: "ABCD-EF", Name: name}, []string{"ada"}, slot.Filter{}); got != want {
			t.Errorf("%q gets %q, want %q", name, got, want)
		}
	}
}
