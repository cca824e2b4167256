package bundle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/slot"
)

// Choice is the slots and sets that go into a bundle, with their histories as they were when they were chosen.
type Choice struct {
	// Ungrouped names the sets of which only some files were chosen. Those go in as slots by themselves.
	Ungrouped []string

	nodeID string
	config config.Config
	slots  []chosenSlot
	sets   []chosenSet
}

type chosenSlot struct {
	slotRecord
	versions []api.Version
}

type chosenSet struct {
	api.SetStatus
	versions []api.Version
}

// Versions counts those of all chosen slots.
func (c *Choice) Versions() (count int) {
	for _, s := range c.slots {
		count += len(s.versions)
	}
	return count
}

// Slots returns the names of the chosen slots.
func (c *Choice) Slots() (names []string) {
	for _, s := range c.slots {
		names = append(names, s.Name)
	}
	return names
}

// Choose lists the slots that are within any of the scopes and, if there are globs, match one of them.
func Choose(node inspect.Node, scopes []string, globs slot.Globs) (*Choice, error) {
	cfg, err := node.Config()
	if err != nil {
		return nil, err
	}
	c := &Choice{config: cfg}
	slots, sets := map[string]slotRecord{}, map[string]api.SetStatus{}
	for _, scope := range scopes {
		status, err := node.Status(scope)
		if err != nil {
			return nil, err
		}
		c.nodeID = status.ID
		for _, s := range status.Slots {
			if s.Versions > 0 && (len(globs) == 0 || globs.Match(s.Name)) {
				slots[s.Name] = slotRecord{Name: s.Name, State: stateOf(s.State), Version: s.Version, Flag: s.Flag}
			}
		}
		for _, set := range status.Sets {
			sets[set.Name] = set
		}
	}
	// The sets are read first, so that the slots' histories have every version that those name.
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		if err := c.addSet(node, sets[name], slots); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(slots)) {
		history, err := node.History(name)
		if err != nil {
			return nil, fmt.Errorf("list the versions of %s: %w", name, err)
		}
		c.slots = append(c.slots, chosenSlot{slots[name], history.Versions})
	}
	return c, nil
}

// addSet adds a set if all of its files are chosen. It then also chooses those that its saves have removed.
func (c *Choice) addSet(node inspect.Node, set api.SetStatus, slots map[string]slotRecord) error {
	isChosen := func(name string) bool { return slots[name].Name != "" }
	if !slices.ContainsFunc(set.Files, isChosen) {
		return nil
	}
	if slices.ContainsFunc(set.Files, func(name string) bool { return !isChosen(name) }) {
		c.Ungrouped = append(c.Ungrouped, set.Name)
		return nil
	}
	history, err := node.History(set.Name)
	if err != nil {
		return fmt.Errorf("list the saves of %s: %w", set.Name, err)
	}
	members := map[string]slotRecord{}
	for _, save := range history.Versions {
		for _, f := range save.Files {
			members[f.Name] = slotRecord{Name: f.Name, State: api.Missing, Version: f.Version, Removed: true}
		}
	}
	for _, name := range set.Files {
		members[name] = slots[name]
	}
	if !history.IsSet() || slices.ContainsFunc(slices.Collect(maps.Keys(members)), isHidden) {
		c.Ungrouped = append(c.Ungrouped, set.Name)
		return nil
	}
	for name, member := range members {
		member = cmp.Or(slots[name], member)
		member.Set = set.Name
		slots[name] = member
	}
	c.sets = append(c.sets, chosenSet{set, history.Versions})
	return nil
}

func stateOf(state api.State) api.State {
	if slices.Contains(states, state) {
		return state
	}
	return api.Local
}
