package engine

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/testkit"
	"savescope/engine/tree"
)

// noticed is how long an edit takes to apply, at the most.
const noticed = configPace + configQuiet + tick

// writeConfig writes config.toml in place. No time passes.
func (m *machine) writeConfig(text string) {
	m.t.Helper()
	path := m.at.ConfigFile()
	old, absent := os.Stat(path)
	testkit.Must(m.t, os.WriteFile(path, []byte(text), 0o600))
	if absent == nil { // a test's edits can come faster than the file system's clock ticks
		testkit.Must(m.t, os.Chtimes(path, time.Time{}, old.ModTime().Add(time.Second)))
	}
}

func (m *machine) editConfig(text string) {
	m.t.Helper()
	m.writeConfig(text)
	pass(noticed)
}

// warns checks the status's warnings, each by a part of its text.
func (m *machine) warns(want ...string) {
	m.t.Helper()
	got := m.status().Warnings
	if len(got) != len(want) {
		m.t.Fatalf("the warnings are %q, want %q", got, want)
	}
	for i := range want {
		says(m.t, got[i], want[i])
	}
}

func TestAnEditToTheConfigAppliesAtOnce(t *testing.T) {
	for name, saved := range testkit.Editors {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				m := w.alone()
				m.write(save, `{"gold":1}`)
				m.editConfig(saved("name = 'a'\n[[alert]]\nfield = 'gold'\nmin = 0\n"))
				m.write(save, `{"gold":-5}`)
				m.alerted("@2: gold is -5, outside 0..")
				says(t, m.log(), "an edit to config.toml changed the setting alert")

				swap := m.at.ConfigFile() + "~"
				testkit.Must(t, os.WriteFile(swap, []byte(saved("name = 'b'\n")), 0o600))
				testkit.Must(t, os.Rename(swap, m.at.ConfigFile()))
				pass(noticed)
				equal(t, "the name", m.status().Name, "b")
			})
		})
	}
}

func TestAConfigThatIsWrittenInPartsIsReadOnlyWhenWhole(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.sets = true // The file that is written here is to have every setting that is in force.
		a, _ := w.pair(set("mode", "send"))
		text := ""
		for _, part := range []string{
			"", "name = 'a'\n", "mode = 'se", "nd'\n", "# ", "the desk\n", "peers = ['b']\n",
		} {
			text += part
			a.writeConfig(text)
			pass(configQuiet - 50*tick)
		}
		pass(time.Minute)
		equal(t, "the events", len(a.events(api.KindSetting))+len(a.events(api.KindError)), 0)
		a.configure(set("bak", "false"))
		pass(time.Minute)
		equal(t, "the events after a change of our own", len(a.events(api.KindSetting)), 1)
	})
}

func TestABadEditKeepsTheOldSettingsAndSaysSoUntilItIsCorrected(t *testing.T) {
	for bad, cause := range map[string]string{"mode = 'sideways'": "line 3", "listen = '" + busyAddress + "'": "busy"} {
		t.Run(cause, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				const good = "name = 'a'\npeers = ['b']\n"
				a, b := w.pair()
				a.editConfig(good + bad)
				pass(time.Minute)
				a.warns("the old settings stay")
				a.warns(cause)
				equal(t, "the errors", len(a.events(api.KindError)), 1)
				a.write(save, one)
				b.holds(save, one)
				a.editConfig(good)
				a.warns()
				says(t, a.log(), "config.toml is in force again")
			})
		})
	}
}

func TestAPeerThatIsRemovedByHandIsDropped(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		a.editConfig("# peers = ['b']\n")
		equal(t, "the peer's link", b.status().Peers[0].Connected, false)
		a.write(save, one)
		b.lacks(save)
		a.warns()
	})
}

func TestAnEditAloneNeverEndsCollecting(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		const collects, doesNot = "mode = 'collect'\npeers = ['b']\n", "# mode = 'collect'\npeers = ['b']\n"
		a, b := w.pair()
		a.editConfig(collects)
		a.editConfig(doesNot)
		a.warns("testers could get each other's saves")
		a.write("c/"+save, one)
		b.lacks("c/" + save)

		a.stop()
		_, err := Open(a.at, a.options())
		fails(t, err, "put that line back", "mode both --yes")

		a.writeConfig(collects)
		a.start(set("mode", "both")).warns()
		a.stop()
		equal(t, "the mode", a.start().status().Mode, "both")
	})
}

