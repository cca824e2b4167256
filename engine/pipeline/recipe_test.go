package pipeline

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

func TestTheDocumentedRecipeOpensASave(t *testing.T) {
	if version, err := exec.CommandContext(t.Context(), "sh", "-c", "openssl version").Output(); err != nil ||
		!bytes.HasPrefix(version, []byte("OpenSSL 3")) {
		t.Skipf("it needs sh and OpenSSL 3 (found %q, %v)", version, err)
	}
	_, section, _ := strings.Cut(string(testkit.Read(t, "../../docs/embedding.md")), "## Opening a save with openssl")
	_, section, _ = strings.Cut(section, "```sh\n")
	recipe, _, found := strings.Cut(section, "```")
	same(t, found, true)

	plain := testkit.Save(20, 0)
	run := func(file []byte, password string) (string, error) {
		name := filepath.Join(t.TempDir(), "slot 1.sav")
		testkit.Must(t, os.WriteFile(name, file, 0o600))
		sh := exec.CommandContext(t.Context(), "sh", "-c", recipe, "open-save.sh", name)
		sh.Env = append(os.Environ(), "SAVESCOPE_PASSWORD="+password)
		out, err := sh.Output()
		return string(out), err
	}
	for _, stack := range []string{"aes › ", "aes › gzip › ", "hmac › "} {
		file, err := packerOf(t, stacks[stack]).Pack(plain)
		testkit.Must(t, err)
		out, err := run(file, password)
		testkit.Must(t, err)
		same(t, out, string(plain))
		if stack == "aes › " {
			file[100] ^= 1
			out, err = run(file, password)
			same(t, out == "" && err != nil, true)
		}
	}
}
