package replica

import (
	"reflect"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
)

func listWith(name string, v Version) fileList {
	return fileList{Members: []Member{{Slot: name, Version: v}}}
}

func TestAListIsBoundedAndSaysNothingOfThisNodesOwn(t *testing.T) {
	sound := Version{Hash: envelope.Hash{1}, Vector: envelope.Vector{{ID: 1, Count: 1}}}
	long := strings.Repeat("x", envelope.MaxText+1)
	for why, list := range map[string]fileList{
		"no file":         {},
		"an unknown kind": {Kind: listDirect + 1, Members: []Member{{Slot: "a"}}},
		"a file twice":    {Members: []Member{{Slot: "a"}, {Slot: "a"}}},
		"a long name":     listWith(long, sound),
		"a long link":     {Members: []Member{{Slot: "a", With: []string{long}}}},
		"a negative size": listWith("a", Version{Size: -1}),
		"a bad vector":    listWith("a", Version{Vector: envelope.Vector{{ID: 2, Count: 1}, {ID: 1, Count: 1}}}),
	} {
		if list.check() == nil {
			t.Errorf("a list with %s is taken", why)
		}
	}
	claims := sound
	claims.Side, claims.Damage = 3, "none"
	list := listWith("a", claims)
	if err := list.check(); err != nil || !reflect.DeepEqual(list.Members[0].Version, sound) {
		t.Errorf("the version is %+v (%v)", list.Members[0].Version, err)
	}
}

// Whatever a peer lists, the Reconciler gives one step for each slot, and writes none without ancestry.
func FuzzFileList(f *testing.F) {
	head := Version{Hash: envelope.Hash{1}, Vector: envelope.Vector{{ID: 1, Count: 1}}}
	for _, list := range []fileList{
		listWith("a", Version{Hash: envelope.Hash{2}, Vector: envelope.Vector{{ID: 1, Count: 2}}}),
		{Kind: listDirect, Members: []Member{{Slot: "b", Version: Version{Saved: 1}}}},
	} {
		payload, err := cbor.Marshal(list)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		list, err := unpack[fileList](envelope.Envelope{Payload: payload})
		if err != nil || list.check() != nil {
			return
		}
		set := []SetSlot{{Slot: "a", State: State{Head: head}}, {Slot: "b", State: State{Head: head}}}
		in := SetInput{Members: list.Members, list: list, from: Sender{Mode: Both}}
		decided, err := NewReconciler(Settings{}, 1, nil).DecideSet(in, set)
		if err == nil && len(decided.Steps) != len(set) {
			t.Fatalf("%d steps", len(decided.Steps))
		}
		for _, step := range decided.Steps {
			if step.Action == Write && !step.State.Head.Exists() {
				t.Fatalf("%+v is written", step)
			}
		}
	})
}
