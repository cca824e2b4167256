package inspect

import (
	"errors"
	"fmt"
	"path"
	"slices"

	"savescope/engine/api"
	"savescope/engine/checksum"
	"savescope/engine/envelope"
	"savescope/engine/replica"
)

// Guard opens a save for a change that keeps its checksums right.
func (o Opener) Guard(s *Save) checksum.Save { return checksum.Open(s.Data, s.editable(), s.options) }

// Merge is what ends a conflict with the changes of both sides.
type Merge struct {
	Requests []api.ResolveRequest // for the slot, and then for its sidecars
	checksum.Report
}

// Merge joins the two sides' changes, or says why it cannot. Force overrules a checksum that cannot be recomputed.
func (c Conflict) Merge(force bool) (Merge, error) {
	switch {
	case c.After == nil || c.Before == nil:
		return Merge{}, errors.New("one side is a delete")
	case c.rivals > 1:
		return Merge{}, fmt.Errorf("%d other versions are in the conflict, and a merge joins two", c.rivals)
	case c.Ancestor == nil:
		return Merge{}, errors.New("history has no version from which both sides descend")
	}
	o, err := c.reader.Opener()
	if err != nil {
		return Merge{}, err
	}
	slots, sidecars, err := c.reader.sidecars(c.slot)
	if err != nil {
		return Merge{}, err
	}
	opts := checksum.Options{Sidecars: sidecars, Force: force}
	result, err := checksum.Merge(o.Guard(c.Ancestor), o.Guard(c.Before), o.Guard(c.After), opts)
	if err != nil {
		return Merge{}, err
	}
	if err := o.readBack(c.Before, result.Data); err != nil {
		return Merge{}, err
	}
	merged := &api.Merged{Data: result.Data, Ours: envelope.Sum(c.Before.Data), Theirs: envelope.Sum(c.After.Data)}
	m := Merge{Requests: []api.ResolveRequest{{Slot: c.slot, Keep: "merge", Merged: merged}}, Report: result.Report}
	for _, s := range slots {
		i := slices.IndexFunc(result.Sidecars, func(changed checksum.Sidecar) bool { return changed.Name == s.Name })
		switch {
		case i >= 0 && len(s.Rivals) != 1:
			return Merge{}, fmt.Errorf("its checksum is in %s, which does not have the same two sides", s.Name)
		case i >= 0:
			merged := &api.Merged{Data: result.Sidecars[i].Data, Ours: s.SHA256, Theirs: s.Rivals[0].SHA256}
			m.Requests = append(m.Requests, api.ResolveRequest{Slot: s.Name, Keep: "merge", Merged: merged})
		case len(s.Rivals) > 0:
			m.Requests = append(m.Requests, api.ResolveRequest{Slot: s.Name, Keep: replica.Ours})
		}
	}
	return m, nil
}

// sidecars returns the slots that are named as the checksum of another, and their contents.
func (r Reader) sidecars(save string) (slots []api.SlotStatus, contents []checksum.Sidecar, err error) {
	scope := path.Dir(save)
	if scope == "." {
		scope = ""
	}
	status, err := r.Node.Status(scope)
	if err != nil {
		return nil, nil, err
	}
	for _, s := range status.Slots {
		if !checksum.IsSidecar(s.Name, save) || s.SHA256.IsZero() || s.Size > checksum.MaxSidecarSize {
			continue
		}
		data, err := r.Node.Content(Version(s.Name, s.Version))
		if err != nil {
			return nil, nil, err
		}
		slots = append(slots, s)
		contents = append(contents, checksum.Sidecar{Name: s.Name, Data: data})
	}
	return slots, contents, nil
}

// Without returns the conflict without the fields that a merge recomputes, which would show as clashes.
func (c Conflict) Without(report checksum.Report) Conflict {
	c.Fields = slices.DeleteFunc(slices.Clone(c.Fields), func(f ConflictField) bool {
		return slices.ContainsFunc(report.Recomputed, func(r checksum.Recomputed) bool { return r.Name == f.Path })
	})
	return c
}
