package pipeline

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"savescope/engine/internal/testkit"
)

// actor keeps its state in its own members, as a game's object does.
type actor struct {
	transform Transform
	rigidbody Rigidbody
	hp        int64
	charge    float64
	mood      string
}

func (a *actor) SaveState(s *State) {
	s.Transform, s.Rigidbody = a.transform, a.rigidbody
	s.Fields.SetInt("hp", a.hp)
	s.Fields.SetFloat("charge", a.charge)
	s.Fields.SetText("mood", a.mood)
}

func (a *actor) LoadState(s *State) {
	a.transform, a.rigidbody = s.Transform, s.Rigidbody
	a.hp, _ = s.Fields.Int("hp")
	a.charge, _ = s.Fields.Float("charge")
	a.mood, _ = s.Fields.Text("mood")
}

type stage struct{ World }

func (*stage) ActiveScene() Scene            { return Scene{Name: "Docks"} }
func (*stage) LoadScene(Scene) (bool, error) { return true, nil }
func (*stage) Spawn(_, _ string) Object      { return &actor{} }
func (*stage) Destroy(string, Object)        {}

func newStage(t testing.TB, objects int) *stage {
	s := &stage{}
	for i := range objects + objects/10 {
		x := float64(i) / 7
		a := &actor{
			Transform{Vector3{x, 1, -x}, Quaternion{W: 1}, Vector3{1, 1, 1}, true},
			Rigidbody{Velocity: Vector3{X: x}}, int64(i), x, "idle",
		}
		if i < objects {
			testkit.Must(t, s.Objects.Register(NewGUID(), a))
		} else {
			testkit.Must(t, s.Spawns.Track(NewGUID(), "crate", a))
		}
	}
	return s
}

// runFrames calls Update at 1 kHz until done, and returns how long each call took.
func runFrames(p *Pipeline, done func() bool) (took []time.Duration) {
	for tick := time.Tick(time.Millisecond); !done(); <-tick {
		started := time.Now()
		p.Update()
		took = append(took, time.Since(started))
	}
	return took
}

// benchmark runs on a new Pipeline with gzip and AES, after ten frames of play, and is given the time of its first
// Save.
func benchmark(b *testing.B, run func(b *testing.B, p *Pipeline, first time.Duration)) {
	for _, objects := range []int{5_000, 50_000} {
		for _, name := range []string{"json", "cbor"} {
			b.Run(fmt.Sprint(objects, "/", name), func(b *testing.B) {
				s := newStage(b, objects)
				debug.FreeOSMemory() // or the first save would find the last benchmark's memory
				p, err := New(s, &s.World, Options{
					Dir: b.TempDir(), Format: formats[name], Layers: Layers{Gzip: true, Password: password},
				})
				testkit.Must(b, err)
				started := time.Now()
				runFrames(p, func() bool { return time.Since(started) > 10*time.Second/60 })
				run(b, p, timeSave(b, p))
				testkit.Must(b, p.Close(context.Background()))
			})
		}
	}
}

// timeSave returns how long the call of Save took, once the save is done.
func timeSave(b *testing.B, p *Pipeline) time.Duration {
	var results []SaveResult
	started := time.Now()
	p.Save(slot1, collect(&results))
	took := time.Since(started)
	runFrames(p, func() bool { return results != nil })
	testkit.Must(b, results[0].Err)
	return took
}

func report(b *testing.B, name string, percentile int, times ...time.Duration) {
	slices.Sort(times)
	b.ReportMetric(times[(len(times)*percentile+99)/100-1].Seconds()*1000, name+"-ms")
}

func BenchmarkSave(b *testing.B) {
	benchmark(b, func(b *testing.B, p *Pipeline, first time.Duration) {
		var gathers, workers []time.Duration
		for b.Loop() {
			gathers = append(gathers, timeSave(b, p))
			workers = append(workers, p.Metrics().Worker)
		}
		report(b, "gather", 50, gathers...)
		report(b, "first-gather", 50, first)
		report(b, "worker", 50, workers...)
	})
}

func BenchmarkLoad(b *testing.B) {
	benchmark(b, func(b *testing.B, p *Pipeline, _ time.Duration) {
		var reads, sliced []time.Duration
		for b.Loop() {
			var results []LoadResult
			p.Load(slot1, collect(&results))
			frames := runFrames(p, func() bool { return results != nil })
			testkit.Must(b, results[0].Err)
			m, last := p.Metrics(), len(frames)-1 // the last frame only answers
			reads, sliced = append(reads, m.Read), append(sliced, frames[last-m.Slices:last]...)
		}
		report(b, "read", 50, reads...)
		report(b, "slice-p99", 99, sliced...)
		report(b, "longest-slice", 100, sliced...)
	})
}
