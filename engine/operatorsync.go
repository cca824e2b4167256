package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/internal/peers"
	"savescope/engine/internal/saves"
	"savescope/engine/replica"
)

// These are the operator's actions that are about peers.

func (o operator) snapshot(ctx context.Context, req api.SnapshotRequest) (api.Outcome, error) {
	views, err := o.scanWithin(req.Scope)
	if err != nil {
		return api.Outcome{}, err
	}
	var sentTo []replica.Peer
	skipped := map[string]bool{}
	for _, v := range views {
		if _, withItsSet := skipped[v.Name]; !withItsSet {
			result := o.applySettled(ctx, v.Name, saves.Snapshot{Force: req.Force})
			if result.Err != nil && result.View != nil { // With no View it is no longer a slot, as its status says.
				return api.Outcome{}, fmt.Errorf("snapshot %s: %w", v.Name, result.Err)
			}
			for _, name := range o.index.Sets().Members(v.Name) {
				skipped[name] = !result.InSlot
			}
		}
		now := o.index.View(v.Name)
		skipped[v.Name] = skipped[v.Name] || now == nil || !now.Record.Disk.Present()
		if !skipped[v.Name] {
			o.emit(v.Name, 0, "snapshot forced")
			sentTo = o.manager.Snapshot(v.Name)
		}
	}
	outcome := o.awaitOutcome(ctx, req.Scope, sentTo)
	for i, s := range outcome.Slots {
		outcome.Slots[i].Skipped = skipped[s.Name]
	}
	return outcome, nil
}

// scanWithin scans first, so that a file which has only just appeared counts.
func (o operator) scanWithin(scope string) ([]*saves.View, error) {
	o.scanner.Scan()
	views := o.index.Within(scope)
	if len(views) == 0 && scope != "" {
		return nil, o.reader.NoSlot(scope)
	}
	return views, nil
}

func (o operator) resync(ctx context.Context, scope string) (api.Outcome, error) {
	if _, err := o.scanWithin(scope); err != nil {
		return api.Outcome{}, err
	}
	if !o.online {
		return api.Outcome{}, errors.New(`resync needs peers, and no node is running; start one with "savescope serve"`)
	}
	if !o.hasConnection() {
		return api.Outcome{},
			errors.New(`resync needs a connected peer, and there is none; "savescope status" says why`)
	}
	o.emit(scope, 0, "resync started")
	return o.awaitOutcome(ctx, scope, o.manager.Resync(scope)), nil
}

func (o operator) dropBase(name string) {
	o.manager.Reconciler().DropBase(name)
	o.emit(name, 0, "base dropped")
}

func (o operator) send(ctx context.Context, req api.SendRequest) (api.Sent, error) {
	s := o.settings()
	known := api.Status{Mode: s.Mode, Peers: o.caller.Links.Statuses(s.TrustedPeers(), o.manager.Connections())}
	peer, err := known.Tester(req.Peer)
	if err != nil {
		return api.Sent{}, err
	}
	sent := api.Sent{Peer: peer.Name, Slot: req.Slot}
	result := o.apply(directSend(peer.Folder, req))
	if result.Err != nil {
		return sent, fmt.Errorf("send %s: %w", req.Slot, result.Err)
	}
	name, rec := result.View.Name, o.manager.Reconciler()
	const message = "a save is to be sent"
	o.events.Emit(api.Event{Kind: api.KindAction, Slot: name, Peer: peer.Name, PeerID: peer.ID, Message: message})
	answered := func() bool { return !rec.State(name).Sending() }
	if peer.Connected {
		o.events.Await(ctx, answerPatience, answered)
	}
	if answered() {
		overtaken := func(name string) bool { return !rec.State(name).Overtaken.IsZero() }
		sent.Overtaken = overtaken(name) ||
			len(req.Files) > 0 && slices.ContainsFunc(o.index.Sets().Members(name), overtaken)
		sent.Delivered = !sent.Overtaken
	}
	for _, link := range o.manager.Progress(name).Links {
		if sent.Delivered && link.LastNack != "" {
			return sent, fmt.Errorf("%s did not take %s: %s", peer.Name, req.Slot, link.LastNack)
		}
	}
	return sent, nil
}

