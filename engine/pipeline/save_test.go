package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/internal/memnet"
	"savescope/engine/internal/testkit"
	"savescope/engine/layer"
	"savescope/engine/replica"
	"savescope/engine/slot"
)

func TestChangingTheWorldCannotChangeTheSave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 50, Options{})
		g.addSpawns(5, "crate")
		for turn := 1; turn < 40; turn += 10 { // later saves use the memory of earlier ones
			release := g.hold()
			g.play(turn)
			data := []byte("before")
			for i := range turn { // more fields than were reserved
				for _, o := range g.things() {
					o.Fields.SetBytes(fmt.Sprint("data", i), data)
				}
			}
			want := g.picture()
			g.Save(slot1, nil)
			copy(data, "after!")
			g.play(turn + 1)
			g.Variables.Delete("turn")
			g.Objects.Destroy(g.guid(turn))
			g.Save("other.sav", nil)
			release()
			g.mustLoad(want)
		}
	})
}

func TestAGatherMakesNoGarbageEvenTheFirstTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 10, Options{})
		g.addSpawns(1000, "crate")
		g.play(1)
		g.frame()
		synctest.Wait()
		spares := []*snapshot{g.takeSpare(), g.takeSpare()}
		allocations := testing.AllocsPerRun(1, func() { // which calls it twice
			spares[0].gather(&g.World, g.scene, 0)
			spares = spares[1:]
		})
		same(t, allocations <= 2, true) // the scratch fields
	})
}

func TestTheLatestSaveWinsAndEveryCallerIsAnsweredInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log []string
		g := newGame(t, 3, Options{OnSaved: func(r SaveResult) { log = append(log, r.Slot) }})
		first := g.saveTurn(1)
		release := g.hold()
		for turn := 2; turn <= 4; turn++ {
			g.play(turn)
			g.Save(slot1, func(r SaveResult) { log = append(log, fmt.Sprint(turn, r.Superseded, r.Err)) })
		}
		last := g.picture()
		release()
		synctest.Wait()
		same(t, log, []string{slot1}) // all is on disk, but callbacks wait for Update
		g.Update()
		same(t, log[1:], []string{"held.sav", "2 true <nil>", slot1, "3 true <nil>", slot1, "4 false <nil>", slot1})
		g.play(5)
		g.mustLoad(last)
		g.put(slot1, g.read(slot1+".bak"))
		g.mustLoad(first)
	})
}

func TestALoadSeesEarlierSavesAndNoLaterOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 3, Options{})
		release := g.hold()
		g.play(1)
		earlier := g.picture()
		g.Save(slot1, nil)
		var results []LoadResult
		g.Load(slot1, collect(&results))
		g.play(2)
		later := g.picture()
		g.Save(slot1, nil)
		release()
		g.until(func() bool { return results != nil })
		same(t, g.picture(), earlier)
		g.mustLoad(later)
	})
}

func TestCloseWaitsForPendingSaves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 3, Options{})
		testkit.Must(t, os.Mkdir(g.path("taken"), 0o700))
		time.AfterFunc(time.Hour, g.hold())
		g.play(1)
		var saves []SaveResult
		var loads []LoadResult
		g.Save(slot1, collect(&saves))
		g.Save("taken", collect(&saves))
		g.Load(slot1, collect(&loads))
		expired, cancel := context.WithCancel(t.Context())
		cancel()
		is(t, g.Close(expired), slot.ErrSpecial)
		same(t, saves[0], SaveResult{Slot: slot1})
		is(t, saves[1].Err, slot.ErrSpecial)
		is(t, loads[0].Err, context.Canceled)
		is(t, g.save(slot1).Err, ErrClosed)
		is(t, g.load(slot1).Err, ErrClosed)
		newGame(t, 3, Options{Dir: g.opts.Dir}).mustLoad(g.picture())
	})
}

func TestCloseFromACallbackAnswersTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 3, Options{})
		g.disk.fault = func(slot.Stage) error { return syscall.ENOSPC }
		var saves []SaveResult
		g.Save("a", func(SaveResult) {
			is(t, g.Close(t.Context()), syscall.ENOSPC)
			same(t, len(saves), 1)
		})
		g.Save("b", collect(&saves))
		g.frame()
		same(t, len(saves), 1)
	})
}

