package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"savescope/engine/cloud"
	"savescope/engine/download"
)

// checkNewFolder fails unless a path is free or an empty folder. A save must not be mixed with what is there.
func checkNewFolder(path string) error {
	entries, err := os.ReadDir(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && len(entries) == 0:
		return nil
	case err != nil && !exists(path):
		return err
	}
	return fmt.Errorf("%s is there already, and a save of several files needs a new folder; name another, "+
		"or add --only for one file", path)
}

// downloadFolder writes a save beside out, and gives it that name once it is whole.
func downloadFolder(ctx context.Context, downloader *download.Downloader, save download.Save, out string) (err error) {
	out = filepath.Clean(out)
	temp, err := os.MkdirTemp(filepath.Dir(out), ".savescope-get-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temp)) }()
	root, err := os.OpenRoot(temp)
	if err != nil {
		return err
	}
	const inner = "save" // Unlike temp, it gets the usual permissions.
	dir := save.Dir()
	err = downloader.EachFile(ctx, save, func(o cloud.Object, data []byte) error {
		return writeNew(root, filepath.Join(inner, filepath.FromSlash(download.Relative(dir, o))), o, data)
	})
	if err = errors.Join(err, root.Close()); err != nil {
		return err
	}
	if isDir(out) {
		if err := os.Remove(out); err != nil { // That fails unless it is still empty.
			return err
		}
	}
	return os.Rename(filepath.Join(temp, inner), out)
}

func writeNew(root *os.Root, name string, o cloud.Object, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return root.Chtimes(name, o.Time, o.Time)
}
