// Package registry knows which node's state belongs to which folder, also after the folder was moved.
//
// A state directory is never renamed or removed here: a move only changes the path that it records. The package
// writes nothing in a game's folder, asks no questions and prints nothing.
package registry

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNotWatched means that a path is in no folder that has had a node.
var ErrNotWatched = errors.New("not in a watched folder")

// Registry is a directory that holds a state directory for each node.
type Registry struct {
	Dir string
	// Check refuses a state that must not be changed, such as one that a newer release wrote.
	Check func(Place) error
	// Running returns the saves of a node that is running, whose history cannot be opened. It may be nil.
	Running func(Place) (saves []Save, running bool, err error)
}

// Place is where one node's folder and state are.
type Place struct {
	Folder string // absolute, with no links
	State  string
}

// Result is the node that a path belongs to, and what a person should be told about it.
type Result struct {
	Place          // zero if the path is in no watched folder
	Name    string // of the path in the folder; "" for the folder itself
	Created bool   // the node was made by this call

	Moves     []Move
	Doubts    []Doubt
	Unrelated bool    // the node has taken a new directory at its path, which has none of its saves
	Unread    []error // why some nodes could not be compared with a folder that was given a new node
}

// Move is a node that was given another path.
type Move struct {
	Place
	From      string
	Displaced string // the state directory of the node that had the path until now, if there was one
	Vacated   bool   // another directory is at the old path, and has no node now
}

func (r Registry) newMatcher() (*matcher, error) {
	c, err := readCatalog(r.Dir)
	return &matcher{catalog: c, running: r.Running, nearby: newNearby(), samples: map[*entry]sample{}}, err
}

// Locate returns the place that is recorded for a folder, or else the one that a new node would get.
func (r Registry) Locate(dir string) (Place, error) {
	c, err := readCatalog(r.Dir)
	if err != nil {
		return Place{}, err
	}
	folder, err := c.folder(dir)
	if err != nil {
		return Place{}, err
	}
	own := c.at(folder)
	if own == nil {
		return Place{folder, c.freeState(folder)}, nil
	}
	return Place{folder, own.State}, nil
}

// Recorded returns the nearest recorded folder at or above a path, which need not exist. It looks for no move.
func (r Registry) Recorded(path string) (Result, error) {
	c, err := readCatalog(r.Dir)
	if err != nil {
		return Result{}, err
	}
	return searchUpward(path, func(folder string) (Result, error) {
		return decision{folder: folder, owner: c.at(folder)}.result(), nil
	})
}

// Preview returns the place that Find would return, and changes nothing.
func (r Registry) Preview(path string) (Result, error) {
	m, err := r.newMatcher()
	if err != nil {
		return Result{}, err
	}
	return searchUpward(path, func(folder string) (Result, error) { return m.decide(folder).result(), nil })
}

// Find returns the nearest watched folder at or above a path, which need not exist. It records the moves that are
// certain. The Result has its Moves and Doubts even if the error is ErrNotWatched.
func (r Registry) Find(path string) (Result, error) {
	m, err := r.newMatcher()
	if err != nil {
		return Result{}, err
	}
	return searchUpward(path, func(folder string) (Result, error) {
		dec := m.decide(folder)
		if dec.owner != nil && errors.Is(dec.owner.problem, errBadNote) {
			return Result{}, dec.owner.problem
		}
		if !dec.changes() {
			return dec.result(), nil
		}
		// Another process may have been quicker, so the decision is made again under the lock.
		return r.locked(func(fresh *matcher) (Result, error) {
			m = fresh
			return r.apply(m, m.decide(folder))
		})
	})
}

// Prepare returns the node of a folder. If the folder has none and was not surely moved, it gets a new one.
func (r Registry) Prepare(dir string) (Result, error) {
	m, err := r.newMatcher()
	if err != nil {
		return Result{}, err
	}
	folder, err := m.folder(dir)
	if err != nil {
		return Result{}, err
	}
	dec := m.decide(folder)
	if dec.owner != nil && !dec.changes() {
		return dec.result(), nil
	}
	return r.locked(func(m *matcher) (Result, error) {
		dec := m.decide(folder)
		result, err := r.apply(m, dec)
		if err != nil || dec.owner != nil {
			return result, err
		}
		result.Place, err = create(m.catalog, dec)
		result.Created, result.Unread = err == nil, m.unread
		return result, err
	})
}

