package history

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"savescope/engine/delta"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

// open skips fsync, which no test can observe.
func open(t *testing.T, dir string) *Store {
	t.Helper()
	s, err := Open(dir, 0)
	testkit.Must(t, err)
	s.index.db.NoSync = true
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	return s
}

func reopen(t *testing.T, s *Store) *Store {
	t.Helper()
	testkit.Must(t, s.Close())
	return open(t, filepath.Dir(s.files.path))
}

// keep stores each content as like the one before it.
func keep(t *testing.T, s *Store, slot string, contents ...[]byte) {
	t.Helper()
	var like envelope.Hash
	for _, data := range contents {
		testkit.Must(t, s.Commit(Change{
			Slot: slot, Contents: []Content{{Hash: envelope.Sum(data), Data: data, Like: like}},
		}))
		like = envelope.Sum(data)
	}
}

func stored(t *testing.T, s *Store, slot string, data []byte) blob {
	t.Helper()
	b, err := s.Contents.blob(slot, envelope.Sum(data))
	testkit.Must(t, err)
	return b
}

func comesBack(t rapid.TB, s *Store, slot string, want []byte) {
	t.Helper()
	if got, err := s.Contents.Load(slot, envelope.Sum(want)); err != nil || !bytes.Equal(got, want) {
		t.Fatalf("%s: %d bytes come back (%v), want %d", slot, len(got), err, len(want))
	}
}

func TestEveryVersionComesBackExactly(t *testing.T) {
	testkit.Check(t, func(r *rapid.T) {
		s := open(t, t.TempDir())
		kept := map[string][][]byte{"a": {nil}, "a/b": {testkit.Save(20, 0)}, "ab": {testkit.Noise(1, 2000)}}
		for name, first := range kept {
			keep(t, s, name, first...)
		}
		for range rapid.IntRange(1, 30).Draw(r, "versions") {
			name := rapid.SampledFrom([]string{"a", "a/b", "ab"}).Draw(r, "slot")
			base := rapid.SampledFrom(kept[name]).Draw(r, "base")
			from := rapid.IntRange(0, len(base)).Draw(r, "from")
			to := rapid.IntRange(from, len(base)).Draw(r, "to")
			data := slices.Concat(base[:from],
				testkit.Noise(rapid.Uint64().Draw(r, "seed"), rapid.IntRange(0, 500).Draw(r, "insert")), base[to:])
			c := Content{Hash: envelope.Sum(data), Data: data, Like: envelope.Sum(base)}
			codec := rapid.SampledFrom(delta.Codecs()).Draw(r, "codec")
			switch rapid.IntRange(0, 2).Draw(r, "hint") {
			case 0:
				c.Like = envelope.Hash{1} // not in history
			case 1:
				if patch, ok := codec.Diff(base, data); ok {
					c.Patch = replica.Patch{Base: c.Like, Encoding: codec.Name(), Bytes: patch}
				}
			}
			testkit.Must(t, s.Commit(Change{Slot: name, Contents: []Content{c}}))
			kept[name] = append(kept[name], data)
		}
		s = reopen(t, s)
		for _, name := range []string{"a", "a/b", "ab"} {
			for _, data := range rapid.Permutation(kept[name]).Draw(r, "order") {
				comesBack(r, s, name, data)
			}
		}
		testkit.Must(t, s.Close())
	})
}

func TestChainsEndInKeyframes(t *testing.T) {
	var saves [][]byte
	for step := range 2*maxChain + 4 {
		saves = append(saves, testkit.Save(100, step))
	}
	s := open(t, t.TempDir())
	keep(t, s, "a", saves...)
	s = reopen(t, s)
	keyframe := len(stored(t, s, "a", saves[0]).Bytes)
	for i, data := range slices.Backward(saves) {
		b := stored(t, s, "a", data)
		if b.Depth != i%(maxChain+1) || b.Base.IsZero() != (b.Depth == 0) || b.Depth > 0 && len(b.Bytes) > keyframe/10 {
			t.Fatalf("version %d has depth %d, base %q and %d bytes", i, b.Depth, b.Base, len(b.Bytes))
		}
		comesBack(t, s, "a", data)
	}
}

func TestContentUnlikeItsBaseIsAKeyframe(t *testing.T) {
	s := open(t, t.TempDir())
	keep(t, s, "a", testkit.Noise(1, 1000), testkit.Noise(2, 1000))
	if b := stored(t, s, "a", testkit.Noise(2, 1000)); !b.Base.IsZero() {
		t.Fatal("it is a delta")
	}
}

func TestContentBelongsToItsSlot(t *testing.T) {
	s := open(t, t.TempDir())
	data := []byte("save")
	keep(t, s, "a", data)
	if has, err := s.Contents.Has("b", envelope.Sum(data)); has || err != nil {
		t.Errorf("Has = %v, %v", has, err)
	}
	if _, err := s.Contents.Load("b", envelope.Sum(data)); !errors.Is(err, ErrNotFound) {
		t.Errorf("Load gives %v", err)
	}
}

