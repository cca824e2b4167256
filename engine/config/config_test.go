package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"savescope/engine/cloud"
	"savescope/engine/internal/testkit"
)

func loadConfig(t *testing.T, text string) (Config, error) {
	place := Place{State: t.TempDir()}
	testkit.Must(t, os.WriteFile(place.ConfigFile(), []byte(text), 0o600))
	return place.LoadConfig()
}

func setting(t *testing.T, c Config, key string) string {
	return must(FindKey(key))(t).Get(c)
}

func TestConfigAsEditorsWriteIt(t *testing.T) {
	const text = "name = \"Zoë\"\r\nmode = \"send\"\r\n"
	utf16 := func(order unicode.Endianness) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text))(t)
	}
	for name, text := range map[string]string{
		"CRLF": text, "BOM": "\ufeff" + text, "UTF-16 LE": utf16(unicode.LittleEndian),
		"UTF-16 BE":   utf16(unicode.BigEndian),
		"letter case": "Name = 'Zoë'\nMODE = 'Send'",
	} {
		if c, err := loadConfig(t, text); err != nil || c.Name != "Zoë" || c.Mode != "send" {
			t.Errorf("%s: name %q, mode %q, error %v", name, c.Name, c.Mode, err)
		}
	}
}

func TestConfigValuesInAFile(t *testing.T) {
	for _, c := range []struct{ key, written, want string }{
		{"diff_interval", `0`, "0s"},
		{"diff_interval", `"Off"`, "0s"},
		{"diff_interval", `"1.5 S"`, "1.5s"},
		{"max_file_size", `1000`, "1000 B"},
		{"max_file_size", `1_000_000`, "1.0 MB"},
		{"max_file_size", `"1 gib"`, "1.0 GiB"},
		{"max_file_size", `1048577`, "1048577 B"},
		{"ignore", `"*.png"`, `["*.png"]`},
		{"ignore", `['*.{a,b}', "c\\d"]`, `["*.{a,b}", "c\\d"]`},
	} {
		cfg, err := loadConfig(t, c.key+" = "+c.written)
		if got := setting(t, cfg, c.key); err != nil || got != c.want {
			t.Errorf("%s = %s gives %s (%v), want %s", c.key, c.written, got, err, c.want)
		}
	}
}

func TestBadConfigNamesTheFileTheLineAndTheFix(t *testing.T) {
	for line, fix := range map[string]string{
		`mode = "sideways"`:         "both, send, receive or collect",
		`Mode = "sideways"`:         "both, send, receive or collect",
		`mode = 3`:                  "both, send, receive or collect",
		`mode = send`:               "both, send, receive or collect",
		`moed = "send"`:             "there are name, mode",
		`sync_deletes = "yes"`:      "true or false",
		`diff_interval = 5`:         "such as 500ms",
		`diff_interval = "-1s"`:     "such as 500ms",
		`diff_interval = ["1s"]`:    "a duration",
		`max_file_size = -1`:        "such as 256 MiB",
		`max_file_size = "1,5 MB"`:  "such as 256 MiB",
		`max_file_size.Bytes = 0`:   "a size",
		`[sync]`:                    "there are name, mode",
		`diffs = false`:             "diffs",
		`name = ["a"]`:              "printable",
		`max_slots = 0`:             "1 or more",
		`ignore = [1]`:              "a list of globs",
		`ignore = ["[a"]`:           "such as *.log",
		"mode\u00a0= 'send'":        "no-break space, U+00A0",
		"mode =\u00a0'send'":        "no-break space, U+00A0",
		"mode = 'send'\u00a0":       "no-break space, U+00A0",
		"\u00a0\u00a0mode = 'send'": "no-break space, U+00A0",
		"name = 'Zoë'\u3000":        "special space, U+3000",
		"bak = tr\u200bue":          "invisible character, U+200B",
		"\ufeffmode = 'send'":       "invisible character, U+FEFF",
		"mode = “send”":             "curly quote, U+201C '“'",
		`mode = "send”`:             "curly quote, U+201D '”'",
		"ignore = ['a', ‘b’]":       "curly quote, U+2018",
		"max_slots = –1":            "special dash, U+2013",
		"name = Émile":              "U+00C9 'É'",
		`name = "\é"`:               "U+00E9 'é'",
		"näme = 'a'":                "U+00E4 'ä'",
		"name = 'Zo\xeb'":           "byte 0xEB is not UTF-8",
		"# Zo\xeb":                  "byte 0xEB is not UTF-8",
		`name = "a\tb"`:             "printable",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := loadConfig(t, "# mode = 'both'\ndiffs = true\n"+line+"\ncodec = 'positional'\n")
			fails(t, err, "config.toml", "line 3", fix)
			equal(t, "its being a usage error", errors.As(err, new(SettingError)), false)
		})
	}
}

