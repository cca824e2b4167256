package history

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
	"savescope/engine/replica"
)

func sizeOnDisk(t testing.TB, dir string) (size int64) {
	t.Helper()
	testkit.Must(t, filepath.Walk(dir, func(_ string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	}))
	return size
}

// BenchmarkThousandVersions loads each of 1,000 versions of a 1 MB save, with nothing in the Store's cache.
func BenchmarkThousandVersions(b *testing.B) {
	dir, game := b.TempDir(), testkit.NewGame(1, 1<<20)
	s, err := Open(dir, 0)
	testkit.Must(b, err)
	hashes := make([]envelope.Hash, 1001)
	for number := 1; number < len(hashes); number++ {
		game.Step()
		data := game.Save()
		v := replica.Describe(data, time.Now())
		v.Vector = envelope.Vector{{ID: 1 << 63, Count: uint64(number)}}
		v.Origin = envelope.Origin{ID: v.Hash.String()[:52], Name: "deck"}
		hashes[number] = v.Hash
		testkit.Must(b, s.Commit(Change{
			Slot: "slot1.sav", Record: Record{State: replica.State{Head: v}, Last: number},
			Entries:  []Entry{{Number: number, Time: v.Saved, Version: v}},
			Contents: []Content{{Hash: v.Hash, Data: data, Like: hashes[number-1]}},
		}))
	}
	testkit.Must(b, s.Close())
	s, err = Open(dir, 0)
	testkit.Must(b, err)
	var slowest time.Duration
	for b.Loop() {
		for _, hash := range hashes[1:] {
			s.Contents.cache.forget("slot1.sav")
			began := time.Now()
			_, err := s.Contents.Load("slot1.sav", hash)
			slowest = max(slowest, time.Since(began))
			testkit.Must(b, err)
		}
	}
	b.ReportMetric(float64(sizeOnDisk(b, dir))/1e6, "disk-MB")
	b.ReportMetric(float64(s.Counter.Total().Bytes)/1e6, "counted-MB")
	b.ReportMetric(b.Elapsed().Seconds()*1e3/float64(b.N*1000), "mean-load-ms")
	b.ReportMetric(slowest.Seconds()*1e3, "slowest-load-ms")
	testkit.Must(b, s.Close())
}

// BenchmarkLooksStored is what a save pays, at the end of the longest chain, to know that its base is still there.
func BenchmarkLooksStored(b *testing.B) {
	s, err := Open(b.TempDir(), 0)
	testkit.Must(b, err)
	var head envelope.Hash
	for step := range maxChain {
		data := append(testkit.Noise(1, 1<<20), testkit.Noise(uint64(step), 2000)...)
		content := Content{Hash: envelope.Sum(data), Data: data, Like: head}
		testkit.Must(b, s.Commit(Change{Slot: "a", Contents: []Content{content}}))
		head = content.Hash
	}
	for b.Loop() {
		if !s.Contents.filesUnchanged("a", head) {
			b.Fatal("it does not look stored")
		}
	}
	testkit.Must(b, s.Close())
}