var losses = map[string]func(*machine){
	"0 bytes":     func(m *machine) { m.writeConfig("") },
	"white space": func(m *machine) { m.writeConfig(" \r\n\t\n") },
	"zeros":       func(m *machine) { m.writeConfig(strings.Repeat("\x00", 512)) },
	"a BOM":       func(m *machine) { m.writeConfig("\xff\xfe") },
	"deleted":     func(m *machine) { testkit.Must(m.t, os.Remove(m.at.ConfigFile())) },
}

func TestALostConfigLosesNoSetting(t *testing.T) {
	for name, lose := range losses {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				const text = "# mine\nmode = 'send'\npeers = ['b']\n"
				a, b := w.pair()
				a.editConfig(text)
				lose(a)
				pass(noticed)
				for _, content := range []string{one, two} { // while it runs, and after a restart
					a.warns("so the last settings stay in force (mode send, peers: 1)")
					says(t, a.log(), "the last settings stay")
					a.write(save, content)
					b.holds(save, content)
					a.stop()
					a.Node = must(Open(a.at, a.options()))(t)
					pass(noticed)
				}
				a.configure(set("bak", "false"))
				a.warns()
				equal(t, "the file", string(must(os.ReadFile(a.at.ConfigFile()))(t)), text+"bak = false\n")
			})
		})
	}
}

func TestALostConfigWithNoCopyStopsANodeThatHadPeers(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, _ := w.pair()
		a.stop()
		a.writeConfig("")
		testkit.Must(t, os.Remove(a.at.ConfigFile()+".last"))
		_, err := Open(a.at, a.options(set("name", "a")))
		fails(t, err, "config.toml is empty", "paired with b", `peers = ["b"]`)
		a.writeConfig(`peers = ["b"]`)
		equal(t, "the link", a.start().status().Peers[0].Connected, true)

		fresh := w.machine("c")
		fresh.writeConfig("")
		fresh.start().warns()
	})
}

func TestAMistypedFieldIsReportedWithTheNearest(t *testing.T) {
	const content = `{"player":{"hp":1,"at":{"x":1,"y":2}},"npcs":[{"hp":1}],` +
		`"bag":[{"id":"potion","n":1}],"t":{"clock":1}}`
	for _, c := range []struct{ key, value, want string }{
		{
			"alert", `{field = "plyer.hp"}`,
			"alert: plyer.hp matches nothing in any save; the nearest field is player.hp",
		},
		{"alert", `{field = "npcs[*].hpp", min = 0}`, "the nearest field is npcs[*].hp"},
		{"alert", `{field = "bag[id=potoin].n"}`, "the nearest field is bag[id=potion].n"},
		{"alert", `{field = "clock"}`, "the nearest field is t.clock"},
		{"alert", `{field = "level", slot = "slot*"}`, "level matches nothing in slot*"},
		{
			"alert", `{field = "level", slot = "slto1.sav"}`,
			"alert: slto1.sav matches no slot; the nearest is slot1.sav",
		},
		{"alert", `{field = "level", slot = "*.dat"}`, "the node can decode no save that it watches, such as b.dat"},
		{"alert", `{field = "level"}, {field = "npcs[*].hp"}, {field = "Player.at.x"}`, ""},
		{"mute", `*.clcok`, "mute: *.clcok matches nothing in any save; the nearest field is t.clock"},
		{"mute", `player.at.x`, "the nearest field is player.at"},
		{"mute", `*.clock,bag[*].n,bag[id=potion],play*,level`, ""},
		{"pin", `{slot = "slot1.sav", field = "player.hq"}`, "pin: player.hq matches nothing in slot1.sav"},
		{"pin", `{slot = "slot1.sav", field = "npcs[*].hp"}`, "a pin shows one value"},
		{"pin", `{slot = "slot9.sav", field = "player.hp"}`, "pin: slot9.sav matches no slot"},
		{"pin", `{slot = "slot1.sav", field = "npcs[0].hp"}`, ""},
		{"pin", `{slot = "SLOT1.sav", field = "npcs[0].hp"}`, ""},
		{"never_hold", `*.save`, "never_hold: *.save matches no slot"},
		{"decoder", `{glob = "*.bin", command = ["x"]}`, "decoder: *.bin matches no slot"},
	} {
		t.Run(c.value, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				m := w.alone(set(c.key, c.value))
				if !strings.Contains(c.want, "one value") {
					m.warns() // there are no saves yet
				}
				m.write(save, content)
				m.write("other.sav", one)
				m.write("b.dat", "\x01\x02\xff")
				pass(time.Second)
				if c.want == "" {
					m.warns()
				} else {
					m.warns(c.want)
				}
			})
		})
	}
}

