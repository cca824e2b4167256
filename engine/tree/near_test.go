package tree_test

import "testing"

func TestTheNearestFieldMayDifferInItsWildcards(t *testing.T) {
	save := parse(t, `{"npcs":[{"hp":1,"bag":[{"n":1}]}],"player":{"hp":2}}`)
	for typed, want := range map[string]string{
		"npcs.hp": "npcs[*].hp", "npcs.hpp": "npcs[*].hp", "npcs.bag.n": "npcs[*].bag[*].n", "npcz": "npcs",
	} {
		if near, found := save.NearField(typed); found || near.Path != want {
			t.Errorf("the nearest to %s is %q, want %s", typed, near.Path, want)
		}
	}
}
