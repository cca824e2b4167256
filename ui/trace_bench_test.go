package ui

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/query"
	"savescope/ui/control"
	"savescope/ui/internal/host"
)

// foundry is 1 MB of a Unity game's JSON. A step changes one object in a hundred, removes one and adds one.
type foundry struct {
	random  *rand.Rand
	objects []string // the first never goes
}

const foundryObjects = 6000

func (f *foundry) object(guid string) string {
	number := func(limit float64) string {
		return fmt.Sprintf("%.*f", 2+f.random.IntN(6), (2*f.random.Float64()-1)*limit)
	}
	const format = `{"guid":"%s","position":{"x":%s,"y":%s,"z":%s},"rotation":{"x":%s,"y":%s,"z":%s,"w":%s},"hp":%d}`
	return fmt.Sprintf(format,
		guid, number(500), number(500), number(500), number(1), number(1), number(1), number(1), f.random.IntN(151))
}

func (f *foundry) guid(i int) string { return strings.Split(f.objects[i], `"`)[3] }

func (f *foundry) spawn() string {
	return f.object(fmt.Sprintf("%020x%016x", f.random.Uint64(), f.random.Uint64()))
}

func (f *foundry) step(playtime int) []byte {
	for len(f.objects) < foundryObjects {
		f.objects = append(f.objects, f.spawn())
	}
	for range foundryObjects / 100 {
		i := f.random.IntN(foundryObjects)
		f.objects[i] = f.object(f.guid(i))
	}
	gone := 1 + f.random.IntN(foundryObjects-1)
	f.objects = slices.Insert(slices.Delete(f.objects, gone, gone+1), 1+f.random.IntN(foundryObjects-1), f.spawn())
	objects := strings.Join(f.objects, ",")
	return fmt.Appendf(nil, `{"sceneName":"Foundry","playtime":%d,"guidObjects":[%s]}`, playtime, objects)
}

// BenchmarkTrace follows a field through 1,000 versions (100 with -short), over the control socket of a real node.
func BenchmarkTrace(b *testing.B) {
	place, err := config.Home(b.TempDir()).Prepare(b.TempDir())
	check(b, err)
	h, err := host.At(place)
	check(b, err)
	node, err := h.Start()
	check(b, err)
	client := control.NewClient(h.State)
	b.Cleanup(func() { check(b, client.Close()); check(b, node.Close()) })
	versions, game, staged := 1000, foundry{random: rand.New(rand.NewPCG(1, 1))}, filepath.Join(b.TempDir(), "save")
	if testing.Short() {
		versions = 100
	}
	for i := range versions {
		check(b, os.WriteFile(staged, game.step(i), 0o600))
		check(b, os.Rename(staged, filepath.Join(h.Folder, "slot.sav")))
		_, err := control.Snapshot.Call(b.Context(), node, api.SnapshotRequest{Scope: "slot.sav"})
		check(b, err)
	}
	for _, c := range [][2]string{{"Top", "playtime"}, {"InList", "guidObjects[guid=" + game.guid(0) + "].hp"}} {
		b.Run(c[0], func(b *testing.B) {
			var first time.Duration
			for b.Loop() {
				first += timeTrace(b, query.Runner{Node: control.Bind(b.Context(), client)}, c[1], versions)
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/trace")
			b.ReportMetric(ms(first)/float64(b.N), "ms/first-row")
		})
	}
}

func timeTrace(b *testing.B, runner query.Runner, field string, versions int) (first time.Duration) {
	start, found := time.Now(), 0
	_, err := runner.Run(query.Question{Scope: "slot.sav", Fields: []string{field}}, func(row query.Row) error {
		if first == 0 {
			first = time.Since(start)
		}
		if len(row.Values) > 0 && !row.Values[0].Absent {
			found++
		}
		return nil
	})
	if err != nil || found != versions {
		b.Fatalf("the field is in %d of %d versions: %v", found, versions, err)
	}
	return first
}
