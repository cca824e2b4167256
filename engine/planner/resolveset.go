package planner

import (
	"maps"
	"slices"

	"savescope/engine/api"
	"savescope/engine/checksum"
	"savescope/engine/inspect"
	"savescope/engine/replica"
)

// SetPreview is what would become of a set and one other side of its conflict.
type SetPreview struct {
	*inspect.SetConflict
	Keep      replica.Side
	Checksums map[string]checksum.Report // of a merge, by slot
}

// addSet plans one request for a whole set.
func (r *Resolve) addSet(node Node, set api.SetStatus, opts ResolveOptions) error {
	keep, rivals, err := chooseSetSide(node, set, opts.Keep)
	if err != nil {
		return err
	}
	if keep == replica.Merge {
		return r.addSetMerge(set, opts)
	}
	r.requests = append(r.requests, api.ResolveRequest{Slot: set.Name, Keep: keep})
	if opts.PreviewSet == nil {
		return nil
	}
	for _, rival := range rivals {
		c, err := opts.Reader.SetConflict(set, rival)
		if err != nil {
			return err
		}
		opts.PreviewSet(SetPreview{SetConflict: c, Keep: keep})
	}
	return nil
}

func (r *Resolve) addSetMerge(set api.SetStatus, opts ResolveOptions) error {
	c, err := opts.Reader.SetConflict(set, set.Rivals[0])
	if err != nil {
		return err
	}
	merged, err := c.Merge(opts.Force)
	if opts.PreviewSet != nil {
		opts.PreviewSet(SetPreview{SetConflict: c, Keep: replica.Merge, Checksums: merged.Checksums})
	}
	if err != nil {
		return cannotMerge(set.Name, err)
	}
	r.requests = append(r.requests, merged.Requests...)
	maps.Copy(r.Checksums, merged.Checksums)
	return nil
}

// chooseSetSide is chooseSide for a set. It also returns the rivals that the choice is about.
func chooseSetSide(node Node, set api.SetStatus, side replica.Side) (replica.Side, []api.SetSide, error) {
	if side == replica.Ours || side == replica.Merge || side == replica.Theirs && len(set.Rivals) == 1 {
		return side, set.Rivals, nil
	}
	status, err := node.Status(set.Name)
	if err != nil {
		return side, nil, err
	}
	current, err := node.SetVersion(api.Source{Slot: set.Name})
	if err != nil {
		return side, nil, err
	}
	c := contest{name: set.Name, ours: api.PeerStatus{ID: current.Version.OriginID, Name: current.Version.Origin}}
	for _, rival := range set.Rivals {
		c.rivals = append(c.rivals, api.Rival{Origin: rival.Origin, OriginID: rival.OriginID})
	}
	if side == replica.Theirs {
		return side, nil, c.severalSides()
	}
	side, rivals, err := c.sideNamed(status, side)
	if err != nil || side == replica.Ours || side == replica.Theirs {
		return side, set.Rivals, err
	}
	id := rivals[0].OriginID
	theirs := slices.DeleteFunc(slices.Clone(set.Rivals), func(s api.SetSide) bool { return s.OriginID != id })
	return replica.Side(id), theirs[len(theirs)-1:], nil
}
