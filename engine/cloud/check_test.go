package cloud

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"savescope/engine/internal/testkit"
)

func findMissing(t *testing.T, b *Bucket, objects []Object) (Check, []string) {
	t.Helper()
	var slots []string
	check, err := b.FindMissing(t.Context(), objects, func(o Object) { slots = append(slots, o.Slot) })
	testkit.Must(t, err)
	slices.Sort(slots)
	return check, slots
}

// storeVersions returns the newest of them.
func (s *server) storeVersions(slot string, count int) (newest Object) {
	for i := range count {
		newest = s.store(slot, i)
	}
	return newest
}

func TestACheckFindsExactlyWhatIsMissing(t *testing.T) {
	name := rapid.StringMatching(`[ab]([.\-/]?[aéè_]){0,2}`)
	testkit.Check(t, func(r *rapid.T) {
		slots := rapid.SliceOfNDistinct(name, 0, 8, rapid.ID).Draw(r, "slots")
		slices.Sort(slots)
		versions := rapid.SliceOfN(rapid.SampledFrom([]int{1, 15, 90}), len(slots), len(slots)).Draw(r, "versions")
		expired := rapid.SliceOfN(rapid.Bool(), len(slots), len(slots)).Draw(r, "expired")
		var got, want []string
		withServer(t, func(t *testing.T, s *server, b *Bucket) {
			var newest []Object
			for i, slot := range slots {
				newest = append(newest, s.storeVersions(slot, versions[i]))
				if expired[i] {
					s.expire(newest[i])
					want = append(want, slot)
				}
			}
			_, got = findMissing(t, b, newest)
		})
		if !slices.Equal(got, want) {
			r.Fatalf("the check misses %q, want %q", got, want)
		}
	})
}

func TestACheckForgivesOnlyAnotherName(t *testing.T) {
	withServer(t, func(t *testing.T, s *server, b *Bucket) {
		var wanted []Object
		for slot, change := range map[string]func(*Object){
			"renamed":      func(o *Object) { o.Node = "new_name" },
			"another node": func(o *Object) { o.NodeID = "efgh" },
			"another time": func(o *Object) { o.Time = o.Time.Add(time.Microsecond) },
			"another hash": func(o *Object) { o.SHA256[0]++ },
			"another size": func(o *Object) { o.Size++ },
		} {
			o := s.store(slot, 1)
			change(&o)
			wanted = append(wanted, o)
		}
		_, got := findMissing(t, b, wanted)
		if !slices.Equal(got, []string{"another hash", "another node", "another size", "another time"}) {
			t.Errorf("the check misses %q", got)
		}
	})
}

func TestACheckIsCheapAndIsPacedByItsCost(t *testing.T) {
	for name, c := range map[string]struct {
		slots, versions, firstSlotVersions int
		mostRequests                       int
		minPause, maxPause                 time.Duration
	}{
		"an empty folder":          {0, 0, 0, 1, minPause, minPause},
		"a small folder":           {10, 10, 10, 1, minPause, minPause},
		"a few long histories":     {5, 2000, 2000, 6, minPause, time.Minute},
		"one long history of many": {300, 1, 10_000, 25, time.Minute, 5 * time.Minute},
		"many slots":               {12_000, 1, 1, 15, 10 * time.Minute, 15 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			withServer(t, func(t *testing.T, s *server, b *Bucket) {
				var newest []Object
				versions := c.firstSlotVersions
				for i := range c.slots {
					newest = append(newest, s.storeVersions(fmt.Sprintf("slot%05d.sav", i), versions))
					versions = c.versions
				}
				check, missing := findMissing(t, b, newest)
				if len(missing) > 0 || check.Requests != s.count(listing) || check.Requests > c.mostRequests {
					t.Errorf("the check is %+v, and the server had %d requests", check, s.count(listing))
				}
				if pause := new(pace).after(check); pause < c.minPause || pause > c.maxPause {
					t.Errorf("the pause after %+v is %s", check, pause)
				}
			})
		})
	}
}

func TestChecksSlowDownWhileTheBucketKeepsLosingTheSameObject(t *testing.T) {
	var p pace
	losing := Check{Missing: []Object{object("a")}}
	var pauses []time.Duration
	for range 20 {
		pauses = append(pauses, p.after(losing))
	}
	if pauses[2] != minPause || pauses[3] != 2*minPause || pauses[19] != time.Hour {
		t.Errorf("the pauses are %v", pauses)
	}
	if pause := p.after(Check{Missing: []Object{object("b")}}); pause != minPause {
		t.Errorf("the pause is %s once that object stays", pause)
	}
}
