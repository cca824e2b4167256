package testkit

import (
	"bytes"
	"os"
	"os/exec"
	"testing"
)

// Need skips the test if a program is not installed.
func Need(t testing.TB, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		t.Skipf("%s is not installed", program)
	}
}

// Run returns what a program prints for some input. It skips the test if the program is not installed.
func Run(t testing.TB, input []byte, program string, args ...string) []byte {
	t.Helper()
	Need(t, program)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	cmd.Env = append(os.Environ(), "XDG_DATA_HOME="+t.TempDir()) // where LÖVE makes a folder
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, out, &stderr)
	}
	return out
}

// Python returns a Python that has a module, or skips the test. The system's comes first, because its packages are
// not seen by one that a version manager has put on PATH.
func Python(t testing.TB, module string) string {
	t.Helper()
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.CommandContext(t.Context(), python, "-c", "import "+module).Run() == nil {
			return python
		}
	}
	t.Skipf("no Python with %s is installed", module)
	return ""
}
