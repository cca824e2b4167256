package saves

import (
	"errors"
	"io/fs"
	"path"
)

// renamer follows a slot's file when it is renamed by letter case or Unicode form.
type renamer struct{ *txn }

func (t *txn) renamer() renamer { return renamer{t} }

// followRename takes up the spelling under which the last scan found the slot's file, if that is not a second file.
func (t renamer) followRename() {
	seenAs := t.view().RenamedTo
	if seenAs == "" {
		return
	}
	// The hint goes last, so that a scan never takes the renamed file for a second one.
	defer t.index.update(t.entry, func(v *View) {
		if v.RenamedTo == seenAs {
			v.RenamedTo = ""
		}
	})
	renamed, err := t.folder.Stat(seenAs)
	if err != nil {
		return // It has gone again.
	}
	old, err := t.folder.Stat(t.path)
	// Where case makes no difference, both names lead to the file.
	if errors.Is(err, fs.ErrNotExist) || err == nil && (old.Dir || old.Stamp == renamed.Stamp) {
		t.respell(seenAs)
	}
}

// findRenamed searches for a file that is absent under its own spelling, and reports whether it has another.
func (t renamer) findRenamed() (bool, error) {
	found, err := t.folder.Find(t.path)
	if err != nil || found == "" {
		return false, err
	}
	t.respell(found)
	return true, nil
}

// joinDirectory has a file that is about to be made go into the directory that is there, however that is spelled.
func (t renamer) joinDirectory() error {
	placed, err := t.folder.Place(t.path)
	if err == nil {
		t.respell(placed)
	}
	return err
}

func (t renamer) respell(file string) {
	if file == t.path {
		return
	}
	if t.record().Backup.Number > 0 {
		from := path.Join(path.Dir(file), path.Base(t.path))
		t.warn(backups{t.index, t.folder}.rename(from, file, t.record()))
	}
	t.path = file
	t.update(func(v *View) {
		v.File = file
		// It was there beside the slot's own file, so it is not known to descend from that.
		if file == v.CaseCollision {
			v.GoneAtStart, v.CaseCollision = true, ""
		}
	})
	t.result.Renamed = append(t.result.Renamed, file)
}
