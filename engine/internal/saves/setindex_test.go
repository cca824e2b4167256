package saves

import (
	"slices"
	"strings"
	"testing"

	"savescope/engine/api"
	"savescope/engine/history"
	"savescope/engine/internal/testkit"
)

func TestASetHasOneNameHoweverItIsFound(t *testing.T) {
	want := []struct {
		name  string
		files []string
	}{
		{"Farm", []string{"Farm/a.dat", "Farm/b.dat"}},
		{"Farm/cellar", []string{"Farm/cellar/a.dat", "Farm/cellar/b.dat"}},
		{"Farm 2", []string{"Farm 2/east/a.dat", "Farm 2/west/b.dat"}},
		{"top/a.dat+", []string{"top/a.dat", "world.dat"}},
		{"two/a.dat+", []string{"two/a.dat", "two/b.dat"}},
		{"two/c.dat+", []string{"two/c.dat", "two/d.dat"}},
	}
	index := newFixture(t).index
	for _, set := range want {
		for _, file := range set.files {
			_, err := index.Admit(file)
			testkit.Must(t, err)
		}
		index.groups.LinkAll(set.files, history.Given)
	}
	sets := index.Sets()
	all := sets.All()
	equal(t, "the number of sets", len(all), len(want))
	for _, set := range want {
		listed := slices.ContainsFunc(all, func(s SetView) bool { return s.Name == set.name })
		equal(t, set.name+" is listed", listed, true)
		for _, file := range set.files {
			found, _ := sets.Of(file)
			equal(t, "the set of "+file, found.Name, set.name)
			found, _ = sets.Named(file + api.SetSuffix)
			equal(t, "the set named after "+file, found.Name, set.name)
		}
		found, _ := sets.Named(strings.ToUpper(set.name))
		equal(t, "the set named in capitals", found.Name, set.name)
	}
	for _, name := range []string{"", ".", "two", "top", "Farm 2/east", "Far", "Farm/a.dat"} {
		_, found := sets.Named(name)
		equal(t, name+" names a set", found, false)
	}
}
