package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/pbkdf2"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

// underEasySave encrypts a text as Easy Save 3 does.
func underEasySave(t *testing.T, password, text string) string {
	t.Helper()
	iv := sha1.Sum([]byte(text))
	key, err := pbkdf2.Key(sha1.New, password, iv[:aes.BlockSize], 100, aes.BlockSize)
	must(t, err)
	block, err := aes.NewCipher(key)
	must(t, err)
	padding := aes.BlockSize - len(text)%aes.BlockSize
	data := append([]byte(text), bytes.Repeat([]byte{byte(padding)}, padding)...)
	cipher.NewCBCEncrypter(block, iv[:aes.BlockSize]).CryptBlocks(data, data)
	return string(iv[:aes.BlockSize]) + string(data)
}

func zipOfOne(t *testing.T, content string) string {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	member, err := archive.Create("m")
	must(t, err)
	_, err = member.Write([]byte(content))
	must(t, err)
	must(t, archive.Close())
	return out.String()
}

func TestABundleQuotesNothingThatWasDecrypted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	run := func(args ...string) string {
		t.Helper()
		out, err := w.output(args...)
		must(t, err)
		return out
	}
	must(t, save(w.path("key.txt"), "correct horse"))
	must(t, save(w.path("s/first.txt"), "some words"))
	run("config", "s", "password_file", w.path("key.txt"))
	run("config", "s", "sets", "w/")
	run("config", "s", "alert", `[{field = "token"}, {field = "m.token"}, {field = "data.n"}]`)
	run("config", "s", "decoder", `{glob = "*.dat", command = ["savescope", "inspect", "--json", "{file}"]}`)
	for round := range 2 {
		text := func(word string) string {
			return fmt.Sprintf(`{"token":"%s%d","more":"%s"}`, word, round, strings.Repeat("x", 200))
		}
		locked := underEasySave(t, "correct horse", text("SECRET"))
		for name, content := range map[string]string{
			"member.sav":  zipOfOne(t, locked),
			"coded.sav":   zipOfOne(t, base64.StdEncoding.EncodeToString([]byte(locked))),
			"default.es3": underEasySave(t, "password", text("SECRET")),
			"was.sav":     []string{locked, text("PLAIN")}[round],
			"studio.dat":  fmt.Sprintf(`{"n":%d}`, 1+99*round),
			"open.sav":    zipOfOne(t, text("OPEN")),
			"w/a.es3":     locked,
			"w/b.json":    text("BESIDE"),
		} {
			must(t, save(w.path("s/"+name), content))
		}
		run("snapshot", "s")
	}
	run("bundle", "s", "-o", "bug.zip")
	for _, name := range []string{"member.sav", "coded.sav", "default.es3", "was.sav", "studio.dat", "w/a.es3", "w"} {
		if own := run("history", "s/"+name, "--json"); !strings.Contains(own, " changed: ") {
			t.Errorf("the node has no alert for %s: %s", name, own)
		}
		if shown := run("history", "bug.zip/"+name, "--json"); !strings.Contains(shown, "its text is left out") {
			t.Errorf("the bundle does not say that %s had an alert: %s", name, shown)
		}
	}
	archive, err := zip.OpenReader(w.path("bug.zip"))
	must(t, err)
	index, err := fs.ReadFile(archive, "index.jsonl")
	must(t, err)
	must(t, archive.Close())
	// A plain save's text is in its slot's alert and flag, and in its set's save.
	for word, want := range map[string]int{"SECRET": 0, "data.n": 0, "OPEN1": 2, "BESIDE1": 3} {
		if got := strings.Count(string(index), word); got != want {
			t.Errorf("the index has %s %d times, want %d:\n%s", word, got, want, index)
		}
	}
}
