package history

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.etcd.io/bbolt"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/replica"
)

// player records saves as a node does.
type player struct {
	t       *testing.T
	s       *Store
	records map[string]Record
}

func newPlayer(t *testing.T, dir string) *player {
	p := &player{t: t, s: open(t, dir), records: map[string]Record{}}
	testkit.Must(t, p.s.Records(func(slot string, r Record) { p.records[slot] = r }))
	return p
}

func (p *player) save(slot string, contents ...[]byte) {
	p.t.Helper()
	for _, data := range contents {
		r := p.records[slot]
		v := replica.Describe(data, time.Now())
		v.Vector, v.Origin = r.State.Head.Vector.Bump(1), envelope.Origin{ID: "id", Name: "desk"}
		content := Content{Hash: v.Hash, Data: data, Like: r.Disk.Hash}
		r.Last++
		r.State.Head, r.Disk, r.Generation = v, Disk{Number: r.Last, Hash: v.Hash}, 1
		entry := Entry{Number: r.Last, Time: v.Saved, Version: v}
		testkit.Must(p.t, p.s.Commit(Change{slot, r, []Entry{entry}, []Content{content}}))
		p.records[slot] = r
	}
}

func (p *player) label(slot string, number int, text string) {
	p.t.Helper()
	e, err := p.s.Entry(slot, number)
	e.Marks.Label = text
	testkit.Must(p.t, errors.Join(err, p.s.Commit(Change{Slot: slot, Record: p.records[slot], Entries: []Entry{e}})))
}

func (p *player) prune(slot string) int {
	p.t.Helper()
	removed, err := p.s.Prune(slot, func() (Record, int, func()) { return p.records[slot], 0, func() {} })
	testkit.Must(p.t, err)
	return removed
}

func (p *player) close() { testkit.Must(p.t, p.s.Close()) }

// storedVersion is a version in a sound history.
type storedVersion struct {
	slot  string
	entry Entry
	data  []byte
	// What the index must still hold, somewhere, for each to be readable.
	entryBytes []byte
	chainBytes [][]byte
}

// fixture is a closed history with small saves, saves that overflow a page, files, labels and pruned versions.
type fixture struct {
	dir      string
	index    []byte // up to the last page that is in use
	pageSize int
	versions []storedVersion
	records  map[string]Record
}

func newFixture(t *testing.T) *fixture {
	p := newPlayer(t, t.TempDir())
	testkit.Must(t, p.s.SetMeta(Meta{Folder: "folder", Generation: 1, Peers: []Peer{{ID: "deck", Dir: "deck"}}}))
	for step := range 24 {
		p.save("small.sav", testkit.Save(5, step))
		if step%4 == 0 {
			p.save("deep/medium.sav", testkit.Noise(uint64(step), 5000))
		}
	}
	keyframe := testkit.Noise(1, 3*maxInline)
	largeDelta := slices.Concat(keyframe, testkit.Noise(2, maxInline+1000))
	p.save("large.sav", keyframe, largeDelta, slices.Concat(largeDelta, []byte("a small delta")))
	p.label("small.sav", 5, "before the boss")
	if p.prune("small.sav") == 0 {
		t.Fatal("nothing was pruned")
	}
	f := &fixture{dir: p.s.index.dir, pageSize: int(p.s.index.pageSize), records: p.records}
	for slot := range p.records {
		f.describe(t, p.s, slot)
	}
	pages, err := readPageFile(p.s.index.file)
	testkit.Must(t, err)
	p.close()
	f.index = testkit.Read(t, filepath.Join(f.dir, indexFile))[:int(pages.root.pages)*f.pageSize]
	return f
}

