package engine

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"time"

	"savescope/engine/api"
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
	s := n.setup.Load()
	n.mu.Lock()
	err := n.roster.excluded(name, s)
	t, folder := n.roster.find(name), n.folder
	_, skipped := n.roster.skipped[name]
	n.mu.Unlock()
	if err == nil && t != nil {
		n.queue.add(t.name, true)
		if n.roster.spellings.of(t.name) != name && !skipped { // only a scan can tell a rename from a second file
			n.requestScan()
		}
		return
	}
	if folder == nil || slot.IsTemp(name) {
		return
	}
	entry, statErr := folder.Stat(name)
	isFile := statErr == nil && !entry.Dir
	if errors.Is(err, errIgnored) {
		if n.roster.leftOut.update(name, s.filter.Why(name, false), isFile) {
			n.journal.touch()
		}
		return
	}
	if isFile && s.filter.MayBeLog(name) && n.roster.leftOut.isStillLog(entry, true) {
		return
	}
	n.roster.leftOut.update(path.Dir(name)+"/", whyEmpty, false)
	n.change(func() {
		if t := n.roster.find(n.roster.owner(name)); t != nil && t.waiting != nil {
			n.queue.add(t.name, true) // a transaction ends with a change to its journal alone
		}
		n.roster.forget(name)
		if isFile {
			n.sort(entry, true, false)
		}
	})
}

// forget takes a name out of the companions and the logs.
func (r *roster) forget(name string) {
	r.leftOut.removeLog(name)
	owner := slot.Fold(r.owner(name))
	r.companions[owner] = slices.DeleteFunc(r.companions[owner], func(e slot.Entry) bool { return e.Name == name })
	if len(r.companions[owner]) == 0 {
		delete(r.companions, owner)
	}
}

// sort files a name that is in the folder as a slot, a companion or neither. It needs n.mu held.
func (n *Node) sort(entry slot.Entry, urgent, first bool) {
	s, r := n.setup.Load(), &n.roster
	err := r.excluded(entry.Name, s)
	t := r.find(entry.Name)
	switch {
	case err != nil:
	case t != nil && entry.Name != cmp.Or(t.seenAs, r.spellings.of(t.name)):
		if t.twin == "" {
			t.twin = entry.Name
			n.queue.add(t.name, false)
		}
		err = collision(cmp.Or(t.seenAs, r.spellings.of(t.name)))
	case t == nil && entry.Unfollowed != "":
		err = errors.New(entry.Unfollowed)
	case t == nil && entry.Special:
		err = slot.ErrSpecial
	case t == nil && s.filter.MayBeLog(entry.Name) && r.leftOut.isStillLog(entry, false):
		return
	default:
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
		owner := slot.Fold(r.owner(entry.Name))
		r.companions[owner] = append(r.companions[owner], entry)
	case !errors.Is(err, errIgnored):
		n.skip(entry.Name, err.Error())
		return
	}
	delete(r.skipped, entry.Name)
}

// skip needs n.mu held.
func (n *Node) skip(name, why string) {
	if old, known := n.roster.skipped[name]; old != why && (known || len(n.roster.skipped) < maxSkipped) {
		n.roster.skipped[name] = why
		n.emit(api.Event{Kind: api.KindSkipped, Slot: name, Message: why})
	}
}

// outdated reports whether a slot's file needs reading. It needs n.mu held.
func (n *Node) outdated(t *tracked, now slot.Stamp, s *setup) bool {
	r := t.record
	return now != r.Disk.Stamp || !r.Disk.Present() || t.readProblem != "" || !s.stands(t.name, r) ||
		!t.settled && r.Disk.Damage != "" || // an earlier release may have held it in error
		t.seenAs != "" || t.twin != r.Twin || !s.Bak && !r.Backup.Hash.IsZero() ||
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
	found := walk(folder, n.setup.Load().filter)

	n.mu.Lock()
	before, skipped := n.roster.companions, len(n.roster.skipped)
	n.roster.companions = map[string][]slot.Entry{}
	n.roster.noteRenames(found)
	var slots []slot.Entry
	for _, entry := range found.files {
		n.sort(entry, false, first)
		if t := n.roster.find(entry.Name); t != nil && t.offered && t.readProblem == "" && t.twin != entry.Name {
			slots = append(slots, entry)
		}
	}
	for dir, problem := range found.problems {
		n.skip(dir, problem)
	}
	maps.DeleteFunc(n.roster.skipped, func(name, _ string) bool { return !found.isFile[name] && found.problems[name] == "" })
	news := skipped != len(n.roster.skipped) || !maps.EqualFunc(before, n.roster.companions, slices.Equal)
	n.queueAbsent(found, first)
	n.mu.Unlock()

	if changed := n.roster.leftOut.replace(found.ignored, found.isFile); changed || news {
		n.journal.touch()
	}
	n.refilter()
	if first && !n.brief() { // without the claim, the files may be a running node's
		n.discardLitter(folder, found.files)
	}
	for _, name := range n.sweep.next(slots, time.Now()) {
		n.queue.add(keeper{n: n}.Slot(name), false)
	}
}

// noteRenames finds the slots whose files are there only under another spelling.
func (r *roster) noteRenames(found listing) {
	for _, t := range r.slots {
		t.seenAs = ""
		if !found.isFile[t.twin] {
			t.twin = ""
		}
	}
	for _, entry := range found.files {
		t := r.find(entry.Name)
		if t != nil && t.seenAs == "" && !entry.Special && !found.isFile[r.spellings.of(t.name)] {
			t.seenAs = entry.Name
		}
	}
}

// queueAbsent queues the slots whose files a scan did not find, if that may be news. It needs n.mu held.
func (n *Node) queueAbsent(found listing, first bool) {
	s := n.setup.Load()
	isDir := func(name string) bool { return found.isDir[name] }
	for name, t := range n.roster.slots {
		file, r := n.roster.spellings.of(name), t.record
		if found.isFile[file] || t.seenAs != "" {
			continue
		}
		moreGone := s.deletedHere(r, n.meta.Generation) && foldersGone(file, isDir) > r.State.Head.FoldersGone
		unwantedBackup := !s.Bak && !r.Backup.Hash.IsZero()
		if t.offered && (r.Disk.Present() || t.readProblem != "" || r.Last == 0 || moreGone || unwantedBackup) {
			n.queue.add(name, false)
		}
		if first && r.Disk.Present() {
			midSave := companionsSay(r, n.roster.companionsOf(name)).next != ""
			t.goneAtStart.Store(!midSave)
		}
	}
}

// CatchUp has a node with no Watcher look at its folder, and waits a little for unfinished files within a scope.
func (n *Node) CatchUp(scope string) {
	n.scan(true)
	n.await(time.Hour, n.queue.idle)
	n.await(whole.DamageQuiet+whole.ShortQuiet, func() bool {
		n.mu.Lock()
		defer n.mu.Unlock()
		for name, t := range n.roster.slots {
			if t.waiting != nil && replica.Within(scope, n.roster.spellings.of(name)) {
				return false
			}
		}
		return true
	})
	n.tend()
}
