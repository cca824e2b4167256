package planner

import (
	"errors"
	"fmt"
	"slices"

	"savescope/engine/api"
	"savescope/engine/checksum"
	"savescope/engine/inspect"
	"savescope/engine/replica"
)

// ResolveOptions say how conflicts end.
type ResolveOptions struct {
	Keep   replica.Side   // Ours, Theirs, Merge, or the name of a node
	Force  bool           // merge beside a checksum that cannot be recomputed
	Reader inspect.Reader // opens the sides
	// Preview, if set, is shown each side that a slot is compared with, even if the plan then fails.
	Preview func(ConflictPreview)
	// PreviewSet is Preview for a set.
	PreviewSet func(SetPreview)
}

// ConflictPreview is what would become of a slot and one other side of its conflict.
type ConflictPreview struct {
	Slot, Origin string
	Keep         replica.Side
	Deleted      bool // the other side is a delete, so Conflict is empty
	Conflict     inspect.Conflict
	Checksums    checksum.Report // of a merge
}

// Resolve ends some conflicts. Its Outcome is the slots as they are.
type Resolve struct {
	api.Outcome
	Checksums map[string]checksum.Report `json:"checksums,omitempty"` // by slot, after a merge

	requests []api.ResolveRequest
}

// ErrNoConflict means that there is nothing to resolve.
var ErrNoConflict = errors.New("there is no conflict")

// PlanResolve prepares the end of every conflict in a status, and fails if one cannot end in that way.
func PlanResolve(node Node, status api.Status, opts ResolveOptions) (Resolve, error) {
	plan := Resolve{Checksums: map[string]checksum.Report{}}
	inConflict := map[string]bool{}
	for _, set := range status.Sets {
		if len(set.Rivals) == 0 {
			continue
		}
		inConflict[set.Name] = true
		if err := plan.addSet(node, set, opts); err != nil {
			return plan, err
		}
	}
	isSettled := func(s api.SlotStatus) bool { return len(s.Rivals) == 0 && !inConflict[s.Set] }
	conflicts := slices.DeleteFunc(slices.Clone(status.Slots), isSettled)
	if len(conflicts) == 0 {
		return plan, ErrNoConflict
	}
	for _, s := range conflicts {
		outcome := api.SlotOutcome{Name: s.Name, Set: s.Set, Version: s.Version, State: s.State, Detail: s.Detail}
		plan.Slots = append(plan.Slots, outcome)
		if inConflict[s.Set] {
			continue
		}
		if err := plan.addSlot(node, s, conflicts, opts); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func (r *Resolve) addSlot(node Node, s api.SlotStatus, conflicts []api.SlotStatus, opts ResolveOptions) error {
	side, err := chooseSide(node, &s, opts.Keep)
	isItsSave := func(save api.SlotStatus) bool { return checksum.IsSidecar(s.Name, save.Name) }
	switch {
	case err != nil:
		return err
	case side != replica.Merge:
		r.requests = append(r.requests, api.ResolveRequest{Slot: s.Name, Keep: side})
		return opts.previewSides(s, side)
	case slices.ContainsFunc(conflicts, isItsSave): // A sidecar is merged together with its save.
		return nil
	}
	return r.addMerge(s, opts)
}

func (o ResolveOptions) previewSides(s api.SlotStatus, side replica.Side) error {
	if o.Preview == nil {
		return nil
	}
	for _, rival := range s.Rivals {
		c, exists, err := o.Reader.Conflict(s, rival)
		if err != nil {
			return err
		}
		o.Preview(ConflictPreview{Slot: s.Name, Origin: rival.Origin, Keep: side, Deleted: !exists, Conflict: c})
	}
	return nil
}

func (r *Resolve) addMerge(s api.SlotStatus, opts ResolveOptions) error {
	c, exists, err := opts.Reader.Conflict(s, s.Rivals[0])
	if err != nil {
		return err
	}
	merged, err := c.Merge(opts.Force)
	if opts.Preview != nil && exists {
		opts.Preview(ConflictPreview{
			Slot: s.Name, Origin: s.Rivals[0].Origin, Keep: replica.Merge,
			Conflict: c.Without(merged.Report), Checksums: merged.Report,
		})
	}
	if err != nil {
		return cannotMerge(s.Name, err)
	}
	r.requests = append(r.requests, merged.Requests...)
	if len(merged.Notes()) > 0 {
		r.Checksums[s.Name] = merged.Report
	}
	return nil
}

func cannotMerge(name string, err error) error {
	advice := "keep ours or theirs"
	if errors.As(err, new(*checksum.UnverifiedError)) {
		advice = "add --force to write it anyway, or " + advice
	}
	return fmt.Errorf("cannot merge %s: %w; nothing was written, so %s", name, err, advice)
}

// Apply stops at the first failure, and returns what it has done until then.
func (r Resolve) Apply(node Node) (all api.Outcome, _ error) {
	for _, req := range r.requests {
		outcome, err := node.Resolve(req)
		if err != nil {
			return all, err
		}
		all.Peers = outcome.Peers
		all.Slots = append(all.Slots, outcome.Slots...)
	}
	return all, nil
}