// directSend returns the slot and the input for a send to the tester who has this directory.
func directSend(dir string, req api.SendRequest) (string, saves.Input) {
	if len(req.Files) == 0 {
		return dir + "/" + req.Slot, saves.DirectSend{Data: req.Data, Force: req.Force}
	}
	files := slices.Clone(req.Files)
	for i := range files {
		files[i].Name = dir + "/" + files[i].Name
	}
	return files[0].Name, saves.DirectSendSet{Files: files, Force: req.Force}
}

func (o operator) askPeers(ctx context.Context, silence time.Duration) ([]api.Answer, error) {
	if s := o.settings(); !o.online || s.Paused || s.Sync.Mode == replica.Send {
		return nil, o.awaitSwaps()
	}
	answers, err := o.caller.Ask(ctx, silence)
	return answers, errors.Join(err, o.awaitSwaps())
}

func (o operator) flush(ctx context.Context, limit time.Duration) (api.Outcome, error) {
	deadline, s := time.Now().Add(limit), o.settings()
	hasAddress := func(p envelope.Peer) bool { return p.Address != "" }
	dials := o.online && !s.Paused && slices.ContainsFunc(s.TrustedPeers(), hasAddress)
	unfinished := func(v *saves.View) bool {
		status, _ := o.slots.status(v.Name, false)
		return status.State == api.Writing || o.manager.Progress(v.Name).Pending()
	}
	flushed := func() bool {
		return o.scanner.Idle() && !o.uploader.Busy() && (!dials || o.hasConnection()) &&
			!slices.ContainsFunc(o.index.Within(""), unfinished)
	}
	if o.caller.CallAbsent() && !dials {
		o.events.Await(ctx, min(limit, peers.CallPace), o.hasConnection)
	}
	o.scanner.Scan()
	// The queue's falling idle is no event, so this asks again every so often.
	for !flushed() && time.Now().Before(deadline) && ctx.Err() == nil {
		o.events.Await(ctx, min(time.Until(deadline), 50*time.Millisecond), flushed)
	}
	return o.outcome("", o.connected()), nil
}

// awaitOutcome waits for the peers' answers, and reports how the slots then stand.
func (o operator) awaitOutcome(ctx context.Context, scope string, tookPart []replica.Peer) api.Outcome {
	pending := o.index.Within(scope)
	o.events.Await(ctx, answerPatience, func() bool {
		for len(pending) > 0 && !o.manager.Progress(pending[0].Name).Pending() {
			pending = pending[1:]
		}
		return len(pending) == 0
	})
	return o.outcome(scope, tookPart)
}

func (o operator) outcome(scope string, tookPart []replica.Peer) (outcome api.Outcome) {
	for _, p := range tookPart {
		outcome.Peers = append(outcome.Peers, p.Name)
	}
	setOf := map[string]string{}
	for _, set := range o.index.Sets().All() {
		for _, name := range set.Members {
			setOf[name] = set.Name
		}
	}
	for _, v := range o.index.Within(scope) {
		removed := v.Removed() && o.index.Sets().InSet(v.Name)
		if s, read := o.slots.status(v.Name, false); read && !removed {
			slot := api.SlotOutcome{Name: s.Name, Version: s.Version, State: s.State, Detail: s.Detail}
			slot.Set = setOf[v.Name]
			outcome.Slots = append(outcome.Slots, slot)
		}
	}
	return outcome
}

func (o operator) connected() (list []replica.Peer) {
	for _, c := range o.manager.Connections() {
		list = append(list, c.Peer)
	}
	return list
}

func (o operator) hasConnection() bool { return len(o.manager.Connections()) > 0 }
