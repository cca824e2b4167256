package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"savescope/engine/savefile"
)

// checkLister finds the saves that an argument of "savescope check" stands for.
type checkLister struct {
	nodes *nodeFinder
	files *fileReader
	sets  *setReader
}

// list returns the path of each file in a directory, a bundle or a set. Any other path stands for itself.
func (l checkLister) list(ctx context.Context, path string) ([]string, error) {
	if isDir(path) {
		return l.inDirectory(path)
	}
	if saves := l.nodes.bundles.savesIn(path); len(saves) > 0 {
		return saves, nil
	}
	set, err := l.sets.find(ctx, path)
	if set == nil || err != nil {
		return []string{path}, err
	}
	return l.inSet(set)
}

func (l checkLister) inDirectory(dir string) (paths []string, err error) {
	f, err := l.files.locate(dir)
	if err != nil {
		return nil, err
	}
	if !f.watched {
		f.source.Slot = ""
	}
	names, _, err := savefile.ListDir(dir, f.source.Slot, f.config)
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s has no saves in it; check the path", dir)
	}
	for _, name := range names {
		paths = append(paths, pathIn(dir, name))
	}
	return paths, err
}

func (l checkLister) inSet(set *setArg) (paths []string, err error) {
	if len(set.Files) == 0 {
		return nil, fmt.Errorf("%s has no files; name a version before it", set.Name)
	}
	folder, err := l.folderOf(set.path)
	if err != nil {
		return nil, err
	}
	for _, f := range set.Files {
		name := f.Name // With no version, it is the file as it is now.
		if strings.Contains(set.path, "@") {
			name = f.Source().String()
		}
		paths = append(paths, pathIn(folder, name))
	}
	return paths, nil
}

// folderOf returns the bundle or the watched folder that a path leads into.
func (l checkLister) folderOf(path string) (string, error) {
	if file, _, found := l.nodes.bundles.split(path); found {
		return file, nil
	}
	place, _, err := l.nodes.placeOf(path)
	if here, failed := os.Getwd(); failed == nil && !filepath.IsAbs(path) {
		if relative, failed := filepath.Rel(here, place.Folder); failed == nil {
			return relative, err
		}
	}
	return place.Folder, err
}
