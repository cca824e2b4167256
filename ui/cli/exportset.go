package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"savescope/engine/api"
	"savescope/engine/inspect"
	"savescope/engine/savefile"
	"savescope/ui/internal/words"
)

// putSave writes the files of a loaded save to a directory, and says what it did.
func (w *fileWriter) putSave(ctx context.Context, o *output, save inspect.SetSave) error {
	if o.path == "-" || exists(o.path) && !isDir(o.path) {
		return fmt.Errorf("%s is a save of several files; give -o a directory, or name one of its files", save.Name)
	}
	files := save.Contents("")
	if len(files) == 0 {
		return fmt.Errorf("%s has no files; name a version before it", save.Name)
	}
	existing, err := savefile.Existing(o.path, files)
	if err != nil {
		return withAdvice(err, "give -o a new directory")
	}
	for _, name := range existing {
		if err := w.nodes.bundles.refuseOutput(pathIn(o.path, name)); err != nil {
			return err
		}
	}
	amount := words.Count(len(files), "file") + ", " + words.Size(save.Size())
	if o.dryRun || o.asks() {
		for _, name := range existing {
			w.previewOutput(o.dryRun, false).line("%s would be replaced", filepath.Join(o.path, name))
		}
	}
	if o.dryRun {
		w.out.line("%s would be written (%s)", o.path, amount)
		return nil
	}
	if len(existing) > 0 && o.asks() {
		if err := w.confirm(fmt.Sprintf("Replace %s in %s?", words.Count(len(existing), "file"), o.path)); err != nil {
			return err
		}
	}
	hadOthers, err := savefile.HasOthers(o.path, files)
	if err != nil {
		return err
	}
	for _, f := range files {
		if err := w.putIn(ctx, o.path, f, slices.Contains(existing, f.Name)); err != nil {
			return fmt.Errorf("write %s: %w", filepath.Join(o.path, f.Name), err)
		}
	}
	w.log.line("wrote %s (%s)", o.path, amount)
	if hadOthers {
		w.log.line("%s has other files too, which are no part of %s", o.path, save.Name)
	}
	return nil
}

func (w *fileWriter) putIn(ctx context.Context, dir string, f api.FileContent, replace bool) error {
	if !replace {
		return savefile.WriteIn(dir, f, false)
	}
	path := filepath.Join(dir, filepath.FromSlash(f.Name))
	old, err := w.files.locate(path)
	if err != nil {
		return err
	}
	return savefile.WithLock(path, func() error {
		if !old.config.Bak {
			return w.overwrite(ctx, path, f.Data)
		}
		return savefile.WriteIn(dir, f, true)
	})
}
