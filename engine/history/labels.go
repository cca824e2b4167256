package history

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"savescope/engine/delta"
	"savescope/engine/durable"
	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// Labels is the part of a Store that keeps a whole copy of each labelled version outside the index. A small save is
// otherwise stored only inside the index, and these are the versions that a person has asked never to lose.
type Labels struct {
	index    *index
	contents *Contents

	mu    sync.Mutex  // It is locked while a copy is written.
	tried atomic.Bool // CopyLabels has done what it can.
}

// labelPath does not depend on the version's number, which a rebuild may change.
func labelPath(dir, slot string, e Entry) string {
	name := envelope.Sum(fmt.Appendf(nil, "%q %d %s", slot, e.Time, e.Version.Hash))
	return filepath.Join(dir, labelsDir, name.String())
}

// updateCopies writes or removes the copy of each version whose label a Change alters.
func (l *Labels) updateCopies(c Change) error {
	for _, e := range c.Entries {
		before, err := l.index.entry(c.Slot, e.Number)
		if err != nil && !isLost(err) {
			return err
		}
		switch {
		case before.Marks.Label == e.Marks.Label:
			continue
		case e.Marks.Label == "":
			err = remove(labelPath(l.index.dir, c.Slot, before))
		default:
			err = l.copyVersion(c, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CopyLabels makes the copies that are missing: those of labels that the first release stored, or a rebuild recovered,
// and all of them if their directory has been removed. Otherwise it tries only once while the store is open.
func (l *Labels) CopyLabels() error {
	l.mu.Lock()
	err := l.ensureDir()
	l.mu.Unlock()
	if l.tried.Swap(true) || err == nil && l.index.copied.Load() {
		return nil
	} else if err != nil {
		return err
	}
	labelled := map[string][]Entry{}
	err = scan(l.index, versionsBucket, nil, func(key []byte, e Entry, _ bool) {
		if e.Marks.Label != "" {
			slot, _, _ := bytes.Cut(key, []byte{0})
			labelled[string(slot)] = append(labelled[string(slot)], e)
		}
	})
	for slot, entries := range labelled {
		for _, e := range entries {
			if _, absent := os.Stat(labelPath(l.index.dir, slot, e)); absent == nil {
				continue
			}
			if copyErr := l.copyVersion(Change{Slot: slot}, e); !isLost(copyErr) { // BytesDamage reports a lost one.
				err = errors.Join(err, copyErr)
			}
		}
	}
	l.index.copied.Store(err == nil)
	return err
}

// ensureDir creates the directory of the copies if it is missing. The caller must hold l.mu.
func (l *Labels) ensureDir() error {
	made, err := makeDir(filepath.Join(l.index.dir, labelsDir))
	if made {
		l.index.copied.Store(false)
		l.tried.Store(false)
	}
	return err
}

func (l *Labels) copyVersion(c Change, e Entry) error {
	if e.Version.Deleted {
		return nil
	}
	data, err := l.contents.Load(c.Slot, e.Version.Hash)
	for _, content := range c.Contents {
		if content.Hash == e.Version.Hash {
			data, err = content.Data, nil
		}
	}
	if err != nil {
		return err
	}
	tail, err := description{Slot: c.Slot, Hash: e.Version.Hash, Link: link{Size: int64(len(data))}, Entry: e}.encode()
	if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.ensureDir(); err != nil {
		return err
	}
	return durable.WriteFile(labelPath(l.index.dir, c.Slot, e), append(delta.Compress(data), tail...))
}

// LabelledCopy returns a content from the copy of a labelled version that has it, or ErrNotFound.
func (l *Labels) LabelledCopy(slot string, hash envelope.Hash) ([]byte, error) {
	entries, err := l.index.entries(slot)
	if err != nil {
		return nil, err
	}
	err = ErrNotFound
	for _, e := range entries {
		if e.Marks.Label == "" || e.Version.Hash != hash {
			continue
		}
		var data []byte
		data, err = readCopy(labelPath(l.index.dir, slot, e), e.Version)
		if err == nil {
			return data, nil
		}
	}
	return nil, err
}

func readCopy(path string, v replica.Version) ([]byte, error) {
	d, _, err := readDescription(path) // without one, the hash still decides
	if err != nil {
		return nil, err
	}
	stored, err := readPayload(path, d.Link)
	if err != nil {
		return nil, err
	}
	data, err := delta.Decompress(stored, min(v.Size, maxSize))
	if err != nil || envelope.Sum(data) != v.Hash {
		return nil, ErrDamaged
	}
	return data, nil
}
