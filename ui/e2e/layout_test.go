package e2e

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

func TestTheRootHoldsOnlyTheLayout(t *testing.T) {
	t.Parallel()
	layout := []string{
		"README.md", "docs", "engine", "go.mod", "go.sum", "main.go", "quictransport", "themes", "ui", "watch",
	}
	entries, err := os.ReadDir(repoRoot)
	must(t, err)
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, ".") && !slices.Contains(layout, name) && !isBuildOutput(t, name) {
			t.Errorf("%s does not belong in the repository's root, which holds only %q", name, layout)
		}
	}
}

// isBuildOutput reports whether .gitignore lists a name in the root.
func isBuildOutput(t *testing.T, name string) bool {
	for _, pattern := range strings.Fields(readPage(t, ".gitignore")) {
		matched, err := path.Match(strings.Trim(pattern, "/"), name)
		must(t, err)
		if matched {
			return true
		}
	}
	return false
}
