package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// State is how a slot stands.
type State string

// The states.
const (
	Local    State = "local"    // recorded here; no peer is known to have it
	Synced   State = "synced"   // a peer has it, and none that is connected is waiting for it
	Syncing  State = "syncing"  // it is on its way
	Writing  State = "writing"  // the game may not have finished it
	Damaged  State = "damaged"  // held back from peers' slots
	Conflict State = "conflict" // it was changed in two places
	Missing  State = "missing"  // the file is gone
	Failing  State = "error"    // it cannot be read or written
)

// Status is a node at one moment.
type Status struct {
	ID        string        `json:"id"`
	Name      string        `json:"name"`
	Folder    string        `json:"folder"`
	Mode      string        `json:"mode"`
	Running   bool          `json:"running"` // false for a node that was opened only to answer
	Paused    bool          `json:"paused"`
	Playing   bool          `json:"playing"` // a game that "savescope run" started is running
	Listening string        `json:"listening,omitempty"`
	Problem   string        `json:"problem,omitempty"`
	Warnings  []string      `json:"warnings,omitempty"` // about settings that have no effect
	Sent      Traffic       `json:"sent"`
	Received  Traffic       `json:"received"`
	History   HistoryStatus `json:"history"`
	Cloud     *CloudStatus  `json:"cloud,omitempty"` // nil with no bucket
	Peers     []PeerStatus  `json:"peers"`
	Slots     []SlotStatus  `json:"slots"`
	Unread    int           `json:"unread,omitzero"` // files that were found, and join Slots once they have been read
	Skipped   []Skipped     `json:"skipped"`
	Ignored   []Ignored     `json:"ignored"`
}

// HistoryStatus is what history holds.
type HistoryStatus struct {
	Versions  int   `json:"versions"`
	Bytes     int64 `json:"bytes"`
	Budget    int64 `json:"budget"`
	PerTester bool  `json:"per_tester,omitzero"` // the budget is for each
}

// Traffic totals the snapshots and diffs of this run.
type Traffic struct {
	Bytes     int64 `json:"bytes"`
	FileBytes int64 `json:"file_bytes"` // of the files that they stood for
}

// PeerStatus is a trusted node.
type PeerStatus struct {
	ID        string            `json:"id"`
	Name      string            `json:"name"`
	Connected bool              `json:"connected"`
	Address   string            `json:"address,omitempty"`
	Mode      string            `json:"mode,omitempty"`
	RTTMS     float64           `json:"rtt_ms,omitzero"`
	Folder    string            `json:"folder,omitempty"` // on a collector, the directory that holds its slots
	Sending   envelope.Transfer `json:"sending,omitzero"`
	Receiving envelope.Transfer `json:"receiving,omitzero"`
	Coming    int               `json:"coming,omitzero"`      // slots that it still has to send, while it is being asked
	OverQuota string            `json:"over_quota,omitempty"` // on a collector, a slot of its own that was refused for want of room
	LastSeen  time.Time         `json:"last_seen,omitzero"`
	Problem   string            `json:"problem,omitempty"`
}

// SlotStatus is a slot. Version, Size and SHA256 are of the last version that it held.
type SlotStatus struct {
	Name         string        `json:"name"`
	State        State         `json:"state"`
	Detail       string        `json:"detail,omitempty"`
	Version      int           `json:"version"`
	Size         int64         `json:"size"`
	SHA256       envelope.Hash `json:"sha256"`
	Modified     time.Time     `json:"modified,omitzero"`
	Versions     int           `json:"versions"`
	HistoryBytes int64         `json:"history_bytes"`
	Flag         string        `json:"flag,omitempty"`     // a recent alert, or that the game overwrote a version
	Overtaken    envelope.Hash `json:"overtaken,omitzero"` // a collector's save that waits in the tester's history
	Lost         bool          `json:"lost,omitzero"`      // the file is gone, and neither the game nor a synced delete took it
	Changes      []int64       `json:"changes"`            // the latest deltas' sizes
	Companions   []Companion   `json:"companions"`
	Rivals       []Rival       `json:"rivals"`
	Upload       *UploadStatus `json:"upload,omitempty"`
	Sync         *SyncStatus   `json:"sync,omitempty"`   // only when the slot alone was asked for
	Stages       []Stage       `json:"stages,omitempty"` // likewise; of its latest version in this run
}

