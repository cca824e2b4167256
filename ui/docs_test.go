package ui

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/bubbles/key"

	"savescope/themes"
	"savescope/ui/internal/host"
	"savescope/ui/internal/pane/keys"
)

// between returns what the screen's manual has from one text up to another.
func between(t *testing.T, from, to string) string {
	t.Helper()
	page, err := os.ReadFile("../docs/screen.md")
	check(t, err)
	_, rest, found := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), from)
	if !found {
		t.Fatalf("the manual has no %q", from)
	}
	part, _, _ := strings.Cut(rest, to)
	return part
}

// firstColumn returns what a pattern captures in the first column of the table with a heading.
func firstColumn(t *testing.T, heading, pattern string) (found []string) {
	t.Helper()
	for _, row := range strings.Split(between(t, "| "+heading+" |", "\n\n"), "\n")[2:] {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(strings.Split(row, "|")[1], -1) {
			found = append(found, strings.Replace(match[1], "space", " ", 1))
		}
	}
	return found
}

func TestTheManualListsEveryKeyAndTab(t *testing.T) {
	m := newModel(t.Context(), Options{Host: &host.Host{}})
	var views, inPeers []key.Binding
	for _, group := range keys.Groups {
		views = append(views, slices.Concat(group.Rows...)...)
	}
	views = slices.DeleteFunc(views, func(b key.Binding) bool {
		return slices.ContainsFunc(keys.Actions, func(a key.Binding) bool { return a.Help() == b.Help() })
	})
	for _, c := range m.peers.Dialog().Choices {
		inPeers = append(inPeers, c.Key)
	}
	tables := map[string][]key.Binding{"Action key": keys.Actions, "View key": views, "In the list": inPeers}
	for heading, bindings := range tables {
		var want []string
		for _, b := range bindings {
			want = append(want, b.Keys()...)
		}
		got := firstColumn(t, heading, "`([^`]+)`")
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s: the manual has %q, and the screen %q", heading, got, want)
		}
	}
	if got := firstColumn(t, "Tab", `(\w+)`); !slices.Equal(got, m.detail.TabNames()) {
		t.Errorf("the manual's tabs are %q", got)
	}
}

func TestTheManualsThemesLoad(t *testing.T) {
	if got := strings.Join(firstColumn(t, "Theme", "`([^`]+)`"), ", "); got != themes.Names {
		t.Errorf("the manual's themes are %s", got)
	}
	file := filepath.Join(t.TempDir(), "theme.toml")
	check(t, os.WriteFile(file, []byte(between(t, "```toml\n", "```")), 0o600))
	theme, err := themes.Choose(file, false)
	check(t, err)
	if theme.Styles[themes.Accent] != (themes.Style{Color: "#ff8800", Bold: true}) {
		t.Errorf("the accent is %+v", theme.Styles[themes.Accent])
	}
}
