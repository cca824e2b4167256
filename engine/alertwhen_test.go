package engine

import (
	"fmt"
	"testing"
)

func TestAConditionIsHitWhenItStartsToHoldForAField(t *testing.T) {
	npcs := func(a, b int) string { return fmt.Sprintf(`{"npcs":[{"id":"a","hp":%d},{"id":"b","hp":%d}]}`, a, b) }
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone(set("alert", `{when = "npcs[*].hp < 0"}`))
		m.stop() // so that the config is the one that the node wrote
		m.start().write(save, npcs(1, 1), npcs(-1, 1), npcs(-2, 1), npcs(-2, -3))
		m.flagged(save, "since @2: npcs[id=a].hp is -2, npcs[id=b].hp is -3, so npcs[*].hp < 0")
		m.write(save, npcs(1, 1))
		m.flagged(save, "")
		m.write(save, npcs(-4, 1))
		m.alerted("@2: npcs[id=a].hp is -1, so npcs[*].hp < 0", "@4: npcs[id=b].hp is -3, so npcs[*].hp < 0",
			"@6: npcs[id=a].hp is -4, so npcs[*].hp < 0")
	})
}

func TestConditionsInAlerts(t *testing.T) {
	for when, c := range map[string]struct{ saves, want []string }{
		`prev(gold) - gold > 10`: {
			[]string{gold(50), gold(30), gold(10), gold(9)},
			[]string{
				"@2: gold is 30 (was 50), so prev(gold) - gold > 10",
				"@3: gold is 10 (was 30), so prev(gold) - gold > 10",
			},
		},
		`not (gold >= prev(gold))`: {[]string{gold(1), gold(2)}, nil},
		`not (gold > prev(gold))`:  {[]string{gold(1), gold(2)}, nil},
		`gold < 0 or prev(gold) - gold > 10`: {
			[]string{gold(-1), gold(2)},
			[]string{"@1: gold is -1, so gold < 0 or prev(gold) - gold > 10"},
		},
		`any(hp[*] < 0 or hp[*] == prev(hp[*]))`: {
			[]string{`{"hp":[5,-1]}`},
			[]string{"@1: hp[1] is -1, so any(hp[*] < 0 or hp[*] == prev(hp[*]))"},
		},
		`hp[*] < 0`: { // An element that only changes its place is no news; another in that place is.
			[]string{`{"hp":[5,-1,2]}`, `{"hp":[-1,2]}`, `{"hp":[-7,-1,2]}`},
			[]string{"@1: hp[1] is -1, so hp[*] < 0", "@3: hp[0] is -7, so hp[*] < 0"},
		},
		`sum(bag[*].n) > 5`: {
			[]string{`{"bag":[{"id":1,"n":9}]}`, `{"bag":[{"id":2,"n":8}]}`},
			[]string{"@1: bag[id=1].n is 9, so sum(bag[*].n) > 5"},
		},
		`gold`: {
			[]string{gold(5), gold(6)},
			[]string{"@1: an alert cannot be checked: column 1 of `gold`: this field is 5, " +
				"which is neither true nor false; compare it with something, or use exists"},
		},
	} {
		t.Run(when, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				m := w.alone(set("alert", fmt.Sprintf("{when = %q}", when)))
				m.write(save, c.saves...)
				m.alerted(c.want...)
			})
		})
	}
}
