package history

import (
	"bytes"
	"os"
	"slices"
	"sync"
	"testing"

	"go.etcd.io/bbolt"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/replica"
)

// pastSlot is slot "a" with its one writer.
type pastSlot struct {
	sync.Mutex
	t      *testing.T
	s      *Store
	record Record
	saved  sync.Map // number: []byte
}

func newPastSlot(t *testing.T, contents ...[]byte) *pastSlot {
	p := &pastSlot{t: t, s: open(t, t.TempDir())}
	for _, data := range contents {
		p.save(data, false)
	}
	return p
}

func (p *pastSlot) save(data []byte, written bool) {
	p.Lock()
	defer p.Unlock()
	v, like := replica.Version{Hash: envelope.Sum(data)}, p.record.Disk.Hash
	p.record.Last++
	p.record.Disk = Disk{Number: p.record.Last, Hash: v.Hash}
	p.saved.Store(p.record.Last, data)
	testkit.Must(p.t, p.s.Commit(Change{
		"a", p.record, []Entry{{Number: p.record.Last, Version: v, Written: written}},
		[]Content{{Hash: v.Hash, Data: data, Like: like}},
	}))
}

func (p *pastSlot) prune(fresh int) int {
	removed, err := p.s.Prune("a", func() (Record, int, func()) { p.Lock(); return p.record, fresh, p.Unlock })
	if err != nil {
		p.t.Error(err)
	}
	return removed
}

// check returns the numbers that are listed, once it has seen each come back from the stored bytes.
func (p *pastSlot) check() (numbers []int) {
	entries, err := p.s.Entries("a")
	if err != nil {
		p.t.Error(err)
	}
	for _, e := range entries {
		got, err := p.s.Contents.Reader("a").Load(e.Version.Hash)
		want, _ := p.saved.Load(e.Number)
		if _, gone := p.s.Entry("a", e.Number); gone == nil && (err != nil || !bytes.Equal(got, want.([]byte))) {
			p.t.Errorf("@%d does not come back: %v", e.Number, err)
		}
		numbers = append(numbers, e.Number)
	}
	return numbers
}

func (p *pastSlot) tidy() {
	p.t.Helper()
	named, err := p.s.Contents.namedFiles()
	if files := blobsOf(p.t, p.s.index.dir); err != nil || len(files) != len(named) {
		p.t.Errorf("there are %d files, and %d are named (%v)", len(files), len(named), err)
	}
	if u, err := p.s.Counter.Recount("a"); err != nil || u != p.s.Counter.Usage("a") {
		p.t.Errorf("the usage is %+v, and a recount %+v (%v)", p.s.Counter.Usage("a"), u, err)
	}
}

func largeSave(step int) []byte {
	return slices.Concat(testkit.Noise(uint64(step/20), maxInline+1000), testkit.Noise(uint64(step), 100))
}

func TestPruningRacesWithSavesAndReaders(t *testing.T) {
	p, done := newPastSlot(t, largeSave(0)), make(chan struct{})
	var wg sync.WaitGroup
	for _, work := range []func(){func() { p.prune(0) }, func() { p.check() }} {
		wg.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					work()
				}
			}
		})
	}
	for step := range 150 {
		p.save(largeSave(step-step%3*(step%7)+21), false) // some content comes again
	}
	close(done)
	wg.Wait()
	p.check()
	p.tidy()
}

func TestALabelDuringPruningIsHeeded(t *testing.T) {
	p, holds := newPastSlot(t, largeSave(0), largeSave(1), largeSave(2), largeSave(3)), 0
	_, err := p.s.Prune("a", func() (Record, int, func()) {
		holds++
		if holds == 2 { // by now @2 has been made a keyframe, in a file
			e, err := p.s.Entry("a", 1)
			testkit.Must(t, err)
			e.Marks.Label = "keep"
			testkit.Must(t, p.s.Commit(Change{Slot: "a", Record: p.record, Entries: []Entry{e}}))
		}
		return p.record, 0, func() {}
	})
	if got := p.check(); err != nil || !slices.Equal(got, []int{1, 3, 4}) {
		t.Errorf("%v stay (%v)", got, err)
	}
	p.tidy()
}

func TestPruningThatIsCutShortLosesNothing(t *testing.T) {
	p, holds, dir := newPastSlot(t, largeSave(0), largeSave(1), largeSave(2)), 0, t.TempDir()
	_, err := p.s.Prune("a", func() (Record, int, func()) {
		holds++
		if holds == 2 {
			testkit.Must(t, os.CopyFS(dir, os.DirFS(p.s.files.path+"/..")))
		}
		return p.record, 0, func() {}
	})
	testkit.Must(t, err)
	p.s = open(t, dir)
	if orphans, _, err := listLoose(p.s.files.path); err != nil || len(orphans) != 1 {
		t.Fatalf("the orphans are %v (%v)", orphans, err)
	}
	testkit.Must(t, p.s.RemoveOrphans())
	if got := p.check(); len(got) != 3 {
		t.Errorf("%v stay", got)
	}
	p.tidy()
}

func TestPruningKeepsWhatAReviewWillNeed(t *testing.T) {
	for _, c := range []struct {
		written, fresh int
		want           []int
	}{{0, 0, []int{6}}, {6, 0, []int{5, 6}}, {5, 0, []int{6}}, {0, 5, []int{4, 5, 6}}, {4, 5, []int{3, 4, 5, 6}}} {
		p := newPastSlot(t)
		for number := 1; number <= 6; number++ {
			p.save(testkit.Save(20, number), number == c.written)
		}
		for p.prune(c.fresh) > 0 {
			p.check()
		}
		if got := p.check(); !slices.Equal(got, c.want) {
			t.Errorf("%+v: %v stay", c, got)
		}
	}
}

