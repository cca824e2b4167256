package control

import (
	"fmt"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// docsRows returns the rows of the table under a heading of the page, as cells, by the name in their first cell.
func docsRows(t *testing.T, heading string) map[string][]string {
	page, err := os.ReadFile("../../docs/control.md")
	check(t, err)
	_, section, _ := strings.Cut(strings.ReplaceAll(string(page), "\r", ""), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := map[string][]string{}
	for _, match := range regexp.MustCompile("(?m)^\\| `([^`]+)` \\| (.*) \\|$").FindAllStringSubmatch(section, -1) {
		rows[match[1]] = strings.Split(match[2], " | ")
	}
	return rows
}

func fieldNames(request any) (names []string) {
	for field := range reflect.TypeOf(request).Elem().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" {
			names = append(names, "`"+name+"`")
		}
	}
	return names
}

func TestTheDocsListEveryOperation(t *testing.T) {
	rows := docsRows(t, "Operations")
	if len(rows) != len(table) {
		t.Errorf("the docs have %d operations, and the code has %d", len(rows), len(table))
	}
	for name, op := range table {
		call := op.emptyCall()
		want := []string{"no", strings.Join(fieldNames(call.request), ", ")}
		if call.access == mutates {
			want[0] = "yes"
		}
		if got := rows[name]; len(got) < len(want) || !slices.Equal(got[:len(want)], want) {
			t.Errorf("the docs have %q for %s, want %q", got, name, want)
		}
	}
}

func TestTheDocsListEveryErrorCode(t *testing.T) {
	rows := docsRows(t, "Errors")
	if len(rows) != len(errorCodes)+1 || rows[codeFailed] == nil {
		t.Errorf("the docs have %d codes, want %d and %s", len(rows), len(errorCodes), codeFailed)
	}
	for _, known := range errorCodes {
		if got := rows[known.code]; len(got) == 0 || got[0] != fmt.Sprint(known.status) {
			t.Errorf("the docs have %q for %s, want status %d", got, known.code, known.status)
		}
	}
}