func TestDamagedBytesAreDetected(t *testing.T) {
	first := testkit.Noise(1, 2*maxInline)
	second, third := slices.Concat(first, []byte("more")), slices.Concat(first, []byte("yet more"))
	for name, damage := range map[string]func(file string, data []byte) error{
		"a flipped bit": func(file string, data []byte) error {
			data[len(data)/2] ^= 1
			return os.WriteFile(file, data, 0o600)
		},
		"a cut file":  func(file string, data []byte) error { return os.Truncate(file, int64(len(data)/2)) },
		"a lost file": func(file string, _ []byte) error { return os.Remove(file) },
	} {
		t.Run(name, func(t *testing.T) {
			s := open(t, t.TempDir())
			keep(t, s, "a", first, second)
			s = reopen(t, s)
			comesBack(t, s, "a", second)

			file := s.files.pathOf(stored(t, s, "a", first).File)
			testkit.Must(t, damage(file, testkit.Read(t, file)))
			s = reopen(t, s)
			for _, data := range [][]byte{first, second} {
				if _, err := s.Contents.Load("a", envelope.Sum(data)); err == nil ||
					!strings.Contains(err.Error(), "a@"+envelope.Sum(data).Short()) {
					t.Fatalf("Load gives %v", err)
				}
			}
			keep(t, s, "a", second, third)
			comesBack(t, reopen(t, s), "a", third)
		})
	}
}

func TestRecordsSurviveReopening(t *testing.T) {
	v := replica.Version{
		Hash: envelope.Hash{1}, Size: 2, Vector: envelope.Vector{}.Bump(7),
		Origin: envelope.Origin{ID: "id", Name: "deck"}, Saved: 3,
	}
	state := replica.State{Head: v, Rivals: []replica.Version{v},
		Evidence: []replica.Version{{Damage: "not UTF-8: \xff"}}, Writer: 7,
		Unsent: replica.Unsent{Version: v, Unrelated: true}}
	disk := Disk{
		Number: 300, Hash: v.Hash, Stamp: slot.Stamp{Size: 1, Modified: -2, Changed: 3, Inode: 4},
		Damage: "cut", Missing: true,
	}
	c := Change{
		Slot: "a", Record: Record{
			state, 300, disk, Shape{v.Hash, 2, "json", true, true, "7b7d"}, disk, &Intent{v, state, 9, true, true}, 5,
			Flag{2, "x", []ActiveAlert{{"hp", 1, "low", []string{"hp"}}}, 2}, Received{300, "play"}, "A", "B",
			Links{[]string{"b"}, FromPeer, true}, 9,
		},
	}
	for number := 1; number <= 300; number++ {
		c.Entries = append(c.Entries, Entry{
			number, int64(number), NotInSlot, v, 9, true, Marks{
				"a", []string{"b"}, 1, true, Reading{"json", true, true},
			}, true, 9, 2, true,
		})
	}
	meta := Meta{
		"folder", 5,
		[]Peer{{"id", "deck", 6, "dir", "10.0.0.2:5", map[string]replica.Withheld{"a": state.Withhold(3)}, true}},
		Outage{"bucket", "down"},
	}
	s := open(t, t.TempDir())
	for i := range c.Entries[1:] { // each label costs a file
		c.Entries[1+i].Marks.Label = ""
	}
	if err := s.Commit(c); !errors.Is(err, ErrNotFound) {
		t.Fatalf("a label with no bytes to copy: %v", err)
	}
	c.Contents = []Content{{Hash: v.Hash, Data: []byte("{}")}}
	testkit.Must(t, errors.Join(s.Commit(c),
		s.Commit(Change{Slot: "a/b", Entries: []Entry{{Number: 1}}}), s.SetMeta(meta)))

	s = reopen(t, s)
	records := map[string]Record{}
	testkit.Must(t, s.Records(func(slot string, r Record) { records[slot] = r }))
	if !reflect.DeepEqual(records, map[string]Record{"a": c.Record, "a/b": {}}) {
		t.Errorf("the records are %+v", records)
	}
	if entries, err := s.Entries("a"); err != nil || !reflect.DeepEqual(entries, c.Entries) {
		t.Errorf("%d entries come back, or out of order (%v)", len(entries), err)
	}
	if got, err := s.Meta(); err != nil || !reflect.DeepEqual(got, meta) {
		t.Errorf("the meta is %+v (%v)", got, err)
	}
}

func TestOpenRefuses(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	if _, err := Open(dir, 0); !errors.Is(err, ErrLocked) {
		t.Errorf("a history that is open: %v", err)
	}
	testkit.Must(t, s.index.db.Update(func(tx *bbolt.Tx) error {
		return tx.Bucket(metaBucket).Put(formatKey, []byte("2"))
	}))
	testkit.Must(t, s.Close())
	for range 2 { // the first refusal must give the lock back
		if _, err := Open(dir, 0); err == nil || !strings.Contains(err.Error(), "upgrade savescope") {
			t.Errorf("a newer format: %v", err)
		}
	}
}

func TestCacheKeepsToItsBudget(t *testing.T) {
	var c cache
	half := make([]byte, cacheBudget/2)
	holds := func(slot string, id byte) bool { _, ok := c.get(slot, envelope.Hash{id}); return ok }
	for id := range byte(3) {
		c.put("a", envelope.Hash{id + 1}, half)
	}
	if holds("a", 1) || !holds("a", 2) || !holds("a", 3) {
		t.Error("a slot does not keep its last two contents")
	}
	c.put("b", envelope.Hash{1}, make([]byte, cacheBudget+1))
	if holds("a", 3) || !holds("b", 1) {
		t.Error("the slot in use is not the one that stays")
	}
	c.trim()
	if holds("b", 1) || c.large.size != 0 {
		t.Errorf("%d bytes stay after a trim", c.large.size)
	}
}