func TestPruningKeepsASaveOnItsWayToATester(t *testing.T) {
	p := newPastSlot(t, []byte("one"), []byte("two"))
	keep(t, p.s, "a", []byte("sent"))
	p.record.State.Outgoing.Hash = envelope.Sum([]byte("sent"))
	p.prune(0)
	comesBack(t, reopen(t, p.s), "a", []byte("sent"))
}

func TestPruningKeepsContentThatOutlivedItsDamagedAncestor(t *testing.T) {
	with := func(seed uint64) []byte { return slices.Concat(testkit.Noise(0, 5000), testkit.Noise(seed, 200)) }
	p := newPastSlot(t, with(1), with(2), with(3), with(4))
	spoilt := stored(t, p.s, "a", with(2))
	spoilt.Bytes[len(spoilt.Bytes)-50] ^= 1
	_, err := p.s.committer.edit("a", func(e *edit) error {
		label := func(number int) error {
			return e.putEntry(Entry{
				Number: number, Version: replica.Version{Hash: envelope.Sum(with(uint64(number)))},
				Marks: Marks{Label: "x"},
			})
		}
		testkit.Must(t, label(1))
		testkit.Must(t, label(2))
		return e.putBlob(envelope.Sum(with(2)), spoilt)
	})
	testkit.Must(t, err)
	p.s = reopen(t, p.s)
	if p.prune(0) != 1 {
		t.Fatal("@3 stays")
	}
	comesBack(t, reopen(t, p.s), "a", with(4))
}

func TestAPatchIsNotBuiltOnADamagedBase(t *testing.T) {
	p := newPastSlot(t, largeSave(0))
	testkit.Must(t, os.Remove(p.s.files.pathOf(stored(t, p.s, "a", largeSave(0)).File)))
	s := reopen(t, p.s)
	patch := replica.Patch{Base: envelope.Sum(largeSave(0)), Encoding: delta.CopyInsert{}.Name()}
	patch.Bytes, _ = delta.CopyInsert{}.Diff(largeSave(0), largeSave(1))
	testkit.Must(t, s.Commit(Change{
		Slot: "a", Contents: []Content{{Hash: envelope.Sum(largeSave(1)), Data: largeSave(1), Patch: patch}},
	}))
	comesBack(t, reopen(t, s), "a", largeSave(1))
}

func TestDamagedFiguresAreCountedAfresh(t *testing.T) {
	p := newPastSlot(t, largeSave(0), largeSave(1))
	want := p.s.Counter.Total()
	testkit.Must(t, p.s.index.update(func(tx *bbolt.Tx) error {
		return tx.Bucket(usageBucket).Put([]byte("a"), []byte{0xff})
	}))
	if got := reopen(t, p.s).Counter.Total(); got != want {
		t.Errorf("the total is %+v, want %+v", got, want)
	}
}

func TestAncestor(t *testing.T) {
	at := func(a, b uint64) (v replica.Version) {
		v.Vector = slices.DeleteFunc(envelope.Vector{{ID: 1, Count: a}, {ID: 2, Count: b}},
			func(c envelope.Counter) bool { return c.Count == 0 })
		return v
	}
	entry := func(number int, role Role, a, b uint64) Entry {
		return Entry{Number: number, Role: role, Version: at(a, b)}
	}
	deleted := entry(2, InSlot, 2, 0)
	deleted.Version.Deleted = true
	earlier := []Entry{entry(1, InSlot, 1, 0), entry(2, InSlot, 2, 0), entry(3, NotInSlot, 1, 1)}
	// This vector no longer lists the first run.
	muchLater := replica.Version{Vector: at(2, 0).Vector.Bump(envelope.RunsKept << 16)}
	for name, c := range map[string]struct {
		entries     []Entry
		head, rival replica.Version
		want        int
	}{
		"plain":                    {[]Entry{earlier[0], earlier[1], entry(9, InSlot, 5, 0)}, at(5, 0), at(2, 1), 2},
		"pruned":                   {[]Entry{earlier[0], entry(3, InSlot, 3, 0)}, at(3, 0), at(2, 1), 0},
		"a delete":                 {[]Entry{earlier[0], deleted, entry(3, InSlot, 3, 0)}, at(3, 0), at(2, 1), 0},
		"many runs ago":            {earlier[:2], muchLater, at(2, 1), 2},
		"none shared":              {earlier[:1], at(1, 0), at(0, 1), 0},
		"equal at first pairing":   {[]Entry{earlier[0], entry(2, InSlot, 2, 1)}, at(2, 1), at(1, 2), 1},
		"after ours was kept":      {append(earlier[:3:3], entry(4, InSlot, 4, 1)), at(4, 1), at(3, 2), 2},
		"kept, and they played on": {earlier, at(3, 1), at(1, 2), 3},
		"each side kept its own":   {earlier, at(3, 1), at(2, 2), 0},
	} {
		if e, ok := Ancestor(c.entries, c.head, c.rival); e.Number != c.want || ok != (c.want > 0) {
			t.Errorf("%s: the ancestor is @%d (%v), want @%d", name, e.Number, ok, c.want)
		}
	}
}
