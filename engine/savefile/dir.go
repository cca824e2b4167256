package savefile

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/slot"
)

// ReadDir reads the files in a directory and below it as one save, by their relative names. It leaves out what a node
// with these settings would: companions, links and ignored names.
func ReadDir(dir string, cfg config.Config) (files []api.FileContent, leftOut []string, err error) {
	folder, err := slot.Open(followLinks(dir))
	if err != nil {
		return nil, nil, err
	}
	names, leftOut, err := ListDir(dir, "", cfg)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range names {
		file, err := folder.Read(name, cfg.MaxFileSize.Bytes)
		if err != nil {
			return nil, nil, fmt.Errorf("read %s: %s: %w", dir, name, err)
		}
		saved := time.Unix(0, file.Stamp.Modified)
		files = append(files, api.FileContent{Name: name, Data: file.Data, Saved: saved})
	}
	return files, leftOut, nil
}

// ListDir returns the relative names of the files that ReadDir reads. within is the directory's name in the folder that
// the settings belong to, or "".
func ListDir(dir, within string, cfg config.Config) (names, leftOut []string, err error) {
	filter := slot.Filter{Ignore: cfg.Ignore, Include: cfg.Include}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		_, _, isCompanion := slot.Companion(name)
		switch full := path.Join(within, name); {
		case err != nil, name == ".", entry.IsDir() && filter.Enters(full):
			return err
		case entry.IsDir():
			leftOut = append(leftOut, name+"/")
			return fs.SkipDir
		case !slot.IsRegular(filepath.Join(dir, name)), isCompanion, slot.IsTemp(name), filter.Ignores(full):
			leftOut = append(leftOut, name)
			return nil
		case len(names) >= cfg.MaxSlots:
			return fmt.Errorf("it has more than %d files; name a directory in it", cfg.MaxSlots)
		}
		names = append(names, name)
		return nil
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read %s: %w", dir, err)
	}
	return names, leftOut, nil
}

// Existing returns the names of the files that a directory has already. It fails if a name would lead out of the
// directory, or to anything but a regular file.
func Existing(dir string, files []api.FileContent) (names []string, err error) {
	for _, f := range files {
		if err := slot.CheckName(f.Name); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	folder, err := slot.Open(followLinks(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, f := range files {
		switch _, err := folder.Read(f.Name, 0); {
		case err == nil, errors.Is(err, slot.ErrTooLarge):
			names = append(names, f.Name)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("%s: %w", filepath.Join(dir, f.Name), err)
		}
	}
	return names, nil
}

// WriteIn writes a file, with its time, under a directory that it creates if need be. It follows no link below that.
// With replace, a file that is there becomes its .bak. Otherwise that is an error.
func WriteIn(dir string, f api.FileContent, replace bool) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	folder, err := slot.Open(followLinks(dir))
	if err != nil {
		return err
	}
	write := slot.Write{Name: f.Name, Writer: commandWriter(), Data: f.Data, Modified: f.Saved}
	if replace {
		previous, err := folder.Read(f.Name, math.MaxInt32)
		if err != nil {
			return err
		}
		write.Previous, write.Good = &previous, deservesBackup(filepath.Join(dir, f.Name), previous.Data)
	}
	return carryOut(folder, write)
}

// HasOthers reports whether a directory has any file but these and their companions.
func HasOthers(dir string, files []api.FileContent) (found bool, _ error) {
	listed := map[string]bool{}
	for _, f := range files {
		listed[f.Name] = true
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if owner, _, _ := slot.Companion(name); err != nil || entry.IsDir() || listed[name] || listed[owner] {
			return err
		}
		found = true
		return fs.SkipAll
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return found, err
}
