package cli

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"savescope/engine/savefile"
	"savescope/ui/control"
	"savescope/ui/internal/rewrite"
	"savescope/ui/internal/words"
)

// fileWriter writes a command's result to a file. It goes through the file's node where history must keep the old one.
type fileWriter struct {
	console
	nodes *nodeFinder
	files *fileReader
}

// put writes a command's result whole or not at all, and says what it did.
func (w *fileWriter) put(ctx context.Context, o *output, data []byte) error {
	return w.putWith(o, data, func() error { return w.overwrite(ctx, o.path, data) })
}

// putWith is put with another way to write a regular file, which is called with that file locked.
func (w *fileWriter) putWith(o *output, data []byte, write func() error) error {
	if err := w.nodes.bundles.refuseOutput(o.path); err != nil {
		return err
	}
	info, err := os.Stat(o.path)
	switch {
	case isDir(o.path):
		return fmt.Errorf("%s is a folder; name the file to write", o.path)
	case o.dryRun:
		w.out.line("%s would be written (%s)", o.path, words.Size(len(data)))
		return nil
	case o.path == "-" && term.IsTerminal(int(os.Stdout.Fd())):
		return errors.New("a save is not for a terminal; give -o a file, or pipe it")
	case o.path == "-":
		w.out.write(string(data))
		return nil
	case savefile.IsStream(o.path):
		return os.WriteFile(o.path, data, 0o666)
	case err == nil && o.asks():
		question := fmt.Sprintf("Replace %s (%s) with %s?", o.path, words.Size(info.Size()), words.Size(len(data)))
		if err := w.confirm(question); err != nil {
			return err
		}
	}
	if err := savefile.WithLock(o.path, write); err != nil {
		return fmt.Errorf("write %s: %w", o.path, err)
	}
	w.log.line("wrote %s (%s)", o.path, words.Size(len(data)))
	return nil
}

// overwrite puts data in a file, whatever is in it.
func (w *fileWriter) overwrite(ctx context.Context, path string, data []byte) error {
	if !exists(path) {
		return savefile.Replace(path, data, nil, true)
	}
	f, err := w.files.locate(path)
	if err != nil {
		return err
	}
	if f.config.Bak {
		return savefile.Replace(path, data, nil, true)
	}
	// With no .bak, only history can keep what is replaced.
	if f.data, err = savefile.Read(path, f.config.MaxFileSize); err != nil {
		return err
	}
	_, err = w.rewrite(ctx, f, data, "written by a command")
	return err
}

// rewrite replaces a file that must still contain what was read from it. If the file is a slot, it goes through the
// node, and then returns the new version.
func (w *fileWriter) rewrite(ctx context.Context, f file, data []byte, why string) (int, error) {
	if !f.watched {
		return 0, savefile.Replace(f.path, data, f.data, true)
	}
	return withNode(ctx, w.nodes, f.path, func(node control.Node, name string) (int, error) {
		file := rewrite.File{Path: f.path, Name: name, Old: f.data, New: data, Bak: f.config.Bak}
		return file.Through(ctx, node, why)
	})
}

// rewriteSidecars writes the checksum files of a save that has just been changed.
func (w *fileWriter) rewriteSidecars(ctx context.Context, save file, edits []sidecarEdit, why string) error {
	for _, sidecar := range edits {
		if _, err := w.rewrite(ctx, sidecar.file, sidecar.data, why); err != nil {
			return rewrite.SidecarError(save.path, sidecar.file.path, err)
		}
	}
	return nil
}
