package history

import (
	"bytes"
	"cmp"
	"fmt"

	"savescope/engine/envelope"
)

// Causes of damage.
const (
	missingFile     = "it is missing"
	emptyFile       = "it is empty"
	unreadableRoots = "its first pages are unreadable"
	olderCopy       = "an older copy has taken its place"
	otherFile       = "another file has taken its place"
)

// IndexError says that the index is damaged, or was and has not been repaired since.
type IndexError struct {
	Cause   string
	Rebuilt bool // what could be read is in a new index, which is in use
}

// Error puts the advice first, since a screen may have room for no more.
func (e *IndexError) Error() string {
	const advice = `run "savescope verify DIR --repair"`
	if e.Rebuilt {
		return fmt.Sprintf("history.db was damaged; %s (%s, so old versions may be missing; new saves are recorded)",
			advice, e.Cause)
	}
	return fmt.Sprintf("history.db is damaged; %s (%s)", advice, e.Cause)
}

// Damage returns what is known to be wrong with the index, or nil. It is quick, unless another program has written
// to the file.
func (s *Store) Damage() error {
	return s.index.damage()
}

func (x *index) damage() error {
	if x.writing.TryLock() { // Otherwise a write is under way, which has just made the same check.
		defer x.writing.Unlock()
		if err := x.checkIfChanged(); err != nil {
			return err
		}
	}
	if err := x.fault.Load(); err != nil {
		return err
	}
	if report := x.identity.Unrepaired; report != nil && len(report.Causes) > 0 {
		return &IndexError{Cause: report.Causes[len(report.Causes)-1], Rebuilt: true}
	}
	return nil
}

// Broken is closed when damage is met. The Store is then of no more use, and the next Open rebuilds the index.
func (s *Store) Broken() <-chan struct{} { return s.index.broken }

// Rebuilt reports whether it was this Open that found the damage.
func (s *Store) Rebuilt() bool { return s.rebuilt }

// Check reads the whole index, and then returns what Damage does.
func (s *Store) Check() error {
	s.index.writing.Lock()
	err := s.index.check()
	s.index.writing.Unlock()
	if err != nil {
		return err
	}
	return s.Damage()
}

// check reads every page that is in use. The caller must hold x.writing.
func (x *index) check() error {
	if err := x.fault.Load(); err != nil {
		return err
	}
	pages, err := readPageFile(x.file)
	if err != nil {
		return err
	}
	head, err := readHead(pages)
	fault, doubtful := checkPages(pages)
	// A commit that failed only in its last sync is one more than we have counted.
	if fault == "" && (err != nil || pages.root.transaction > x.committed.Load()+1) {
		fault = otherFile
	}
	fault = cmp.Or(fault, x.currentWrite().contradicts(head.identity, pages.root.transaction))
	if fault != "" {
		return x.fail(fault)
	}
	return x.checkContents(doubtful)
}

func (x *index) checkContents(doubtful []contentKey) error {
	// These Contents have a lock and a cache of their own, since the caller may hold the lock of the Store's.
	contents := &Contents{index: x, files: newBlobDir(x)}
	for _, c := range doubtful {
		if _, err := contents.Reader(c.slot).Load(c.hash); isLost(err) {
			return x.fail("a page of it is blank")
		} else if err != nil {
			return err
		}
	}
	return nil
}

// contentKey names a slot's content.
type contentKey struct {
	slot string
	hash envelope.Hash
}

func parseContentKey(key []byte) (c contentKey, ok bool) {
	slot, hash, _ := bytes.Cut(key, []byte{0})
	if len(slot) == 0 || len(hash) != len(c.hash) {
		return c, false
	}
	return contentKey{string(slot), envelope.Hash(hash)}, true
}

// checkPages returns the first fault that would trip bbolt or hide a key, and the contents that may have been wiped.
func checkPages(pages pageFile) (fault string, doubtful []contentKey) {
	w := walk{pageFile: pages, visit: func(bucket string, e element) {
		if bucket != string(contentsBucket) || !e.blank(pages.pageSize) {
			return
		}
		if c, ok := parseContentKey(e.key); ok {
			doubtful = append(doubtful, c)
		}
	}}
	w.run()
	w.checkBuckets()
	w.checkFreelist()
	return w.fault, doubtful
}

// checkFreelist checks only that list, which is all that bbolt reads as it opens a file.
func checkFreelist(pages pageFile) (fault string) {
	w := walk{pageFile: pages, reached: make([]bool, pages.count())}
	w.checkFreelist()
	return w.fault
}
