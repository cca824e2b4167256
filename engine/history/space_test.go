package history

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"savescope/engine/durable"
	"savescope/engine/internal/testkit"
)

func TestWhatIsShortWhereTheIndexDoubles(t *testing.T) {
	const mib, budget = 1 << 20, 1 << 30
	for name, c := range map[string]struct {
		length, used, files int64
		want                Shortage
	}{
		"there is room to double":             {256, 250, 500, NoShortage},
		"files leave no room to double":       {256, 200, 600, InIndex},
		"it need not double yet":              {256, 190, 600, NoShortage},
		"doubling would leave files nothing":  {512, 400, 0, InIndex},
		"files do not fit beside a free half": {512, 10, 600, InFiles},
		"shrinking will be enough":            {2048, 300, 400, NoShortage},
		"it is too full to shrink enough":     {2048, 900, 0, InIndex},
	} {
		if got := (layout{c.length * mib, c.used * mib, c.files * mib}).shortage(budget); got != c.want {
			t.Errorf("%s: the shortage is %d, want %d", name, got, c.want)
		}
	}
}

func TestFiguresOfAnEarlierReleaseAreCountedAfresh(t *testing.T) {
	p := newPastSlot(t, largeSave(0), largeSave(1))
	want := p.s.Counter.Total()
	testkit.Must(t, p.s.index.update(func(tx *bbolt.Tx) error {
		return put(tx, usageBucket, []byte("a"), Usage{Bytes: want.Bytes, Versions: want.Versions})
	}))
	p.s = reopen(t, p.s)
	if got := p.s.Counter.Total(); got != want {
		t.Errorf("the total is %+v, want %+v", got, want)
	}
	p.save(largeSave(2), false)
	p.s = reopen(t, p.s)
	p.tidy()
}

// mostlyFree returns a slot with the versions 1 and 41, whose index has the free pages of those between.
func mostlyFree(t *testing.T) *pastSlot {
	p := newPastSlot(t, largeSave(0))
	var between []int
	for number := 2; number <= 41; number++ {
		p.save(testkit.Noise(uint64(number), maxInline/2), false)
		between = append(between, number)
	}
	_, err := p.s.PruneOnly("a", between, func() (Record, int, func()) { return p.record, 0, func() {} })
	testkit.Must(t, err)
	return p
}

// shrunk shrinks a Store as OpenWith does, under the same lock.
func shrunk(t *testing.T, old *Store) *Store {
	s, err := shrink(old)
	testkit.Must(t, err)
	s.lock = old.lock
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	return s
}

func (p *pastSlot) isSound(want ...int) {
	p.t.Helper()
	if got := p.check(); !slices.Equal(got, want) || p.s.Damage() != nil {
		p.t.Errorf("the versions are %v, want %v; the damage is %v", got, want, p.s.Damage())
	}
	p.tidy()
}

func TestShrinkingKeepsEveryVersionEvenAfterACrash(t *testing.T) {
	p := mostlyFree(t)
	before, lastWrite := p.s.index.length.Load(), filepath.Join(p.s.index.dir, lastWriteFile)
	noted := testkit.Read(t, lastWrite)
	p.s = shrunk(t, p.s)
	if after := p.s.index.length.Load(); after > before/4 || p.s.NotShrunk() != nil {
		t.Errorf("the index went from %d bytes to %d (%v)", before, after, p.s.NotShrunk())
	}
	p.isSound(1, 41)

	testkit.Must(t, p.s.Close())
	testkit.Must(t, os.WriteFile(lastWrite, noted, 0o600)) // as a crash just after the rename leaves it
	p.s = open(t, p.s.index.dir)
	p.save(largeSave(1), false)
	p.isSound(1, 41, 42)
}

func TestAnIndexThatCannotBeReplacedStaysInUse(t *testing.T) {
	if runtime.GOOS != "windows" {
		t.Skip("only Windows refuses to replace a file that is open")
	}
	p := mostlyFree(t)
	path := filepath.Join(p.s.index.dir, indexFile)
	reader, err := os.Open(path)
	testkit.Must(t, err)
	p.s = shrunk(t, p.s)
	testkit.Must(t, reader.Close())
	if _, err := os.Stat(path + durable.TempSuffix); err == nil || p.s.NotShrunk() == nil {
		t.Errorf("the copy is still there (%v), or the failure is not told (%v)", err, p.s.NotShrunk())
	}
	p.isSound(1, 41)
}

func TestARebuildWaitsForAReaderOfTheDamagedIndex(t *testing.T) {
	p := newPastSlot(t, largeSave(0))
	path := filepath.Join(p.s.index.dir, indexFile)
	testkit.Must(t, p.s.Close())
	testkit.Must(t, os.WriteFile(path, []byte("no index"), 0o600))
	reader, err := os.Open(path)
	testkit.Must(t, err)
	closed := make(chan error)
	time.AfterFunc(500*time.Millisecond, func() { closed <- reader.Close() }) // The fault is a reader that is slow.
	comesBack(t, open(t, p.s.index.dir), "a", largeSave(0))
	testkit.Must(t, <-closed)
}