func TestEverySettingSurvivesBeingSaved(t *testing.T) {
	values := map[string]string{
		"name":              `Zoë's "deck"`,
		"mode":              "receive",
		"listen":            ":47474",
		"peers":             "a@host:1, b",
		"on_conflict":       "newest",
		"sync_deletes":      "TRUE",
		"ignore":            "*.{png,jpg},cache/",
		"include":           `["a,b", '[xy]*']`,
		"never_hold":        "[ab].sav",
		"sets":              "{a,b}.sav,w/",
		"independent":       "*.ini",
		"diffs":             "false",
		"codec":             "positional",
		"layer_diffs":       "never",
		"serializer":        "json",
		"diff_interval":     "250ms",
		"snapshot_interval": "2m",
		"max_file_size":     "1234567",
		"max_payload_size":  "1.5 GB",
		"max_slots":         "7",
		"paused":            "true",
		"quota":             "3 MB",
		"history_budget":    "5 GiB",
		"default_alerts":    "false",
		"pin":               `{slot = "a", field = "b[1].c"}`,
		"alert":             `{field = "hp", min = 0, max = 1.5}, {slot = "*.sav", field = "x", when = "missing"}`,
		"bak":               "false",
		"max_expansion":     "50",
		"max_memory":        "2 GiB",
		"password_file":     filepath.Join(t.TempDir(), "key"),
		"mute":              "*.time,items[*].x",
		"cloud.endpoint":    "s3.example.com",
		"cloud.bucket":      "saves",
		"cloud.prefix":      "a/b",
		"cloud.region":      "eu-west-1",
		"decoder": `{glob = "*.dat", command = ["a b", "{file}"], timeout = "3s"}, ` +
			`{glob = "x", command = ["c"]}`,
	}
	fields := reflect.TypeFor[Config]().NumField() - 1 + reflect.TypeFor[cloud.Config]().NumField()
	equal(t, "the number of keys", len(Keys()), fields)
	c := Default()
	var changes []Setting
	for _, k := range Keys() {
		changes = append(changes, Setting{k.Name, values[k.Name]})
		if c = must(c.With(Setting{k.Name, values[k.Name]}))(t); k.Get(c) == k.Get(Default()) {
			t.Errorf("%s keeps its default", k.Name)
		}
	}
	equal(t, "ignore", setting(t, c, "ignore"), `["*.{png,jpg}", "cache/"]`)
	equal(t, "the interval", c.SnapshotInterval.Duration, 2*time.Minute)
	place := Place{State: t.TempDir()}
	must(place.SaveConfig(changes))(t)
	if loaded := must(place.LoadConfig())(t); !reflect.DeepEqual(loaded, c) {
		t.Fatalf("loaded %+v, want %+v", loaded, c)
	}
}

func TestBadSettingIsAUsageError(t *testing.T) {
	for _, s := range []Setting{
		{"colour", "red"}, {"Max-Slots", "many"}, {"max_file_size", "3 GiB"}, {"ignore", `["a"`}, {"diffs", ""},
	} {
		if _, err := Default().With(s); !errors.As(err, new(SettingError)) {
			t.Errorf("%v gives %v", s, err)
		}
	}
}

func TestBoundsAsTOMLWritesNumbers(t *testing.T) {
	for text, want := range map[string]float64{"1_000": 1000, "0x10": 16, "+5": 5, "1e3": 1000, "0.0": 0} {
		filed := must(parseConfig("[[alert]]\nfield = 'a'\nmin = " + text))(t)
		typed := must(Default().With(Setting{"alert", "[{field = 'a', min = " + text + "}]"}))(t)
		equal(t, text, [2]float64{filed.Alerts[0].Min.or(-1), typed.Alerts[0].Min.or(-1)}, [2]float64{want, want})
	}
}

func TestBadAlertsAreRefused(t *testing.T) {
	for fields, want := range map[string]string{
		`min = 0`: "needs a field", `field = "a", min = "low"`: "not a number",
		`field = "a", min = 2, max = 1`: "more than max",
		`field = "a", when = "outside"`: "min or a max", `field = "a", when = "soon"`: "changes, missing or outside",
	} {
		_, err := Default().With(Setting{"alert", "[{" + fields + "}]"})
		fails(t, err, want)
	}
}

func TestCloudSettingsAreReadInEitherTOMLFormAndNeverQuoted(t *testing.T) {
	want := cloud.Config{Endpoint: "s3.example.com", Bucket: "saves"}
	for _, text := range []string{
		"[cloud]\nendpoint = 's3.example.com'\nbucket = 'saves'",
		"cloud.endpoint = 's3.example.com'\ncloud.bucket = 'saves'",
	} {
		equal(t, text, must(parseConfig(text))(t).Cloud, want)
	}
	for text, message := range map[string]string{
		"mode = 'both'\n[cloud]\nendpoint = 'https://me:hunter2@s3.example.com'": "line 3: cloud.endpoint: an " +
			"endpoint takes no user or password; put those in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
		"ignore = []\n[cloud]\nignore = ['*.png']": "line 3: ignore must stand above the [cloud] line",
		"\ncloud.prefix = 'a/../hunter2'": "line 2: cloud.prefix: give a " +
			"prefix such as foundry/playtest, of up to 512 bytes, with no .. and no backslash",
	} {
		_, err := parseConfig(text)
		equal(t, text, fmt.Sprint(err), message)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		testkit.Must(t, err)
		return value
	}
}

func says(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q does not say %q", text, part)
		}
	}
}

func fails(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one that says %q", parts)
	}
	says(t, err.Error(), parts...)
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s is %+v, want %+v", what, got, want)
	}
}
