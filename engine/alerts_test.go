package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/internal/retention"
	"savescope/engine/internal/testkit"
)

func (m *machine) flagged(name, want string) {
	m.t.Helper()
	tended()
	equal(m.t, "the flag", must(m.Status(name))(m.t).Slots[0].Flag, want)
}

func TestEveryFormOfFieldWorksInAlerts(t *testing.T) {
	const low, changes, missing = ", min = 0", "", `, when = "missing"`
	for _, c := range []struct {
		field, kind string
		saves, want []string
	}{
		{"n[*].hp", low,
			[]string{`{"n":[{"hp":1},{"hp":2}]}`, `{"n":[{"hp":1},{"hp":-5}]}`, `{"n":[{"hp":-1},{"hp":-6}]}`},
			[]string{"@2: n[1].hp is -5, outside 0..", "@3: n[0].hp is -1, outside 0.."}},
		{"n[*].hp", low, // an element that only moves is no news
			[]string{`{"n":[{"hp":1},{"hp":-5}]}`, `{"n":[{"hp":-5}]}`},
			[]string{"@1: n[1].hp is -5, outside 0.."}},
		{"n[*].hp", changes,
			[]string{`{"n":[{"id":"a","hp":1},{"id":"b","hp":2}]}`, `{"n":[{"id":"b","hp":3},{"id":"a","hp":1}]}`},
			[]string{"@2: n[id=b].hp changed: 2 → 3"}},
		{"n[*]", changes,
			[]string{`{"n":[1,2,3]}`, `{"n":[1,3]}`, `{"n":[0,1,3]}`},
			[]string{"@2: n[1] is gone; it was 2", "@3: n[0] is new: 0"}},
		{"n[*].hp", missing,
			[]string{`{"n":[{"hp":1},{"hp":2}]}`, `{"n":[{"hp":1},{}]}`, `{"n":[{},{}]}`},
			[]string{"@2: n[1].hp is gone; it was 2", "@3: n[0].hp is gone; it was 1"}},
		{"rooms.*.n[*]", low,
			[]string{`{"rooms":{"a b":{"n":[1,-1]},"c":{"n":[2]}}}`},
			[]string{`@1: rooms."a b".n[1] is -1, outside 0..`}},
		{"[*].hp", low, []string{`[{"hp":1},{"hp":-1}]`}, []string{"@1: [1].hp is -1, outside 0.."}},
		{"n[tag=*].hp", low,
			[]string{`{"n":[{"hp":-2},{"tag":"x","hp":-1}]}`}, []string{"@1: n[tag=x].hp is -1, outside 0.."}},
		{"n[*].hp", low, // Easy Save's wrapper
			[]string{`{"n":{"__type":"List","value":[{"hp":-1}]}}`}, []string{"@1: n[0].hp is -1, outside 0.."}},
		{"n[*].hp", low, // XML has a list only where there are two
			[]string{`<s><n><hp>-1</hp></n></s>`, `<s><n><hp>-1</hp></n><n><hp>-2</hp></n></s>`},
			[]string{"@1: n[0].hp is -1, outside 0..", "@2: n[1].hp is -2, outside 0.."}},
		{`"*"`, low, []string{`{"*":-1,"a":-2}`}, []string{`@1: "*" is -1, outside 0..`}},
		{"o[guid=9f2c].hp", missing,
			[]string{`{"o":[{"guid":"9f2c","hp":1}]}`, `{"o":[]}`}, []string{"@2: o[guid=9f2c].hp is gone; it was 1"}},
		{"p.items[1].count", changes,
			[]string{`{"p":{"items":[0,{"count":1}]}}`, `{"p":{"items":[0,{"count":2}]}}`},
			[]string{"@2: p.items[1].count changed: 1 → 2"}},
	} {
		t.Run(c.field+c.kind, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				m := w.alone(set("alert", fmt.Sprintf("{field = '%s'%s}", c.field, c.kind)))
				m.write(save, c.saves...)
				m.alerted(c.want...)
			})
		})
	}
}

func TestThousandsOfMatchesGiveAFewHits(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone(set("alert", `{field = "n[*]", min = 0}`))
		m.write(save, `{"n":[`+strings.Repeat("-1,", 5000)+`1]}`, `{"n":[`+strings.Repeat("-1,", 5000)+`-2]}`)
		m.alerted("@1: n[0] is -1, outside 0..", "@1: n[1] is -1, outside 0..",
			"@1: n[2] is -1, outside 0.., and 4997 more like it", "@2: n[5000] is -2, outside 0..")
		says(t, m.is(save, api.Local).Flag, "and 4998 more")
	})
}

func gold(amount int) string { return fmt.Sprintf(`{"gold":%d}`, amount) }

