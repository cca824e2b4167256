package history

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"savescope/engine/durable"
	"savescope/engine/envelope"
)

// Saves is what a rebuild may ask about the game's folder.
type Saves interface {
	// Names returns the name of every slot that the folder has, or may have had.
	Names() []string
	// Find returns a content if a slot's file or its .bak holds that.
	Find(file string, hash envelope.Hash) ([]byte, bool)
}

type noSaves struct{}

func (noSaves) Names() []string                           { return nil }
func (noSaves) Find(string, envelope.Hash) ([]byte, bool) { return nil, false }

// Report says what a repair did, together with any rebuilds by Open since the last one.
type Report struct {
	Repaired bool     `json:"repaired" cbor:"-"`          // otherwise there was nothing to do
	Causes   []string `json:"causes"   cbor:"1,keyasint"` // what was wrong with the index
	Kept     []string `json:"kept"     cbor:"2,keyasint"` // where the damaged indexes are now
	Merged   []string `json:"merged"   cbor:"3,keyasint"` // other indexes that were found beside it

	Versions int `json:"versions" cbor:"-"` // in history now
	Labelled int `json:"labelled" cbor:"-"`
	Guessed  int `json:"guessed"  cbor:"-"` // those of which only the bytes were left

	Lost       []Loss   `json:"lost"       cbor:"4,keyasint"`
	Unnamed    int      `json:"unnamed"    cbor:"5,keyasint"` // more that are lost, of which only the count is known
	Uncounted  bool     `json:"uncounted"  cbor:"6,keyasint"` // more still may be lost, with no trace
	Unrelated  int      `json:"unrelated"  cbor:"7,keyasint"` // how many slots have lost their sync state
	Renumbered []string `json:"renumbered" cbor:"8,keyasint"` // the slots in which some versions have new numbers
	Left       int      `json:"left"       cbor:"-"`          // files in blobs/ that no version uses; they stay
}

// Loss is a version that cannot be brought back.
type Loss struct {
	Slot    string        `json:"slot"            cbor:"1,keyasint"`
	Version int           `json:"version"         cbor:"2,keyasint"`
	SHA256  envelope.Hash `json:"sha256,omitzero" cbor:"3,keyasint,omitzero"`
	Label   string        `json:"label,omitempty" cbor:"4,keyasint,omitempty"`
}

