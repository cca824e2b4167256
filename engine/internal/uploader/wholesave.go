package uploader

import (
	"maps"
	"slices"
	"strings"
	"time"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/history"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/sets"
	"savescope/engine/internal/settings"
)

// wholeSave is what each slot of a set had at one save. A removed file has a version that is a delete.
type wholeSave struct {
	files map[string]history.Entry
	time  int64 // That of its list, in microseconds since 1970.
}

// isGood reports whether the save has some files, and no damaged one.
func (s wholeSave) isGood() (good bool) {
	for _, e := range s.files {
		if e.Version.Damage != "" {
			return false
		}
		good = good || !e.Version.Deleted
	}
	return good
}

// unlisted is a set's saves after its last list.
type unlisted struct {
	members []string
	reached wholeSave // The last list, with the saves that have been taken off ahead.
	ahead   sets.Timeline
	seen    map[string]int // The last version of each slot that was read.
	// complete is false if pruning has taken a version that the last list had. It has then been replaced in ahead.
	complete bool
}

// saveReader reads the saves of sets from history. It has no state of its own.
type saveReader struct {
	store    *history.Store
	backlog  *backlog
	settings settings.Source
}

// read costs what has changed since the set's last list, however long its history is.
func (r saveReader) read(set saves.SetView) (*unlisted, error) {
	progress, first := r.backlog.lists.progress(set.Members...), map[string]int{}
	for slot, p := range progress {
		first[slot] = p.Listed
	}
	versions, err := r.store.EntriesFrom(first)
	if err != nil {
		return nil, err
	}
	u := &unlisted{members: set.Members, seen: map[string]int{}, complete: true}
	u.reached.files = map[string]history.Entry{}
	for _, v := range set.Views {
		entries, p := versions[v.Name], progress[v.Name]
		u.seen[v.Name], u.reached.time = v.Record.Last, max(u.reached.time, p.Time)
		if len(entries) > 0 {
			u.seen[v.Name] = max(v.Record.Last, entries[len(entries)-1].Number)
		}
		if len(entries) > 0 && entries[0].Number == p.Listed {
			u.reached.files[v.Name], versions[v.Name] = entries[0], entries[1:]
		} else if p.Listed > 0 {
			u.complete = false
		}
	}
	u.ahead = slices.DeleteFunc(sets.NewTimeline(versions), func(s sets.Save) bool { return !s.InSlots })
	return u, nil
}

// lastListed returns the save in a set's last list. It has no files if there is none, or if history no longer has it.
func (r saveReader) lastListed(set saves.SetView) (wholeSave, error) {
	u, err := r.read(set)
	if err != nil || !u.complete {
		return wholeSave{}, err
	}
	return u.reached, nil
}

// timeOf returns the time for the list of a new save. It is that of the newest upload that the save adds, so a save
// that was fetched does not pass for a new one. It is always after the set's last list.
func (r saveReader) timeOf(save wholeSave) int64 {
	var written, removed int64
	self := r.settings().Sync.Self
	for slot, p := range r.backlog.lists.progress(slices.Collect(maps.Keys(save.files))...) {
		switch e := save.files[slot]; {
		case e.Number == p.Listed:
		case e.Version.Deleted:
			removed = max(removed, e.Time)
		default:
			written = max(written, uploadOf(slot, e, self).Time.UnixMicro())
		}
	}
	if written == 0 {
		written = removed
	}
	return max(written, save.time+1)
}

// encode returns the objects of a save's list, or none if it is no good save.
func (r saveReader) encode(set saves.SetView, save wholeSave) ([]cloud.Upload, error) {
	if !save.isGood() {
		return nil, nil
	}
	var files []cloud.SetFile
	progress := r.backlog.lists.progress(set.Members...)
	for _, slot := range set.Members {
		switch e, has := save.files[slot]; {
		case has && !e.Version.Deleted:
			files = append(files, cloud.SetFile{Name: slot, SHA256: e.Version.Hash, Size: e.Version.Size})
		// A removed file needs a mention only if its last upload would pass for a save in its own right.
		case has && !progress[slot].InSet && r.backlog.hasUploaded(slot):
			files = append(files, cloud.SetFile{Name: slot})
		}
	}
	self := r.settings().Sync.Self
	list := cloud.Object{Slot: listName(set), Time: time.UnixMicro(save.time), NodeID: self.ID, Node: self.Name}
	return cloud.EncodeList(list, files)
}

// listName returns the name under which a set's lists are kept. A status names a set after its largest file, which
// changes too often for that.
func listName(set saves.SetView) string {
	outside := func(slot string) bool { return !strings.HasPrefix(slot, set.Name+"/") }
	if slices.ContainsFunc(set.Members, outside) {
		return set.Members[0] + api.SetSuffix
	}
	return set.Name
}