func TestAnAlertStandsUntilTheValueIsRight(t *testing.T) {
	for mode, name := range map[string]string{"collect": "a/" + save, "both": save} {
		t.Run(mode, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				alert := set("alert", `{field = "gold", min = 0}`)
				hub := w.machine("hub").start(alert, set("mode", mode), trusts("a"))
				a := w.machine("a").start(alert, trusts("hub"))
				both := func(want string) {
					t.Helper()
					hub.flagged(name, want)
					a.flagged(save, want)
				}
				a.write(save, gold(5), gold(-5))
				both("@2: gold is -5, outside 0..")
				for i := range 2 * retention.FlagVersions {
					a.write(save, gold(-881-i))
				}
				both("since @2: gold is -900, outside 0..")
				equal(t, "the events", len(hub.events(api.KindAlert)), 1)
				hub.stop()
				hub.start()
				both("since @2: gold is -900, outside 0..")
				a.write(save, gold(0))
				both("")
			})
		})
	}
}

func TestAnActiveAlertFollowsTheSettings(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, gold(-1))
		tended()
		m.configure(set("alert", `{field = "gold", min = 0}`))
		m.write(save, gold(-2))
		m.flagged(save, "@2: gold is -2, outside 0..")
		m.configure(set("alert", `{field = "gold", min = -10}`))
		m.flagged(save, "")
	})
}

func TestAMissingFieldAndANaNStandToo(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone(set("alert", `{field = "n[*].hp", when = "missing"}`))
		m.write(save, `{"n":[{"hp":1},{"hp":1},{}],"v":1}`)
		for i := range retention.FlagVersions + 1 {
			m.write(save, fmt.Sprintf(`{"n":[{"hp":%d},{},{}],"v":NaN}`, i))
		}
		m.flagged(save, "since @2: n[1].hp is gone; @2: v has a new NaN")
		m.write(save, `{"n":[{"hp":1},{"hp":1},{}],"v":2}`)
		m.flagged(save, "")
	})
}

func TestACheckThatACrashCutOffStillEndsAnAlert(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone(set("alert", `{field = "gold", min = 0}`))
		m.write(save, gold(-1))
		tended()
		stale := m.record(save).Flag
		m.write(save, gold(1))
		tended()
		m.stop()
		m.editStored(save, func(c *history.Change) { c.Record.Flag = stale })
		m.start().flagged(save, "")
	})
}

func TestACollectorShowsAChangePastTheNextSave(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		hub := w.machine("hub").start(set("alert", `{field = "gold"}`), set("mode", "collect"), trusts("a"))
		a := w.machine("a").start(trusts("hub"))
		a.write(save, gold(1), gold(2), `{"gold":2,"t":1}`)
		hub.flagged("a/"+save, "@2: gold changed: 1 → 2")
		a.write(save, `{"gold":2,"t":2}`)
		hub.flagged("a/"+save, "@2: gold changed: 1 → 2")
	})
}

func TestASaveThatCannotBeDecodedIsAnAlertOnce(t *testing.T) {
	for name, wrap := range map[string]func(*testing.T, string) string{
		"bare": func(_ *testing.T, s string) string { return s },
		"gzip": func(t *testing.T, s string) string { return string(testkit.Gzip(t, []byte(s))) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair()
				for _, content := range []string{`{"level":1,"at":<1|2>}`, `{"level":2,"at":<1|2>}`} {
					a.write(save, wrap(t, content))
					pass(10 * time.Second)
					b.holds(save, wrap(t, content))
				}
				for _, m := range []*machine{a, b} {
					equal(t, "the events", len(m.events(api.KindAlert)), 1)
					says(t, m.is(save, api.Synced).Flag, "@1: savescope cannot decode it (", "syncs as opaque bytes")
				}
				a.write(save, wrap(t, three))
				a.flagged(save, "")
			})
		})
	}
}

func TestAFileThatPassesForINIAndThenForTOMLIsNoAlert(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		for _, content := range []string{"[hero]\nhp = 100\n", "[hero]\nhp = [1]\n", "[hero]\nhp = 300\n", one} {
			m.write(save, content)
			pass(10 * time.Second)
		}
		m.alerted("@4: its format changed from ini to json")
	})
}

func TestAChangeOfFormatIsAnAlertOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		packed := func(s string) string { return string(testkit.Gzip(t, []byte(s))) }
		const opaque = "\x01\x02\xff new format "
		for _, content := range []string{one, packed(two), packed(three), opaque + "1", opaque + "2", four} {
			m.write(save, content)
			pass(10 * time.Second)
		}
		m.alerted("@2: its format changed from json to gzip › json",
			"@4: its format changed from gzip › json to binary, so it syncs as opaque bytes")
	})
}
