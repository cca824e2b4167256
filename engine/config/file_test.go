package config

import (
	"os"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

func edited(t *testing.T, text string, changes ...Setting) string {
	t.Helper()
	place := Place{State: t.TempDir()}
	testkit.Must(t, os.WriteFile(place.ConfigFile(), []byte(text), 0o600))
	must(place.SaveConfig(changes))(t)
	return string(must(os.ReadFile(place.ConfigFile()))(t))
}

func TestOurEditsKeepCommentsOrderAndLayout(t *testing.T) {
	const before = `# Zoë's deck
Quota   = "2GiB"   # agreed with QA
max-slots = 1_000
peers = [
    "b",  # the desk
    "c",
]

[cloud] # backups
bucket = "saves"

# ticket 4411
[[alert]]
field = "gold"
min = 0 # never in debt

[[alert]]
field = "hp"
`
	const after = `# Zoë's deck
Quota   = '3.0 GiB'   # agreed with QA
max-slots = 1_000
peers = [
    "b",  # the desk
    'd',
]
bak = false

[cloud] # backups
bucket = "saves"
prefix = 'foundry'

# ticket 4411
[[alert]]
field = "gold"
min = 0 # never in debt

[[pin]]
slot = 'a'
field = 'b'
`
	changes := []Setting{
		{"quota", "3GiB"}, {"max_slots", "1000"}, {"bak", "false"}, {"mode", "both"}, {"cloud.prefix", "foundry"},
		ListEdit("peers", "c", false), ListEdit("peers", "d", true), ListEdit("peers", "b", true),
		ListEdit("alert", `{field="hp"}`, false), ListEdit("pin", `{slot="a", field="b"}`, true),
	}
	for name, saved := range testkit.Editors {
		equal(t, name, edited(t, saved(before), changes...), saved(after))
	}
}

func TestTheFirstReleasesFileChangesOnlyWhereItMust(t *testing.T) {
	before := string(must(os.ReadFile("../../ui/e2e/testdata/state1/state/config.toml"))(t))
	got := edited(t, before, Setting{"paused", "true"}, Setting{"cloud.prefix", "p"}, Setting{"max_expansion", "9"},
		ListEdit("mute", "*.t", true), ListEdit("alert", "{field = 'hp'}", true))
	want := strings.NewReplacer("paused = false", "paused = true", "prefix = ''", "prefix = 'p'",
		"mute = []", "mute = ['*.t']", "default_alerts = true\n", "default_alerts = true\nmax_expansion = 9\n",
		"[cloud]", "[[alert]]\nfield = 'hp'\n\n[cloud]").Replace(before)
	equal(t, "the file", got, want)
}

func TestAMistakeInATableIsNamedWithItsLine(t *testing.T) {
	const first = "[[alert]]\nfield = 'a'\n\n[[alert]]\nfield = 'b'\n"
	for text, want := range map[string]string{
		first + "mni = 0": `line 6: alert: there is no key "mni"`,
		first + "mode = 'send'": "line 6: alert: mode is a setting of its own, " +
			"and must stand above the first [[alert]]",
		first + "min = 'low'": `line 4: alert: "low" is not a number`,
		"pin = [\n{slot = 'a', field = 'b'},\n{slot = 'a', feild = 'b'},\n]": `line 3: pin: there is no key "feild"`,
		"[Cloud]\nbuckit = 'saves'": `line 2: there is no setting "cloud.buckit"`,
	} {
		_, err := loadConfig(t, text)
		fails(t, err, want)
	}
}
