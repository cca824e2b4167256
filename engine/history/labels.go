package history

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/durable"
)

// labelPath does not depend on the version's number, which a rebuild may change.
func labelPath(dir, slot string, e Entry) string {
	name := envelope.Sum(fmt.Appendf(nil, "%q %d %s", slot, e.Time, e.Version.Hash))
	return filepath.Join(dir, labelsDir, name.String())
}

// copyLabelled keeps a whole copy of each labelled version outside the index. A small save is otherwise stored only
// inside it, and these are the ones that a person has asked never to lose.
func (s *Store) copyLabelled(c Change) error {
	for _, e := range c.Entries {
		before, err := s.Entry(c.Slot, e.Number)
		if err != nil && !lost(err) {
			return err
		}
		switch {
		case before.Marks.Label == e.Marks.Label:
			continue
		case e.Marks.Label == "":
			err = remove(labelPath(s.dir, c.Slot, before))
		default:
			err = s.copyVersion(c, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CopyLabels makes the copies that are missing: those of labels that the first release stored, or a rebuild recovered.
// It has work to do only once for each index.
func (s *Store) CopyLabels() error {
	if s.copied.Load() {
		return nil
	}
	labelled := map[string][]Entry{}
	err := scan(s, versionsBucket, nil, func(key []byte, e Entry, _ bool) {
		if slot, _, _ := bytes.Cut(key, []byte{0}); e.Marks.Label != "" {
			labelled[string(slot)] = append(labelled[string(slot)], e)
		}
	})
	for slot, entries := range labelled {
		for _, e := range entries {
			if _, absent := os.Stat(labelPath(s.dir, slot, e)); absent != nil {
				err = errors.Join(err, s.copyVersion(Change{Slot: slot}, e))
			}
		}
	}
	s.copied.Store(err == nil)
	return err
}

func (s *Store) copyVersion(c Change, e Entry) error {
	data, err := s.Load(c.Slot, e.Version.Hash)
	for _, content := range c.Contents {
		if content.Hash == e.Version.Hash {
			data, err = content.Data, nil
		}
	}
	if lost(err) { // as for a delete, there are no bytes to copy
		return nil
	} else if err != nil {
		return err
	}
	tail, err := description{Slot: c.Slot, Hash: e.Version.Hash, Link: link{Size: int64(len(data))}, Entry: e}.encode()
	if err != nil {
		return err
	}
	s.copying.Lock()
	defer s.copying.Unlock()
	path := labelPath(s.dir, c.Slot, e)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), durable.SyncDir(os.Open(s.dir))); err != nil {
		return err
	}
	return durable.WriteFile(path, append(delta.Compress(data), tail...))
}
