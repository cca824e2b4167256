package bundle

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/robustio"

	"savescope/engine/durable"
)

// CheckTarget returns an error unless a path is free, or has a bundle. Any other file may be someone's save.
func CheckTarget(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		_, err = os.Stat(filepath.Dir(path))
		return err
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name the file to write", path)
	case !info.Mode().IsRegular() || !Is(path):
		return fmt.Errorf("%s is not a bundle, and only a bundle is ever replaced; name a new file", path)
	}
	return nil
}

// WriteFile writes the bundle whole or not at all, and only once it has read it back.
func (w Writer) WriteFile(ctx context.Context, path string) (Report, error) {
	temp := filepath.Join(filepath.Dir(path), ".savescope-bundle-"+rand.Text())
	file, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return Report{}, err
	}
	out := bufio.NewWriter(file)
	report, err := w.Write(ctx, out)
	if err == nil {
		err = out.Flush()
	}
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil {
		err = publish(temp, path)
	}
	if err != nil {
		return Report{}, errors.Join(err, os.Remove(temp))
	}
	return report, durable.SyncDir(filepath.Dir(path))
}

func publish(temp, path string) error {
	file, err := os.Open(temp)
	if err != nil {
		return err
	}
	if _, err = read(file); err != nil {
		err = fmt.Errorf("the bundle would not open: %w; choose fewer slots, or try again", err)
	}
	if err := errors.Join(err, file.Close(), CheckTarget(path)); err != nil {
		return err
	}
	return robustio.Rename(temp, path)
}
