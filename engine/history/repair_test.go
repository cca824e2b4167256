package history

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

// has requires the versions that can be read from a damaged index, and returns how many of the others are missing.
func (f *fixture) has(t *testing.T, s *Store, index []byte) (missing int) {
	t.Helper()
	for _, v := range f.versions {
		entries := entriesOf(t, s, v.slot)
		at := slices.IndexFunc(entries, func(e Entry) bool { return e.Version.Hash == v.entry.Version.Hash })
		switch {
		case at < 0 && v.readable(index):
			t.Fatalf("%s@%d is readable, and missing", v.slot, v.entry.Number)
		case at < 0:
			missing++
		case entries[at].Number != v.entry.Number || entries[at].Time != v.entry.Time:
			t.Fatalf("%s@%d comes back as %+v", v.slot, v.entry.Number, entries[at])
		case v.entry.Marks.Label != "" || bytes.Contains(index, v.entryBytes):
			if !reflect.DeepEqual(entries[at], v.entry) {
				t.Fatalf("%s@%d comes back as %+v, want %+v", v.slot, v.entry.Number, entries[at], v.entry)
			}
		}
	}
	return missing
}

// survives starts on a damaged index and repairs it, or only repairs it.
func (f *fixture) survives(t *testing.T, index []byte, starts bool) {
	dir, blobs := f.with(t, index), blobsOf(t, f.dir)
	reported := false
	if starts {
		peeked, _ := PeekSample(dir, func(string) bool { return true }, 9) // it may fail, but not crash
		s := open(t, dir)
		testkit.Must(t, s.RemoveOrphans())
		if reported = s.Damage() != nil; reported {
			advisesRepair(t, s.Damage())
		} else {
			f.has(t, s, f.index)
			if peeked.Slots != len(f.records) {
				t.Fatalf("no damage is reported, and a peek finds %d slots", peeked.Slots)
			}
		}
		testkit.Must(t, s.Close())
	}
	report, err := Repair(dir, 0, folderOf(slices.Collect(maps.Keys(f.records))))
	testkit.Must(t, err)
	if starts && report.Repaired != reported {
		t.Fatalf("damage was reported: %t; the repair says %+v", reported, report)
	}
	if report.Repaired && index != nil && !bytes.Equal(testkit.Read(t, report.Kept[0]), index) {
		t.Fatal("the damaged index is not kept as it was")
	}
	s := open(t, dir)
	isSound(t, s)
	missing := f.has(t, s, index)
	if told := len(report.Lost) + report.Unnamed; told < missing && !report.Uncounted || missing == 0 && told > 0 {
		t.Fatalf("%d versions are missing, and the repair says %+v", missing, report)
	}
	testkit.Must(t, s.Records(func(slot string, r Record) {
		if r.State.Head.Exists() && !reflect.DeepEqual(r, f.records[slot]) {
			t.Fatalf("%s has the sync state %+v, which is not its latest", slot, r)
		}
	}))
	keepsBlobs(t, dir, blobs)
}

func TestEachPageIsZeroedAndCutInTurn(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for page := range len(f.index) / f.pageSize {
		t.Run(fmt.Sprint(page), func(t *testing.T) {
			t.Parallel()
			f.survives(t, f.zeroed(page), true)
			f.survives(t, f.index[:page*f.pageSize+page%2*1000], page%3 > 0)
		})
	}
}

func TestContentWithNoPageAndNoEntryIsKnownByTheNameBeforeIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	isSmallDelta := func(v storedVersion) bool { return v.slot == "large.sav" && v.entry.Number == 3 }
	smallDelta := f.versions[slices.IndexFunc(f.versions, isSmallDelta)]
	for before, comesBack := range map[string]bool{"": true, "any bytes": true, "other/": false} {
		index := make([]byte, len(f.index))
		copy(index[5*f.pageSize+100:], append([]byte(before), smallDelta.chainBytes[0]...))
		dir := f.with(t, index)
		repair(t, dir)
		found := slices.ContainsFunc(entriesOf(t, open(t, dir), smallDelta.slot), func(e Entry) bool {
			return e.Number == 3 && e.Version.Hash == smallDelta.entry.Version.Hash
		})
		if found != comesBack {
			t.Errorf("with %q before its key, large.sav@3 comes back: %t", before, found)
		}
	}
}

