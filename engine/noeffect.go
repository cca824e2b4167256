package engine

import (
	"cmp"
	"fmt"
	"slices"

	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/slot"
	"savescope/engine/tree"
)

// newestSave is a slot, and the last good content that it held.
type newestSave struct {
	slot  string
	hash  envelope.Hash // zero if it has had none
	saved int64
}

// newestSaves lists every slot, the one that was saved last first.
func newestSaves(n *Node) (saves []newestSave) {
	slots := n.slotsWithin("")
	n.mu.Lock()
	for _, t := range slots {
		saves = append(saves, newestSave{t.name, t.record.Good.Hash, t.record.Disk.Stamp.Modified})
	}
	n.mu.Unlock()
	slices.SortStableFunc(saves, func(a, b newestSave) int { return cmp.Compare(b.saved, a.saved) })
	return saves
}

// unmatchedSlots words the settings that name no slot. In a folder with no saves yet, that is no sign of a mistake.
func unmatchedSlots(c config.Config, saves []newestSave) (warnings []string) {
	var names []string
	for _, save := range saves {
		names = append(names, save.slot)
	}
	check := func(key, given string, matches func(name string) bool) {
		if len(names) == 0 || slices.ContainsFunc(names, matches) {
			return
		}
		warning := fmt.Sprintf("%s: %s matches no slot; the nearest is %s", key, given, tree.NearestName(given, names))
		if !slices.Contains(warnings, warning) {
			warnings = append(warnings, warning)
		}
	}
	for _, a := range c.Alerts {
		check("alert", a.Slot, a.Watches)
	}
	for _, p := range c.Pins {
		check("pin", p.Slot, p.IsOn)
	}
	for _, d := range c.Decoders {
		check("decoder", d.Glob, slot.Globs{d.Glob}.Match)
	}
	for _, glob := range c.NeverHold {
		check("never_hold", glob, slot.Globs{glob}.Match)
	}
	return warnings
}
