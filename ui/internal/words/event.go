package words

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/envelope"
)

// Entry is an event, cut into the columns of a log.
type Entry struct {
	Time, Peer, What, Slot, Sequence string
	Size                             string  // on the link; only for a snapshot or a diff
	Share                            float64 // of the file that it stands for
	Note                             string
}

// SaveList is what a log calls the envelope that lists the files of one save.
const SaveList = "Save"

// EntryOf describes an event.
func EntryOf(e api.Event) Entry {
	entry := Entry{Time: e.Time.Local().Format("15:04:05.000"), What: string(e.Kind), Slot: e.Slot, Note: e.Message}
	if e.Peer != "" {
		entry.Peer = "  " + e.Peer
	}
	if e.Wire == nil {
		return entry
	}
	entry.What, entry.Peer = e.Type, "→ "+e.Peer
	if e.Direction == api.In {
		entry.Peer = "← " + e.Peer
	}
	if e.Sequence > 0 {
		entry.Sequence = fmt.Sprintf("#%d", e.Sequence)
	}
	switch e.Type {
	case envelope.Snapshot.String(), envelope.Diff.String():
		entry.Size, entry.Share = Size(e.Bytes), float64(e.Bytes)/float64(max(e.Size, int64(e.Bytes)))
		if e.HistoryOnly && e.Direction == api.Out {
			entry.Note = "as evidence: " + e.Message
		}
	case envelope.Ack.String(), envelope.Pong.String():
		if e.ElapsedMS > 0 {
			entry.Note = "answered"
		}
	case envelope.Custom.String():
		entry.Note = Join(": ", e.Topic, e.Message)
		if e.SaveList() {
			entry.Note = Join(": ", "the list of its set's files", e.Message)
		}
	}
	if e.ElapsedMS > 0 && e.Type != envelope.Nack.String() {
		entry.Note += " in " + Millis(e.ElapsedMS)
	}
	switch {
	case e.SaveList():
		entry.What = SaveList
	case e.AsksForSet():
		entry.What = "Wants"
	case e.Staged && e.Direction == api.Out:
		entry.Note = Join("; ", "a part of a save", entry.Note)
	}
	if len(e.Layers) > 0 {
		saved := Size(max(e.Size-int64(e.PayloadBytes), 0))
		under := fmt.Sprintf("under %s, saving %s", strings.Join(e.Layers, " › "), saved)
		entry.Note = Join("; ", under, entry.Note)
	}
	return entry
}

// String is the entry as one line of a plain log.
func (e Entry) String() string {
	size := e.Size
	if size != "" {
		size += " (" + Percent(e.Share) + ")"
	}
	details := Join("  ", strings.TrimSpace(e.Peer), e.Slot, e.Sequence, size, e.Note)
	return strings.TrimSpace(fmt.Sprintf("%s  %-8s  %s", e.Time, e.What, details))
}

// PeerState says whether a peer is connected and, if not, what is known.
func PeerState(p api.PeerStatus) string {
	switch {
	case p.Connected && p.RTTMS > 0:
		return "connected, " + Millis(p.RTTMS)
	case p.Connected:
		return "connected"
	case p.LastSeen.IsZero():
		return Join(": ", "never connected", p.Problem)
	}
	return Join("; ", "offline, last seen "+Clock(p.LastSeen), p.Problem)
}

// Snapshot says how a forced snapshot went for one slot.
func Snapshot(s api.SlotOutcome, peers []string) string {
	name := Versioned(s.Name, s.Version)
	switch {
	case s.Skipped:
		return Join(": ", fmt.Sprintf("%s was not sent, since its state is %s", s.Name, s.State), s.Detail)
	case len(peers) == 0:
		return fmt.Sprintf("%s is only recorded: no peer that takes versions is connected", name)
	case s.State == api.Synced:
		return fmt.Sprintf("%s was sent in full to %s", name, strings.Join(peers, ", "))
	}
	return fmt.Sprintf("%s was offered in full to %s; %s", name, strings.Join(peers, ", "), SlotState(s))
}

// SlotState gives the state of a slot after an action.
func SlotState(s api.SlotOutcome) string {
	return Join(": ", "its state is "+string(s.State), s.Detail)
}

// filesNamed is how many files of a set an outcome names.
const filesNamed = 4

// Restored says what a restore did.
func Restored(r api.Restored) string {
	if r.Same {
		return fmt.Sprintf("%s already holds the same as %s; nothing was written", r.From.Slot, r.From)
	}
	done := fmt.Sprintf("restored %s from %s, as @%d", r.From.Slot, r.From, r.Version)
	if len(r.Files) > 0 {
		done += " (" + SaveFiles(r.From.Slot, r.Files, filesNamed) + ")"
	}
	if r.Replaces > 0 {
		done += fmt.Sprintf("; what it held is @%d", r.Replaces)
	}
	return done
}

// VersionNote says what is special about a version, or returns "".
func VersionNote(v api.Version) string {
	var notes []string
	for _, mark := range []struct {
		set  bool
		note string
	}{
		{v.Label != "", "“" + v.Label + "”"}, {len(v.Alerts) > 0, "alert: " + strings.Join(v.Alerts, "; ")},
		{v.Overwrote > 0, fmt.Sprintf("the game overwrote @%d",
			v.Overwrote)},
		{v.Ancestor, "the conflict's common ancestor"},
		{v.Written && v.Recorded.Sub(v.Time) > time.Minute, "arrived " + ShortClock(v.Recorded)},
		{v.Current, "in the slot"},
		{v.Damaged, "damaged: " + cmp.Or(v.Cause, "no cause given")},
		{v.Deleted, "a delete"},
		{v.Conflict, "the other side of a conflict"},
		{v.Backup, "from the game's .bak"},
		{!v.InSlot && !v.Backup && !v.Conflict && !v.Damaged && v.OriginID != "", "never in this slot"},
	} {
		if mark.set {
			notes = append(notes, mark.note)
		}
	}
	return strings.Join(notes, "; ")
}

// Labelled says what a version is called now.
func Labelled(slot string, v api.Version) string {
	if v.Label == "" {
		return fmt.Sprintf("%s@%d has no label now", slot, v.Version)
	}
	return fmt.Sprintf("%s@%d is labelled “%s”, and will not be pruned", slot, v.Version, v.Label)
}

// History says what a node's history holds.
func History(h api.HistoryStatus) string {
	text := fmt.Sprintf("%s in %s, of a budget of %s",
		Count(h.Versions, "version"), Size(h.Bytes), config.Size{Bytes: h.Budget})
	if h.PerTester {
		text += " for each tester"
	} else if h.Bytes > h.Budget {
		text += "; it is over, and labelled, marked and current versions are never pruned"
	}
	return text
}

// Sent says what has become of a save for a tester.
func Sent(s api.Sent) string {
	if s.Overtaken {
		return fmt.Sprintf("%s has played on since %s was last collected, so the save waits in their history; "+
			"send --force replaces theirs", s.Peer, s.Slot)
	}
	if s.Delivered {
		return fmt.Sprintf("%s has the new %s, and keeps any that it replaced as .bak", s.Peer, s.Slot)
	}
	return fmt.Sprintf("%s goes to %s as soon as they are connected and the game is not writing it", s.Slot, s.Peer)
}

// GameRunning warns whoever changes a save under a running game.
const GameRunning = "the game is running and may save over this; quit it first, or load the save again in the game"
