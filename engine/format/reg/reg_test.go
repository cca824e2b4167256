package reg_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/format"
	"savescope/engine/format/internal/formattest"
	"savescope/engine/internal/testkit"
)

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

// The hashes are those that Unity gave these names in real games.
var prefs = crlf(`Windows Registry Editor Version 5.00

[HKEY_CURRENT_USER\Software\Studio\Game]
; by hand
"UnitySelectMonitor_h17969598"=dword:ffffffff
"FaceSize_h3883780417"=hex(4):00,00,00,a0,99,99,b9,3f
"FaceText_h3883740665"=hex:5a,6f,\
  c3,ab,00

`)

var other = crlf(`REGEDIT4

[HKEY_LOCAL_MACHINE\Software\Old]
@="caf` + "\xe9" + `"
"size_h100"=dword:ffffffff
"path"="C:\\\"x\""
"big"=hex(b):00,00,00,00,01,00,00,00
"home"=hex(2):25,48,25,00
"lines"=hex(7):61,00,62,00,00
"raw"=hex:01,02
"gone"=-

[HKEY_LOCAL_MACHINE\Software\Old\Slot]
"hp"=dword:1`)

func TestTrees(t *testing.T) {
	const want = `{$key: "HKEY_CURRENT_USER\\Software\\Studio\\Game", UnitySelectMonitor: -1, FaceSize: 0.1, ` +
		`FaceText: "Zoë"}`
	formattest.WantTree(t, []byte(prefs), "reg", format.Opaque, want)
	wide := formattest.UTF16(t, prefs, unicode.LittleEndian, unicode.UseBOM)
	formattest.WantTree(t, []byte(wide), "reg", format.Opaque, want)
	formattest.WantTree(t, []byte(other), "reg", format.Opaque, `{$key: "HKEY_LOCAL_MACHINE\\Software\\Old", `+
		`@: "café", size_h100: 4294967295, path: "C:\\\"x\"", big: 4294967296, home: "%H%", lines: "a\nb", `+
		`raw: <2 B> 01 02, gone: null, Slot: {hp: 1}}`)
}

func TestACutInsideAnEntryIsDamage(t *testing.T) {
	for _, end := range []string{`Stud`, `"Unity`, `=dwo`, `hex(4):00,`, "6f,\\\r\n"} {
		formattest.Want(t, []byte(prefs[:strings.Index(prefs, end)+len(end)]), "reg", format.Broken, "")
	}
}

func TestEditsOfPlayerPrefs(t *testing.T) {
	const last = "c3,ab,00\r\n"
	formattest.WantReplacements(t, prefs, [][3]string{
		{"set UnitySelectMonitor -2", "ffffffff", "fffffffe"},
		{"set FaceSize 1", "00,00,00,a0,99,99,b9,3f", "00,00,00,00,00,00,f0,3f"},
		{"set FaceText ", "5a,6f,\\\r\n  c3,ab,00", "00"},
		{"set FaceText aaaaaaaaaaaaaaaaaaa", "5a,6f,\\\r\n  c3,ab,00", strings.Repeat("61,", 17) + "\\\r\n  61,61,00"},
		{"add FaceColorIndex 3", last, last + "\"FaceColorIndex_h311401607\"=dword:00000003\r\n"},
		{"add Gamma 0.5", last, last + "\"Gamma_h207728930\"=hex(4):00,00,00,00,00,00,e0,3f\r\n"},
		{"add Gamma hi", last, last + "\"Gamma_h207728930\"=hex:68,69,00\r\n"},
		{"remove UnitySelectMonitor", "\"UnitySelectMonitor_h17969598\"=dword:ffffffff\r\n", ""},
	})
	formattest.WantRefusals(t, []byte(prefs), map[string]string{
		"set UnitySelectMonitor 2147483648": "to 2147483647", "add on true": "only whole numbers",
		"remove $key": "path", "set $key x]\n[y": "not the path",
	})
}

func TestEditsOfOtherExports(t *testing.T) {
	formattest.WantReplacements(t, other, [][3]string{
		{`set path é"\`, `"C:\\\"x\""`, "\"\xe9\\\"\\\\\""},
		{"set path a\nb", `"C:\\\"x\""`, "hex(1):61,0a,62,00"},
		{"set home é", "25,48,25,00", "e9,00"},
		{"set lines x\ny", "61,00,62", "78,00,79"},
		{"set big 1", "00,00,00,00,01", "01,00,00,00,00"},
		{"set raw ff", "hex:01,02", "hex:ff"},
		{"add n 1", "=-\r\n", "=-\r\n\"n\"=dword:00000001\r\n"},
		{"add Slot.n x", "dword:1", "dword:1\r\n\"n\"=\"x\"\r\n"},
		{`add New {"a":"b"}`, "dword:1", crlf("dword:1\n[HKEY_LOCAL_MACHINE\\Software\\Old\\New]\n\"a\"=\"b\"\n\n")},
		{"remove Slot", other[strings.LastIndex(other, "["):], ""},
	})
}

func TestMerge(t *testing.T) {
	wide := formattest.UTF16(t, prefs, unicode.LittleEndian, unicode.UseBOM)
	formattest.WantCommandsMerged(t, []byte(wide), []string{"set FaceSize 2"},
		[]string{"set FaceText 日本", "add gold 5", "remove UnitySelectMonitor"})
}

func TestCorpus(t *testing.T) {
	data := testkit.Read(t, testkit.Corpus(t, "playerprefs/windows.reg")[0])
	if fields := formattest.Summary(t, data); strings.Contains(fields, "_h") ||
		!strings.Contains(fields, `tickets4: 17, BaphometAskedQuestions: "|was"`) {
		t.Errorf("it reads as %s", fields)
	}
}

func FuzzReg(f *testing.F) {
	f.Add([]byte(prefs))
	f.Add([]byte(other))
	f.Fuzz(func(t *testing.T, data []byte) { formattest.OpenAndChange(t, data) })
}
