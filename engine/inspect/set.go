package inspect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/slot"
)

// SetSave is all the files of a set at one save, or those of a directory that stands in for one.
type SetSave struct {
	Name  string      // for messages, as in w1@3
	Set   string      // empty for a directory
	Dir   string      // the directory that has all of its files; "" for the top of the folder
	Info  api.Version // zero for a directory
	Files []SetFile   // in order of name
}

// SetFile is one file of a SetSave.
type SetFile struct {
	api.SetFile
	Loaded bool // Data is its content. Otherwise history has that.
	Data   []byte
}

// Source names the file's version.
func (f SetFile) Source() api.Source {
	switch {
	case f.Version > 0:
		return Version(f.Name, f.Version)
	case f.Loaded:
		return api.Source{Slot: f.Name}
	}
	return api.Source{Slot: f.Name, Version: f.SHA256.String()}
}

// Relative returns the name of one of the save's files without the save's directory.
func (s SetSave) Relative(f SetFile) string {
	if s.Dir == "" {
		return f.Name
	}
	parts := strings.SplitN(f.Name, "/", strings.Count(s.Dir, "/")+2) // Their letter case may differ.
	return parts[len(parts)-1]
}

// Contents returns the files of a save that has been loaded, as they would be named in another directory.
func (s SetSave) Contents(dir string) (files []api.FileContent) {
	for _, f := range s.Files {
		files = append(files, api.FileContent{Name: path.Join(dir, s.Relative(f)), Data: f.Data, Saved: f.Saved})
	}
	return files
}

// Size returns that of all the files.
func (s SetSave) Size() (size int64) {
	for _, f := range s.Files {
		size += f.Size
	}
	return size
}

// SaveOf makes a save of files that no node need have.
func SaveOf(name string, files []api.FileContent) SetSave {
	save := SetSave{Name: name}
	for _, f := range files {
		about := api.SetFile{Name: f.Name, Size: int64(len(f.Data)), SHA256: envelope.Sum(f.Data), Saved: f.Saved}
		save.Files = append(save.Files, SetFile{SetFile: about, Loaded: true, Data: f.Data})
	}
	return save
}

// SetIn returns the name of the set that a scope stands for: a set's name, or a directory that has one whole set
// and no other slot. It takes the status of that scope.
func SetIn(status api.Status, scope string) (string, bool) {
	for _, set := range status.Sets {
		if slot.Fold(set.Name) == slot.Fold(scope) {
			return set.Name, true
		}
	}
	if len(status.Sets) != 1 || len(status.Slots) < len(status.Sets[0].Files) {
		return "", false
	}
	set := status.Sets[0].Name
	isOther := func(s api.SlotStatus) bool { return s.Set != set || slot.Fold(s.Name) == slot.Fold(scope) }
	return set, !slices.ContainsFunc(status.Slots, isOther)
}

// SetSave lists the files of one save. The source is as for Node.SetVersion.
func (r Reader) SetSave(source api.Source) (SetSave, error) {
	v, err := r.Node.SetVersion(source)
	if err != nil {
		return SetSave{}, err
	}
	save := SetSave{Name: Version(v.Set, v.Version.Version).String(), Set: v.Set, Dir: dirOf(v), Info: v.Version}
	for _, f := range v.Files {
		save.Files = append(save.Files, SetFile{SetFile: f})
	}
	return save, nil
}

func dirOf(v api.SetVersion) string {
	isInside := func(dir, name string) bool { return strings.HasPrefix(slot.Fold(name), slot.Fold(dir)+"/") }
	dir := v.Set
	for _, f := range v.Files {
		for dir != "." && !isInside(dir, f.Name) {
			dir = path.Dir(dir)
		}
	}
	if dir == "." {
		return ""
	}
	return dir
}

// PreviousSave returns the last good save that was in the slots before a given one. It has no name if there is none.
func (r Reader) PreviousSave(save SetSave) (SetSave, error) {
	history, err := r.Node.History(save.Set)
	previous, found := Previous(history, save.Info.Version)
	if err != nil || !found {
		return SetSave{}, err
	}
	return r.SetSave(Version(save.Set, previous.Version))
}

// Load reads a file's content, so that the node is no longer needed for it.
func (r Reader) Load(f *SetFile) (err error) {
	if !f.Loaded {
		f.Data, err = r.Node.Content(f.Source())
		f.Loaded = err == nil
	}
	return err
}

// LoadAll is Load for each file of a save.
func (r Reader) LoadAll(save SetSave) error {
	for i := range save.Files {
		if err := r.Load(&save.Files[i]); err != nil {
			return err
		}
	}
	return nil
}

// Damage says which file of a loaded save is damaged, or returns "". A save may well have a file that is empty.
func (o Opener) Damage(save SetSave) string {
	for _, f := range save.Files {
		if opened := o.Open(f.Name, f.Name, f.Data); f.Damaged || opened.Damaged() {
			return save.Relative(f) + ": " + cmp.Or(opened.Cause, "it was recorded as damaged")
		}
	}
	return ""
}
