package sets

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"savescope/engine/config"
	"savescope/engine/history"
	"savescope/engine/internal/settings"
	"savescope/engine/internal/testkit"
	"savescope/engine/replica"
)

func groupsOf(s *settings.Settings, names ...string) *Groups {
	g := NewGroups(func() *settings.Settings { return s })
	for _, name := range names {
		g.SetSynced(name, true)
	}
	return g
}

func lines(g *Groups) (sets []string) {
	for _, s := range g.All() {
		sets = append(sets, strings.Join(s.Members, " "))
	}
	return sets
}

func TestEachKindOfGlobMakesItsSets(t *testing.T) {
	names := []string{"a.dat", "b.dat", "c.png", "w/1/a.dat", "w/1/B.DAT", "w/1/r/x", "w/2/a.dat", "w/2/y"}
	for glob, want := range map[string][]string{
		"*.dat":       {"a.dat b.dat", "w/1/B.DAT w/1/a.dat"},
		"w/*/":        {"w/1/B.DAT w/1/a.dat w/1/r/x", "w/2/a.dat w/2/y"},
		"w/**/*.dat":  {"w/1/B.DAT w/1/a.dat w/2/a.dat"},
		"1":           {"w/1/B.DAT w/1/a.dat w/1/r/x"},
		"/{a.dat,c*}": {"a.dat c.png"},
		"c.png":       nil,
	} {
		g := groupsOf(&settings.Settings{Config: config.Config{Sets: []string{glob}}}, names...)
		if got := lines(g); !slices.Equal(got, want) {
			t.Errorf("%s makes %q, want %q", glob, got, want)
		}
	}
}

func TestNoGlobJoinsTwoTesters(t *testing.T) {
	for _, glob := range []string{"*", "**", "**/*.dat", "*/"} {
		s := &settings.Settings{Config: config.Config{Sets: []string{glob}}}
		s.Sync.Mode = replica.Collect
		got := lines(groupsOf(s, "ada/a.dat", "ada/b.dat", "bo/a.dat", "bo/b.dat"))
		if want := []string{"ada/a.dat ada/b.dat", "bo/a.dat bo/b.dat"}; !slices.Equal(got, want) {
			t.Errorf("%s makes %q", glob, got)
		}
	}
}

func TestALevelDBFolderIsASetUnlessItIsIndependent(t *testing.T) {
	names := []string{"db/000003.log", "db/CURRENT", "db/MANIFEST-000002", "db/sub/x", "other/CURRENT", "other/x"}
	s := &settings.Settings{}
	g := groupsOf(s, names...)
	if got := lines(g); !slices.Equal(got, []string{strings.Join(names[:3], " ")}) {
		t.Errorf("the sets are %q", got)
	}
	s.Independent = []string{"db/"}
	if got := lines(g); got != nil {
		t.Errorf("the sets are %q", got)
	}
}

// A restart makes the partition afresh from the stored links, and must find the sets that the running node had.
func TestSetsAreTheSameAfterARestart(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e", "slot1.sav", "slot2.sav", "settings.ini"}
	testkit.Check(t, func(t *rapid.T) {
		s := &settings.Settings{}
		running := groupsOf(s, names...)
		for range rapid.IntRange(1, 8).Draw(t, "saves") {
			save := rapid.SliceOfNDistinct(rapid.SampledFrom(names), 2, 3, rapid.ID).Draw(t, "files")
			for i, name := range save {
				running.Guess(name, save[:i])
				running.Confirm(name)
			}
		}
		restarted := groupsOf(s, names...)
		for _, name := range names {
			restarted.Load(name, running.Links(name))
		}
		if a, b := lines(running), lines(restarted); !slices.Equal(a, b) {
			t.Fatalf("the sets were %q, and are %q", a, b)
		}
	})
}

func TestVersionsThatWereRecordedOneByOneAreGroupedByTime(t *testing.T) {
	at := func(number int, millis int64) history.Entry {
		return history.Entry{Number: number, Time: millis * 1000, Version: replica.Version{Saved: millis * 1000}}
	}
	together := at(4, 21_200)
	together.Save, together.Version.Saved = together.Time, 20_100_000
	line := NewTimeline(map[string][]history.Entry{
		"world": {at(1, 1000), at(2, 5000), at(3, 5400), together},
		"head":  {at(1, 1010), at(2, 5010), at(3, 9000), at(4, 20_000)},
	})
	var got []string
	for _, s := range line {
		text := fmt.Sprint(s.Number, ":")
		for _, f := range s.Changes {
			text += fmt.Sprint(" ", f.Slot, f.Number)
		}
		got = append(got, text)
	}
	want := []string{"1: head1 world1", "2: head2 world2", "3: world3", "4: head3", "5: head4 world4"}
	if !slices.Equal(got, want) {
		t.Errorf("the saves are %q, want %q", got, want)
	}
}

// A save can add a file to its set while it is being recorded.
func TestASaveEndsTheWaitOfASetThatHasGrownMeanwhile(t *testing.T) {
	g := groupsOf(&settings.Settings{}, "db/CURRENT", "db/MANIFEST-000002")
	pace := g.Pace("db/CURRENT")
	pace.Changed(time.Now())
	g.SetSynced("db/000003.log", true)
	if !g.Pace("db/000003.log").Timing(time.Now()).Changed {
		t.Fatal("the change was forgotten")
	}
	pace.Saved()
	if timing := g.Pace("db/CURRENT").Timing(time.Now()); timing.Changed {
		t.Fatalf("the next save would count as overdue: %+v", timing)
	}
}
