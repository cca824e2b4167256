package ui

import "savescope/engine/inspect"

// crowded reports whether a save was refused only because other saves are in memory.
func (o *opened) crowded() bool {
	for _, save := range []*inspect.Save{o.After, o.Before} {
		if save != nil && save.Refusal != nil && save.Refusal.Crowded {
			return true
		}
	}
	return false
}

// show puts a version on show. If the saves shown before it left no room for it, it lets go of them instead,
// and the version is opened once more.
func (d *detail) show(o *opened) {
	if !o.crowded() || d.madeRoom {
		d.opened, d.madeRoom = o, false
		return
	}
	d.opened, d.madeRoom = nil, true
	fields, changes := tabOf[*treeTab](d), tabOf[*changesTab](d) // even when hidden, they hold what they last showed
	fields.root, fields.outline = nil, nil
	changes.of, changes.rows = nil, nil
}