type uploadFunc func(ctx context.Context, slot string, file []byte) error

func (f uploadFunc) Upload(ctx context.Context, slot string, file []byte) error {
	return f(ctx, slot, file)
}

func TestAnUploaderNeitherDelaysNorFailsASave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		offline, outcomes, given := errors.New("offline"), make(chan error), make(chan []byte, 9)
		var reported []error
		g := newGame(t, 3, Options{
			Layers:     Layers{Gzip: true},
			OnUploaded: func(_ string, err error) { reported = append(reported, err) },
			Uploader: uploadFunc(func(ctx context.Context, _ string, file []byte) error {
				given <- file
				select {
				case err := <-outcomes:
					return err
				case <-ctx.Done():
					return ctx.Err()
				}
			}),
		})
		g.saveTurn(1)
		same(t, <-given, g.read(slot1))
		g.saveTurn(2)
		g.saveTurn(3)
		outcomes <- offline
		same(t, <-given, g.read(slot1)) // the latest
		outcomes <- nil
		synctest.Wait()
		same(t, len(reported), 0)
		g.Update()
		same(t, reported, []error{offline, nil})

		g.saveTurn(4)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		is(t, g.Close(ctx), context.DeadlineExceeded)
		g.frame()
		is(t, reported[2], context.Canceled)
	})
}

func TestSyncCarriesThePlainBytes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network memnet.Network
		network.Join("a", "b")
		start := func(id string) *replica.Manager {
			m := replica.NewManager(replica.Options{
				Settings: replica.Settings{Self: envelope.Origin{ID: id}, MaxSize: 100_000},
			})
			testkit.Must(t, m.Register(network.Transport(id, nil)))
			testkit.Must(t, m.Enable())
			t.Cleanup(func() { testkit.Must(t, m.Disable()) })
			return m
		}
		applied := make(chan replica.Event, 9)
		start("b").Subscribe(func(e replica.Event) {
			if e.Applied {
				applied <- e
			}
		})
		g := newGame(t, 100, Options{Layers: Layers{Gzip: true, Password: password}, Sync: start("a")})
		for _, kind := range []envelope.Type{envelope.Snapshot, envelope.Diff} {
			g.Variables.SetText("sent as", fmt.Sprint(kind))
			g.saveTurn(1)
			plain, err := g.disk.packer.Unpack(g.read(slot1))
			testkit.Must(t, err)
			e := <-applied
			same(t, e.Envelope.Slot, slot1)
			same(t, e.Envelope.Type, kind)
			same(t, string(e.Data), string(plain))
			synctest.Wait()
		}
		g.addSpawns(1000, "crate") // past what the Manager takes
		r := g.save(slot1)
		same(t, r.Err == nil && r.Warning != nil, true)
	})
}

func TestMetricsFollowTheStages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGame(t, 30, Options{Layers: Layers{Gzip: true, Password: password}})
		g.saveTurn(1)
		g.disk.fault = func(step slot.Stage) error {
			if step == slot.StageSync {
				time.Sleep(time.Second) // of the bubble's clock
			}
			return nil
		}
		g.play(2)
		g.Save(slot1, nil)
		testkit.Must(t, g.Close(t.Context()))
		m, file := g.Metrics(), g.read(slot1)
		plain, err := g.disk.packer.Unpack(file)
		testkit.Must(t, err)
		zipped, err := layer.Gzip(plain)
		testkit.Must(t, err)
		same(t, m.Worker, time.Second)
		same(t, m.Stages, []Stage{
			{Name: "gather"}, {Name: "serialize", Bytes: len(plain)}, {Name: "gzip", Bytes: len(zipped)},
			{Name: "encrypt", Bytes: len(file)}, {Name: "read old", Bytes: len(g.read(slot1 + ".bak"))},
			{"write .tmp", 0, time.Second, len(file)}, {"validate", time.Second, 0, len(file)},
			{"swap, .bak", time.Second, 0, 0},
		})
	})
}