// A copy that was made while the node wrote has pages that are sound in themselves, and in the wrong place.
func TestPagesThatLeadInCirclesOrHoldNoise(t *testing.T) {
	t.Parallel()
	f, branches := newFixture(t), 0
	for page := range len(f.index) / f.pageSize {
		index := bytes.Clone(f.index)
		n := node{data: index[page*f.pageSize:][:f.pageSize]}
		switch {
		case n.kind() == branchPage:
			branches++
			native.PutUint64(n.data[pageHeader+8:], uint64(page))
		case page%4 == 0 && native.Uint64(n.data) == uint64(page):
			copy(n.data[pageHeader:], testkit.Noise(uint64(page), f.pageSize))
		default:
			continue
		}
		dir := f.with(t, index)
		_, _ = PeekSample(dir, func(string) bool { return true }, 9) // it may fail, but not crash
		repair(t, dir)
		isSound(t, open(t, dir))
	}
	if branches == 0 {
		t.Fatal("the fixture has no branch")
	}
}

func TestAnIndexThatIsMovedAwayAndPutBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, name := range []string{indexFile, "old one"} {
		dir, blobs := f.with(t, nil), blobsOf(t, f.dir)
		p := newPlayer(t, dir)
		advisesRepair(t, p.s.Damage())
		f.has(t, p.s, nil)
		// The same contents come again and are pruned, with everything else that may be.
		for _, v := range f.versions {
			if v.slot == "large.sav" {
				p.save(v.slot, v.data)
			}
		}
		newest := testkit.Noise(9, 2*maxInline)
		p.save("large.sav", newest)
		p.save("small.sav", []byte("since"))
		for p.prune("large.sav") > 0 {
			testkit.Must(t, p.s.RemoveOrphans())
		}
		p.close()
		keepsBlobs(t, dir, blobs)

		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), f.index, 0o600))
		repair(t, dir)
		s := open(t, dir)
		isSound(t, s)
		f.has(t, s, f.index)
		comesBack(t, s, "large.sav", newest)
		if name != indexFile {
			entries := entriesOf(t, s, "small.sav")
			last := entries[len(entries)-1]
			record, err := get[Record](s.index, slotsBucket, []byte("small.sav"))
			testkit.Must(t, err)
			if last.Version.Hash != envelope.Sum([]byte("since")) || record.Disk.Number != last.Number {
				t.Fatalf("the newest is %+v, and the record says %+v", last, record)
			}
		}
		keepsBlobs(t, dir, blobs)
	}
}

func TestAnOlderCopyIsNoticedAndLosesItsSyncState(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	dir, newer := f.with(t, f.index), testkit.Noise(9, 2*maxInline)
	p := newPlayer(t, dir)
	p.save("large.sav", newer)
	p.close()
	blobs := blobsOf(t, dir)
	putIndex(t, dir, f.index)
	for range 2 {
		p = newPlayer(t, dir)
		advisesRepair(t, p.s.Damage())
		testkit.Must(t, p.s.RemoveOrphans())
		f.has(t, p.s, f.index)
		comesBack(t, p.s, "large.sav", newer)
		if r := p.records["small.sav"]; r.State.Head.Exists() || r.Last != f.records["small.sav"].Last {
			t.Fatalf("the record is %+v", r)
		}
		p.close()
		keepsBlobs(t, dir, blobs)
	}
}

func TestAnIndexBesideItThatCannotBeUsedIsPassedOver(t *testing.T) {
	t.Parallel()
	p := newPlayer(t, t.TempDir())
	p.save("a", largeSave(0))
	testkit.Must(t, p.s.index.update(func(tx *bbolt.Tx) error {
		return tx.Bucket(metaBucket).Put(formatKey, []byte("2"))
	}))
	p.close()
	testkit.Must(t, os.Rename(filepath.Join(p.s.index.dir, indexFile), filepath.Join(p.s.index.dir, "history.newer")))
	comesBack(t, open(t, p.s.index.dir), "a", largeSave(0))
}

func TestRepairLeavesASoundHistoryAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	repaired := f.with(t, f.zeroed(0)[:len(f.index)-1])
	repair(t, repaired)
	p := newPlayer(t, repaired)
	p.prune("small.sav") // which the kept index still has
	p.close()
	for _, dir := range []string{f.dir, repaired} {
		before := testkit.Read(t, filepath.Join(dir, indexFile))
		report := repair(t, dir)
		if report.Repaired || !bytes.Equal(testkit.Read(t, filepath.Join(dir, indexFile)), before) {
			t.Errorf("the index was changed: %+v", report)
		}
	}
}

