package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/registry"
	"savescope/engine/savefile"
	"savescope/engine/slot"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

// file is a FILE argument: any file, or a version of a slot.
type file struct {
	path    string
	data    []byte
	config  config.Config // of its watched folder, or the default
	source  api.Source    // for a file outside any watched folder, Slot is its own name
	watched bool
}

// locate finds the settings that apply to a path, without touching any node.
func (a *app) locate(path string) (file, error) {
	f := file{path: path, config: config.Default(), source: api.Source{Slot: filepath.Base(path)}}
	place, name, err := host.Find(a.home, path)
	if errors.Is(err, registry.ErrNotWatched) || path == "-" {
		return f, nil
	} else if err != nil {
		return f, err
	}
	f.source.Slot, f.watched = name, true
	f.config, err = place.LoadConfig()
	return f, err
}

// read reads a FILE argument, or standard input for "-".
func (a *app) read(ctx context.Context, path string) (file, error) {
	f, err := a.locate(path)
	switch {
	case err != nil:
		return f, err
	case isDir(path):
		return f, fmt.Errorf("%s is a folder; name a save in it", path)
	case exists(path), path == "-", !f.watched:
		f.data, err = savefile.Read(path, f.config.MaxFileSize)
		return f, err
	}
	f.data, err = ask(ctx, a, path, func(node control.Node, name string) ([]byte, error) {
		if f.source = source(ctx, node, path, name); f.source.Version != "" {
			return control.Content.Call(ctx, node, f.source)
		}
		history, err := control.History.Call(ctx, node, control.HistoryRequest{Slot: name})
		if err == nil && len(history.Versions) == 0 {
			err = fmt.Errorf("%s does not exist; check the path", path)
		} else if err == nil {
			err = fmt.Errorf("%s is missing; name a version, such as %s@%d", path, path, history.Versions[len(history.Versions)-1].Version)
		}
		return nil, err
	})
	return f, err
}

// open decodes a file, and asks for a password if it surely needs one and there is someone to ask.
func (a *app) open(ctx context.Context, f file) (*inspect.Save, error) {
	save := a.keys.Opener(f.config).Open(strings.TrimSuffix(f.source.Slot, slot.BackupSuffix), f.path, f.data)
	if save.Blank && save.Tree == nil && save.Cause == "" {
		if save.Cause = "it is all zeros"; len(f.data) == 0 {
			save.Cause = "it is empty"
		}
	}
	if !save.Encrypted() || a.keys.Given() != "" {
		return save, nil
	}
	password, err := a.askPassword(ctx, "Password for "+filepath.Base(f.path))
	if err != nil || password == "" {
		return save, err
	}
	a.keys.Give(password)
	return a.open(ctx, f)
}

const earlierHint = `try its .bak, or a version that "savescope history SLOT" lists`

// limitHint says how to raise the setting that a save was refused by.
func limitHint(s *inspect.Save) string {
	return fmt.Sprintf(`for a save in a watched folder, that is "savescope config DIR %s VALUE"`, s.Refusal.Setting)
}

// whyClosed is the error for a save whose fields are needed, and cannot be had.
func whyClosed(s *inspect.Save) error {
	advice := `"savescope inspect FILE" shows its bytes, and the setting decoder adds a format`
	switch {
	case s.Refusal != nil && !s.Damaged():
		advice = limitHint(s)
	case s.Locked:
		advice = passwordHint
	case s.Decoder != "":
		advice = "check the setting decoder"
	case s.Damaged() || s.Blank:
		advice = earlierHint
	}
	return fmt.Errorf("%s: %s; %s", s.Name, s.Unreadable(), advice)
}
