package slot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/windows"

	"savescope/engine/durable"
)

// directory is one directory of the folder. No name leads out of it. It is only a path: an os.Root keeps the directory
// open, and opens each file that it describes, and either can make a game's rename fail.
type directory struct {
	path   exactPath
	opener *opener
}

func (o *opener) directory(path string) (*directory, error) {
	exact, err := exactPathOf(path)
	return &directory{exact, o}, err
}

func (d *directory) Close() error { return nil }

// at returns the path of a name in the directory.
func (d *directory) at(name string) (exactPath, error) {
	if !filepath.IsLocal(name) || strings.ContainsAny(name, `\/*?<>"`) {
		return "", &fs.PathError{Op: "open", Path: name, Err: windows.ERROR_INVALID_NAME}
	}
	if name == "." {
		return d.path, nil
	}
	return d.path.join(name), nil
}

// with passes the path of a name to fn.
func (d *directory) with(name string, fn func(path string) error) error {
	path, err := d.at(name)
	if err != nil {
		return err
	}
	return fn(string(path))
}

func (d *directory) sub(name string) (*directory, error) {
	path, err := d.at(name)
	return &directory{path, d.opener}, err
}

// self describes the directory, in a form that os.SameFile takes.
func (d *directory) self() (fs.FileInfo, error) {
	file, err := forDetails.plainly(d.path)
	if err != nil {
		return nil, err
	}
	open := os.NewFile(uintptr(file), string(d.path))
	info, err := open.Stat()
	if err == nil && !info.IsDir() {
		err = d.path.failure("open", errors.New("not a directory"))
	}
	return info, errors.Join(err, open.Close())
}

func (d *directory) Lstat(name string) (fs.FileInfo, error) {
	path, err := d.at(name)
	if err != nil {
		return nil, err
	}
	return lstat(path)
}

// identify describes a name in a form that os.SameFile takes. That opens the file, so the caller has it open already.
func (d *directory) identify(name string) (info fs.FileInfo, err error) {
	err = d.with(name, func(path string) error {
		info, err = os.Lstat(path)
		return err
	})
	return info, err
}

// list describes what the directory holds, in order of name.
func (d *directory) list() ([]fs.FileInfo, error) {
	var g *guard
	if d.opener.oplocks.Load() { // While a directory is open, none above it can be renamed.
		g, _ = newGuard(d.path) // With no oplock, it is listed all the same.
	}
	found, err := find(d.path.join("*"))
	err = errors.Join(err, g.release())
	slices.SortFunc(found, func(a, b fileInfo) int { return strings.Compare(a.name, b.name) })
	infos := make([]fs.FileInfo, len(found))
	for i, info := range found {
		infos[i] = info
	}
	return infos, err
}

func (d *directory) names() (names []string, err error) {
	infos, err := d.list()
	for _, info := range infos {
		names = append(names, info.Name())
	}
	return names, err
}

func (d *directory) subdirs() (names []string, err error) {
	infos, err := d.list()
	for _, info := range infos {
		if info.IsDir() {
			names = append(names, info.Name())
		}
	}
	return names, err
}

func (d *directory) openToRead(name string) (*openFile, error) {
	path, err := d.at(name)
	if err != nil {
		return nil, err
	}
	return d.opener.openToRead(path, IsTemp(name) || !d.opener.oplocks.Load() && d.belongsToSQLite(name))
}

// belongsToSQLite reports whether a file is one of a database's side files, or has one.
func (d *directory) belongsToSQLite(name string) bool {
	return slices.ContainsFunc(sqliteSuffixes, func(suffix string) bool {
		_, absent := d.Lstat(name + suffix)
		return absent == nil || strings.HasSuffix(name, suffix)
	})
}

func (d *directory) OpenFile(name string, flag int, mode fs.FileMode) (f *os.File, err error) {
	err = d.with(name, func(path string) error {
		f, err = os.OpenFile(path, flag, mode)
		return err
	})
	return f, err
}

func (d *directory) Remove(name string) error { return d.with(name, os.Remove) }

func (d *directory) Mkdir(name string, mode fs.FileMode) error {
	return d.with(name, func(path string) error { return os.Mkdir(path, mode) })
}

func (d *directory) Chtimes(name string, accessed, modified time.Time) error {
	return d.with(name, func(path string) error { return os.Chtimes(path, accessed, modified) })
}

// adopt has nothing to do: a new subdirectory inherits this one's access rules.
func (d *directory) adopt(string) error { return nil }

// sync makes the renames in the directory durable.
func (d *directory) sync() error { return durable.SyncDir(string(d.path)) }
