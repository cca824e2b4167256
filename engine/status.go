package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Status describes the node, and the slots within a scope: a slot, a directory, or "" for all.
func (n *Node) Status(scope string) (api.Status, error) {
	return call(n, func() (api.Status, error) {
		s := n.setup.Load()
		described := s.transport.Describe()
		status := api.Status{ID: n.opts.ID, Name: s.sync.Self.Name, Folder: n.tracker.Folder(), Mode: s.Mode, Running: !n.brief(), Paused: s.Paused, Listening: described.Listening}
		for _, t := range n.slotsWithin(scope) {
			alone := scope != "" && slot.Fold(t.name) == slot.Fold(scope)
			if described, ok := n.slotStatus(t, alone); ok {
				status.Slots = append(status.Slots, described)
			} else {
				status.Unread++
			}
		}
		play, playErr := n.plays.current()
		status.Playing = play != ""
		total := n.store.Total()
		status.History = api.HistoryStatus{Versions: total.Versions, Bytes: total.Bytes, Budget: s.HistoryBudget.Bytes, PerTester: s.collects()}
		status.Cloud = n.uploads.status()
		status.Warnings = n.settings.warnings(n)
		connections := n.manager.Connections()
		n.mu.Lock()
		defer n.mu.Unlock()
		status.Problem, status.Sent, status.Received = n.problem, n.links.sent, n.links.received
		if err := n.journal.problem(); err != nil {
			status.Problem = cmp.Or(status.Problem, "cannot write the event log: "+err.Error())
		}
		if err := n.store.Damage(); err != nil {
			status.Problem = err.Error()
		}
		if err := n.store.BytesDamage(); err != nil {
			status.Problem = cmp.Or(status.Problem, err.Error())
		}
		if playErr != nil {
			status.Problem = cmp.Or(status.Problem, playErr.Error())
		}
		for _, p := range described.Peers {
			status.Peers = append(status.Peers, n.peerStatus(p, connections))
		}
		for _, name := range slices.Sorted(maps.Keys(n.roster.skipped)) {
			if replica.Within(scope, name) {
				status.Skipped = append(status.Skipped, api.Skipped{Name: name, Reason: n.roster.skipped[name]})
			}
		}
		status.Ignored = n.roster.leftOut.list(scope, n.roster.loneCompanions())
		return status, nil
	})
}

// peerStatus needs n.mu held.
func (n *Node) peerStatus(p envelope.Peer, connections []replica.Connection) api.PeerStatus {
	known := n.knownPeer(p.ID)
	status := api.PeerStatus{ID: p.ID, Name: known.Name, Address: p.Address}
	if n.setup.Load().collects() {
		status.Folder, status.OverQuota = known.Dir, n.links.overQuota[known.Dir]
	}
	if i := slices.IndexFunc(connections, func(c replica.Connection) bool { return c.ID == p.ID }); i >= 0 {
		c := connections[i]
		status.Name, status.Connected, status.Mode, status.RTTMS = c.Name, true, string(c.Mode), millis(c.RTT)
		status.Sending, status.Receiving, status.Coming = c.Out, c.In, c.Coming.Slots
		return status
	}
	if status.Problem = n.links.problems[p.ID]; known.Seen != 0 {
		status.LastSeen = time.UnixMicro(known.Seen)
	}
	return status
}

