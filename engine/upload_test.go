package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/config"
	"savescope/engine/envelope"
	"savescope/engine/internal/testkit"
)

var (
	errOutage = errors.New("the server is down")
	aBucket   = []config.Setting{
		{Key: "cloud.endpoint", Value: "http://127.0.0.1:1"}, {Key: "cloud.bucket", Value: "saves"},
	}
)

// shelf is a bucket for a test whose time is not real. The tests of package main use a real server.
type shelf struct {
	mu     sync.Mutex
	fault  func(ctx context.Context, o cloud.Object) error
	tries  []time.Time
	files  []string
	stored []cloud.Object

	expired    int // This many of stored, the first ones, are no longer there.
	checks     int
	checkFault func() error
}

func (s *shelf) Put(ctx context.Context, o cloud.Object, file []byte) error {
	s.mu.Lock()
	fault := s.fault
	s.tries = append(s.tries, time.Now())
	s.mu.Unlock()
	if fault != nil {
		if err := fault(ctx, o); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.files, s.stored = append(s.files, string(file)), append(s.stored, o)
	return nil
}

func (s *shelf) FindMissing(_ context.Context, all []cloud.Object, missing func(cloud.Object)) (cloud.Check, error) {
	s.mu.Lock()
	s.checks++
	fault := s.checkFault
	there := slices.Clone(s.stored[s.expired:])
	s.mu.Unlock()
	check := cloud.Check{Objects: len(all), Requests: 1}
	if fault != nil {
		if err := fault(); err != nil {
			return check, err
		}
	}
	for _, o := range all {
		if !slices.ContainsFunc(there, func(other cloud.Object) bool { return sameButForName(o, other) }) {
			check.Missing = append(check.Missing, o)
			missing(o)
		}
	}
	return check, nil
}

func sameButForName(a, b cloud.Object) bool {
	a.Node, a.InSet = b.Node, b.InSet
	return a == b
}

func (*shelf) Close() {}

func (s *shelf) fail(fault func(context.Context, cloud.Object) error) *shelf {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
	return s
}

func outage(context.Context, cloud.Object) error { return errOutage }

func (s *shelf) has(t *testing.T, want ...string) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.files, want) {
		t.Fatalf("the bucket has %.40q, want %.40q", s.files, want)
	}
}

func (m *machine) uploadTo(s *shelf, settings ...config.Setting) *machine {
	m.t.Helper()
	opts := m.options(slices.Concat([]config.Setting{{Key: "name", Value: m.id}}, aBucket, settings)...)
	opts.bucket = s
	m.Node = must(Open(m.at, opts))(m.t)
	synctest.Wait()
	return m
}

func (m *machine) uploadIs(name string, want api.UploadStatus) {
	m.t.Helper()
	equal(m.t, name+"'s upload", *must(m.Status(name))(m.t).Slots[0].Upload, want)
}

func TestEveryGoodVersionIsUploadedOnceAndNoDamagedOne(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s, a := &shelf{}, w.alone()
		a.write(save, one) // before there is a bucket
		a.stop()
		a.uploadTo(s).write(save, two, cut)
		pass(time.Minute)
		a.is(save, api.Damaged)
		a.write(save, three)
		a.uploadIs(save, api.UploadStatus{State: api.Uploaded, Version: 4})
		a.stop()
		a.uploadTo(s)
		pass(time.Minute)
		s.has(t, one, two, three)
		equal(t, "the last upload's hash", s.stored[2].SHA256, envelope.Sum([]byte(three)))

		a.configure(set("cloud.prefix", "elsewhere"))
		s.has(t, one, two, three, one, two, three)
		a.configure(set("cloud.bucket", ""))
		says(t, a.status().Cloud.Error, "cloud.bucket")
		a.configure(set("cloud.endpoint", ""))
		a.write(save, four)
		equal(t, "the status with no bucket", a.status().Cloud, nil)
		equal(t, "uploads", len(s.files), 6)
	})
}

func TestUploadsBackOffInAnOutageAndOutlastARestart(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s := new(shelf).fail(outage)
		a := w.machine("a").uploadTo(s)
		a.write(save, one, two)
		pass(10 * time.Minute)
		a.uploadIs(save, api.UploadStatus{State: api.UploadFailed, Version: 0, Waiting: 2, Error: errOutage.Error()})
		got := *a.status().Cloud
		want := api.CloudStatus{Destination: "http://127.0.0.1:1/saves", Waiting: 2, Error: errOutage.Error()}
		want.Checked = got.Checked
		equal(t, "the node's uploads", got, want)
		equal(t, "error events", len(a.events(api.KindError)), 1)
		a.stop()
		for i, least := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60, 60} {
			if gap := s.tries[i+1].Sub(s.tries[i]); gap < least*time.Second || gap > least*time.Second*5/4 {
				t.Fatalf("wait %d was %s, want %d s and up to a quarter more", i, gap, least)
			}
		}
		a.uploadTo(s)
		s.fail(nil)
		pass(time.Minute)
		s.has(t, one, two)
		a.uploadIs(save, api.UploadStatus{State: api.Uploaded, Version: 2})
		equal(t, "the last error", a.status().Cloud.Error, "")
	})
}