func TestRepairThatIsCutShortIsFinishedByTheNext(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	damaged := f.index[:len(f.index)-f.pageSize]
	for _, kept := range []bool{false, true} {
		dir := f.with(t, damaged)
		r := rebuild{dir: dir, saves: noSaves{}, thorough: true}
		testkit.Must(t, r.plan(true))
		_, err := writeIndex(r.inventory, r.plans, identity{ID: newID()})
		testkit.Must(t, errors.Join(err, r.inventory.close()))
		if kept {
			testkit.Must(t, os.Rename(filepath.Join(dir, indexFile), keptPath(dir)))
		}
		s := open(t, dir)
		advisesRepair(t, s.Damage())
		f.has(t, s, damaged)
	}
}

func TestRepairDropsAndNamesWhatCannotBeRead(t *testing.T) {
	t.Parallel()
	p := newPlayer(t, t.TempDir())
	p.save("a", largeSave(0), largeSave(1), largeSave(2), []byte("small"))
	p.label("a", 2, "copied")
	file := p.s.files.pathOf(stored(t, p.s, "a", largeSave(0)).File)
	p.close()
	testkit.Must(t, os.Truncate(file, 100))
	report := repair(t, p.s.index.dir)
	want := []Loss{{Slot: "a", Version: 1, SHA256: envelope.Sum(largeSave(0))}}
	if !slices.Equal(report.Lost, want) || report.Versions != 3 || report.Left != 1 || len(report.Kept) != 1 {
		t.Errorf("the repair says %+v", report)
	}
	isSound(t, open(t, p.s.index.dir))
}

func TestALabelsCopyGoesWithTheLabel(t *testing.T) {
	t.Parallel()
	p := newPlayer(t, t.TempDir())
	p.save("a", []byte("one"), []byte("two"))
	p.label("a", 1, "first")
	p.label("a", 2, "old text")
	p.label("a", 2, "new text")
	p.label("a", 1, "")
	p.close()
	putIndex(t, p.s.index.dir, []byte{})
	if entries := entriesOf(t, open(t, p.s.index.dir), "a"); len(entries) != 1 || entries[0].Marks.Label != "new text" {
		t.Errorf("what comes back is %+v", entries)
	}
}

type folderOf []string

func (f folderOf) Names() []string                         { return f }
func (folderOf) Find(string, envelope.Hash) ([]byte, bool) { return nil, false }

func TestFilesOfTheFirstReleaseAreRecoveredWithNoIndex(t *testing.T) {
	t.Parallel()
	dir, written := t.TempDir(), time.Now().Add(-time.Hour)
	testkit.Must(t, os.Mkdir(filepath.Join(dir, blobsDir), 0o700))
	write := func(slot string, data, base []byte) {
		stored := delta.Compress(data)
		if base != nil {
			stored, _ = delta.CopyInsert{}.Diff(base, data)
		}
		hash, sum := envelope.Sum(data), envelope.Sum(stored)
		path := filepath.Join(dir, blobsDir, envelope.Sum(slices.Concat([]byte(slot+"\x00"), hash[:], sum[:])).String())
		written = written.Add(time.Second)
		testkit.Must(t, errors.Join(os.WriteFile(path, stored, 0o600), os.Chtimes(path, written, written)))
	}
	write("a", largeSave(0), nil)
	write("gone", largeSave(40), nil)
	write("a", largeSave(1), largeSave(0))
	write("a", largeSave(2), largeSave(1))
	write("a", largeSave(61), largeSave(60)) // whose base was in the index
	report, err := Repair(dir, 0, folderOf{"a", "b"})
	testkit.Must(t, err)
	if report.Versions != 4 || report.Left != 1 || len(blobsOf(t, dir)) != 5 {
		t.Fatalf("the repair says %+v", report)
	}
	s := open(t, dir)
	isSound(t, s)
	for i, e := range entriesOf(t, s, "a") {
		if e.Number != i+1 || e.Version.Hash != envelope.Sum(largeSave(i)) {
			t.Errorf("a@%d is %+v", i+1, e)
		}
	}
	comesBack(t, s, namelessDir+envelope.Sum(largeSave(40)).Short(), largeSave(40))
}

