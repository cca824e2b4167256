package testkit

import (
	"path/filepath"
	"strings"
	"testing"
)

// RealSave is one row of the corpus's MANIFEST.tsv.
type RealSave struct {
	Name   string // The path within the corpus.
	Path   string
	Format string // Format, Layers and Note are in the manifest's own words.
	Layers string
	Note   string
	Gap    *Gap // It is nil unless savescope opens the file otherwise than the manifest says.
}

// Gap is what a real save opens as today, where that is not what it is.
type Gap struct {
	Layers string // The names of the layers, with spaces between them.
	Format string
	Cause  string
}

// knownGaps are the real saves that savescope misreads, or reads only in part. The tests fail when one of them opens
// differently, so remove its row when a decoder learns it. A format with no decoder at all needs no row, because the
// tests expect such a file to open as binary.
var knownGaps = map[string]Gap{}

// Manifest returns every real save under $SAVESCOPE_CORPUS, and skips without it.
func Manifest(t testing.TB) []RealSave {
	t.Helper()
	manifest := Corpus(t, "MANIFEST.tsv")[0]
	rows := strings.Split(strings.TrimRight(string(Read(t, manifest)), "\n"), "\n")
	var saves []RealSave
	gaps := 0
	for _, row := range rows[1:] {
		columns := strings.Split(row, "\t")
		save := RealSave{Name: columns[0], Format: columns[1], Layers: columns[2], Note: columns[len(columns)-1]}
		save.Path = filepath.Join(filepath.Dir(manifest), save.Name)
		if gap, known := knownGaps[save.Name]; known {
			save.Gap = &gap
			gaps++
		}
		saves = append(saves, save)
	}
	if gaps != len(knownGaps) {
		t.Fatalf("the manifest lists %d of the %d known gaps", gaps, len(knownGaps))
	}
	return saves
}
