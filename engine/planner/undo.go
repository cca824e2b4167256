package planner

import (
	"slices"

	"savescope/engine/api"
	"savescope/engine/inspect"
)

// Undo is how some restores are taken back, and what of them cannot be.
type Undo struct {
	Requests []api.RestoreRequest
	Stay     []string     // files that were missing before, and that no restore removes
	Damaged  []api.Source // saves of sets that were replaced, and that cannot be restored as a whole
}

// PlanUndo takes restores that are done.
func PlanUndo(node Node, done []api.Restored) (undo Undo, _ error) {
	for _, r := range done {
		if r.Version == 0 {
			continue
		}
		if err := undo.add(node, r); err != nil {
			return Undo{}, err
		}
	}
	return undo, nil
}

// SameAs reports whether a restore to a moment would do exactly what the Requests do.
func (u *Undo) SameAs(plan Restore) bool {
	changes := slices.DeleteFunc(slices.Clone(plan.Slots), func(r api.Restored) bool { return r.Same })
	return slices.EqualFunc(changes, u.Requests, func(r api.Restored, req api.RestoreRequest) bool {
		return r.From == req.From
	})
}

func (u *Undo) add(node Node, r api.Restored) error {
	name := r.From.Slot
	history, err := node.History(name)
	if err != nil {
		return err
	}
	req := api.RestoreRequest{From: inspect.Version(name, r.Replaces), Only: !r.Set && history.Set != ""}
	switch {
	case r.Replaces == 0:
		u.Stay = append(u.Stay, name)
	case r.Set:
		return u.addSet(node, r, req)
	default:
		u.Requests = append(u.Requests, req)
	}
	return nil
}

// addSet allows for a file that was lost. The save that was replaced still lists it, so an undo leaves it in place.
func (u *Undo) addSet(node Node, r api.Restored, req api.RestoreRequest) error {
	replaced, err := node.SetVersion(req.From)
	if err != nil {
		return err
	}
	if replaced.Version.Damaged {
		u.Damaged = append(u.Damaged, req.From)
		return nil
	}
	for _, f := range r.Files {
		isListed := slices.ContainsFunc(replaced.Files, func(old api.SetFile) bool { return old.Name == f.Name })
		if f.Op == api.FileAdded && isListed {
			u.Stay = append(u.Stay, f.Name)
		}
	}
	if replaced.Version.SHA256 != r.SHA256 {
		u.Requests = append(u.Requests, req)
	}
	return nil
}
