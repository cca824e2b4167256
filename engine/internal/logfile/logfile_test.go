package logfile

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
)

var logs = map[string]string{
	"Unity":   "Mono path[0] = 'C:/Game/Managed'\nInitialize engine version: 2022.3.1f1\nGfxDevice: creating device\n",
	"Unreal":  "Log file open, 01/02/26 10:00:00\r\n[2026.01.02-10.00.00:123][  0]LogInit: Net CL=1\r\n",
	"Java":    "[10:00:00] [main/INFO]: Loading 3 mods\n[10:00:01] [main/WARN]: Missing sound\n",
	"logfmt":  "time=2026-01-02T10:00:00Z level=info msg=start\ntime=2026-01-02T10:00:01Z level=info msg=up\n",
	"colours": "\x1b[32mINFO\x1b[0m window opened\n",
	"Latin-1": "Spielst\xe4nde geladen in 3 ms\n",
	"angles":  "<Info> started the game\n<Warn> no sound\n",
	"braces":  "{main} started the game\n{audio} no sound\n",
	"JSON":    `{"level":"info","message":"started","timestamp":"2026-01-02T10:00:00Z"}` + "\n",
	"HTML":    "<html><body><p>started the game</p></body></html>\n",
	"C":       "started the game\n\x00no sound device\n\x00",
	"YAML":    "- event: started\n  threads: 2\n- event: no sound\n",
	"TOML":    "[[entry]]\nat = 10:00:00\nstart = \"10:00:00\"\nend = \"10:00:01\"\n",
	"Paradox": "frame={\n\tat=10:00:00 load={ 1 2 }\n\tdone=10:00:01\n\tnext=10:00:02 }\n",
	"a count": "1 thread started\n2 threads started\n",
}

func TestLogsAreLogsHoweverTheyAreStored(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for name, log := range logs {
		wide, err := utf16.NewEncoder().String(strings.ToValidUTF8(log, "?"))
		testkit.Must(t, err)
		for how, data := range map[string]string{
			"plain": log, "with a BOM": "\ufeff" + log, "UTF-16": wide, "after a crash": log + "\x00\x00\x00\x00",
			"gzip": string(testkit.Gzip(t, []byte(log))), "long": strings.Repeat(log, 3000),
		} {
			if !Is([]byte(data), layer.Options{}, "") {
				t.Errorf("%s, %s, is taken for a save", name, how)
			}
		}
		if start := strings.Repeat(log, 5000)[:StartLen]; name != "angles" && !StartsAsLog([]byte(start)) {
			t.Errorf("all of %s has to be read", name)
		}
	}
}

func TestSavesAreNoLogs(t *testing.T) {
	for name, save := range map[string]string{
		"JSON":       "{\n" + strings.Repeat("  \"quest\": 1,\n", 9000) + "  \"done\": true\n}\n",
		"JSON Lines": strings.Repeat("{\"at\": \"10:00:00\", \"quest\": 1}\n", 9000),
		"XML":        "<quests>\n" + strings.Repeat("  <quest id=\"1\"/>\n", 9000) + "</quests>\n",
		"INI":        "[quests]\n" + strings.Repeat("dragon = done\n", 9000),
		"Lua":        "return {\n" + strings.Repeat("  { id = 1 },\n", 9000) + "}\n",
		"LevelDB":    "\xaa\xbb\xcc\xddxy\x01" + strings.Repeat("one long value\n", 9000),
		"a journal":  strings.Repeat(`{"level":3,"message":"found the key"}`+"\n", 9000),
		"binary":     string(testkit.Noise(1, 100_000)),
		"gzip":       string(testkit.Gzip(t, testkit.Noise(1, 100_000))),
	} {
		if Is([]byte(save), layer.Options{}, "") || StartsAsLog([]byte(save[:StartLen])) {
			t.Errorf("%s is taken for a log", name)
		}
	}
}

func TestAnUnfinishedFileIsASaveOnlyWhereOneHasBeen(t *testing.T) {
	for _, data := range []string{"", `{"quest": [1, 2`} {
		if !Is([]byte(data), layer.Options{}, "") || Is([]byte(data), layer.Options{}, "json") {
			t.Errorf("%q is misjudged", data)
		}
	}
}

func TestASmallBinarySaveIsNoLog(t *testing.T) {
	if Is([]byte("d\x00\x00\x00\x00\x00\x00\x00"), layer.Options{}, "") ||
		Is([]byte("dddd"), layer.Options{}, "binary") {
		t.Error("two numbers are taken for a log")
	}
}

func TestALogMayBeginWithALineOfJSON(t *testing.T) {
	if !Is([]byte(`{"build":7}`+"\nLoading scene Docks\n"), layer.Options{}, "json") {
		t.Error("it is taken for a save")
	}
}

func TestAZipIsALogOnlyIfAllOfItsFilesAre(t *testing.T) {
	for second, want := range map[string]bool{logs["Java"]: true, `{"day":1}`: false} {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		for name, content := range map[string]string{"a": logs["Unity"], "b": second} {
			member, err := archive.Create(name)
			testkit.Must(t, err)
			_, err = member.Write([]byte(content))
			testkit.Must(t, err)
		}
		testkit.Must(t, archive.Close())
		if Is(data.Bytes(), layer.Options{}, "") != want {
			t.Errorf("with %q: want %v", second, want)
		}
	}
}
