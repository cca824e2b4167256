package download

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/cloud"
	"savescope/engine/envelope"
)

// file adds an upload whose content is its key, which is SLOT=N.
func (b *fakeBucket) file(key string, second int64, inSet bool) {
	name, _, _ := strings.Cut(key, "=")
	o := upload(key, name, "deck")
	o.Time, o.InSet = time.Unix(second, 0), inSet
	b.objects = append(b.objects, o)
	slices.SortStableFunc(b.objects, func(a, b cloud.Object) int { return strings.Compare(a.Slot, b.Slot) })
}

// save adds a list of such files. One with no N is removed.
func (b *fakeBucket) save(set string, second int64, keys ...string) {
	list := upload(fmt.Sprint(set, second), set, "deck")
	list.Time = time.Unix(second, 0)
	b.sets = append(b.sets, list)
	for _, key := range keys {
		name, _, present := strings.Cut(key, "=")
		file := cloud.SetFile{Name: name}
		if present {
			file.SHA256, file.Size = envelope.Sum([]byte(key)), int64(len(key))
		}
		b.lists[list.Key] = append(b.lists[list.Key], file)
	}
}

func playedBucket() *fakeBucket {
	b := &fakeBucket{lists: map[string][]cloud.SetFile{}}
	b.file("lone=1", 1, false)
	b.file("w/early=1", 1, false) // before the set was known
	b.file("w/a=1", 1, true)
	b.file("w/gone=1", 1, true)
	b.save("w", 1, "w/a=1", "w/early=1", "w/gone=1")
	b.file("w/a=2", 2, true)
	b.file("w/b=2", 2, true)
	b.save("w", 2, "w/a=2", "w/b=2", "w/early")
	b.file("w/a=3", 3, true)
	b.save("w", 3, "w/a=3", "w/b=expired", "w/early")
	b.file("w/a=4", 4, true) // Its list has not come.
	b.file("w/new=4", 4, true)

	b.file("x=1", 1, true)
	b.file("y=1", 1, true)
	b.save("x+", 1, "x=1", "y=1")
	b.file("head=2", 2, true)
	b.file("x=2", 2, true)
	b.save("head+", 2, "head=2", "x=2", "y=1")
	b.file("y=3", 3, false)

	b.file("half/a=1", 1, true)
	return b
}

func TestOnlyWholeSavesAreChosen(t *testing.T) {
	hash := func(key string) string { return "@" + envelope.Sum([]byte(key)).Short() }
	const firstWorld, world, top = "[w/a=1 w/early=1 w/gone=1]", "[w/a=2 w/b=2]", "[head=2 x=2 y=1]"
	for scope, want := range map[string]string{
		"":                      "lone=1 " + top + " " + world + " no half/a, notes: 2",
		"w":                     world + " notes: 1",
		"w/a":                   world + " notes: 1",
		"w/a+":                  world + " notes: 1",
		"w" + hash("w1"):        firstWorld + " notes: 0",
		"w/a" + hash("w/a=1"):   firstWorld + " notes: 0",
		"w/a" + hash("w/a=4"):   "no w/a, notes: 0",
		"x":                     top + " notes: 0",
		"y+":                    top + " notes: 0",
		"y+" + hash("x+1"):      "[x=1 y=1] notes: 0",
		"lone" + hash("lone=1"): "lone=1 notes: 0",
		"half":                  "no half/a, notes: 0",
		"w/gone":                "no w/gone, notes: 0",
	} {
		choice, err := Query{Scope: scope}.Choose(t.Context(), playedBucket())
		got := ""
		for _, o := range choice.Slots {
			got += o.Key + " "
		}
		for _, save := range choice.Saves {
			var keys []string
			for _, o := range save.Files {
				keys = append(keys, o.Key)
			}
			got += fmt.Sprint(keys, " ")
		}
		for _, name := range choice.Unlisted {
			got += "no " + name + ", "
		}
		if got += fmt.Sprint("notes: ", len(choice.Notes)); err != nil || got != want {
			t.Errorf("%q gives %q (%v, %q), want %q", scope, got, err, choice.Notes, want)
		}
	}
	_, err := Query{Scope: "w" + hash("w3")}.Choose(t.Context(), playedBucket())
	if !strings.Contains(fmt.Sprint(err), "w/b is no longer in the bucket") {
		t.Errorf("a save that lacks a file gives %v", err)
	}
}
