package scan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"savescope/engine/api"
	"savescope/engine/internal/eventlog"
	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/slot"
)

// classifier sorts names into slots, companions and the rest, under one set of settings.
type classifier struct {
	names      *Names
	index      *saves.Index
	queue      *queue
	events     *eventlog.Log
	settings   *settings.Settings
	generation int
}

// classifyOne takes a name that is no known slot, and that has come or gone since the last scan.
func (c classifier) classifyOne(name string, entry slot.Entry, isFile bool) {
	c.names.mu.Lock()
	defer c.names.mu.Unlock()
	c.names.forget(name, c.index.Owner(name))
	if isFile {
		c.classify(entry, true, false)
	}
}

// classifyAll takes the whole folder. It returns the files that are slots, and whether Names has changed.
func (c classifier) classifyAll(found listing, first bool) (slots []slot.Entry, changed bool) {
	n := c.names
	n.mu.Lock()
	defer n.mu.Unlock()
	companions, skipped := n.companions, len(n.skipped)
	n.companions = map[string][]slot.Entry{}
	c.noteRenames(found)
	for _, entry := range found.files {
		c.classify(entry, false, first)
		if v := c.index.Find(entry.Name); v != nil && v.Active && v.ReadProblem == "" && v.CaseCollision != entry.Name {
			slots = append(slots, entry)
		}
	}
	for dir, problem := range found.problems {
		c.skip(dir, problem)
	}
	maps.DeleteFunc(n.skipped, func(name, _ string) bool { return !found.isFile[name] && found.problems[name] == "" })
	c.queueAbsent(found, first)
	return slots, skipped != len(n.skipped) || !maps.EqualFunc(companions, n.companions, slices.Equal)
}

// The methods below need c.names.mu held.

// noteRenames finds the slots whose files are there only under another spelling.
func (c classifier) noteRenames(found listing) {
	renamed := map[string]string{}
	for _, entry := range found.files {
		v := c.index.Find(entry.Name)
		if v != nil && renamed[v.Name] == "" && !entry.Special && !found.isFile[v.File] {
			renamed[v.Name] = entry.Name
		}
	}
	for _, v := range c.index.All() {
		if v.RenamedTo != renamed[v.Name] {
			c.index.Hints().SetRenamedTo(v.Name, renamed[v.Name])
		}
		if v.CaseCollision != "" && !found.isFile[v.CaseCollision] {
			c.index.Hints().SetCaseCollision(v.Name, "")
		}
	}
}

// classify files a name that is in the folder as a slot, a companion or neither.
func (c classifier) classify(entry slot.Entry, urgent, first bool) {
	err := c.index.Excluded(entry.Name)
	v := c.index.Find(entry.Name)
	switch {
	case err != nil:
	case v != nil && entry.Name != cmp.Or(v.RenamedTo, v.File):
		if v.CaseCollision == "" {
			c.index.Hints().SetCaseCollision(v.Name, entry.Name)
			c.queue.add(v.Name, false)
		}
		err = collision(cmp.Or(v.RenamedTo, v.File))
	case v != nil:
	case entry.Unfollowed != "":
		err = errors.New(entry.Unfollowed)
	case entry.Special:
		err = slot.ErrSpecial
	case c.settings.Filter.MayBeLog(entry.Name) && c.names.leftOut.isStillLog(entry, false):
		return
	default:
		v, err = c.index.Admit(entry.Name)
	}
	switch {
	case err == nil:
		c.queueIfOutdated(v, entry.Stamp, urgent, first)
	case errors.Is(err, saves.ErrCompanion):
		owner := slot.Fold(c.index.Owner(entry.Name))
		c.names.companions[owner] = append(c.names.companions[owner], entry)
	case !errors.Is(err, saves.ErrIgnored):
		c.skip(entry.Name, err.Error())
		return
	}
	delete(c.names.skipped, entry.Name)
}

func (c classifier) queueIfOutdated(v *saves.View, stamp slot.Stamp, urgent, first bool) {
	checked := v.Checked && !first
	// An earlier release may have called a file damaged in error.
	outdated := urgent || c.outdated(v, stamp) || !checked && v.Record.Disk.Damage != ""
	checked = checked || !outdated
	if checked != v.Checked {
		c.index.Hints().SetChecked(v.Name, checked)
	}
	if outdated {
		c.queue.add(v.Name, urgent)
	}
}

// outdated reports whether a slot's file needs reading.
func (c classifier) outdated(v *saves.View, stamp slot.Stamp) bool {
	r := &v.Record
	return stamp != r.Disk.Stamp || !r.Disk.Present() || v.ReadProblem != "" || !v.UpToDate(c.settings) ||
		v.RenamedTo != "" || v.CaseCollision != r.CaseCollision || c.hasUnwantedBackup(v) ||
		r.Generation != c.generation && r.Disk.Hash == r.State.Head.Hash
}

func (c classifier) hasUnwantedBackup(v *saves.View) bool {
	return !c.settings.Bak && !v.Record.Backup.Hash.IsZero()
}

func (c classifier) skip(name, why string) {
	skipped := c.names.skipped
	if old, known := skipped[name]; old != why && (known || len(skipped) < maxSkipped) {
		skipped[name] = why
		c.events.Emit(api.Event{Kind: api.KindSkipped, Slot: name, Message: why})
	}
}

// queueAbsent queues the slots whose files a scan did not find, if that may be news.
func (c classifier) queueAbsent(found listing, first bool) {
	isDir := func(name string) bool { return found.isDir[name] }
	for _, v := range c.index.All() {
		if found.isFile[v.File] || v.RenamedTo != "" {
			continue
		}
		r := &v.Record
		if first && r.Disk.Present() {
			midSave := v.Pending(c.names.companions[slot.Fold(v.Name)]).NextSave != ""
			c.index.Hints().SetGoneAtStart(v.Name, !midSave)
		}
		neverSeen := r.Last == 0 && !v.OnlyInSet()
		moreGone := v.DeletedHere(c.settings, c.generation) &&
			saves.FoldersGone(v.File, isDir) > r.State.Head.FoldersGone
		if v.Active && (r.Disk.Present() || v.ReadProblem != "" || neverSeen || moreGone || c.hasUnwantedBackup(v)) {
			c.queue.add(v.Name, false)
		}
	}
}

func collision(with string) error {
	return fmt.Errorf("it differs from %q only by letter case or Unicode form; rename one of them", with)
}
