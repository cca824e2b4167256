package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/adrg/xdg"

	"savescope/engine/history"
	"savescope/engine/internal/durable"
	"savescope/engine/registry"
)

// ConfigFile returns the path of the node's toml.
func (p Place) ConfigFile() string { return filepath.Join(p.State, "config.toml") }

// LoadConfig reads and checks the node's toml. If that has been emptied or deleted, it returns the settings that
// were last in force.
func (p Place) LoadConfig() (Config, error) {
	file, err := p.ReadConfig()
	return file.Config, err
}

// ConfigLoss says that toml has been emptied or deleted, and how to get it back; or it returns "".
func (p Place) ConfigLoss() (string, error) {
	file, err := p.ReadConfig()
	return file.LossWarning(), err
}

func (p Place) ReadConfig() (File, error) {
	file, err := readConfigAt(p.ConfigFile())
	if err != nil || file.Blank == "" {
		return file, err
	}
	last, err := readConfigAt(file.Path + copySuffix)
	file.hasCopy = last.Blank == ""
	if err != nil || len(last.Config.Differences(Default())) == 0 {
		return file, err
	}
	last.Path, last.Blank, last.Loss, last.hasCopy = file.Path, file.Blank, file.Blank, true
	return last, nil
}

// SaveConfig makes changes to toml as it is now. It touches only the settings that get another value.
func (p Place) SaveConfig(changes []Setting) (File, error) {
	file, err := p.ReadConfig()
	if err != nil {
		return file, err
	}
	c, err := file.Config.With(changes...)
	if err != nil {
		return file, err
	}
	if file.Blank == "" && len(c.Differences(file.Config)) == 0 {
		return file, nil
	}
	if file.text == "" {
		file.text = newConfig
	}
	if file.text, err = editConfig(file.text, file.Config, c); err != nil {
		return file, fmt.Errorf("change %s: %w; make the change in that file by hand", file.Path, err)
	}
	file.Config, file.Blank, file.Loss = c, "", ""
	data, err := file.encode()
	if err == nil {
		err = durable.WriteFile(linkTarget(file.Path), data)
	}
	if err != nil {
		return file, fmt.Errorf("save the config: %w", err)
	}
	return file, nil
}

// Home is the directory under which each node has a private directory for its state.
type Home string

// DefaultHome returns $SAVESCOPE_HOME, or else savescope's place in the user's state directory.
func DefaultHome() Home {
	return Home(cmp.Or(os.Getenv("SAVESCOPE_HOME"), filepath.Join(xdg.StateHome, "savescope")))
}

// Place is where one node's folder and state are.
type Place struct {
	Folder string // absolute, with no links
	State  string
}

// Registry returns the record of which node has which folder.
func (h Home) Registry() registry.Registry {
	check := func(place registry.Place) error {
		_, err := Place(place).LoadConfig()
		return cmp.Or(history.CheckFormat(place.State), err)
	}
	return registry.Registry{Dir: filepath.Join(string(h), "nodes"), Check: check}
}

// Prepare returns the place of the node for a folder, creating its state directory if need be.
// A folder that was surely moved gets the node that it had.
func (h Home) Prepare(dir string) (Place, error) {
	result, err := h.Registry().Prepare(dir)
	return Place(result.Place), err
}

// Locate returns the place that is recorded for a folder, or else the one that a new node would get.
// It creates nothing.
func (h Home) Locate(dir string) (Place, error) {
	place, err := h.Registry().Locate(dir)
	return Place(place), err
}

// Find returns the nearest recorded folder at or above a path, and the path's name in it ("" for the folder itself).
// The path need not exist.
func (h Home) Find(path string) (place Place, name string, err error) {
	result, err := h.Registry().Recorded(path)
	return Place(result.Place), result.Name, err
}

// UsedPlace is a place, and when its state last changed.
type UsedPlace struct {
	Place
	Used time.Time
}

// Places lists the nodes whose folders can be found, the last used first.
// A folder that was renamed, or left a link behind, is listed where it is now.
func (h Home) Places() (places []UsedPlace, err error) {
	found, err := h.Registry().Places()
	for _, place := range found {
		places = append(places, UsedPlace{Place(place), lastChange(place.State)})
	}
	slices.SortStableFunc(places, func(a, b UsedPlace) int { return b.Used.Compare(a.Used) })
	return places, err
}

// lastChange is the time of the newest file in a directory, as far as that can be read.
func lastChange(dir string) (last time.Time) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return last
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}
