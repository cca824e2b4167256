package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/internal/retention"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/scan"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/timeline"
	"savescope/engine/internal/uploader"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// slotReporter describes a slot from its View, and from what the other parts say of it.
type slotReporter struct {
	settings  settings.Source
	index     *saves.Index
	root      *scan.Root
	names     *scan.Names
	scanner   *scan.Scanner
	store     *history.Store
	manager   *replica.Manager
	uploader  *uploader.Uploader
	timelines *timeline.Table
}

// status returns false for a name that has only just been noticed, and for a slot whose record does not say what
// its file has, as after damage to the index, until that has been read.
func (r slotReporter) status(name string, withSync bool) (_ api.SlotStatus, read bool) {
	// This comes before the View, which is up to date once the slot has left the queue.
	queued := r.scanner.Queued(name)
	v := r.index.View(name)
	if v == nil {
		return api.SlotStatus{}, false
	}
	record, companions, usage := &v.Record, r.names.Companions(name), r.store.Counter.Usage(name)
	disk := record.Disk
	s := api.SlotStatus{
		Name: v.File, Version: disk.Number, Size: disk.Stamp.Size, SHA256: disk.Hash, Changes: v.Changes,
		Versions: usage.Versions, HistoryBytes: usage.Bytes,
		Flag: retention.FlagText(*record), Overtaken: record.State.Overtaken,
		Lost:       disk.Missing && !disk.ByGame && !record.State.Head.Deleted || v.GoneAtStart,
		Companions: describeCompanions(companions, record.Backup),
		Rivals:     describeRivals(record.State.Rivals),
		Upload:     r.uploader.SlotStatus(name),
	}
	if disk.Stamp.JournalSize > 0 && disk.Hash == record.Good.Hash { // A database's file is only a part of it.
		s.Size = record.Good.Size
	}
	if disk.Stamp.Modified != 0 {
		s.Modified = time.Unix(0, disk.Stamp.Modified)
	}
	if !s.Overtaken.IsZero() {
		s.Flag = strings.TrimSuffix(saves.OvertakenDetail(s.Overtaken, r.settings().Collects())+"; "+s.Flag, "; ")
	}
	progress := r.manager.Progress(name)
	s.State, s.Detail = r.state(v, companions, progress)
	if withSync {
		s.Stages, s.Sync = r.timelines.Stages(name), describeSync(record.State.Head, progress)
	}
	unread := record.Last == 0 || queued && disk.Number == 0
	return s, !unread || v.Wait != nil || v.Problem() != ""
}

func (r slotReporter) state(v *saves.View, companions []slot.Entry, progress replica.Progress) (api.State, string) {
	switch folder, _ := r.root.Current(); {
	case folder == nil:
		return api.Missing, "the folder is gone"
	case v.Problem() != "":
		return api.Failing, v.Problem()
	case r.names.IsLog(v.File):
		return api.Local, saves.ErrLog.Error()
	case v.Wait != nil:
		return api.Writing, v.Wait.Why
	}
	state, detail := stateOf(v.Record, progress)
	switch pending := v.Pending(companions); {
	case state == api.Missing && pending.NextSave != "":
		return state, detail + "; the game left " + pending.NextSave + ", which restore offers if it is whole"
	case state == api.Synced && v.PeerWaits && len(progress.Links) > 0:
		return api.Syncing, "a newer version waits for the game to close the file"
	}
	return state, detail
}

// stateOf goes by the record and the links alone.
func stateOf(r history.Record, p replica.Progress) (api.State, string) {
	switch {
	case r.Disk.Present() && r.Disk.Damage != "":
		return api.Damaged, r.Disk.Damage
	case r.State.TesterDamage != "" && len(r.State.Rivals) == 0:
		return api.Damaged, testerDamageDetail(r)
	case len(r.State.Rivals) > 0:
		return api.Conflict, saves.ConflictDetail(r.State)
	case r.State.Sending():
		return api.Syncing, "a save is waiting to be sent to this tester"
	case r.State.Head.Deleted && !r.Disk.Present():
		return api.Missing, "deleted on " + r.State.Head.Origin.Name
	case r.Disk.Number == 0:
		return api.Missing, "history has it, but no good version has come"
	case !r.Disk.Present():
		return api.Missing, "the file is gone"
	case r.Disk.Held:
		return api.Local, "held with its set, in which another file is damaged"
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

func describeCompanions(files []slot.Entry, backup history.Disk) (list []api.Companion) {
	for _, file := range files {
		_, suffix, _ := slot.Companion(file.Name)
		companion := api.Companion{Suffix: suffix, Size: file.Stamp.Size, Modified: time.Unix(0, file.Stamp.Modified)}
		if suffix == slot.BackupSuffix && file.Stamp == backup.Stamp {
			companion.Version = backup.Number
		}
		list = append(list, companion)
	}
	slices.SortFunc(list, func(a, b api.Companion) int { return strings.Compare(a.Suffix, b.Suffix) })
	return list
}

func describeRivals(rivals []replica.Version) (list []api.Rival) {
	for _, v := range rivals {
		list = append(list, api.Rival{
			SHA256: v.Hash, Size: v.Size, Origin: v.Origin.Name, Saved: time.UnixMicro(v.Saved), OriginID: v.Origin.ID,
		})
	}
	return list
}

func describeSync(head replica.Version, progress replica.Progress) *api.SyncStatus {
	s := &api.SyncStatus{
		Head: head.Hash, Vector: head.Vector.String(), Origin: head.Origin.Name, OriginID: head.Origin.ID,
	}
	for _, l := range progress.Links {
		s.Links = append(s.Links, api.LinkStatus{
			Peer: l.Peer.Name, Sent: l.Sent, Received: l.Received, Hash: l.Hash, Base: l.Base,
			Awaiting: l.Awaiting, LastNack: l.LastNack,
		})
	}
	return s
}