// slotStatus returns false for a name that has only just been noticed, and for a slot whose record does not say what
// its file holds, as after damage to the index, until that has been read.
func (n *Node) slotStatus(t *tracked, withSync bool) (api.SlotStatus, bool) {
	queued := n.queue.has(t.name) // before the record is taken, which is up to date once the slot has left the queue
	n.mu.Lock()
	r, waiting, busy, problem := t.record, t.waiting, t.keptBusy, cmp.Or(t.readProblem, t.writeProblem)
	s := api.SlotStatus{Name: n.roster.spellings.of(t.name), Version: r.Disk.Number, Size: r.Disk.Stamp.Size, SHA256: r.Disk.Hash, Changes: t.changes}
	for _, c := range n.roster.companionsOf(t.name) {
		_, suffix, _ := slot.Companion(c.Name)
		companion := api.Companion{Suffix: suffix, Size: c.Stamp.Size, Modified: time.Unix(0, c.Stamp.Modified)}
		if companion.Suffix == slot.BackupSuffix && c.Stamp == r.Backup.Stamp {
			companion.Version = r.Backup.Number
		}
		s.Companions = append(s.Companions, companion)
	}
	if withSync {
		s.Stages = t.timeline.stages
	}
	gone, hint := n.folder == nil, companionsSay(r, n.roster.companionsOf(t.name))
	n.mu.Unlock()

	slices.SortFunc(s.Companions, func(a, b api.Companion) int { return strings.Compare(a.Suffix, b.Suffix) })
	if r.Disk.Stamp.Modified != 0 {
		s.Modified = time.Unix(0, r.Disk.Stamp.Modified)
	}
	for _, v := range r.State.Rivals {
		s.Rivals = append(s.Rivals, api.Rival{SHA256: v.Hash, Size: v.Size, Origin: v.Origin.Name, Saved: time.UnixMicro(v.Saved), OriginID: v.Origin.ID})
	}
	usage := n.store.Usage(t.name)
	s.Versions, s.HistoryBytes = usage.Versions, usage.Bytes
	s.Flag = shownFlag(r)
	if s.Overtaken = r.State.Overtaken; !s.Overtaken.IsZero() {
		s.Flag = strings.TrimSuffix(overtakenDetail(s.Overtaken, n.setup.Load().collects())+"; "+s.Flag, "; ")
	}
	s.Lost = r.Disk.Missing && !r.Disk.ByGame && !r.State.Head.Deleted || t.goneAtStart.Load()
	s.Upload = n.uploads.backlog.Load().slotStatus(t.name)
	progress := n.manager.Progress(t.name)
	switch {
	case gone:
		s.State, s.Detail = api.Missing, "the folder is gone"
	case problem != "":
		s.State, s.Detail = api.Failing, problem
	case n.roster.leftOut.why(s.Name) != "":
		s.State, s.Detail = api.Local, errLog.Error()
	case waiting != nil:
		s.State, s.Detail = api.Writing, waiting.why
	default:
		if s.State, s.Detail = hint.amend(stateOf(r, progress)); s.State == api.Synced && busy && len(progress.Links) > 0 {
			s.State, s.Detail = api.Syncing, "a newer version waits for the game to close the file"
		}
	}
	if withSync {
		head := r.State.Head
		s.Sync = &api.SyncStatus{Head: head.Hash, Vector: head.Vector.String(), Origin: head.Origin.Name, OriginID: head.Origin.ID}
		for _, l := range progress.Links {
			s.Sync.Links = append(s.Sync.Links, api.LinkStatus{Peer: l.Peer.Name, Sent: l.Sent, Received: l.Received, Hash: l.Hash, Base: l.Base, Awaiting: l.Awaiting, LastNack: l.LastNack})
		}
	}
	unread := r.Last == 0 || queued && r.Disk.Number == 0
	return s, !unread || waiting != nil || problem != ""
}

func stateOf(r history.Record, p replica.Progress) (api.State, string) {
	switch {
	case r.Disk.Present() && r.Disk.Damage != "":
		return api.Damaged, r.Disk.Damage
	case r.State.TesterDamage != "" && len(r.State.Rivals) == 0:
		return api.Damaged, testerDamageDetail(r)
	case len(r.State.Rivals) > 0:
		return api.Conflict, conflictDetail(r.State)
	case !r.State.Outgoing.Hash.IsZero():
		return api.Syncing, "a save is waiting to be sent to this tester"
	case r.State.Head.Deleted && !r.Disk.Present():
		return api.Missing, "deleted on " + r.State.Head.Origin.Name
	case r.Disk.Number == 0:
		return api.Missing, "history has it, but no good version has come"
	case !r.Disk.Present():
		return api.Missing, "the file is gone"
	case r.Disk.Hash != r.State.Head.Hash:
		return api.Local, "changed here, and not sent in this mode"
	}
	for _, l := range p.Links {
		if l.Refused {
			return api.Local, fmt.Sprintf("%s: %s", l.Peer.Name, l.LastNack)
		} else if l.Retrying {
			return api.Syncing, fmt.Sprintf("%s: %s", l.Peer.Name, l.LastNack)
		}
	}
	switch {
	case p.Pending():
		return api.Syncing, ""
	case p.Confirmed == r.Disk.Hash:
		return api.Synced, ""
	}
	return api.Local, ""
}

func testerDamageDetail(r history.Record) string {
	detail := "damaged on the tester's machine: " + r.State.TesterDamage
	if r.Disk.Present() {
		detail += "; the file here is their last good save"
	}
	return detail
}

func conflictDetail(s replica.State) string {
	var names []string
	for _, v := range s.Rivals {
		names = append(names, v.Origin.Name)
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) == 1 && s.Rivals[0].Origin.ID == s.Ours().Origin.ID {
		return "two unrelated saves from " + names[0] + ", as after a reinstall"
	}
	return "also changed on " + strings.Join(names, ", ")
}