// Companion is a file such as X.bak beside a slot X.
type Companion struct {
	Suffix   string    `json:"suffix"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Version  int       `json:"version,omitzero"` // where that is known
}

// Rival is another side of a conflict.
type Rival struct {
	SHA256 envelope.Hash `json:"sha256"`
	Size   int64         `json:"size"`
	Origin string        `json:"origin"`
	Saved  time.Time     `json:"saved"`

	OriginID string `json:"origin_id"`
}

// SyncStatus is the reconciler's state for a slot.
type SyncStatus struct {
	Head   envelope.Hash `json:"head"` // the version that is offered
	Vector string        `json:"vector"`
	Origin string        `json:"origin"`
	Links  []LinkStatus  `json:"links"`

	OriginID string `json:"origin_id"`
}

// LinkStatus is a slot on the link to one connected peer.
type LinkStatus struct {
	Peer     string        `json:"peer"`
	Sent     uint64        `json:"sent_sequence"`
	Received uint64        `json:"received_sequence"`
	Hash     envelope.Hash `json:"hash"`
	Base     envelope.Hash `json:"base"`
	Awaiting string        `json:"awaiting,omitempty"`
	LastNack string        `json:"last_nack,omitempty"`
}

// Skipped is a name in the folder that is neither synced nor ignored.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Status describes the node, and the slots within a scope: a slot, a directory, or "" for all.
func (n *Node) Status(scope string) (Status, error) {
	return call(n, func() (Status, error) {
		s := n.setup.Load()
		described := s.transport.Describe()
		status := Status{ID: n.opts.ID, Name: s.sync.Self.Name, Folder: n.tracker.Folder(), Mode: s.Mode, Running: !n.brief(), Paused: s.Paused, Listening: described.Listening}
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
		status.History = HistoryStatus{total.Versions, total.Bytes, s.HistoryBudget.Bytes, s.collects()}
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
				status.Skipped = append(status.Skipped, Skipped{name, n.roster.skipped[name]})
			}
		}
		status.Ignored = n.roster.leftOut.list(scope, n.roster.loneCompanions())
		return status, nil
	})
}

// peerStatus needs n.mu held.
func (n *Node) peerStatus(p envelope.Peer, connections []replica.Connection) PeerStatus {
	known := n.knownPeer(p.ID)
	status := PeerStatus{ID: p.ID, Name: known.Name, Address: p.Address}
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
func (n *Node) slotStatus(t *tracked, withSync bool) (SlotStatus, bool) {
	queued := n.queue.has(t.name) // before the record is taken, which is up to date once the slot has left the queue
	n.mu.Lock()
	r, waiting, busy, problem := t.record, t.waiting, t.keptBusy, cmp.Or(t.readProblem, t.writeProblem)
	s := SlotStatus{Name: n.roster.spellings.of(t.name), Version: r.Disk.Number, Size: r.Disk.Stamp.Size, SHA256: r.Disk.Hash, Changes: t.changes}
	for _, c := range n.roster.companionsOf(t.name) {
		_, suffix, _ := slot.Companion(c.Name)
		companion := Companion{Suffix: suffix, Size: c.Stamp.Size, Modified: time.Unix(0, c.Stamp.Modified)}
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

	slices.SortFunc(s.Companions, func(a, b Companion) int { return strings.Compare(a.Suffix, b.Suffix) })
	if r.Disk.Stamp.Modified != 0 {
		s.Modified = time.Unix(0, r.Disk.Stamp.Modified)
	}
	for _, v := range r.State.Rivals {
		s.Rivals = append(s.Rivals, Rival{v.Hash, v.Size, v.Origin.Name, time.UnixMicro(v.Saved), v.Origin.ID})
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
		s.State, s.Detail = Missing, "the folder is gone"
	case problem != "":
		s.State, s.Detail = Failing, problem
	case n.roster.leftOut.why(s.Name) != "":
		s.State, s.Detail = Local, errLog.Error()
	case waiting != nil:
		s.State, s.Detail = Writing, waiting.why
	default:
		if s.State, s.Detail = hint.amend(stateOf(r, progress)); s.State == Synced && busy && len(progress.Links) > 0 {
			s.State, s.Detail = Syncing, "a newer version waits for the game to close the file"
		}
	}
	if withSync {
		head := r.State.Head
		s.Sync = &SyncStatus{Head: head.Hash, Vector: head.Vector.String(), Origin: head.Origin.Name, OriginID: head.Origin.ID}
		for _, l := range progress.Links {
			s.Sync.Links = append(s.Sync.Links, LinkStatus{l.Peer.Name, l.Sent, l.Received, l.Hash, l.Base, l.Awaiting, l.LastNack})
		}
	}
	unread := r.Last == 0 || queued && r.Disk.Number == 0
	return s, !unread || waiting != nil || problem != ""
}

func stateOf(r history.Record, p replica.Progress) (State, string) {
	switch {
	case r.Disk.Present() && r.Disk.Damage != "":
		return Damaged, r.Disk.Damage
	case r.State.TesterDamage != "" && len(r.State.Rivals) == 0:
		return Damaged, testerDamageDetail(r)
	case len(r.State.Rivals) > 0:
		return Conflict, conflictDetail(r.State)
	case !r.State.Outgoing.Hash.IsZero():
		return Syncing, "a save is waiting to be sent to this tester"
	case r.State.Head.Deleted && !r.Disk.Present():
		return Missing, "deleted on " + r.State.Head.Origin.Name
	case r.Disk.Number == 0:
		return Missing, "history has it, but no good version has come"
	case !r.Disk.Present():
		return Missing, "the file is gone"
	case r.Disk.Hash != r.State.Head.Hash:
		return Local, "changed here, and not sent in this mode"
	}
	for _, l := range p.Links {
		if l.Refused {
			return Local, fmt.Sprintf("%s: %s", l.Peer.Name, l.LastNack)
		} else if l.Retrying {
			return Syncing, fmt.Sprintf("%s: %s", l.Peer.Name, l.LastNack)
		}
	}
	switch {
	case p.Pending():
		return Syncing, ""
	case p.Confirmed == r.Disk.Hash:
		return Synced, ""
	}
	return Local, ""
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
