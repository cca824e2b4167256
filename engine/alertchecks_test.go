package engine

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"savescope/engine/api"
	"savescope/engine/internal/testkit"
)

// alerted checks each version's alerts, and that each was an event.
func (m *machine) alerted(want ...string) {
	m.t.Helper()
	tended()
	var got []string
	for _, v := range m.versions(save) {
		for _, hit := range v.Alerts {
			got = append(got, fmt.Sprintf("@%d: %s", v.Version, hit))
		}
	}
	equal(m.t, "the alerts", strings.Join(got, "\n"), strings.Join(want, "\n"))
	equal(m.t, "the count of events", len(m.events(api.KindAlert)), len(want))
}

func TestAlertsFromTypedSettingsAndFromTables(t *testing.T) {
	saves := []string{
		`{"hp":0,"gold":1}`, `{"hp":-1,"gold":1}`, `{"hp":-2,"gold":2}`, `{"hp":1000.5}`, `{"hp":1001,"gold":2}`,
	}
	for fields, want := range map[string][]string{
		`field = "hp", min = 0`: {"@2: hp is -1, outside 0.."},
		`field = "hp", max = 0`: {"@4: hp is 1000.5, outside ..0"},
		`field = "hp", min = -1.5, max = 1000.5`: {
			"@3: hp is -2, outside -1.5..1000.5", "@5: hp is 1001, outside -1.5..1000.5",
		},
		`field = "hp", max = "1e3", when = "outside"`: {"@4: hp is 1000.5, outside ..1e3"},
		`field = "gold"`: {
			"@3: gold changed: 1 → 2", "@4: gold is gone; it was 2", "@5: gold is new: 2",
		},
		`field = "gold", when = "missing"`: {"@4: gold is gone; it was 2"},
		`field = "gold", slot = "other*"`:  nil,
	} {
		t.Run(fields, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				typed, filed := w.alone(set("alert", "[{"+fields+"}]")), w.machine("b")
				testkit.Must(t, os.WriteFile(filed.at.ConfigFile(),
					[]byte("[[alert]]\n"+strings.ReplaceAll(fields, ", ", "\n")), 0o600))
				for _, m := range []*machine{typed, filed.start()} {
					m.stop() // so that the config is the one that the node wrote
					m.start().write(save, saves...)
					m.alerted(want...)
				}
			})
		})
	}
}

func TestANewNaNIsAnAlert(t *testing.T) {
	for name, spell := range map[string]func(string) string{
		"bare":     func(s string) string { return s },
		"a string": strings.NewReplacer("NaN", `"NaN"`).Replace,
		"C's":      strings.NewReplacer("NaN", "-nan").Replace,
		"gzip":     func(s string) string { return string(testkit.Gzip(t, []byte(s))) },
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				m := w.alone(budget("1 B"))
				for _, s := range []string{
					`{"v":1,"who":"x"}`, `{"v":2,"who":"Nan"}`, `{"v":NaN,"who":"Nan"}`, `{"v":NaN,"who":"y"}`,
					`{"v":NaN,"who":"z"}`,
				} {
					m.write(save, spell(s))
					tended()
				}
				m.alerted("@3: v has a new NaN")
				m.numbered(save, 2, 3, 5)
				equal(t, "the flag", m.is(save, api.Local).Flag, "@3: v has a new NaN")
			})
		})
	}
}

func TestASuddenSizeIsAnAlert(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, bulky(1, 489, 1), bulky(1, 700, 1), one, `{"level":1,"a":"twice as long, but small"}`)
		m.alerted("@3: its size went from 1.4 kB to 11 B")
		m.configure(set("default_alerts", "false"))
		m.write(save, bulky(1, 700, 1))
		m.alerted("@3: its size went from 1.4 kB to 11 B")
	})
}

func TestARestoreEndsAFlagThatIsStillToBeRaised(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, one, `{"level":NaN}`)
		must(m.Restore(api.RestoreRequest{From: at(save, 1)}))(t)
		m.alerted("@2: level has a new NaN")
		equal(t, "the flag", m.is(save, api.Local).Flag, "")
	})
}

func TestTheGameOverwroteARestore(t *testing.T) {
	state := func(place, clock int) string {
		return fmt.Sprintf(`{"scene":%d,"gold":%[1]d,"clock":%d}`, place, clock)
	}
	for name, c := range map[string]struct {
		next string
		want int
	}{
		"with its old state": {state(2, 9), 3},
		"play after it":      {state(1, 9), 0},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				a, b := w.pair(budget("1 B"))
				a.write(save, state(1, 1), state(2, 2))
				must(a.Restore(api.RestoreRequest{From: at(save, 1)}))(t)
				tended()
				a.write(save, c.next, state(3, 10), state(3, 11))
				tended()
				equal(t, "the events", len(a.events(api.KindOverwrote)), min(c.want, 1))
				equal(t, "the peer's conflicts", len(b.events(api.KindConflict)), 0)
				if c.want == 0 {
					a.numbered(save, 6)
					return
				}
				a.numbered(save, 3, 4, 6)
				equal(t, "the mark", a.versions(save)[1].Overwrote, c.want)
				equal(t, "the flag", a.is(save, api.Synced).Flag, "@4: the game overwrote @3")
			})
		})
	}
}

func TestGoingBackInTheGameOverwritesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, one, two, one)
		tended()
		equal(t, "the events", len(m.events(api.KindOverwrote)), 0)
	})
}
