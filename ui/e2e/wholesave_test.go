//go:build linux && (amd64 || arm64)

package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"savescope/engine/api"
)

// wholeSave is a save of several files: the content of each, by its name in the folder. Every name ends in .sav.
type wholeSave map[string]string

func (s wholeSave) String() string {
	var files []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		files = append(files, fmt.Sprintf("%s %.11s", name, s[name]))
	}
	return fmt.Sprint(files)
}

// isOneOf fails for a mix.
func (s wholeSave) isOneOf(saves ...wholeSave) error {
	if slices.ContainsFunc(saves, func(other wholeSave) bool { return maps.Equal(s, other) }) {
		return nil
	}
	return fmt.Errorf("the save is %v; want one of %v", s, saves)
}

// saveWhole does what a game does to get from one save to the next.
func (w *world) saveWhole(dir string, from, to wholeSave) (err error) {
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if from[name] != to[name] {
			err = errors.Join(err, saveByRename(w.path(dir+"/"+name), to[name]))
		}
	}
	for name := range from {
		if to[name] == noFile {
			err = errors.Join(err, os.Remove(w.path(dir+"/"+name)))
		}
	}
	return err
}

func (w *world) loadWhole(dir string) (wholeSave, error) {
	names, err := filesUnder(w.path(dir))
	found := wholeSave{}
	for _, name := range names {
		if strings.HasSuffix(name, ".sav") {
			content, readErr := w.content(dir + "/" + name)
			found[name], err = content, errors.Join(err, readErr)
		}
	}
	return found, err
}

func (w *world) holdsWhole(dir string, saves ...wholeSave) error {
	found, err := w.loadWhole(dir)
	if err = errors.Join(err, found.isOneOf(saves...)); err != nil {
		return fmt.Errorf("in %s: %w", dir, err)
	}
	return nil
}

// hasRecorded requires that a running node has a save as its one set, with every file in one of these states.
func (w *world) hasRecorded(dir string, want wholeSave, states ...api.State) error {
	status, err := w.statusOf(dir)
	if err != nil {
		return err
	}
	differs := func(s api.SlotStatus) bool {
		return s.SHA256 != hashOf(want[s.Name]) || s.Set == "" || !slices.Contains(states, s.State)
	}
	if len(status.Sets) == 1 && len(status.Slots) == len(want) && !slices.ContainsFunc(status.Slots, differs) {
		return nil
	}
	var slots []string
	for _, s := range status.Slots {
		slots = append(slots, fmt.Sprintf("%s@%s in %q is %s %s", s.Name, s.SHA256.Short(), s.Set, s.State, s.Detail))
	}
	return fmt.Errorf("%s has not recorded %v as %v: %q", dir, want, states, slots)
}
