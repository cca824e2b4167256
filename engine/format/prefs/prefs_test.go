package prefs_test

import (
	"strings"
	"testing"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
)

const linux = `<unity_prefs version_major="1" version_minor="1">
	<pref name="gold" type="int">12</pref> <!-- by hand -->
	<pref name="Music &amp; sound" type="float">0.1</pref>
	<pref name="name" type="string">Wm/Dqw==</pref>
	<pref name="save" type="string">eyJocCI6M30=</pref>
</unity_prefs>
`

const android = `<?xml version='1.0' encoding='utf-8' standalone='yes' ?>
<map>
    <int name="gold" value="12" />
    <float name="Music%20%26%20sound" value="0.1" />
    <string name="name">Zo%C3%AB</string>
    <string name="save">%7B%22hp%22%3A3%7D</string>
    <int name="__UNITY_PLAYERPREFS_VERSION__" value="1" />
</map>
`

const native = `<?xml version='1.0' encoding='utf-8' standalone='yes' ?>
<map>
    <boolean name="on" value="true" />
    <long name="time" value="5" />
    <string name="off">50%20 &lt;</string>
    <set name="seen" />
</map>
`

func TestBothSystemsShowTheGamesKeys(t *testing.T) {
	const fields = `{gold: 12, "Music & sound": 0.1, name: "Zoë", save: {hp: 3}`
	formattest.WantTree(t, []byte(linux), "unity-prefs", format.Whole, fields+"}")
	formattest.WantTree(t, []byte(android), "android-prefs", format.Whole, fields+", __UNITY_PLAYERPREFS_VERSION__: 1}")
	formattest.WantTree(t, []byte(native), "android-prefs", format.Whole,
		`{on: true, time: 5, off: "50%20 <", seen: []}`)
}

func TestWhatIsCutOrUnusualIsLeftToXML(t *testing.T) {
	formattest.WantCuts(t, []byte(strings.TrimSpace(linux)), strings.Index(linux, "12"), format.Broken)
	for _, src := range []string{
		`<map><int name="a" value="1"/></map>`, strings.Replace(linux, "float", "vector", 1),
		strings.Replace(android, "<map>", `<map id="1">`, 1),
	} {
		formattest.Want(t, []byte(src), "xml", format.Whole, "")
	}
}

func TestEdits(t *testing.T) {
	const end = "</unity_prefs>"
	formattest.WantReplacements(t, linux, [][3]string{
		{"set gold -999", "12", "-999"},
		{"set name <é>", "Wm/Dqw==", "PMOpPg=="},
		{"set save.hp 40", "eyJocCI6M30=", "eyJocCI6NDB9"},
		{"add a<b 1.5", end, "\t<pref name=\"a&lt;b\" type=\"float\">1.5</pref>\n" + end},
		{"add pet cat", end, "\t<pref name=\"pet\" type=\"string\">Y2F0</pref>\n" + end},
		{"remove gold", "\t<pref name=\"gold\" type=\"int\">12</pref> <!-- by hand -->\n", ""},
	})
	formattest.WantReplacements(t, android, [][3]string{
		{"set gold 999", "12", "999"},
		{"set name a b<", "Zo%C3%AB", "a%20b%3C"},
		{"add é 1", "</map>", "    <int name=\"%C3%A9\" value=\"1\" />\n</map>"},
	})
	formattest.WantReplacements(t, native, [][3]string{
		{"set on false", "true", "false"},
		{"set time 9000000000", `"5"`, `"9000000000"`},
		{"add seen a&b", `"seen" />`, `"seen"><string>a&amp;b</string></set>`},
	})
	formattest.WantRefusals(t, []byte(android), map[string]string{
		"set gold 1.5": "to 2147483647", "add on true": "none of those",
		"remove __UNITY_PLAYERPREFS_VERSION__": "Unity",
	})
}

func TestMerge(t *testing.T) {
	for _, src := range []string{linux, android} {
		formattest.WantCommandsMerged(t, []byte(src), []string{"set gold 1"},
			[]string{"set save.hp 9", "add a b", "remove name"})
	}
}

func FuzzPrefs(f *testing.F) {
	for _, src := range []string{linux, android, native} {
		f.Add([]byte(src))
	}
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