func TestAStalledUploadDelaysNoSaveSyncOrStop(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s := new(shelf).fail(func(ctx context.Context, _ cloud.Object) error { <-ctx.Done(); return ctx.Err() })
		a, b := w.machine("a").uploadTo(s, trusts("b")), w.machine("b").start(trusts("a"))
		start := time.Now()
		a.write(save, one, two)
		b.holds(save, two)
		b.write(save, three)
		a.holds(save, three)
		a.uploadIs(save, api.UploadStatus{State: api.UploadQueued, Waiting: 3})
		a.stop()
		equal(t, "the time taken", time.Since(start), 0)
		a.uploadTo(s.fail(nil))
		s.has(t, one, two, three)
	})
}

func TestASlotThatIsRefusedHoldsUpNoOther(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s := new(shelf).fail(func(_ context.Context, o cloud.Object) error {
			return map[string]error{"denied.sav": errOutage, "long.sav": cloud.ErrKeyTooLong}[o.Slot]
		})
		a := w.machine("a").uploadTo(s)
		a.write("denied.sav", one)
		a.write("long.sav", two)
		pass(10 * time.Minute)
		a.write(save, three)
		pass(2 * time.Second)
		s.has(t, three)
		a.uploadIs("long.sav", api.UploadStatus{
			State: api.UploadFailed, Error: "@1 cannot be uploaded: " + cloud.ErrKeyTooLong.Error(),
		})
		equal(t, "versions waiting", a.status().Cloud.Waiting, 1)
	})
}

func TestPruningTakesNoVersionThatAwaitsUpload(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s := new(shelf).fail(outage)
		a := w.machine("a").uploadTo(s, set("history_budget", "8 KiB"), set("default_alerts", "false"))
		var saves []string
		for i := range 12 {
			saves = append(saves, fmt.Sprintf(`{"noise":"%x"}`, testkit.Noise(uint64(i), 4000)))
		}
		a.write(save, saves...)
		pass(time.Minute)
		a.stop()
		opts := a.options()
		offline := must(OpenOffline(a.at, opts))(t)
		testkit.Must(t, offline.CatchUp(t.Context(), ""))
		testkit.Must(t, offline.Close())
		a.uploadTo(s)
		pass(time.Minute)
		a.remembers(save, saves...)

		s.fail(nil)
		pass(2 * time.Minute)
		s.has(t, saves...)
		if left := a.status().History.Versions; left > 3 {
			t.Fatalf("history still has %d versions once they are uploaded", left)
		}
	})
}

func TestPauseHoldsUploadsAndFlushWaitsForThem(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s := new(shelf).fail(func(context.Context, cloud.Object) error { time.Sleep(time.Second); return nil })
		a := w.machine("a").uploadTo(s, set("paused", "true"))
		a.write(save, one, two)
		must(a.Flush(time.Minute))(t)
		pass(time.Minute)
		s.has(t)
		a.configure(set("paused", "false"))
		must(a.Flush(time.Minute))(t)
		s.has(t, one, two)

		s.fail(outage)
		a.write(save, three)
		start := time.Now()
		must(a.Flush(time.Minute))(t)
		equal(t, "whether Flush gave up on failing uploads within a second", time.Since(start) < time.Second, true)
	})
}

func TestAnOldFolderDoesNotPassForTheNewestUpload(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s, a, saved := &shelf{}, w.machine("a"), time.Now().Add(-24*time.Hour)
		a.put(save, one)
		testkit.Must(t, os.Chtimes(a.path(save), saved, saved))
		a.uploadTo(s)
		pass(time.Minute)
		s.has(t, one)
		equal(t, "its time", s.stored[0].Time.Unix(), saved.Unix())
	})
}

func TestAFetchedSaveIsRestoredAsAnyOther(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		a, b := w.pair()
		restore := func(slot, content string) error {
			_, err := a.Restore(api.RestoreRequest{
				From: api.Source{Slot: slot}, Fetched: &api.Fetched{Data: []byte(content)},
			})
			pass(tick)
			return err
		}
		a.write(save, two)
		testkit.Must(t, errors.Join(restore(save, one), restore("deep/new.sav", three)))
		b.holds(save, one)
		b.holds("deep/new.sav", three)
		a.holds(save+".bak", two)
		fails(t, restore(save, string(testkit.Gzip(t, testkit.Save(50, 0))[:200])), "damaged")
		fails(t, restore("../out.sav", one), "inside the folder")
		fails(t, restore(save+".bak", one), "companion")
		fails(t, restore(".profile", one), "ignored")
		a.remembers(save, two, one)
	})
}
