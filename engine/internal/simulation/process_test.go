package simulation

import (
	"errors"
	"slices"
	"testing/synctest"
	"time"

	"savescope/engine/internal/saves"
	"savescope/engine/internal/settings"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// process is one run of a node: the real Saves and the real Manager, joined as package engine joins them.
// The simulation's own loop stands in for the scanner's workers and timers, so every Apply is on one goroutine.
type process struct {
	n         *node
	index     *saves.Index
	saves     *saves.Saves
	manager   *replica.Manager
	transport transport

	refreshes []refresh
	read      file // What the present Apply has found in its slot.
}

// refresh is a saves.Refresh that a slot is to be given.
type refresh struct {
	slot  string
	at    time.Time
	timer bool // A later Recheck can replace it or call it off.
}

func newProcess(n *node) *process {
	p := &process{n: n}
	source := func() *settings.Settings { return n.settings }
	var err error
	p.index, err = saves.LoadIndex(source, n.store.visitRecords)
	n.s.must(err)
	p.saves = saves.New(p.index, saves.Options{
		Settings: source, History: n.store, Neighbours: noNeighbours{}, Plays: n.game, Clock: n, Epoch: n.s.Uint64(),
		Folder:     func() (saves.Folder, int) { return folder{n.files, n.faults, n}, n.store.meta.generation },
		FolderPath: func() string { return n.id },
		Warn: func(name string, err error) {
			n.s.t.Errorf("SAVESCOPE_SEED=%d: %s had to mend %s: %v", n.s.seed, n.id, name, err)
		},
	})
	store := syncStore{Namer: p.index, Damaged: p.index, Backlog: n.store, SetIndex: p.index.Sets(), p: p}
	p.manager = replica.NewManager(replica.Options{Settings: n.settings.Sync, Clock: n, Store: store})
	n.s.must(errors.Join(p.manager.Register(&p.transport), p.manager.Enable()))
	return p
}

// recover does what a node does as it opens, before any peer can write.
func (p *process) recover() {
	n := p.n
	for _, name := range slices.Sorted(slices.Values(p.index.Misfiltered())) {
		p.apply(name, saves.Refilter{})
	}
	p.adoptFolder(!p.hasAnySlot())
	for _, v := range p.index.Within("") {
		if v.Record.Intent != nil {
			p.apply(v.Name, saves.Refresh{})
		}
	}
	for _, v := range p.index.Within("") {
		if _, present := n.files.get(v.File); !present && v.Record.Disk.Present() {
			p.index.Hints().SetGoneAtStart(v.Name, true)
		}
		if v.NeededTemp() == "" && !n.faults.hasCrashed() {
			n.files.remove(tempName(v.File))
		}
	}
	p.index.Sets().LinkFound(n.files.entries())
	p.admit(true)
	p.scan()
}

// admit makes a slot of each new file that may be in a set, as a scan does before any of them is read.
func (p *process) admit(firstScan bool) {
	for _, name := range p.n.slots() {
		if p.index.Find(name) == nil && !slot.Globs(p.n.settings.Independent).Match(name) {
			_, err := p.index.Admit(name)
			p.n.s.must(err)
			p.index.Hints().SetChecked(name, !firstScan)
		}
	}
}

// hasAnySlot is true too of a node that has no slots yet.
func (p *process) hasAnySlot() bool {
	expected := false
	for _, v := range p.index.Within("") {
		if head := v.Record.State.Head; head.Exists() && !head.Deleted {
			if _, present := p.n.files.get(v.File); present {
				return true
			}
			expected = true
		}
	}
	return !expected
}

// adoptFolder begins a new generation if the folder is another one, or the caller knows that it has lost its ancestry.
func (p *process) adoptFolder(lostAncestry bool) {
	stored, identity := &p.n.store.meta, p.n.files.identity
	if lostAncestry || stored.identity != identity {
		stored.identity = identity
		stored.generation++
	}
}

func (p *process) scan() {
	p.adoptFolder(false)
	p.admit(false)
	for _, name := range p.index.Sets().Regrouped() {
		p.apply(name, saves.Regroup{Slot: name})
	}
	for _, name := range p.n.slots() {
		p.n.fileChanged(name)
	}
}

// apply is the node's saves.ApplyFunc. It checks all that the Apply has done.
func (p *process) apply(name string, in saves.Input) saves.Result {
	n := p.n
	if n.faults.hasCrashed() {
		return saves.Result{Err: errCrashed}
	}
	failures := n.faults.failures()
	p.read = file{}
	result := p.saves.Apply(name, in, p.handOn)
	n.s.scenario.applied(n, name, result, n.faults.failures() != failures)
	if result.Err != nil || n.faults.failures() != failures {
		n.s.logf("  %s %s: %d faults, error: %v", n.id, name, n.faults.failures()-failures, result.Err)
	}
	return result
}

func (p *process) handOn(result saves.Result) {
	if p.n.faults.hasCrashed() {
		return
	}
	for _, r := range result.Rechecks {
		p.recheck(r)
	}
	for _, step := range result.Offers {
		p.manager.Offer(step)
	}
	for _, name := range result.Ready {
		p.manager.Ready(name)
	}
	// The Manager's encoders read history, which the rest of this Apply may change. Letting them finish first keeps
	// the order of goroutines from choosing between a diff and a snapshot.
	synctest.Wait()
}

func (p *process) recheck(r saves.Recheck) {
	if r.After <= 0 && !r.Cancel {
		p.refreshIn(r.Slot, 0)
		return
	}
	p.refreshes = slices.DeleteFunc(p.refreshes, func(old refresh) bool { return old.timer && old.slot == r.Slot })
	if !r.Cancel {
		p.refreshes = append(p.refreshes, refresh{slot: r.Slot, at: time.Now().Add(r.After), timer: true})
	}
}

func (p *process) refreshIn(name string, wait time.Duration) {
	p.refreshes = append(p.refreshes, refresh{slot: name, at: time.Now().Add(wait)})
}

// refreshOne carries out a refresh whose time has come, and reports whether there was one.
func (p *process) refreshOne() bool {
	i := slices.IndexFunc(p.refreshes, func(r refresh) bool { return !r.at.After(time.Now()) })
	if i < 0 {
		return false
	}
	name := p.refreshes[i].slot
	p.refreshes = slices.Delete(p.refreshes, i, i+1)
	p.apply(name, saves.Refresh{})
	return true
}

// busy reports whether the node still has something to do by itself.
func (p *process) busy() bool {
	pending := func(name string) bool { return p.manager.Progress(name).Pending() }
	return len(p.refreshes) > 0 || slices.ContainsFunc(p.manager.Reconciler().Slots(), pending)
}

// syncStore is a process as its Manager sees it.
type syncStore struct {
	replica.Namer
	replica.Damaged
	replica.Backlog
	saves.SetIndex
	p *process
}

// The Manager finds these by type assertion, so nothing else would notice that one is missing.
var _ interface {
	replica.Collector
	replica.Obstructed
	replica.SetStore
} = syncStore{}

func (s syncStore) Reconciler() *replica.Reconciler { return s.p.saves.Reconciler() }

func (s syncStore) DirOf(peer replica.Peer) (string, error) { return peer.ID, nil }

func (s syncStore) Apply(in replica.Input) (replica.Step, error) {
	result := s.p.apply(in.Slot, saves.Remote{Input: in})
	return result.Step, result.Err
}

func (s syncStore) ApplySet(in replica.SetInput) (replica.SetAnswer, error) {
	result := s.p.apply(in.Slot, saves.RemoteSet{Input: in})
	return result.SetAnswer, result.Err
}

// SaveOf follows the engine's own.
func (s syncStore) SaveOf(name string, number int) (order int64, together bool, err error) {
	e, err := s.p.n.store.Entry(name, number)
	if e.Save > 0 {
		return e.Save, true, err
	}
	return e.Time, false, err
}

func (s syncStore) Obstacle(name string, v replica.Version) error {
	return s.p.apply(name, saves.Probe{Version: v}).Err
}

// noNeighbours is the saves.Neighbours of a game that writes nothing but its saves.
type noNeighbours struct{}

func (noNeighbours) Companions(string) []slot.Entry { return nil }
func (noNeighbours) IsLog(string) bool              { return false }
func (noNeighbours) WhyLeftOut(string) string       { return "" }
