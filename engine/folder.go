package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/registry"
	"savescope/engine/slot"
)

const folderGone = "the folder is gone; nothing is deleted anywhere, and the node resumes when it returns"

// openFolder opens the folder and, unless the node is brief, claims it.
func (n *Node) openFolder() (*slot.Folder, error) {
	folder, err := slot.Open(n.tracker.Folder())
	if err == nil && !n.brief() {
		n.claim, err = folder.Claim(n.setup.Load().filter)
	}
	if err != nil {
		return nil, err
	}
	follows := func(link string) bool { return n.setup.Load().filter.Follows(link) }
	return folder.Following(slot.Links{Follows: follows, Private: filepath.Dir(n.place.State)}), nil
}

// enters reports whether the watcher is to go into a directory, or through a link to one.
func (n *Node) enters(dir string) bool {
	filter := n.setup.Load().filter
	if folder, _ := n.currentFolder(); folder != nil && filter.Follows(dir) {
		entry, err := folder.Stat(dir)
		return err == nil && entry.Dir && filter.Enters(dir)
	}
	info, err := os.Lstat(filepath.Join(n.tracker.Folder(), dir))
	return err == nil && info.IsDir() && filter.Enters(dir)
}

func (n *Node) releaseClaim() (err error) {
	if n.claim != nil {
		err, n.claim = n.claim.Close(), nil
	}
	return err
}

// currentFolder returns the folder, or nil, and its generation.
func (n *Node) currentFolder() (*slot.Folder, int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.folder, n.meta.Generation
}

// holdsAnySlot is true too of a node that has no slots yet.
func (n *Node) holdsAnySlot(folder *slot.Folder) bool {
	var expected []string
	for _, t := range n.slotsWithin("") {
		if head := t.record.State.Head; head.Exists() && !head.Deleted {
			if _, err := folder.Stat(t.record.File(t.name)); err == nil {
				return true
			}
			expected = append(expected, t.name)
		}
	}
	// A few are enough to show that the files were only renamed by letter case, and each search is slow.
	const searched = 16
	for _, name := range expected[:min(len(expected), searched)] {
		if found, err := folder.Find(name); err == nil && found != "" {
			return true
		}
	}
	return len(expected) == 0
}

// adoptFolder starts using a directory. A new generation begins if whatever differs in it does not descend from what
// the slots held: when the caller knows so, or it is another directory than before and the saves were not moved to it.
func (n *Node) adoptFolder(folder *slot.Folder, lostAncestry bool) error {
	identity := folder.Identity()
	n.mu.Lock()
	before := n.meta.Folder
	n.mu.Unlock()
	if before != identity && !lostAncestry {
		kept, err := registry.KeepsAncestry(n.place.State, n.store, before, folder)
		n.warn("", err)
		lostAncestry = !kept
	}
	err := n.updateMeta(func(meta *history.Meta) bool {
		if lostAncestry {
			meta.Generation++
		}
		meta.Folder = identity
		return lostAncestry || before != identity
	})
	if err == nil {
		n.mu.Lock()
		n.folder, n.problem = folder, ""
		n.mu.Unlock()
	}
	return err
}

// updateMeta stores the result of edit if that reports a change.
func (n *Node) updateMeta(edit func(*history.Meta) bool) error {
	n.metaWriting.Lock()
	defer n.metaWriting.Unlock()
	meta := n.meta
	if !edit(&meta) {
		return nil
	}
	if err := n.store.SetMeta(meta); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.meta = meta
	return nil
}

// checkFolder returns the folder if it is in its place, having noticed it leave, return or move.
// It needs n.scanning held.
func (n *Node) checkFolder() *slot.Folder {
	old, _ := n.currentFolder()
	path := n.tracker.Folder()
	moved, err := n.tracker.Refresh()
	n.warn("", err)
	oldIsThere := old != nil && old.Check() == nil
	if oldIsThere && !moved {
		return old
	}
	n.mu.Lock()
	n.folder = nil
	n.mu.Unlock()
	var folder *slot.Folder
	err = n.releaseClaim()
	if err == nil {
		err = n.tracker.Accept(n.store)
	}
	if err == nil {
		folder, err = n.openFolder()
	}
	if err == nil {
		// A peer's version may just have been written to an old directory that is still there.
		err = n.adoptFolder(folder, oldIsThere && old.Identity() != folder.Identity())
	}
	if err == nil {
		news := "the folder is back"
		if path != n.tracker.Folder() {
			news = "the folder was moved to " + n.tracker.Folder()
		}
		n.emit(api.Event{Kind: api.KindNode, Message: news})
		return folder
	}
	problem := folderGone
	if !errors.Is(err, fs.ErrNotExist) {
		problem = fmt.Sprintf("the folder cannot be used: %v", err)
	}
	n.mu.Lock()
	news := n.problem != problem
	n.problem = problem
	n.mu.Unlock()
	if news {
		n.emit(api.Event{Kind: api.KindError, Message: problem})
	}
	return nil
}