func (f *fixture) describe(t *testing.T, s *Store, slot string) {
	stored := func(bucket, key []byte) (keyAndValue []byte) {
		testkit.Must(t, s.index.view(func(tx *bbolt.Tx) error {
			keyAndValue = slices.Concat(key, tx.Bucket(bucket).Get(key))
			return nil
		}))
		return keyAndValue
	}
	for _, e := range entriesOf(t, s, slot) {
		v := storedVersion{slot: slot, entry: e, entryBytes: stored(versionsBucket, entryKey(slot, e.Number))}
		var err error
		v.data, err = s.Contents.Load(slot, e.Version.Hash)
		testkit.Must(t, err)
		for hash := e.Version.Hash; !hash.IsZero() && e.Marks.Label == ""; {
			b, err := s.Contents.blob(slot, hash)
			testkit.Must(t, err)
			if b.File.IsZero() {
				v.chainBytes = append(v.chainBytes, stored(contentsBucket, key(slot, hash[:])))
			}
			hash = b.Base
		}
		f.versions = append(f.versions, v)
	}
}

// with returns a copy of the history that has another index, or none for nil.
func (f *fixture) with(t *testing.T, index []byte) string {
	dir := filepath.Join(t.TempDir(), "state")
	testkit.Must(t, os.CopyFS(dir, os.DirFS(f.dir)))
	putIndex(t, dir, index)
	return dir
}

func putIndex(t *testing.T, dir string, index []byte) {
	testkit.Must(t, remove(filepath.Join(dir, indexFile)))
	if index != nil {
		testkit.Must(t, os.WriteFile(filepath.Join(dir, indexFile), index, 0o600))
	}
}

func (f *fixture) zeroed(page int) []byte {
	index := bytes.Clone(f.index)
	clear(index[page*f.pageSize:][:f.pageSize])
	return index
}

// readable is what a search of the bytes says, with no knowledge of pages.
func (v storedVersion) readable(index []byte) bool {
	return !slices.ContainsFunc(v.chainBytes, func(part []byte) bool { return !bytes.Contains(index, part) })
}

func entriesOf(t *testing.T, s *Store, slot string) []Entry {
	t.Helper()
	entries, err := s.Entries(slot)
	testkit.Must(t, err)
	return entries
}

// blobsOf returns the hash of each file in blobs/.
func blobsOf(t *testing.T, dir string) map[string]envelope.Hash {
	t.Helper()
	files, err := os.ReadDir(filepath.Join(dir, blobsDir))
	testkit.Must(t, err)
	sums := map[string]envelope.Hash{}
	for _, f := range files {
		sums[f.Name()] = envelope.Sum(testkit.Read(t, filepath.Join(dir, blobsDir, f.Name())))
	}
	return sums
}

func keepsBlobs(t *testing.T, dir string, want map[string]envelope.Hash) {
	t.Helper()
	got := blobsOf(t, dir)
	for name, sum := range want {
		if got[name] != sum {
			t.Fatalf("blobs/%s was deleted or changed; there are %v", name, slices.Collect(maps.Keys(got)))
		}
	}
}

func advisesRepair(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "verify DIR --repair") {
		t.Fatalf("the damage is reported as %v", err)
	}
}

func repair(t *testing.T, dir string) Report {
	t.Helper()
	report, err := Repair(dir, 0, noSaves{})
	testkit.Must(t, err)
	return report
}

// isSound requires that every version comes back, and that the figures are true.
func isSound(t *testing.T, s *Store) {
	t.Helper()
	testkit.Must(t, s.Check())
	for slot, usage := range s.Counter.Usages() {
		reader := s.Contents.Reader(slot)
		for _, e := range entriesOf(t, s, slot) {
			if data, err := reader.Load(e.Version.Hash); err != nil || int64(len(data)) != e.Version.Size {
				t.Fatalf("%s@%d gives %d bytes (%v)", slot, e.Number, len(data), err)
			}
		}
		if counted, err := s.Counter.Recount(slot); err != nil || counted != usage {
			t.Fatalf("%s uses %+v, and a recount says %+v (%v)", slot, usage, counted, err)
		}
	}
}
