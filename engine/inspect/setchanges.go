package inspect

import (
	"path"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/slot"
)

// A preview compares the fields of only so many files, and so many bytes of them, since it keeps their trees.
const previewFiles, previewBytes = 20, 32 << 20

// FileChange is a file in which two saves differ.
type FileChange struct {
	Name          string
	Op            api.FileOp
	Before, After SetFile // One of them is zero for a file that is added or removed.

	// Preview sets one of these for a file that has changed, unless there are too many.
	Fields  *Comparison
	Problem error
}

// Summary says what has happened to the file, in a few words.
func (c FileChange) Summary() string {
	switch {
	case c.Op == api.FileAdded:
		return "added, " + sizeText(int(c.After.Size))
	case c.Op == api.FileRemoved:
		return "removed"
	case c.Fields != nil:
		return c.Fields.Summary()
	case c.Problem != nil:
		return "changed; " + c.Problem.Error()
	}
	return "changed"
}

// CompareSets lists the files that differ, in order of name. Those of two different sets are matched by their names
// within each set's directory.
func CompareSets(before, after SetSave) (changes []FileChange) {
	key := func(save SetSave, f SetFile) string {
		if before.Set == after.Set {
			return slot.Fold(f.Name)
		}
		return slot.Fold(save.Relative(f))
	}
	earlier := map[string]SetFile{}
	for _, f := range before.Files {
		earlier[key(before, f)] = f
	}
	for _, f := range after.Files {
		old, had := earlier[key(after, f)]
		delete(earlier, key(after, f))
		if !had {
			changes = append(changes, FileChange{Name: f.Name, Op: api.FileAdded, After: f})
		} else if old.SHA256 != f.SHA256 {
			changes = append(changes, FileChange{Name: f.Name, Op: api.FileChanged, Before: old, After: f})
		}
	}
	for _, f := range earlier {
		changes = append(changes, FileChange{Name: f.Name, Op: api.FileRemoved, Before: f})
	}
	slices.SortFunc(changes, func(a, b FileChange) int { return strings.Compare(a.Name, b.Name) })
	return changes
}

// ChangesOf takes the changes that a node lists, as for a restore.
func ChangesOf(files []api.SetFile) (changes []FileChange) {
	for _, f := range files {
		before := SetFile{SetFile: api.SetFile{Name: f.Name, Version: f.Before}}
		changes = append(changes, FileChange{Name: f.Name, Op: f.Op, Before: before, After: SetFile{SetFile: f}})
	}
	return changes
}

// previewBudget counts the files that a preview has opened.
type previewBudget struct{ files, bytes int64 }

// take reports whether another file may be opened. The first always may.
func (b *previewBudget) take(size int64) bool {
	if b.files > 0 && (b.files >= previewFiles || b.bytes+size > previewBytes) {
		return false
	}
	b.files++
	b.bytes += size
	return true
}

// Preview compares the first files that have changed by field. One that cannot be read gets a Problem.
func (r Reader) Preview(changes []FileChange) []FileChange {
	var budget previewBudget
	for i, c := range changes {
		if c.Op == api.FileChanged && budget.take(c.After.Size) {
			changes[i].Fields, changes[i].Problem = r.compareFiles(c.Before, c.After)
		}
	}
	return changes
}

func (r Reader) compareFiles(before, after SetFile) (*Comparison, error) {
	o, err := r.Opener()
	if err != nil {
		return nil, err
	}
	var saves [2]*Save
	for i, f := range []SetFile{before, after} {
		if err := r.Load(&f); err != nil {
			return nil, err
		}
		saves[i] = o.Open(f.Name, f.Source().String(), f.Data)
	}
	comparison := Compare(saves[0], saves[1])
	return &comparison, nil
}

// SendingSet previews what some files would change on a tester's machine, as far as the collector knows it.
// The other files of each set that they are in are removed there. It also reports whether the tester has any of them.
func (r Reader) SendingSet(req api.SendRequest) (_ []FileChange, replaces bool, _ error) {
	status, err := r.Node.Status("")
	if err != nil {
		return nil, false, err
	}
	peer, err := status.Tester(req.Peer)
	if err != nil {
		return nil, false, err
	}
	files, given := slices.Clone(req.Files), map[string]bool{}
	for i := range files {
		files[i].Name = path.Join(peer.Folder, files[i].Name)
		given[slot.Fold(files[i].Name)] = true
	}
	touched := map[string]bool{}
	for _, s := range status.Slots {
		if given[slot.Fold(s.Name)] && s.Set != "" {
			touched[s.Set] = true
		}
	}
	var theirs SetSave
	for _, s := range status.Slots {
		if (given[slot.Fold(s.Name)] || touched[s.Set]) && !s.SHA256.IsZero() {
			about := api.SetFile{Name: s.Name, Version: s.Version, Size: s.Size, SHA256: s.SHA256}
			theirs.Files = append(theirs.Files, SetFile{SetFile: about})
		}
	}
	changes := r.Preview(CompareSets(theirs, SaveOf(req.Slot, files)))
	for i := range changes {
		_, changes[i].Name, _ = strings.Cut(changes[i].Name, "/")
	}
	return changes, len(theirs.Files) > 0, nil
}
