package engine

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/internal/testkit"
)

// editors save the same text in their own ways.
var editors = map[string]func(text string) string{
	"plain":        func(text string) string { return text },
	"BOM and CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	"UTF-16 LE":    func(text string) string { return inUTF16(unicode.LittleEndian, text) },
	"UTF-16 BE":    func(text string) string { return inUTF16(unicode.BigEndian, text) },
}

func inUTF16(order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	if err != nil {
		panic(err)
	}
	return encoded
}

func edited(t *testing.T, text string, changes ...Setting) string {
	t.Helper()
	place := Place{State: t.TempDir()}
	testkit.Must(t, os.WriteFile(place.ConfigFile(), []byte(text), 0o600))
	must(place.saveConfig(changes))(t)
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
	for name, saved := range editors {
		equal(t, name, edited(t, saved(before), changes...), saved(after))
	}
}

func TestTheFirstReleasesFileChangesOnlyWhereItMust(t *testing.T) {
	before := string(must(os.ReadFile("../testdata/state1/state/config.toml"))(t))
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
		first + "mni = 0":       `line 6: alert: there is no key "mni"`,
		first + "mode = 'send'": "line 6: alert: mode is a setting of its own, and must stand above the first [[alert]]",
		first + "min = 'low'":   `line 4: alert: "low" is not a number`,
		"pin = [\n{slot = 'a', field = 'b'},\n{slot = 'a', feild = 'b'},\n]": `line 3: pin: there is no key "feild"`,
		"[Cloud]\nbuckit = 'saves'": `line 2: there is no setting "cloud.buckit"`,
	} {
		_, err := loadConfig(t, text)
		fails(t, err, want)
	}
}
