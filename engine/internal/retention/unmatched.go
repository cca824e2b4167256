package retention

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/internal/saves"
	"savescope/engine/slot"
	"savescope/engine/tree"
)

// Warnings describes the settings that name a slot or a field which the saves do not have.
func (c *FieldCheck) Warnings(ctx context.Context) []string {
	s := c.opts.Settings()
	if len(s.Alerts)+len(s.Mute)+len(s.Pins)+len(s.Decoders)+len(s.NeverHold) == 0 {
		return nil
	}
	newest := newestSaves(c.opts.Index)
	return slices.Concat(unmatchedSlots(s.Config, newest), c.warnings(ctx, s, newest))
}

// newestSave is a slot, and the last good content that it had.
type newestSave struct {
	slot  string
	hash  envelope.Hash // zero if it has had none
	saved int64
}

// newestSaves lists every slot, the one that was saved last first.
func newestSaves(index *saves.Index) (newest []newestSave) {
	for _, v := range index.Within("") {
		newest = append(newest, newestSave{v.Name, v.Record.Good.Hash, v.Record.Disk.Stamp.Modified})
	}
	slices.SortStableFunc(newest, func(a, b newestSave) int { return cmp.Compare(b.saved, a.saved) })
	return newest
}

// unmatchedSlots describes the settings that name no slot. In a folder with no saves yet, that is no sign of a mistake.
func unmatchedSlots(c config.Config, newest []newestSave) (warnings []string) {
	var names []string
	for _, save := range newest {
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
