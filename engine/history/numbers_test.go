package history

import (
	"errors"
	"slices"
	"testing"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

// chainsOf returns saves in chains of these lengths, each of which begins with a keyframe.
func chainsOf(lengths ...int) (saves [][]byte) {
	for seed, length := range lengths {
		for step := range length {
			saves = append(saves, append(testkit.Noise(uint64(seed), 1000), byte(step)))
		}
	}
	return saves
}

// loseEntries leaves a slot as the first release stored it, but for these entries, and returns it after a repair.
func (p *player) loseEntries(slot string, numbers ...int) (Record, []Entry) {
	p.t.Helper()
	blobs := map[envelope.Hash]blob{}
	for _, e := range entriesOf(p.t, p.s, slot) {
		b, err := p.s.Contents.blob(slot, e.Version.Hash)
		testkit.Must(p.t, err)
		b.Hint = hint{}
		blobs[e.Version.Hash] = b
	}
	_, err := p.s.committer.edit(slot, func(e *edit) error {
		err := put(e.tx, slotsBucket, []byte(slot), p.records[slot])
		for hash, b := range blobs {
			err = errors.Join(err, e.putBlob(hash, b))
		}
		for _, number := range numbers {
			err = errors.Join(err, e.tx.Bucket(versionsBucket).Put(entryKey(slot, number), []byte{0xff}))
		}
		return err
	})
	testkit.Must(p.t, err)
	p.close()
	clearFreePages(p.t, p.s.index.dir)
	repair(p.t, p.s.index.dir)
	repaired := newPlayer(p.t, p.s.index.dir)
	isSound(p.t, repaired.s)
	return repaired.records[slot], entriesOf(p.t, repaired.s, slot)
}

func TestARebuiltRecordNamesTheVersionsThatItMeans(t *testing.T) {
	t.Parallel()
	saves := chainsOf(1, 1, 1, 1, 1, 1, 1, 1) // nothing tells their order
	p := newPlayer(t, t.TempDir())
	p.save("a", saves...)
	want := p.records["a"]
	want.Backup = Disk{Number: 7, Hash: envelope.Sum(saves[6])}
	want.Good, want.Received = Shape{Hash: want.Disk.Hash}, Received{Number: 8}
	standing := []ActiveAlert{{Since: 3}, {Since: 4, Text: "@4: hp is -1"}}
	want.Flag = Flag{Number: 5, Text: "it changed", Checked: 8, Active: standing}
	p.records["a"] = want
	r, entries := p.loseEntries("a", 1, 2, 4, 5, 6, 7, 8)
	if len(entries) != 8 || r.Disk != want.Disk || r.Backup != want.Backup || r.Received != want.Received {
		t.Fatalf("there are %d versions, and the record is %+v", len(entries), r)
	}
	for _, disk := range []Disk{r.Disk, r.Backup} {
		if e := entries[disk.Number-1]; e.Version.Hash != disk.Hash || !e.Good() {
			t.Errorf("@%d is %+v, want %s", disk.Number, e, disk.Hash.Short())
		}
	}
	if f := r.Flag; f.Text != "" || f.Checked != 8 || f.Active[0].Since != 3 || f.Active[1].Text != "@8: hp is -1" {
		t.Errorf("the flag is %+v", f)
	}
}

func TestRecoveredVersionsKeepTheOrderThatCanBeKnown(t *testing.T) {
	t.Parallel()
	again := chainsOf(3)
	for name, c := range map[string]struct {
		saves [][]byte
		lost  []int
	}{
		"a chain that ends in the slot":       {chainsOf(3, 4), []int{1, 2, 3, 4, 5, 6, 7}},
		"chains with one entry in the middle": {chainsOf(4, 4, 2), []int{1, 3, 4, 5, 6, 8, 9, 10}},
		"a keyframe after a chain":            {chainsOf(3, 1, 1), []int{2, 3, 4}},
		"a content that the slot held before": {slices.Concat(again, again[:1]), []int{3, 4}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPlayer(t, t.TempDir())
			p.save("a", c.saves...)
			r, entries := p.loseEntries("a", c.lost...)
			if len(entries) != len(c.saves) || r.Disk != p.records["a"].Disk {
				t.Fatalf("there are %d versions, and the record is %+v", len(entries), r)
			}
			for i, e := range entries {
				if e.Number != i+1 || e.Version.Hash != envelope.Sum(c.saves[i]) || e.Time == 0 {
					t.Errorf("version %d is %+v", i+1, e)
				}
			}
		})
	}
}
