package pairing

import (
	"fmt"
	"strings"
	"testing"

	"savescope/engine/api"
)

func TestFindPeer(t *testing.T) {
	peers := []api.PeerStatus{
		{ID: "AAAAAA-BBBBBB", Name: "sam", Folder: "sam"},
		{ID: "AAAAAA-CCCCCC", Name: "Sam", Folder: "sam-2"},
		{ID: "DDDDDD-EEEEEE", Name: "AAAAAA-BBBBBB"},
		{ID: "FFFFFF"},
	}
	for text, want := range map[string]string{
		"aaaaaabbbbbb": "AAAAAA-BBBBBB", "sam-2/": "AAAAAA-CCCCCC", "aaaaaa-c": "AAAAAA-CCCCCC",
		"sam": "could be", "aaaa": "could be", "d": "no peer", "": "no peer", "/": "no peer",
	} {
		if got, err := findPeer(peers, text); got.ID != want && !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: %v, %v", text, got.ID, err)
		}
	}
}