// Repair makes a sound index of every version that can be read: from history.db, from other indexes beside it, and
// from the files. It deletes none of those, and changes nothing in a history that is sound. The history must be closed.
func Repair(dir string, timeout time.Duration, saves Saves) (report Report, err error) {
	lock, err := acquire(dir, timeout)
	if err != nil {
		return report, err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	r := rebuild{dir: dir, saves: saves, thorough: true}
	s, err := openStore(dir)
	if damage, found := errors.AsType[*IndexError](err); found {
		r.cause, err = damage.Cause, nil
	} else if err == nil {
		err = s.index.close()
	}
	if err == nil {
		report, err = r.run()
	}
	if err != nil {
		return report, fmt.Errorf("repair %s: %w", filepath.Join(dir, indexFile), err)
	}
	return report, nil
}

// Unmerged returns what Repair would examine even if no version is damaged. indexes are the other index files that
// Repair has not read yet. files counts the files in blobs/ that the index does not refer to, beyond those that the
// last Repair left.
func (s *Store) Unmerged() (indexes []string, files int, err error) {
	others, err := otherIndexes(s.index.dir)
	if err != nil {
		return nil, 0, err
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if s.index.identity.Merged[name] != others[name] {
			indexes = append(indexes, filepath.Join(s.index.dir, name))
		}
	}
	s.unindexed.Lock()
	defer s.unindexed.Unlock()
	named, err := s.Contents.namedFiles()
	if err != nil {
		return nil, 0, err
	}
	names, loose, err := listFiles(s.files.path)
	for _, name := range names {
		if !named[name.String()] && !loose[name.String()] {
			files++
		}
	}
	return indexes, max(0, files-s.index.identity.Left), err
}

// rebuild replaces an index. The history's lock must be held while it runs.
type rebuild struct {
	dir   string
	saves Saves
	cause string // why the index cannot be opened, or ""
	// thorough checks every version against its hash, and ends the damage's report. Open does neither: a game may be
	// waiting for it.
	thorough bool

	inventory *inventory
	plans     []*slotPlan
}

func (r *rebuild) run() (_ Report, err error) {
	if r.cause == "" {
		// Indexes that are merged hold versions that have been pruned since, which is no reason for a repair.
		if err := r.plan(false); err != nil {
			return Report{}, err
		}
		needed := r.needed()
		if err := r.inventory.close(); err != nil || !needed {
			return r.count(Report{}), err
		}
	}
	if err := r.plan(true); err != nil {
		return Report{}, err
	}
	defer func() { err = errors.Join(err, r.inventory.close()) }()
	return r.write()
}

func (r *rebuild) plan(withMerged bool) (err error) {
	r.inventory, err = readInventory(r.dir, withMerged)
	if err != nil {
		return err
	}
	names := slices.AppendSeq(slices.Clone(r.saves.Names()), maps.Keys(r.inventory.slots))
	r.inventory.addUnreachedContents(names)
	r.inventory.addOldFiles(names)
	r.plans = nil
	for _, name := range slices.Sorted(maps.Keys(r.inventory.slots)) {
		chosen := map[envelope.Hash]*candidate{}
		p := planSlot(&chainFinder{
			inventory: r.inventory, slot: name, saves: r.saves, thorough: r.thorough, chosen: chosen,
		})
		p.last = cached{}
		r.plans = append(r.plans, p)
	}
	return nil
}

func (r *rebuild) needed() bool {
	main := r.inventory.main
	if main.fault != "" || main.head.identity.Unrepaired != nil || len(r.inventory.sources) > 1 {
		return true
	}
	return slices.ContainsFunc(r.plans, func(p *slotPlan) bool { return p.changed && !p.empty() })
}

// empty reports whether nothing is known of the slot but its name.
func (p *slotPlan) empty() bool { return len(p.found.entries)+len(p.versions) == 0 && !p.found.live }

func (r *rebuild) write() (Report, error) {
	s := r.inventory
	seen, err := readLastWrite(r.dir)
	if err != nil {
		return Report{}, err
	}
	report, keep := r.report()
	id := identity{ID: newID(), Replaces: seen.ID, Merged: map[string]stamp{}}
	for _, src := range s.sources {
		if !src.main {
			id.Merged[src.name] = src.stamp
		} else if keep != "" {
			id.Merged[filepath.Base(keep)] = src.stamp
		}
	}
	report = r.count(report)
	if r.thorough {
		id.Left = report.Left
	} else {
		id.Unrepaired = &report
	}
	if err := unmarkAll(filepath.Join(r.dir, blobsDir)); err != nil {
		return Report{}, err
	}
	plans := slices.DeleteFunc(slices.Clone(r.plans), func(p *slotPlan) bool {
		return p.unrelated && p.record.Last == 0
	})
	b, err := writeIndex(s, plans, id)
	if err != nil {
		return Report{}, err
	}
	if err := s.close(); err != nil { // Windows renames no file that is open
		return Report{}, err
	}
	report.Repaired = true
	return report, b.swapIn(keep)
}

// unmarkAll removes the loose marks and keeps every file. Only the index that is being replaced could tell whether a
// loose file had been pruned.
func unmarkAll(dir string) error {
	_, loose, err := listFiles(dir)
	for name := range loose {
		err = errors.Join(err, remove(filepath.Join(dir, name+looseSuffix)))
	}
	if err != nil || len(loose) == 0 {
		return err
	}
	return durable.SyncDir(dir)
}

// report also returns where to keep history.db, or "" if the new one has all that it has.
func (r *rebuild) report() (report Report, keep string) {
	main, cause := r.inventory.main, r.cause
	if main != nil && main.head.identity.Unrepaired != nil {
		report = *main.head.identity.Unrepaired
	}
	if main != nil {
		cause = cmp.Or(cause, main.fault)
	}
	gained := r.addLosses(&report)
	lostMore := slices.ContainsFunc(r.plans, func(p *slotPlan) bool { return len(p.losses) > 0 })
	if main != nil && (cause != "" || lostMore) {
		keep = keptPath(r.dir)
		report.Kept = append(report.Kept, keep)
	}
	if cause != "" {
		report.Causes = append(report.Causes, cause)
		report.Uncounted = report.Uncounted || !r.inventory.counts()
	} else {
		report.Unnamed = max(0, report.Unnamed-gained)
	}
	for _, src := range r.inventory.sources {
		if !src.main && !src.merged {
			report.Merged = append(report.Merged, filepath.Join(r.dir, src.name))
		}
	}
	return report, keep
}

// counts reports whether history.db reliably says how many versions each slot had.
func (s *inventory) counts() bool { return s.current && !s.main.holes.touch(usageBucket, nil, nil) }

// addLosses returns how many versions are planned that main does not have.
func (r *rebuild) addLosses(report *Report) (gained int) {
	plans, unrelated := map[string]*slotPlan{}, 0
	for _, p := range r.plans {
		plans[p.slot] = p
		report.Lost = append(report.Lost, p.losses...)
		report.Unnamed += max(0, p.found.versions-len(p.versions)-len(p.losses))
		if p.renumbered && !slices.Contains(report.Renumbered, p.slot) {
			report.Renumbered = append(report.Renumbered, p.slot)
		}
		if p.unrelated && !p.empty() {
			unrelated++
		}
		before := gained
		for _, v := range p.versions {
			if v.numberInMain() == 0 {
				gained++
			}
		}
		// A pruned version that has come back from a free page would hide a lost one from the count.
		everPruned := p.found.versions < p.record.Last
		report.Uncounted = report.Uncounted || r.cause != "" && gained > before && everPruned
	}
	report.Unrelated = max(report.Unrelated, unrelated)
	listed := map[Loss]bool{}
	report.Lost = slices.DeleteFunc(report.Lost, func(l Loss) bool {
		p := plans[l.Slot]
		goes := listed[l] || p != nil && !l.SHA256.IsZero() && len(p.byHash[l.SHA256]) > 0
		listed[l] = true
		return goes
	})
	return gained
}

// count adds what the planned index holds.
func (r *rebuild) count(report Report) Report {
	used := map[envelope.Hash]bool{}
	for _, p := range r.plans {
		for _, hash := range p.order {
			used[p.chosen[hash].File] = true
		}
		for _, v := range p.versions {
			report.Versions++
			if v.Marks.Label != "" {
				report.Labelled++
			}
			if v.guessed() {
				report.Guessed++
			}
		}
	}
	for _, name := range r.inventory.files {
		if !used[name] {
			report.Left++
		}
	}
	return report
}