func TestContentOfTheFirstReleaseThatLostItsEntryFillsTheGap(t *testing.T) {
	t.Parallel()
	p := newPlayer(t, t.TempDir())
	p.save("a", testkit.Save(20, 1), testkit.Save(20, 2), testkit.Save(20, 3))
	second := stored(t, p.s, "a", testkit.Save(20, 2))
	second.Hint = hint{}
	_, err := p.s.committer.edit("a", func(e *edit) error {
		err := e.putBlob(envelope.Sum(testkit.Save(20, 2)), second)
		return errors.Join(err, e.tx.Bucket(versionsBucket).Put(entryKey("a", 2), []byte{0xff}))
	})
	testkit.Must(t, err)
	p.close()
	clearFreePages(t, p.s.index.dir)
	report := repair(t, p.s.index.dir)
	e, err := open(t, p.s.index.dir).Entry("a", 2)
	if err != nil || e.Version.Hash != envelope.Sum(testkit.Save(20, 2)) || e.Good() || report.Guessed != 1 {
		t.Errorf("@2 is %+v (%v), and the repair says %+v", e, err, report)
	}
}

func clearFreePages(t *testing.T, dir string) {
	src, err := openSource(dir, indexFile)
	testkit.Must(t, err)
	src.eachLive(func(string, element) {})
	testkit.Must(t, src.file.Close())
	index := testkit.Read(t, filepath.Join(dir, indexFile))
	for page, reached := range src.reached {
		if page > 1 && !reached {
			clear(index[int64(page)*src.pages.pageSize:][:src.pages.pageSize])
		}
	}
	putIndex(t, dir, index)
}

func TestDamageWhileTheIndexIsOpen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows lets no one cut or remove a file that is mapped")
	}
	t.Parallel()
	f := newFixture(t)
	overwrite := func(index []byte) func(string) error {
		return func(path string) error { return os.WriteFile(path, index, 0o600) }
	}
	for name, damage := range map[string]func(path string) error{
		"emptied":    overwrite(nil),
		"cut":        func(path string) error { return os.Truncate(path, int64(3*f.pageSize)) },
		"zeroed":     overwrite(make([]byte, len(f.index))),
		"older copy": overwrite(f.index),
		"deleted":    os.Remove,
	} {
		t.Run(name, func(t *testing.T) {
			p := newPlayer(t, f.with(t, f.index))
			p.save("new.sav", []byte("since"))
			path := filepath.Join(p.s.index.dir, indexFile)
			testkit.Must(t, damage(path))
			left, _ := os.ReadFile(path)
			for range 2 { // a lock that the first left held would hang the second
				_, err := p.s.Entries("small.sav")
				if name != "deleted" {
					advisesRepair(t, err)
				}
				advisesRepair(t, p.s.SetMeta(Meta{}))
			}
			<-p.s.Broken()
			p.close()
			if now, _ := os.ReadFile(path); !bytes.Equal(now, left) {
				t.Error("the damaged index was written to")
			}
			s := open(t, p.s.index.dir)
			advisesRepair(t, s.Damage())
			f.has(t, s, left)
			if name == "deleted" {
				f.has(t, s, f.index)
				comesBack(t, s, "new.sav", []byte("since"))
			}
		})
	}
}

func TestACrashAfterPruningLeaksNoFile(t *testing.T) {
	t.Parallel()
	p := newPlayer(t, t.TempDir())
	p.save("a", largeSave(0), largeSave(20), largeSave(40))
	foreign := filepath.Join(p.s.files.path, strings.Repeat("ab", 32))
	testkit.Must(t, os.WriteFile(foreign, []byte("of another index"), 0o600))
	// One prune is committed and ends before it has removed its file. Another ends before it is committed.
	for step, result := range map[int]error{0: nil, 20: errors.New("cut")} {
		hash := envelope.Sum(largeSave(step))
		e := &edit{slot: "a", fn: func(e *edit) error { return e.deleteBlob(hash, blob{}) }}
		err := p.s.index.update(func(tx *bbolt.Tx) error {
			return errors.Join(e.apply(tx, p.s.files, p.s.Counter), result)
		})
		if !errors.Is(err, result) {
			t.Fatal(err)
		}
	}
	// The crash also cuts off a commit.
	_, _, err := p.s.Contents.encode("a", Content{Hash: envelope.Sum(largeSave(60)), Data: largeSave(60)}, hint{})
	testkit.Must(t, err)
	s := reopen(t, p.s)
	testkit.Must(t, s.RemoveOrphans())
	comesBack(t, s, "a", largeSave(20))
	if files := blobsOf(t, s.index.dir); len(files) != 3 || files[filepath.Base(foreign)].IsZero() {
		t.Errorf("the files are %v", files)
	}
}
