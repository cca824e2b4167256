package themes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func fileOf(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "mine.toml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestAFileLiesOverTheDefault(t *testing.T) {
	t.Setenv("SAVESCOPE_THEME", fileOf(t, "accent = {color = '#ff8800'}\n[bad]\nbold = true\n"))
	want := Default().Styles
	want[Accent].Color, want[Bad].Bold = "#ff8800", true
	if got, err := Choose("", false); err != nil || got.Styles != want {
		t.Errorf("got %v, %v", got.Styles, err)
	}
	if got, err := Choose("light", false); err != nil || got.Styles != Light().Styles {
		t.Errorf("a name does not win over the variable: %v, %v", got.Styles, err)
	}
}

func TestAFileFromAWindowsEditorLoads(t *testing.T) {
	const text = "[bad]\r\nbold = true\r\n"
	for name, saved := range map[string]string{
		"BOM": "\ufeff" + text, "UTF-16": "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00",
	} {
		if got, err := Choose(fileOf(t, saved), false); err != nil || !got.Styles[Bad].Bold {
			t.Errorf("%s: got %v, %v", name, got.Styles[Bad], err)
		}
	}
}

func TestAWrongThemeSaysWhatIsWrong(t *testing.T) {
	for name, want := range map[string]string{
		"drak":                                  "the themes are default, dark",
		fileOf(t, "\n[acent]\nbold = true"):     "line 2: there is no key acent",
		fileOf(t, "[good]\ncolour = '2'"):       "line 2: there is no key good.colour",
		fileOf(t, "good = {color = 'green'}"):   `good.color is "green"`,
		fileOf(t, "good = {color = '256'}"):     `good.color is "256"`,
		fileOf(t, "\n\ngood = '2'"):             "line 3: ",
		fileOf(t, "[good"):                      "line 1: ",
		fileOf(t, "word = {color = '#12345g'}"): "word.color",
	} {
		if _, err := Choose(name, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyALocaleThatNamesAnotherCharsetMeansASCII(t *testing.T) {
	t.Setenv("LANG", "")
	t.Setenv("LC_CTYPE", "")
	for locale, want := range map[string]Charset{
		"": Unicode, "C": Unicode, "C.UTF-8": Unicode, "sr_RS.utf8@latin": Unicode, "de_DE.ISO-8859-1": OnlyASCII,
		"ja_JP.eucJP": OnlyASCII,
	} {
		t.Setenv("LC_ALL", locale)
		if got, err := Choose("default", false); err != nil || got.Charset != want {
			t.Errorf("%q: got %v, %v", locale, got.Charset, err)
		}
	}
}
