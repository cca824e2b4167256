package e2e

import (
	"encoding/base64"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"savescope/engine/layer"
)

func TestPackThenUnpackGivesBackAnyFile(t *testing.T) {
	t.Parallel()
	noise := make([]byte, 5000)
	_, err := rand.NewChaCha8([32]byte{}).Read(noise)
	must(t, err)
	gzipped, err := layer.Gzip([]byte(`{"hp":1}`))
	must(t, err)
	sealed, err := layer.NewPassword("another").Seal(noise, layer.Encrypted)
	must(t, err)
	for _, flags := range []string{
		"", "--gzip", "--encrypt", "--hmac", "--gzip --encrypt", "--gzip --hmac", "--gzip --encrypt --hmac",
	} {
		t.Run(flags, func(t *testing.T) {
			w, password := newWorld(t), ""
			if strings.TrimPrefix(flags, "--gzip") != "" {
				password = "secret"
			}
			w.env = append(w.env, "SAVESCOPE_PASSWORD="+password)
			for _, content := range [][]byte{
				nil, slices.Concat([]byte(" "), noise, []byte("\n")), gzipped, gzipped[:12], sealed,
				base64.StdEncoding.AppendEncode(nil, gzipped),
			} {
				must(t, save(w.path("in"), string(content)))
				_, err := w.output(append([]string{"pack", "in", "-o", "packed"}, strings.Fields(flags)...)...)
				must(t, err)
				unpack := []string{"unpack", "packed", "-o", "-"}
				if flags == "" { // it may have put nothing on
					unpack = append(unpack, "--pipeline")
				}
				if got, err := w.exactOutput(unpack...); err != nil || got != string(content) {
					t.Errorf("%.20q comes back as %.20q, %v", content, got, err)
				}
			}
		})
	}
}

func TestUnpackingAnAlteredFileLeavesNoOutput(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--encrypt", "--hmac"} {
		w := newWorld(t)
		w.env = append(w.env, "SAVESCOPE_PASSWORD=secret")
		must(t, save(w.path("in"), `{"hp":1}`))
		packed, err := w.exactOutput("pack", "in", "-o", "-", flag)
		must(t, err)
		altered := []string{"", packed[:len(packed)-1], packed + "\n"}
		for at := 0; at < len(packed); at += 7 {
			data := []byte(packed)
			data[at] ^= 1
			altered = append(altered, string(data))
		}
		for i, data := range altered {
			must(t, save(w.path("packed"), data))
			_, err := w.output("unpack", "packed", "-o", "out")
			if _, absent := os.Stat(w.path("out")); err == nil || !errors.Is(absent, fs.ErrNotExist) {
				t.Fatalf("%s, alteration %d: unpack gives %v, and its output %v", flag, i, err, absent)
			}
		}
	}
}

func TestTheTextconvRecipeInTheDocs(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"git", "sh"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("the recipe needs %s: %v", program, err)
		}
	}
	recipe := regexp.MustCompile("```sh\\s([^`]*textconv[^`]*)```").FindStringSubmatch(readPage(t, "docs/formats.md"))
	if recipe == nil {
		t.Fatal("docs/formats.md has no textconv recipe")
	}
	w := newWorld(t)
	env := slices.DeleteFunc(w.env, func(v string) bool { return strings.HasPrefix(v, "GIT_") }) // as a hook sets them
	var out []byte
	for _, step := range []struct{ content, script string }{
		{`{"hp":100,"name":"Al","items":[1]}`, "git init -q\n" + recipe[1] + "git add slot1.sav"},
		{`{"items":[1],"name":"Al","hp":37}`, "git diff -U0 slot1.sav"},
	} {
		data, err := layer.Gzip([]byte(step.content))
		must(t, errors.Join(err, save(w.path("slot1.sav"), string(data))))
		cmd := exec.Command("sh", "-ec", step.script)
		cmd.Dir, cmd.Env = w.dir, append(env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		out, err = cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v: %s", step.script, err, out)
		}
	}
	got := regexp.MustCompile(`(?m)^[-+]\w.*`).FindAllString(string(out), -1)
	if !slices.Equal(got, []string{"-hp = 100", "+hp = 37"}) {
		t.Errorf("git diff says:\n%s", out)
	}
}
