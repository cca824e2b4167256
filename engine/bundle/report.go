package bundle

import (
	"fmt"
	"slices"
	"time"

	"savescope/engine/api"
)

const (
	recentChanges = 16   // The deltas that a slot's status lists.
	recentEvents  = 2000 // As many as a node keeps.
	verifyPart    = 200 * time.Millisecond
)

// Status describes the slots within a scope, as they were when the bundle was made.
func (b *Bundle) Status(scope string) (api.Status, error) {
	about := b.about
	status := api.Status{Folder: b.path, Copy: &about, History: api.HistoryStatus{Bytes: b.size}}
	for _, s := range b.slots {
		status.History.Versions += len(s.history.Versions)
	}
	listed := map[string]bool{}
	asked := b.slotNamed(scope)
	for _, s := range b.within(scope) {
		if !s.Removed || s == asked {
			status.Slots = append(status.Slots, s.status())
			listed[s.Set] = true
		}
	}
	for _, set := range b.sets {
		if listed[set.Name] {
			status.Sets = append(status.Sets, set.status())
		}
	}
	return status, nil
}

func (s *storedSlot) status() api.SlotStatus {
	versions := s.history.Versions
	last, _ := s.version(s.Version) // It is zero for a slot whose file has had none.
	status := api.SlotStatus{
		Name: s.Name, State: s.State, Detail: detailOf(s.State, versions), Set: s.Set, Flag: s.Flag,
		Version: last.Version, Size: last.Size, SHA256: last.SHA256, Modified: last.Time, Versions: len(versions),
	}
	for _, v := range versions[max(0, len(versions)-recentChanges):] {
		status.Changes = append(status.Changes, int64(v.DeltaBytes))
	}
	return status
}

func (s *storedSet) status() api.SetStatus {
	status := api.SetStatus{
		Name: s.Name, State: s.State, Detail: detailOf(s.State, s.history.Versions), Why: s.Why, Database: s.Database,
	}
	for _, member := range s.members {
		if member.Removed {
			continue
		}
		last, _ := member.version(member.Version)
		status.Files = append(status.Files, member.Name)
		if member.State != api.Missing {
			status.Size += last.Size
		}
		if last.Time.After(status.Modified) {
			status.Modified = last.Time
		}
	}
	return status
}

// detailOf stands in for the node's own words, which may name a peer.
func detailOf(state api.State, versions []api.Version) string {
	if state == api.Missing {
		return "the file was gone"
	}
	for _, v := range slices.Backward(versions) {
		switch {
		case state == api.Damaged && v.Damaged:
			return v.Cause
		case state == api.Conflict && v.Conflict:
			return fmt.Sprintf("also changed on %s, as @%d", v.Origin, v.Version)
		}
	}
	return ""
}

// Events tells the latest of what the slots' histories show, oldest first. A node's own events are not in a bundle,
// since they name its peers.
func (b *Bundle) Events() []api.Event {
	if b.about.Kind == api.CopyFile {
		return nil
	}
	var events []api.Event
	for _, s := range b.slots {
		versions := s.history.Versions
		for _, v := range versions[max(0, len(versions)-recentEvents):] {
			events = append(events, eventsOf(s.Name, v)...)
		}
		if len(events) > 2*recentEvents {
			events = latest(events)
		}
	}
	events = latest(events)
	for i := range events {
		events[i].ID = uint64(i + 1)
	}
	return events
}

func latest(events []api.Event) []api.Event {
	slices.SortStableFunc(events, func(a, b api.Event) int { return a.Time.Compare(b.Time) })
	return events[max(0, len(events)-recentEvents):]
}

func eventsOf(slot string, v api.Version) (events []api.Event) {
	add := func(kind api.EventKind, text string) {
		events = append(events, api.Event{
			Time: v.Recorded, Kind: kind, Slot: slot, Version: v.Version,
			Message: fmt.Sprintf("@%d: %s", v.Version, text),
		})
	}
	switch {
	case v.Damaged:
		add(api.KindDamaged, v.Cause)
	case v.Deleted:
		add(api.KindMissing, "deleted")
	case v.Conflict:
		add(api.KindConflict, "also changed on "+v.Origin)
	default:
		add(api.KindVersion, "saved on "+v.Origin)
	}
	for _, alert := range v.Alerts {
		add(api.KindAlert, alert)
	}
	if v.Overwrote > 0 {
		add(api.KindOverwrote, fmt.Sprintf("the game overwrote @%d with its older state", v.Overwrote))
	}
	return events
}

// Verify rebuilds the next versions within a scope, and checks them against their hashes.
func (b *Bundle) Verify(req api.VerifyRequest) api.Verified {
	var part api.Verified
	started := time.Now()
	for _, s := range b.within(req.Scope) {
		if s.Name < req.Slot {
			continue
		}
		for _, v := range s.history.Versions {
			if s.Name == req.Slot && v.Version <= req.After {
				continue
			}
			part.Versions++
			if !v.Deleted {
				if _, err := b.load(v.SHA256); err != nil {
					finding := api.Finding{Slot: s.Name, Version: v.Version, Message: err.Error(), Bad: true}
					part.Findings = append(part.Findings, finding)
				}
			}
			if time.Since(started) > verifyPart {
				part.Next = api.VerifyRequest{Scope: req.Scope, Slot: s.Name, After: v.Version}
				return part
			}
		}
		part.Slots++
	}
	part.Done = true
	return part
}
