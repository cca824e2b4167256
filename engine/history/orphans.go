package history

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"savescope/engine/durable"
	"savescope/engine/envelope"
)

// RemoveOrphans removes the files that a crash left while they were being written or pruned, and no others.
func (s *Store) RemoveOrphans() error {
	if marked, unfinished, err := listLoose(s.files.path); err != nil || len(marked)+len(unfinished) == 0 {
		return err
	}
	s.unindexed.Lock() // A file that a commit has just written looks like an orphan.
	defer s.unindexed.Unlock()
	marked, unfinished, err := listLoose(s.files.path)
	if err != nil {
		return err
	}
	named, err := s.Contents.namedFiles()
	if err != nil {
		return err
	}
	for _, name := range unfinished {
		err = errors.Join(err, durable.Tidy(filepath.Join(s.files.path, name)))
	}
	for _, name := range marked {
		path := filepath.Join(s.files.path, name)
		if named[name] {
			err = errors.Join(err, remove(path+looseSuffix))
		} else {
			err = errors.Join(err, removeLoose([]string{path}))
		}
	}
	return err
}

// listLoose returns the names of the files that are marked, and of those whose writing never ended.
func listLoose(dir string) (marked, unfinished []string, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	for _, f := range files {
		if name, found := strings.CutSuffix(f.Name(), looseSuffix); found {
			marked = append(marked, name)
		} else if name, found := strings.CutSuffix(f.Name(), durable.TempSuffix); found {
			unfinished = append(unfinished, name)
		}
	}
	return marked, unfinished, err
}

// listFiles returns the files in a directory that are named by a hash, and the names that are marked as loose.
func listFiles(dir string) (names []envelope.Hash, loose map[string]bool, err error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, nil
	}
	loose = map[string]bool{}
	for _, f := range files {
		var name envelope.Hash
		if marked, found := strings.CutSuffix(f.Name(), looseSuffix); found {
			loose[marked] = true
		} else if name.UnmarshalText([]byte(f.Name())) == nil {
			names = append(names, name)
		}
	}
	return names, loose, err
}
