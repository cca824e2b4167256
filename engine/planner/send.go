package planner

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/inspect"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// everyTester is the name that means all of a collector's testers.
const everyTester = "all"

// Send gives one save to some testers.
type Send struct {
	Sent []Delivery `json:"sent"`

	Several bool     `json:"-"` // more than one tester was asked for, however many there are
	Notes   []string `json:"-"` // for the person, even if the plan has failed
}

// Delivery is how a send went for one tester.
type Delivery struct {
	api.Sent
	Error string `json:"error,omitempty"`

	PeerID string `json:"-"`
}

// TestersName returns the name that a slot or its .bak has on a tester's machine. A collector keeps each tester's
// slots in a directory, which is no part of that name.
func TestersName(name string, folder config.Config) string {
	name = strings.TrimSuffix(name, slot.BackupSuffix)
	if _, rest, nested := strings.Cut(name, "/"); nested && folder.Mode == string(replica.Collect) {
		return rest
	}
	return name
}

// TestersDir returns the directory that a set's files have on a tester's machine, which is "" for the top of their
// folder. It takes the directory that they have in a folder with these settings.
func TestersDir(dir string, folder config.Config) string {
	if folder.Mode == string(replica.Collect) {
		_, dir, _ = strings.Cut(dir, "/")
	}
	return dir
}

// SetRequest returns the request that gives any tester a loaded save, in one of their directories.
func SetRequest(save inspect.SetSave, dir string) (api.SendRequest, error) {
	req := api.SendRequest{Slot: dir, Files: save.Contents(dir)}
	if len(req.Files) == 0 {
		return req, fmt.Errorf("%s has no files; name another save", save.Name)
	}
	if file, cut := strings.CutSuffix(save.Set, api.SetSuffix); cut && save.Set != save.Dir {
		req.Slot = path.Join(dir, save.Relative(inspect.SetFile{SetFile: api.SetFile{Name: file}})) + api.SetSuffix
	} else if dir == "" {
		req.Slot = req.Files[0].Name + api.SetSuffix
	}
	for _, f := range req.Files {
		if err := slot.CheckName(f.Name); err != nil {
			return req, fmt.Errorf("%s cannot be a tester's slot: %w", f.Name, err)
		}
	}
	return req, nil
}

// PlanSend lists each tester once. It fails if a tester who was named cannot take a save. With "all", such a tester
// only has a Delivery that has failed.
func PlanSend(node Node, names []string, slotName string) (Send, error) {
	plan := Send{Several: len(names) > 1}
	status, err := node.Status("")
	if err != nil {
		return plan, err
	}
	isCalledAll := func(p api.PeerStatus) bool { return strings.EqualFold(p.Name, everyTester) }
	for _, name := range names {
		all := strings.EqualFold(name, everyTester) && status.Mode == string(replica.Collect)
		if all && slices.ContainsFunc(status.Peers, isCalledAll) {
			note := fmt.Sprintf("a tester is called %s, so --to %[1]s means only them; name each of the others", name)
			plan.Notes = append(plan.Notes, note)
			all = false
		}
		if !all {
			peer, err := status.Tester(name)
			if err != nil {
				return plan, err
			}
			plan.add(peer, slotName, nil)
			continue
		}
		plan.Several = true
		for _, peer := range status.Peers {
			_, err := status.Tester(peer.ID)
			plan.add(peer, slotName, err)
		}
	}
	if len(plan.Sent) == 0 {
		return plan, errors.New(`the collector has no testers; "savescope invite" lets them in`)
	}
	return plan, nil
}

func (s *Send) add(peer api.PeerStatus, slotName string, obstacle error) {
	if slices.ContainsFunc(s.Sent, func(d Delivery) bool { return d.PeerID == peer.ID }) {
		return
	}
	d := Delivery{Sent: api.Sent{Peer: cmp.Or(peer.Name, peer.ID), Slot: slotName}, PeerID: peer.ID}
	if obstacle != nil {
		d.Error = obstacle.Error()
	}
	s.Sent = append(s.Sent, d)
}

// Ready returns the deliveries that have not failed.
func (s *Send) Ready() (ready []*Delivery) {
	for i := range s.Sent {
		if s.Sent[i].Error == "" {
			ready = append(ready, &s.Sent[i])
		}
	}
	return ready
}

// Apply sends to all testers at once, since each send waits for an answer. It puts each result in its Delivery.
func (s *Send) Apply(node Node, req api.SendRequest) {
	var sends sync.WaitGroup
	for _, d := range s.Ready() {
		sends.Go(func() { d.send(node, req) })
	}
	sends.Wait()
}

func (d *Delivery) send(node Node, req api.SendRequest) {
	req.Peer = d.PeerID
	sent, err := node.Send(req)
	if err != nil {
		d.Error = err.Error()
		return
	}
	d.Sent = sent
}
