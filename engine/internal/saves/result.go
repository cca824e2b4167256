package saves

import (
	"time"

	"savescope/engine/api"
	"savescope/engine/envelope"
	"savescope/engine/history"
	"savescope/engine/internal/timeline"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// Result is what came of one Apply. Each effect names its slot, since an Apply to a set covers several.
type Result struct {
	Err  error
	View *View // The slot as the input left it. It is nil if the name can be no slot.

	// What some inputs answer.
	Step      replica.Step      // Remote: the step as it turned out.
	Restored  api.Restored      // Restore
	SetAnswer replica.SetAnswer // RemoteSet
	InSlot    bool              // Snapshot: the slot's file is now its head.
	Dropped   int               // Thin

	// What the node has to hand on. These hold even if Err is set.
	Changed    bool           // A View has changed in a way that a status shows.
	Events     []api.Event    // In order, and with no time yet.
	Commits    []Commit       // For retention and the uploader.
	Offers     []replica.Step // For the Manager. Each is durable.
	Ready      []string       // For the Manager: slots that can now take the versions for which peers had to wait.
	Present    []Content      // For peers: a file that has been put back is no longer withheld.
	Quotas     []QuotaCheck   // For peers.
	Timelines  []Timeline
	Rechecks   []Recheck  // For scan, in order.
	Logs       []LogCheck // For scan.
	Renamed    []string   // For scan: names that have become a slot's file.
	FolderGone bool       // For scan.
}

// add takes on what another Result has to hand on.
func (r *Result) add(other Result) {
	r.Changed, r.FolderGone = r.Changed || other.Changed, r.FolderGone || other.FolderGone
	r.Events = append(r.Events, other.Events...)
	r.Commits = append(r.Commits, other.Commits...)
	r.Offers = append(r.Offers, other.Offers...)
	r.Ready = append(r.Ready, other.Ready...)
	r.Present = append(r.Present, other.Present...)
	r.Quotas = append(r.Quotas, other.Quotas...)
	r.Timelines = append(r.Timelines, other.Timelines...)
	r.Rechecks = append(r.Rechecks, other.Rechecks...)
	r.Logs = append(r.Logs, other.Logs...)
	r.Renamed = append(r.Renamed, other.Renamed...)
}

// Commit is a durable change that has added versions to a slot, or may have ended its conflict.
type Commit struct {
	Slot    string
	Entries []history.Entry
}

// Content is what a slot's file has.
type Content struct {
	Slot string
	Hash envelope.Hash
}

// QuotaCheck says whether a collector had room for a tester's version.
type QuotaCheck struct {
	Slot, Tester string
	Refused      bool
}

// Timeline is the stages that a version has gone through.
type Timeline struct {
	Content
	Stages timeline.Timeline
}

// Recheck asks for a slot to be given a Refresh later.
type Recheck struct {
	Slot   string
	After  time.Duration // If positive, it replaces any earlier wait. Otherwise the slot is to be refreshed at once.
	Cancel bool          // The earlier wait ends, and nothing takes its place.
}

// LogCheck says whether a file was found to be a log.
type LogCheck struct {
	File  string
	IsLog bool
	Stamp slot.Stamp // The log's.
}
