package registry

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/robustio"

	"savescope/engine/durable"
	"savescope/engine/history"
)

const (
	folderFile  = "folder"      // holds the path of the node's folder
	noteFile    = "folder.json" // holds a note
	noteVersion = 1
	remembered  = 8 // how many of a node's earlier directories a note keeps
)

// note is what a state directory records about its folder, besides the path.
type note struct {
	Version  int      `json:"version"` // 0 for a state that has no note yet
	Identity identity `json:"identity"`
	Parent   identity `json:"parent,omitzero"` // of the directory above, if that is on the same disk

	// Sources are the directories from which the saves were moved to this one.
	Sources []identity `json:"sources,omitempty"`
	// Former are the directories that the node has left without being told to. They may still exist.
	Former []identity `json:"former,omitempty"`

	Displaced bool `json:"displaced,omitzero"` // another node has the path now; this one waits for its own folder
	Retired   bool `json:"retired,omitzero"`   // another node was given this one's directory

	Doubts   []Doubt  `json:"doubts,omitempty"`   // the open questions about where this folder came from
	Declined []string `json:"declined,omitempty"` // the names of the nodes that a person said it did not come from
}

// entry is one node's state directory.
type entry struct {
	Place // Folder is "" if the making of the state was cut short

	note    note
	loaded  bool
	problem error // why the note is not known
}

func readEntry(state string) (*entry, error) {
	folder, err := robustio.ReadFile(filepath.Join(state, folderFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return &entry{Place: Place{string(folder), state}}, err
}

// load returns the note. For a state that has none, it takes the identity from the history, unless that is in use.
func (e *entry) load() note {
	if e.loaded {
		return e.note
	}
	e.loaded = true
	e.note, e.problem = readNote(e.State)
	if e.note.Version == 0 && e.problem == nil {
		meta, err := history.PeekMeta(e.State)
		e.note.Identity.ID = meta.Folder
		e.problem = err
	}
	return e.note
}

var errBadNote = errors.New("cannot read")

// readNote returns the zero note if there is none.
func readNote(state string) (note, error) {
	file := filepath.Join(state, noteFile)
	data, err := robustio.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return note{}, nil
	}
	var n note
	if err == nil {
		err = json.Unmarshal(data, &n)
	}
	if err == nil && n.Version != noteVersion {
		err = fmt.Errorf("it has version %d", n.Version)
	}
	if err != nil {
		return note{}, fmt.Errorf("%w %s: %w; upgrade savescope if a newer one wrote it, or else delete that file",
			errBadNote, file, err)
	}
	return n, nil
}

// save writes the note. The caller must hold the registry's lock.
func (e *entry) save(n note) error {
	n.Version = noteVersion
	data, err := json.Marshal(n, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	err = durable.WriteFile(filepath.Join(e.State, noteFile), data)
	if err != nil {
		return err
	}
	e.note, e.loaded, e.problem = n, true, nil
	return nil
}

// bind gives the node the directory at a path. The note is written first: after a crash between the two writes the
// node has the old path and the new identity, which reads as a rename and is finished by the next command.
func (e *entry) bind(folder string, n note) error {
	if e.Folder == "" { // the state is new, or its making was cut short, so its own name may not be durable yet
		nodes := filepath.Dir(e.State)
		err := errors.Join(durable.SyncDir(nodes), durable.SyncDir(filepath.Dir(nodes)))
		if err != nil {
			return err
		}
	}
	n.Identity = identityOf(folder)
	n.Parent = parentOf(folder)
	n.Displaced, n.Retired = false, false
	err := e.save(n)
	if err != nil || e.Folder == folder {
		return err
	}
	e.Folder = folder
	return durable.WriteFile(filepath.Join(e.State, folderFile), []byte(folder))
}

// name is how one node's note refers to another node.
func (e *entry) name() string { return filepath.Base(e.State) }

// remember adds an identity to a list, which drops its oldest when it is full.
func remember(list []identity, added identity) []identity {
	if added.ID == "" || slices.Contains(list, added) {
		return list
	}
	return append(slices.Clone(list[max(0, len(list)+1-remembered):]), added)
}