// Move gives a node another folder, because the user asked for that. The node is named by its old folder or its state
// directory.
func (r Registry) Move(from, to string) (Result, error) {
	return r.locked(func(m *matcher) (Result, error) {
		folder, err := m.folder(to)
		if err != nil {
			return Result{}, err
		}
		e, err := m.byHandle(from)
		if err != nil {
			return Result{}, err
		}
		result := Result{Place: Place{folder, e.State}}
		if m.at(folder) == e {
			return result, r.check(e)
		}
		move, err := r.move(m.catalog, e, folder, true)
		result.Moves = []Move{move}
		return result, err
	})
}

// Decline ends the doubts about where a Result's folder came from, because the user has said that it was not moved.
func (r Registry) Decline(folder string) error {
	_, err := r.locked(func(m *matcher) (Result, error) {
		dec := m.decide(folder)
		if dec.owner == nil || dec.replaced || len(dec.doubts) == 0 {
			return Result{}, nil
		}
		err := r.check(dec.owner)
		if err != nil {
			return Result{}, err
		}
		n := dec.owner.load()
		n.Doubts = nil
		for _, d := range dec.doubts {
			n.Declined = append(n.Declined, d.Node)
		}
		return Result{}, dec.owner.bind(dec.folder, n)
	})
	return err
}

// Places lists the nodes whose folders can be found. A folder that was renamed or linked is listed where it is now.
func (r Registry) Places() ([]Place, error) {
	m, err := r.newMatcher()
	if err != nil {
		return nil, err
	}
	var places []Place
	for _, e := range m.others(nil) {
		folder := m.currentFolder(e)
		if folder != "" {
			places = append(places, Place{folder, e.State})
		}
	}
	return places, nil
}

// currentFolder returns "" for a node whose folder is not found, or is now another node's.
func (m *matcher) currentFolder(e *entry) string {
	n := e.load()
	if n.Retired {
		return ""
	}
	folder := ""
	if !n.Displaced && isDir(e.Folder) {
		folder = e.Folder
	}
	linked, err := filepath.EvalSymlinks(folder)
	if folder != "" && err == nil && linked != folder {
		folder = linked
	} else if !inPlace(e) {
		folder = cmp.Or(m.nearby.find(e.Folder, n.Identity), folder)
	}
	if folder != e.Folder && m.at(folder) != nil {
		return ""
	}
	return folder
}

// byHandle returns the node that has a path as its state directory, or has or last had it as its folder.
func (c *catalog) byHandle(path string) (*entry, error) {
	unfollowed, err := inRealParent(path)
	if err != nil {
		return nil, err
	}
	absolute, err := filepath.Abs(path) // a directory above the old folder may have become a link
	if err != nil {
		return nil, err
	}
	followed, err := RealPath(path)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{absolute, unfollowed, followed} {
		e := c.at(name)
		if e != nil {
			return e, nil
		}
		i := slices.IndexFunc(c.entries, func(e *entry) bool { return e.State == name || e.Folder == name })
		if i >= 0 {
			return c.entries[i], nil
		}
	}
	return nil, fmt.Errorf("no node has had the folder %s; give the path that the folder had before it was moved", path)
}

// searchUpward asks about a path and each directory above it, until one has a node.
func searchUpward(path string, ask func(folder string) (Result, error)) (Result, error) {
	target, err := RealPath(path)
	if err != nil {
		return Result{}, err
	}
	if !isDir(target) { // a link inside a folder is a name in that folder, wherever it points
		target, err = inRealParent(path)
	}
	var all Result
	for folder := target; err == nil; folder = filepath.Dir(folder) {
		var found Result
		found, err = ask(folder)
		all.Moves = append(all.Moves, found.Moves...)
		all.Doubts = append(all.Doubts, found.Doubts...)
		if err == nil && found.State != "" {
			all.Place, all.Unrelated = found.Place, found.Unrelated
			all.Name = filepath.ToSlash(strings.TrimPrefix(target[len(folder):], string(os.PathSeparator)))
			return all, nil
		}
		if err == nil && folder == filepath.Dir(folder) {
			err = fmt.Errorf("%s is %w", path, ErrNotWatched)
		}
	}
	return all, err
}
