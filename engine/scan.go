package engine

import (
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"savescope/engine/internal/whole"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// maxSkipped bounds the list of names that are reported as skipped.
const maxSkipped = 200

// onHint takes a path from the Watcher.
func (n *Node) onHint(name string) {
	if name == "." {
		n.requestScan()
		return
	}
	n.mu.Lock()
	err := n.roster.excluded(name, n.setup.Load())
	known, folder := n.roster.slots[name] != nil, n.folder
	n.mu.Unlock()
	switch {
	case err == nil && known:
		n.queue.add(name, true)
		return
	case errors.Is(err, errIgnored), folder == nil:
		return
	}
	entry, err := folder.Stat(name)
	n.change(func() {
		if t := n.roster.slots[n.roster.owner(name)]; t != nil && t.waiting != nil {
			n.queue.add(t.name, true) // a transaction ends with a change to its journal alone
		}
		n.roster.forget(name)
		if err == nil && !entry.Dir {
			n.sort(entry, true, false)
		}
	})
}

func (r *roster) forget(name string) {
	if owner := r.owner(name); owner != "" {
		if r.companions[owner] = slices.DeleteFunc(r.companions[owner], func(e slot.Entry) bool { return e.Name == name }); len(r.companions[owner]) == 0 {
			delete(r.companions, owner)
		}
	}
}

// sort files a name that is in the folder as a slot, a companion or neither. It needs n.mu held.
func (n *Node) sort(entry slot.Entry, urgent, first bool) {
	s, r := n.setup.Load(), &n.roster
	err := r.excluded(entry.Name, s)
	var t *tracked
	if err == nil && entry.Special && r.slots[entry.Name] == nil {
		err = slot.ErrSpecial
	} else if err == nil {
		t, err = r.admit(entry.Name, s)
	}
	switch {
	case err == nil:
		if t.settled = t.settled && !first; urgent || n.outdated(t, entry.Stamp, s) {
			n.queue.add(t.name, urgent)
		} else {
			t.settled = true
		}
	case errors.Is(err, errCompanion):
		owner := r.owner(entry.Name)
		r.companions[owner] = append(r.companions[owner], entry)
	case !errors.Is(err, errIgnored):
		twin := r.twin(entry.Name) // where case makes no difference, it is the same file
		if twin != nil && urgent {
			n.queue.add(twin.name, true)
		}
		if twin != nil && twin.record.Disk.Stamp == entry.Stamp {
			break
		}
		n.skip(entry.Name, err.Error())
		return
	}
	delete(r.skipped, entry.Name)
}

// skip needs n.mu held.
func (n *Node) skip(name, why string) {
	if old, known := n.roster.skipped[name]; old != why && (known || len(n.roster.skipped) < maxSkipped) {
		n.roster.skipped[name] = why
		n.emit(Event{Kind: KindSkipped, Slot: name, Message: why})
	}
}

// outdated reports whether a slot's file needs reading. It needs n.mu held.
func (n *Node) outdated(t *tracked, now slot.Stamp, s *setup) bool {
	r := t.record
	return now != r.Disk.Stamp || !r.Disk.Present() || t.readProblem != "" || !s.stands(t.name, r) ||
		r.Generation != n.meta.Generation && r.Disk.Hash == r.State.Head.Hash
}

func (n *Node) requestScan() {
	select {
	case n.rescans <- struct{}{}:
	default:
	}
}

func (n *Node) scanOnRequest() {
	for {
		select {
		case <-n.ctx.Done():
			return
		case <-n.rescans:
		}
		started := time.Now()
		n.scan(false)
		n.await(min(4*time.Since(started), time.Second), func() bool { return false }) // never most of a core
	}
}

// scan compares the whole folder with the records, by size, times and inode.
func (n *Node) scan(first bool) {
	n.scanning.Lock()
	defer n.scanning.Unlock()
	folder := n.checkFolder()
	if folder == nil {
		return
	}
	entries, unreadable := walk(folder, n.setup.Load().filter)
	// X comes before X_old, which is a companion only once X is a slot.
	slices.SortFunc(entries, func(a, b slot.Entry) int { return strings.Compare(a.Name, b.Name) })

	n.mu.Lock()
	before := n.roster.companions
	n.roster.companions = map[string][]slot.Entry{}
	var slots []slot.Entry
	seen := make(map[string]bool, len(entries))
	for _, entry := range entries {
		seen[entry.Name] = true
		n.sort(entry, false, first)
		if t := n.roster.slots[entry.Name]; t != nil && t.offered && t.readProblem == "" {
			slots = append(slots, entry)
		}
	}
	for dir, err := range unreadable {
		seen[dir] = true
		n.skip(dir, err.Error())
	}
	skipped := len(n.roster.skipped)
	maps.DeleteFunc(n.roster.skipped, func(name, _ string) bool { return !seen[name] })
	news := skipped != len(n.roster.skipped) || !maps.EqualFunc(before, n.roster.companions, slices.Equal)
	for name, t := range n.roster.slots {
		if t.offered && !seen[name] && (t.record.Disk.Present() || t.readProblem != "" || t.record.Last == 0) {
			n.queue.add(name, false)
		}
		if first && !seen[name] && t.record.Disk.Present() {
			midSave := companionsSay(t.record, n.roster.companions[name]).next != ""
			t.goneAtStart.Store(!midSave)
		}
	}
	n.mu.Unlock()

	if news {
		n.journal.touch()
	}
	n.refilter()
	if first && !n.brief() { // without the claim, the files may be a running node's
		n.discardLitter(folder, entries)
	}
	for _, name := range n.sweep.next(slots, time.Now()) {
		n.queue.add(name, false)
	}
}

func walk(folder *slot.Folder, filter slot.Filter) (files []slot.Entry, unreadable map[string]error) {
	unreadable = map[string]error{}
	for dirs := []string{"."}; len(dirs) > 0; dirs = dirs[1:] {
		entries, err := folder.List(dirs[0])
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, slot.ErrFolderGone) {
			unreadable[dirs[0]] = err
		}
		for _, e := range entries {
			if !e.Dir {
				files = append(files, e)
			} else if filter.Enters(e.Name) {
				dirs = append(dirs, e.Name)
			}
		}
	}
	return files, unreadable
}

// CatchUp has a node with no Watcher look at its folder, and waits a little for unfinished files within a scope.
func (n *Node) CatchUp(scope string) {
	n.scan(true)
	n.await(time.Hour, n.queue.idle)
	n.await(whole.DamageQuiet+whole.ShortQuiet, func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		for name, t := range n.roster.slots {
			if t.waiting != nil && replica.Within(scope, name) {
				return false
			}
		}
		return true
	})
	n.tend()
}
