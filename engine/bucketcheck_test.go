package engine

import (
	"fmt"
	"testing"
	"time"

	"savescope/engine/api"
	"savescope/engine/cloud"
	"savescope/engine/internal/testkit"
)

// expire empties the bucket, as a lifecycle rule does in time.
func (s *shelf) expire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expired = len(s.stored)
}

func (s *shelf) failChecks(fault func() error) *shelf {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkFault = fault
	return s
}

func slowCheck() error {
	time.Sleep(time.Second)
	return nil
}

// offlineCloudStatus is what a command learns while no node runs.
func (m *machine) offlineCloudStatus() api.CloudStatus {
	m.t.Helper()
	opts := m.options()
	n := must(OpenOffline(m.at, opts))(m.t)
	status := must(n.Status(""))(m.t)
	testkit.Must(m.t, n.Close())
	return *status.Cloud
}

func TestOnlyTheNewestGoodVersionIsUploadedAgain(t *testing.T) {
	for name, then := range map[string]func(*machine){
		"an idle slot":   func(*machine) {},
		"a damaged slot": func(a *machine) { a.write(save, cut) },
		"a missing slot": func(a *machine) { a.remove(save) },
		"a deleted slot": func(a *machine) {
			a.configure(set("sync_deletes", "true"))
			a.remove(save)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, w *world) {
				s := &shelf{}
				a := w.machine("a").uploadTo(s)
				a.write(save, one, two)
				then(a)
				pass(5 * time.Minute)
				s.has(t, one, two)
				s.expire()
				pass(time.Minute)
				s.has(t, one, two, two)
				equal(t, "the second upload", s.stored[2], s.stored[1])
				a.uploadIs(save, api.UploadStatus{State: api.Uploaded, Version: 2})

				a.stop()
				s.expire()
				a.uploadTo(s)
				s.has(t, one, two, two, two)
			})
		})
	}
}

func TestARivalDoesNotStandInForTheSlotsOwnSave(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s, a, b := &shelf{}, w.machine("a"), w.machine("b")
		a.put(save, one)
		b.put(save, two)
		a.uploadTo(s, trusts("b"))
		pass(time.Minute)
		b.start(trusts("a"))
		pass(time.Minute)
		a.is(save, api.Conflict)
		s.has(t, one, two)
		s.expire()
		pass(time.Minute)
		s.has(t, one, two, one)
		a.uploadIs(save, api.UploadStatus{State: api.Uploaded, Version: 2})
		a.stop()
		a.uploadTo(s)
		s.has(t, one, two, one)
	})
}

func TestASaveDuringACheckReplacesTheMissingOne(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s := &shelf{}
		a := w.machine("a").uploadTo(s)
		a.write(save, one)
		a.stop()
		s.expire()
		a.uploadTo(s.failChecks(slowCheck))
		a.write(save, two)
		pass(time.Minute)
		s.has(t, one, two)
	})
}

func TestFlushWaitsForTheFirstCheckAndAPausedNodeMakesNone(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s := &shelf{}
		a := w.machine("a").uploadTo(s)
		a.write(save, one)
		a.configure(set("paused", "true"))
		checked := a.status().Cloud.Checked
		s.failChecks(slowCheck).expire()
		pass(time.Hour)
		equal(t, "checks", s.checks, 1)
		equal(t, "the time of the last check", a.status().Cloud.Checked, checked)

		a.configure(set("paused", "false"))
		equal(t, "whether it is checking", a.status().Cloud.Checking, true)
		start := time.Now()
		must(a.Flush(time.Minute))(t)
		s.has(t, one, one)
		equal(t, "whether Flush ended with the check", time.Since(start) < 2*time.Second, true)
	})
}

func TestAStoppedNodeRemembersWhatItsCheckFound(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		s := &shelf{}
		a := w.machine("a").uploadTo(s)
		a.write(save, one)
		pass(time.Minute)
		s.fail(outage).expire()
		pass(time.Minute)
		a.uploadIs(save, api.UploadStatus{State: api.UploadFailed, Version: 1, Waiting: 1, Error: errOutage.Error()})
		running := *a.status().Cloud
		a.stop()
		pass(time.Hour)
		equal(t, "the status once it has stopped", a.offlineCloudStatus(), running)

		a.uploadTo(s.fail(nil))
		s.has(t, one, one)
		a.stop()
		equal(t, "versions waiting", a.offlineCloudStatus().Waiting, 0)
	})
}

func TestUploadsGoOnWhileTheBucketCannotBeListed(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		denied := fmt.Errorf("the server %w", cloud.ErrDenied)
		s := new(shelf).failChecks(func() error { return denied })
		a := w.machine("a").uploadTo(s)
		a.write(save, one, two)
		pass(10 * time.Minute)
		s.has(t, one, two)
		a.uploadIs(save, api.UploadStatus{State: api.Uploaded, Version: 2})
		want := api.CloudStatus{Destination: "http://127.0.0.1:1/saves", CheckError: denied.Error(), CheckDenied: true}
		equal(t, "the node's uploads", *a.status().Cloud, want)
		equal(t, "error events", len(a.events(api.KindError)), 1)

		s.failChecks(nil)
		pass(time.Minute)
		status := a.status().Cloud
		if status.CheckError != "" || status.CheckDenied || time.Since(status.Checked) > time.Minute {
			t.Fatalf("the status is %+v once the bucket can be listed", status)
		}
	})
}
