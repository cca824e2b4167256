package planner

import (
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/replica"
)

// SideError means that the side which was named does not pick out one side of a conflict.
type SideError struct{ error }

// chooseSide reads the side that was named, for one conflict. It returns Ours for the node whose save is in the slot.
// For any other node, it leaves only that one's version in the slot's Rivals.
func chooseSide(node Node, s *api.SlotStatus, side replica.Side) (replica.Side, error) {
	if side == replica.Ours || side == replica.Merge {
		return side, nil
	}
	status, err := node.Status(s.Name)
	if err != nil {
		return side, err
	}
	if len(status.Slots) == 0 || status.Slots[0].Sync == nil {
		return side, fmt.Errorf("%s is no longer a slot; try again", s.Name)
	}
	head := status.Slots[0].Sync
	c := contest{name: s.Name, ours: api.PeerStatus{ID: head.OriginID, Name: head.Origin}, rivals: s.Rivals}
	if side != replica.Theirs {
		side, s.Rivals, err = c.sideNamed(status, side)
		return side, err
	}
	if slices.ContainsFunc(s.Rivals, func(r api.Rival) bool { return r.SHA256 != s.Rivals[0].SHA256 }) {
		return side, c.severalSides()
	}
	return side, nil
}

// contest is who made the sides of the conflict of a slot or of a set.
type contest struct {
	name   string
	ours   api.PeerStatus
	rivals []api.Rival
}

func (c contest) severalSides() error {
	const text = "%s has several other sides; say whose stays, with --keep and one of %s"
	return SideError{fmt.Errorf(text, c.name, originsOf(c.ours, c.rivals))}
}

// sideNamed reads a node's name, and also returns the rivals that the choice is about.
func (c contest) sideNamed(status api.Status, side replica.Side) (replica.Side, []api.Rival, error) {
	sides := originsOf(c.ours, c.rivals)
	chosen, err := sides.find(status, string(side))
	if err != nil && sides.hasName(string(side)) {
		return side, nil, SideError{err}
	}
	theirs := slices.DeleteFunc(slices.Clone(c.rivals), func(r api.Rival) bool { return r.OriginID != chosen.ID })
	isSelf, madeOurs := chosen.ID == status.ID, chosen.ID == c.ours.ID
	// After a reinstall both sides were made on one machine, and a name means the side which that machine has.
	switch {
	case err != nil:
	case isSelf && madeOurs, len(theirs) == 0 && (isSelf || madeOurs):
		return replica.Ours, c.rivals, nil
	case len(theirs) > 0:
		return side, theirs[len(theirs)-1:], nil
	case len(status.Peers) == 1 && len(c.rivals) == 1:
		return replica.Theirs, c.rivals, nil
	}
	const text = "no side of %s is from %q; say which stays: --keep ours or --keep theirs, merge, or one of %s"
	return side, nil, SideError{fmt.Errorf(text, c.name, side, sides)}
}

// origins are the nodes that made the sides of a conflict, under the names that they had then.
type origins []api.PeerStatus

func originsOf(ours api.PeerStatus, rivals []api.Rival) origins {
	all := origins{ours}
	for _, rival := range rivals {
		if !slices.ContainsFunc(all, func(p api.PeerStatus) bool { return p.ID == rival.OriginID }) {
			all = append(all, api.PeerStatus{ID: rival.OriginID, Name: rival.Origin})
		}
	}
	return all
}

// find also tries the names that nodes have now, since one may have been renamed after it saved.
func (o origins) find(status api.Status, name string) (api.PeerStatus, error) {
	if found, err := (api.Status{Peers: o}).Peer(name); err == nil {
		return found, nil
	}
	nodes := append(slices.Clone(status.Peers), api.PeerStatus{ID: status.ID, Name: status.Name})
	return api.Status{Peers: nodes}.Peer(name)
}

func (o origins) hasName(name string) bool {
	return slices.ContainsFunc(o, func(p api.PeerStatus) bool { return strings.EqualFold(p.Name, name) })
}

func (o origins) String() string {
	var names []string
	for _, p := range o {
		names = append(names, p.Name)
	}
	return strings.Join(names, ", ")
}
