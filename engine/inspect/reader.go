package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
)

// Node is what a Reader needs of a node.
type Node interface {
	Status(scope string) (api.Status, error)
	History(slot string) (api.History, error)
	SetVersion(api.Source) (api.SetVersion, error)
	Content(api.Source) ([]byte, error)
	Config() (config.Config, error)
}

// Reader opens the versions that a node has.
type Reader struct {
	Node Node
	Keys *Keyring
}

// Opener goes by the node's settings as they are now.
func (r Reader) Opener() (Opener, error) {
	cfg, err := r.Node.Config()
	return r.Keys.Opener(cfg), err
}

// Fetch opens a version or a companion.
func (r Reader) Fetch(source api.Source) (*Save, error) {
	o, err := r.Opener()
	if err != nil {
		return nil, err
	}
	data, err := r.Node.Content(source)
	if err != nil {
		return nil, err
	}
	return o.Open(source.Slot, source.String(), data), nil
}

// Timeline returns the versions that have been in the slot itself.
func Timeline(h api.History) []api.Version {
	return slices.DeleteFunc(slices.Clone(h.Versions), func(v api.Version) bool { return !v.InSlot })
}

// Previous returns the last good version that was in the slot before a given one.
func Previous(h api.History, version int) (api.Version, bool) {
	for _, v := range slices.Backward(h.Versions) {
		if v.Version < version && v.GoodInSlot() {
			return v, true
		}
	}
	return api.Version{}, false
}

// Replacing compares the version that is in a slot (0 for no file) with what would replace it.
func (r Reader) Replacing(inSlot int, with api.Source) (Comparison, error) {
	data, err := r.Node.Content(with)
	if err != nil {
		return Comparison{}, err
	}
	return r.ReplacingWith(inSlot, with, data)
}

// ReplacingWith is Replacing for content that the node need not have.
func (r Reader) ReplacingWith(inSlot int, with api.Source, data []byte) (_ Comparison, err error) {
	var before *Save
	if inSlot > 0 {
		if before, err = r.Fetch(Version(with.Slot, inSlot)); err != nil {
			return Comparison{}, err
		}
	}
	o, err := r.Opener()
	if err != nil {
		return Comparison{}, err
	}
	return Compare(before, o.Open(with.Slot, with.String(), data)), nil
}

// Slot returns the status of one slot, with its reconciler's state.
func (r Reader) Slot(name string) (api.SlotStatus, error) {
	status, err := r.Node.Status(name)
	if err != nil {
		return api.SlotStatus{}, err
	}
	for _, s := range status.Slots {
		if s.Name == name {
			return s, nil
		}
	}
	return api.SlotStatus{}, fmt.Errorf("there is no slot %s", name)
}

// Forcing compares the version that peers are offered with the damaged one that is in the slot.
func (r Reader) Forcing(name string) (Comparison, error) {
	s, err := r.Slot(name)
	if err != nil {
		return Comparison{}, err
	}
	offered := 0
	if !s.Sync.Head.IsZero() {
		history, err := r.Node.History(name)
		if err != nil {
			return Comparison{}, err
		}
		head, err := history.Find(s.Sync.Head.String())
		if err != nil {
			return Comparison{}, err
		}
		offered = head.Version
	}
	return r.Replacing(offered, Version(name, s.Version))
}

// Sending compares what a tester was last known to have with the save that they would be given.
func (r Reader) Sending(req api.SendRequest, name string) (peer api.PeerStatus, _ Comparison, err error) {
	status, err := r.Node.Status("")
	if err == nil {
		peer, err = status.Tester(req.Peer)
	}
	o, openerErr := r.Opener()
	var before *Save
	for _, s := range status.Slots {
		if err == nil && s.Name == peer.Folder+"/"+req.Slot && !s.SHA256.IsZero() {
			before, err = r.Fetch(Version(s.Name, s.Version))
		}
	}
	if err = cmp.Or(err, openerErr); err != nil {
		return peer, Comparison{}, err
	}
	return peer, Compare(before, o.Open(req.Slot, name, req.Data)), nil
}

// VersionOf returns the number of a source in its slot's history. A source that names no version is found by its
// data, and comes after all versions if it is not recorded yet.
func VersionOf(h api.History, source api.Source, data []byte) (int, error) {
	if source.Version != "" {
		v, err := h.Find(source.Version)
		return v.Version, err
	}
	hash := envelope.Sum(data)
	for _, v := range slices.Backward(h.Versions) {
		if v.InSlot && v.SHA256 == hash {
			return v.Version, nil
		}
	}
	return math.MaxInt, nil
}
