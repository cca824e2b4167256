package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"sync"

	"savescope/engine/slot"
)

// A name is the same slot in any letter case and Unicode form. The slot's versions stay under the spelling that it
// had first, and each machine's file keeps the spelling that it has there, which is the one that people are shown.

// spellings knows the files whose names are not spelled as their slots' are.
type spellings struct {
	mu     sync.RWMutex
	bySlot map[string]string
}

func newSpellings() *spellings { return &spellings{bySlot: map[string]string{}} }

// of returns the name of a slot's file.
func (s *spellings) of(name string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if file, differs := s.bySlot[name]; differs {
		return file
	}
	return name
}

func (s *spellings) set(name, file string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if file == name {
		delete(s.bySlot, name)
	} else {
		s.bySlot[name] = file
	}
}

// slotOf returns the name under which the versions are kept of the slot that a person has named.
func (n *Node) slotOf(name string) string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.roster.slotOf(name)
}

// Slot implements replica.Namer.
func (k keeper) Slot(name string) string {
	k.n.mu.Lock()
	defer k.n.mu.Unlock()
	if t := k.n.roster.find(name); t != nil {
		return t.name
	}
	return name
}

// Spelling implements replica.Namer.
func (k keeper) Spelling(name string) string { return k.n.roster.spellings.of(name) }

func collision(with string) error {
	return fmt.Errorf("it differs from %q only by letter case or Unicode form; rename one of them", with)
}

// followRename takes up the spelling under which the last scan found the slot's file, if that is not a second file.
func (h *held) followRename() {
	h.n.mu.Lock()
	seenAs := h.seenAs
	h.seenAs = ""
	h.n.mu.Unlock()
	if seenAs == "" {
		return
	}
	renamed, err := h.folder.Stat(seenAs)
	if err != nil {
		return // it has gone again
	}
	old, err := h.folder.Stat(h.path)
	// Where case makes no difference, both names lead to the file.
	if errors.Is(err, fs.ErrNotExist) || err == nil && (old.Dir || old.Stamp == renamed.Stamp) {
		h.respell(seenAs)
	}
}

// findRenamed searches for a file that is absent under its own spelling, and reports whether it has another.
func (h *held) findRenamed() (bool, error) {
	found, err := h.folder.Find(h.path)
	if err != nil || found == "" {
		return false, err
	}
	h.respell(found)
	return true, nil
}

// joinDirectory has a file that is about to be made go into the directory that is there, however that is spelled.
func (h *held) joinDirectory() error {
	placed, err := h.folder.Place(h.path)
	if err == nil {
		h.respell(placed)
	}
	return err
}

func (h *held) respell(file string) {
	if file == h.path {
		return
	}
	if h.record.Backup.Number > 0 {
		h.n.warn(h.name, h.backups().rename(path.Join(path.Dir(file), path.Base(h.path)), file, h.record))
	}
	h.path = file
	h.n.change(func() {
		h.n.roster.spellings.set(h.name, file)
		delete(h.n.roster.skipped, file)
		if file == h.twin { // it was there beside the slot's own file, so it is not known to carry that on
			h.goneAtStart.Store(true)
			h.twin = ""
		}
	})
}

func (h *held) currentTwin() string {
	h.n.mu.Lock()
	defer h.n.mu.Unlock()
	return h.twin
}

// collidingDirs returns why each directory that has the name of an earlier one, in another spelling, needs a person.
func collidingDirs(dirs []string) map[string]string {
	problems := map[string]string{}
	first := make(map[string]string, len(dirs))
	for _, dir := range dirs {
		folded := slot.Fold(dir)
		other, taken := first[folded]
		if !taken {
			first[folded] = dir
			continue
		}
		problems[dir] = fmt.Sprintf("this folder and %q are one folder to peers, since they differ only by "+
			"letter case or Unicode form; rename one of them", other)
	}
	return problems
}
