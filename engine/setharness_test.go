package engine

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/internal/sets"
	"savescope/engine/internal/testkit"
	"savescope/engine/internal/whole"
	"savescope/engine/slot"
)

// settled is long enough for a set to be recorded and sent, and for the next write to be another save.
const settled = sets.Quiet + 500*time.Millisecond

// files is a save, as the content of each file. In a game's save, "" removes the file.
type files map[string]string

func (f files) with(other files) files {
	all := maps.Clone(f)
	maps.Copy(all, other)
	maps.DeleteFunc(all, func(_, content string) bool { return content == "" })
	return all
}

func (f files) under(dir string) files {
	moved := files{}
	for name, content := range f {
		moved[dir+"/"+name] = content
	}
	return moved
}

// of returns a save in which each file says who made it.
func of(maker string, names ...string) files {
	f := files{}
	for _, name := range names {
		f[name] = fmt.Sprintf(`{"by":%q}`, maker)
	}
	return f
}

func withSets(t *testing.T, story func(t *testing.T, w *world)) {
	inBubble(t, func(t *testing.T, w *world) {
		w.sets = true
		story(t, w)
	})
}

// begin writes a save's files in order of name. No time passes.
func (m *machine) begin(save files) {
	m.t.Helper()
	for _, name := range slices.Sorted(maps.Keys(save)) {
		if save[name] == "" {
			m.remove(name)
		} else {
			m.write(name, save[name])
		}
	}
}

// play writes a save, and lets it settle.
func (m *machine) play(save files) {
	m.t.Helper()
	m.begin(save)
	if slices.Contains(slices.Collect(maps.Values(save)), "") { // The file may yet come back.
		pass(whole.Absence - sets.Quiet)
	}
	pass(settled)
}

// has checks every file in the folder but the backups.
func (m *machine) has(want files) {
	m.t.Helper()
	got := files{}
	testkit.Must(m.t, fs.WalkDir(os.DirFS(m.at.Folder), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || strings.HasSuffix(name, slot.BackupSuffix) {
			return err
		}
		data, err := os.ReadFile(filepath.Join(m.at.Folder, name))
		got[name] = string(data)
		return err
	}))
	if !maps.Equal(got, want) {
		m.t.Fatalf("%s: the folder has %v, want %v\n%s", m.id, got, want, m.log())
	}
}

// groups checks the files of every set, each as one line.
func (m *machine) groups(want ...string) {
	m.t.Helper()
	var got []string
	for _, s := range m.status().Sets {
		got = append(got, strings.Join(s.Files, " "))
	}
	if !slices.Equal(got, want) {
		m.t.Fatalf("%s: the sets are %q, want %q\n%s", m.id, got, want, m.log())
	}
}

func (m *machine) setIs(name string, want api.State) api.SetStatus {
	m.t.Helper()
	found := must(m.Status(name))(m.t).Sets
	if len(found) != 1 || found[0].State != want {
		m.t.Fatalf("%s: %s is %+v, want %s\n%s", m.id, name, found, want, m.log())
	}
	return found[0]
}

// saved checks every save of a set that was in its slots, oldest first.
func (m *machine) saved(name string, want ...files) {
	m.t.Helper()
	var got []files
	for _, v := range must(m.History(name))(m.t).Versions {
		if v.InSlot {
			got = append(got, m.saveOf(name, v.Version))
		}
	}
	if !slices.EqualFunc(got, want, maps.Equal) {
		m.t.Fatalf("%s: the saves of %s are\n%v, want\n%v\n%s", m.id, name, got, want, m.log())
	}
}

func (m *machine) saveOf(name string, number int) files {
	m.t.Helper()
	save := files{}
	for _, f := range must(m.SetVersion(api.Source{Slot: name, Version: fmt.Sprint(number)}))(m.t).Files {
		save[f.Name] = string(must(m.Content(api.Source{Slot: f.Name, Version: fmt.Sprint(f.Version)}))(m.t))
	}
	return save
}

// apart has two machines play while they are not connected.
func apart(a, b *machine, onA, onB files) {
	b.configure(set("paused", "true"))
	a.play(onA)
	b.play(onB)
	b.configure(set("paused", "false"))
	pass(settled)
}

const (
	worldFile  = "w/world"
	playerFile = "w/player"
	regionFile = "w/region"
)

// sharing returns two connected nodes that have a set of two files.
func (w *world) sharing() (a, b *machine, base files) {
	a, b = w.pair()
	base = of("base", worldFile, playerFile)
	a.play(base)
	b.has(base)
	return a, b, base
}
