package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/internal/testkit"
)

// wholeSaves returns the save that each list names, in the order of their uploads. It fails if a list came before
// anything that it names, or is not later than the one before.
func (s *shelf) wholeSaves(t *testing.T) (all []files) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	type list struct {
		Files []cloud.SetFile
		Parts []cloud.SetFile
	}
	contents := map[cloud.SetFile]string{}
	read := func(f cloud.SetFile) string {
		content, uploaded := contents[f]
		if !uploaded {
			t.Fatalf("a list names %+v, which the bucket does not have", f)
		}
		return content
	}
	var last time.Time
	for i := s.expired; i < len(s.stored); i++ {
		o := s.stored[i]
		if o.Kind != cloud.SetList {
			name := map[cloud.Kind]string{cloud.File: o.Slot}[o.Kind]
			contents[cloud.SetFile{Name: name, SHA256: o.SHA256, Size: o.Size}] = s.files[i]
			continue
		}
		var whole list
		testkit.Must(t, json.Unmarshal([]byte(s.files[i]), &whole))
		for _, p := range whole.Parts {
			var part list
			testkit.Must(t, json.Unmarshal([]byte(read(p)), &part))
			whole.Files = append(whole.Files, part.Files...)
		}
		save := files{}
		for _, f := range whole.Files {
			if !f.SHA256.IsZero() {
				save[f.Name] = read(f)
			}
		}
		if !o.Time.After(last) {
			t.Fatalf("list %d is of %v, and the one before of %v", len(all), o.Time, last)
		}
		all, last = append(all, save), o.Time
	}
	return all
}

func (s *shelf) hasSaves(t *testing.T, want ...files) {
	t.Helper()
	if got := s.wholeSaves(t); !slices.EqualFunc(got, want, maps.Equal) {
		t.Fatalf("the bucket has the saves\n%v, want\n%v", got, want)
	}
}

func refusing(is func(cloud.Object) bool) func(context.Context, cloud.Object) error {
	return func(_ context.Context, o cloud.Object) error {
		if is(o) {
			return errOutage
		}
		return nil
	}
}

func TestEachGoodSaveOfASetIsListedOnce(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		s, m, first := &shelf{}, w.alone(), of("1", worldFile, playerFile, regionFile)
		m.play(first) // before there is a bucket
		m.stop()
		second := files{worldFile: two, regionFile: ""}
		m.uploadTo(s).play(second)
		m.play(files{worldFile: cut, playerFile: three})
		pass(time.Minute)
		equal(t, "what waits while the set is held", m.status().Cloud.Waiting, 0)
		m.play(files{worldFile: four})
		m.stop()
		m.uploadTo(s)
		pass(5 * time.Minute)
		s.hasSaves(t, first, first.with(second), files{worldFile: four, playerFile: three})
	})
}

func TestAListWaitsForItsFilesThroughOutagesRestartsAndPruning(t *testing.T) {
	for name, fails := range map[string]func(cloud.Object) bool{
		"one file": func(o cloud.Object) bool { return o.Slot == playerFile },
		"the list": func(o cloud.Object) bool { return o.Kind == cloud.SetList },
	} {
		t.Run(name, func(t *testing.T) {
			withSets(t, func(t *testing.T, w *world) {
				s := &shelf{}
				m := w.machine("a").uploadTo(s, budget("1 B"))
				want := []files{of("0", worldFile, playerFile, regionFile)}
				m.play(want[0])
				s.fail(refusing(fails))
				for turn := range 4 {
					save := of(fmt.Sprint(turn+1), playerFile, []string{worldFile, regionFile}[turn%2])
					m.play(save)
					want = append(want, want[turn].with(save))
				}
				pass(time.Minute)
				s.hasSaves(t, want[0])
				says(t, m.status().Cloud.Error, errOutage.Error())
				m.stop()
				says(t, m.offlineCloudStatus().Error, errOutage.Error())

				m.uploadTo(s.fail(nil))
				pass(time.Minute)
				s.hasSaves(t, want...)
				m.uploadIs(playerFile, api.UploadStatus{State: api.Uploaded, Version: 5})
				m.numbered("w", 5)
			})
		})
	}
}

func TestALargeSetCostsWhatChangedAndComesBackAfterExpiry(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		s, m, first := &shelf{}, w.machine("a"), files{}
		for i := range 200 {
			first[fmt.Sprintf("w/region%d", i)] = one
			m.put(fmt.Sprintf("w/region%d", i), one)
		}
		m.uploadTo(s, set("sets", `["w/*"]`))
		pass(time.Minute)
		before, change := len(s.stored), files{"w/region7": two, "w/region8": ""}
		m.play(change)
		pass(5 * time.Minute)
		s.hasSaves(t, first, first.with(change))
		if cost := len(s.stored) - before; cost > 4 {
			t.Errorf("one file, two parts and a list took %d uploads", cost)
		}

		s.expire()
		pass(5 * time.Minute)
		s.hasSaves(t, first.with(change))
	})
}

func TestFilesThatJoinAndLeaveASetStayReadable(t *testing.T) {
	withSets(t, func(t *testing.T, w *world) {
		s := &shelf{}
		m := w.machine("a").uploadTo(s, set("independent", `["*"]`))
		m.play(of("1", worldFile, playerFile, regionFile))
		m.play(of("2", worldFile, playerFile, regionFile))
		m.configure(set("independent", `[]`), set("sets", `["w/*"]`))
		pass(time.Minute)
		m.play(files{worldFile: three, regionFile: ""})
		s.hasSaves(t, of("2", worldFile, playerFile, regionFile), of("2", playerFile).with(files{worldFile: three}))
		says(t, s.files[len(s.files)-1], `{"name":"w/region"}`)

		m.configure(set("independent", `["*"]`), set("sets", `[]`))
		pass(5 * time.Minute)
		last := s.stored[len(s.stored)-1]
		equal(t, "the last upload", []any{last.Slot, last.InSet}, []any{worldFile, false})
	})
}
