package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/adrg/xdg"

	"savescope/engine/history"
	"savescope/engine/registry"
)

// Home is the directory under which each node has a private directory for its state.
type Home string

// DefaultHome returns $SAVESCOPE_HOME, or else savescope's place in the user's state directory.
func DefaultHome() Home {
	return Home(cmp.Or(os.Getenv("SAVESCOPE_HOME"), filepath.Join(xdg.StateHome, "savescope")))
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
