package formattest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"savescope/engine/internal/testkit"
)

// Loadings returns a save after each row of commands. A row has our commands, with semicolons between them, and
// what the reader must then see. If it has their commands between those, the two saves are merged.
func Loadings(t testing.TB, base []byte, rows [][]string) (loadings []Loading) {
	t.Helper()
	after := func(commands string) []byte { return AfterCommands(t, base, strings.Split(commands, "; ")...) }
	for _, row := range rows {
		last := len(row) - 1
		name := strings.Join(row[:last], " merged with ")
		l := Loading{Name: name, Before: base, After: after(row[0]), Want: row[last]}
		if last > 1 {
			l.After = MergedSaves(t, base, l.After, after(row[1]))
		}
		loadings = append(loadings, l)
	}
	return loadings
}

// Loading is a save that has been changed, and what its real reader must then see.
type Loading struct {
	Name          string
	Before, After []byte
	Want          string // the fields that differ, as the program prints them
}

// WantLoaded runs a program that prints a line for each file that it is given, with a tab between its fields.
func WantLoaded(t *testing.T, loadings []Loading, program string, args ...string) {
	t.Helper()
	dir, lineOf := t.TempDir(), map[string]int{}
	for _, l := range loadings {
		for _, data := range [][]byte{l.Before, l.After} {
			if _, has := lineOf[string(data)]; !has {
				path := filepath.Join(dir, fmt.Sprint(len(lineOf)))
				testkit.Must(t, os.WriteFile(path, data, 0o600))
				lineOf[string(data)], args = len(lineOf), append(args, path)
			}
		}
	}
	lines := strings.Split(string(testkit.Run(t, nil, program, args...)), "\n")
	for _, l := range loadings {
		before := strings.Split(lines[lineOf[string(l.Before)]], "\t")
		after := strings.Split(lines[lineOf[string(l.After)]], "\t")
		changed := slices.DeleteFunc(after, func(field string) bool { return slices.Contains(before, field) })
		if got := strings.Join(changed, "; "); got != l.Want {
			t.Errorf("after %s, %s sees\n%s, want\n%s", l.Name, program, got, l.Want)
		}
	}
}

// RunScript returns what a program prints for a text, with the line ends of Unix.
func RunScript(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	return strings.ReplaceAll(string(testkit.Run(t, []byte(input), program, args...)), "\r\n", "\n")
}

// RunPython is RunScript for Python, with json, sys and one more module imported.
func RunPython(t *testing.T, module, script, input string) string {
	t.Helper()
	return RunScript(t, input, testkit.Python(t, module), "-c", "import json, sys, "+module+"\n"+script)
}
