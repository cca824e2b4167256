package config_test

import (
	"os"
	"path/filepath"
	"testing"

	"savescope/engine/config"
	"savescope/engine/internal/testkit"
)

func TestReadPassword(t *testing.T) {
	for content, want := range map[string]string{
		"pé":                                "pé",
		" p é \nsecond line":                " p é ",
		"\xef\xbb\xbfpé\r\n":                "pé",
		"\xff\xfep\x00\xe9\x00\r\x00\n\x00": "pé",
		"\xfe\xff\x00p\x00\xe9":             "pé",
		"":                                  "",
		"\r\npé":                            "",
	} {
		path := filepath.Join(t.TempDir(), "key.txt")
		testkit.Must(t, os.WriteFile(path, []byte(content), 0o600))
		if got, err := config.ReadPassword(path); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q, %v; want %q", content, got, err, want)
		}
	}
}
