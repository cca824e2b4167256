package formattest

import (
	"strings"
	"testing"
)

// WantReplacements checks what commands do to a text, each by itself. A row is a command, a part of the text, and
// what is to take the place of that part.
func WantReplacements(t *testing.T, text string, rows [][3]string) {
	t.Helper()
	for _, row := range rows {
		WantCommand(t, []byte(text), row[0], []byte(strings.Replace(text, row[1], row[2], 1)))
	}
}

// WantRefusals is WantCommandRefused for several commands, each with the words of its reason.
func WantRefusals(t *testing.T, data []byte, refusals map[string]string) {
	t.Helper()
	for command, words := range refusals {
		WantCommandRefused(t, data, command, words)
	}
}
