package registry

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// catalog is one reading of the registry. It loads each node's note only when that is needed.
type catalog struct {
	dir     string // with no links
	entries []*entry
	unread  []error // why some nodes could not be considered
}

func readCatalog(dir string) (*catalog, error) {
	dir, err := RealPath(dir)
	if err != nil {
		return nil, err
	}
	c := &catalog{dir: dir}
	if !isDir(dir) {
		return c, nil
	}
	found, err := os.ReadDir(dir)
	for _, item := range found {
		state := filepath.Join(dir, item.Name())
		if !item.IsDir() && !isDir(state) {
			continue
		}
		e, err := readEntry(state)
		if err != nil {
			c.unread = append(c.unread, err)
		}
		c.entries = append(c.entries, e)
	}
	return c, err
}

// folder returns the real path of a directory that a node may watch.
func (c *catalog) folder(dir string) (string, error) {
	info, err := os.Stat(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("the folder %s does not exist; check the path, or create it", dir)
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file; name the folder that holds the saves", dir)
	}
	folder, err := RealPath(dir)
	if err == nil && c.overlaps(folder) {
		return "", fmt.Errorf("%s overlaps savescope's own state in %s, which peers must not reach; "+
			"name the game's save folder, or set SAVESCOPE_HOME to somewhere else", folder, c.dir)
	}
	return folder, err
}

func (c *catalog) overlaps(folder string) bool {
	return contains(folder, c.dir) || contains(c.dir, folder)
}

// at returns the node that has a path, or nil.
func (c *catalog) at(folder string) *entry {
	var found *entry
	first := c.firstState(folder)
	for _, e := range c.entries {
		if e.Folder != folder && (e.Folder != "" || e.State != first) || e.load().Displaced {
			continue
		}
		// There are two only after a crash in the middle of a move.
		if found == nil || e.load().Identity.is(identityOf(folder)) {
			found = e
		}
	}
	return found
}

// enclosed reports whether a directory above the folder has a node.
func (c *catalog) enclosed(folder string) bool {
	parent := filepath.Dir(folder)
	return parent != folder && (c.at(parent) != nil || c.enclosed(parent))
}

// named returns the node whose state directory has this name, or nil.
func (c *catalog) named(name string) *entry {
	i := slices.IndexFunc(c.entries, func(e *entry) bool { return e.name() == name })
	if i < 0 {
		return nil
	}
	return c.entries[i]
}

// handle returns a path by which Move finds the node now and later: its folder's, unless another node has that too.
func (c *catalog) handle(e *entry) string {
	if c.at(e.Folder) == e {
		return e.Folder
	}
	return e.State
}

// firstState is the state directory that a folder's first node gets. It keeps that name wherever the folder goes.
func (c *catalog) firstState(folder string) string {
	sum := sha256.Sum256([]byte(folder))
	return filepath.Join(c.dir, fmt.Sprintf("%.24s-%x", filepath.Base(folder), sum[:6]))
}

// freeState returns the state directory for a new node.
func (c *catalog) freeState(folder string) string {
	first := c.firstState(folder)
	state := first
	for i := 2; c.taken(state); i++ {
		state = fmt.Sprintf("%s-%d", first, i)
	}
	return state
}

// taken reports whether a node has this state directory. It ignores letter case, as the disk may.
func (c *catalog) taken(state string) bool {
	return slices.ContainsFunc(c.entries, func(e *entry) bool { return strings.EqualFold(e.State, state) })
}
