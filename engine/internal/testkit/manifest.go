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
}

// Manifest returns every real save under $SAVESCOPE_CORPUS, and skips without it.
func Manifest(t testing.TB) []RealSave {
	t.Helper()
	manifest := Corpus(t, "MANIFEST.tsv")[0]
	rows := strings.Split(strings.TrimRight(string(Read(t, manifest)), "\n"), "\n")
	var saves []RealSave
	for _, row := range rows[1:] {
		columns := strings.Split(row, "\t")
		save := RealSave{Name: columns[0], Format: columns[1], Layers: columns[2], Note: columns[len(columns)-1]}
		save.Path = filepath.Join(filepath.Dir(manifest), save.Name)
		saves = append(saves, save)
	}
	return saves
}