func TestAFieldIsSoughtOnceInEachSaveAndStaysFound(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m, opened := w.machine("a"), 0
		opts := m.options(set("mute", "gold"), set("default_alerts", "false"),
			set("decoder", `{glob = "*", command = ["x"]}`))
		opts.Decode = func(_ config.Config, _ string, data []byte) *tree.Node {
			opened++
			return &tree.Node{Kind: tree.Object, Children: []tree.Node{{Key: strings.Split(string(data), `"`)[1]}}}
		}
		m.Node = must(Open(m.at, opts))(t)
		m.write(save, one)
		m.warns("mute: gold matches nothing")
		m.warns("mute: gold matches nothing")
		m.stop()
		m.Node = must(OpenOffline(m.at, opts))(t)
		m.warns("mute: gold matches nothing")
		equal(t, "the saves opened", opened, 1)
		m.stop()

		opts.Watcher = m.hints
		m.Node = must(Open(m.at, opts))(t)
		for _, content := range []string{`{"gold":1}`, two, three} {
			m.write(save, content)
			m.warns()
		}
		equal(t, "the saves opened", opened, 2)
	})
}

func TestAFieldThatWentMissingIsNoMistake(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone(set("alert", `{field = "gold", when = "missing"}`))
		m.write(save, `{"gold":1}`, one)
		m.alerted("@2: gold is gone; it was 1")
		m.warns()
	})
}

func TestASettingThatCanHaveNoEffectSaysSo(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone(set("quota", "2 GiB"), set("sync_deletes", "true"), set("layer_diffs", "always"))
		m.warns("quota has no effect in mode both")
		m.configure(set("mode", "collect"), set("diffs", "false"), set("cloud.prefix", "p"),
			set("password_file", m.path("absent")))
		m.warns("password_file", "sync_deletes has no effect in mode collect", "layer_diffs has no effect",
			"cloud.prefix has no effect")
	})
}

func TestALabelNamesTheSaveJustMade(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		const first, second, third = "\x01\x02\xff1", "\x01\x02\xff2", "\x01\x02\xff3"
		m := w.alone()
		m.write(save, first)
		pass(time.Second)
		label := func() int {
			return must(m.Label(api.LabelRequest{Version: api.Source{Slot: save}, Text: "this one"}))(t).Version
		}
		m.write(save, second)
		equal(t, "a save that is settling", label(), 2)
		m.put(save, third)
		equal(t, "a save with no event", label(), 3)

		m.write(save, first)
		busy := make(chan error)
		go func() {
			_, err := m.Label(api.LabelRequest{Version: api.Source{Slot: save}, Text: "never"})
			busy <- err
		}()
		for i := range 70 {
			m.write(save, first+strings.Repeat("x", i))
			pass(100 * tick)
		}
		equal(t, "its waiting in vain", errors.Is(<-busy, saves.ErrStillWriting), true)
	})
}

func TestALabelFindsItsSlotInAnySpelling(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		m := w.alone()
		m.write(save, one)
		must(m.Label(api.LabelRequest{Version: api.Source{Slot: strings.ToUpper(save)}, Text: "loud"}))(t)
		equal(t, "the label", m.versions(save)[0].Label, "loud")
	})
}

func TestSettingsAreRememberedOnlyIfTheNodeStarts(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.machine("a")
		_, err := Open(a.at, a.options(set("mode", "send"), set("listen", busyAddress)))
		fails(t, err, "busy")
		equal(t, "the mode", a.start().status().Mode, "both")
		a.stop()
		a.start(set("mode", "receive")).stop()
		equal(t, "the mode", a.start().status().Mode, "receive")
	})
}

func TestSettingsThatCannotBeUsedLeaveTheOldOnes(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		_, err := a.Configure([]config.Setting{{Key: "ignore", Value: "*.sav"}, {Key: "listen", Value: busyAddress}})
		fails(t, err, "busy")
		a.write(save, one)
		b.holds(save, one)
		equal(t, "the address in force", must(a.Config())(t).Listen, "")
		equal(t, "the address remembered", must(a.at.LoadConfig())(t).Listen, "")
	})
}

func TestConfigureKeepsAnEditMadeByHand(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a := w.alone()
		testkit.Must(t, os.WriteFile(a.at.ConfigFile(), []byte("max_slots = 7"), 0o600))
		a.configure(set("mode", "send"))
		c := must(a.at.LoadConfig())(t)
		equal(t, "max_slots", c.MaxSlots, 7)
		equal(t, "the mode", c.Mode, "send")
	})
}
