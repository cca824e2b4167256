package game

import (
	"os"
	"syscall"
	"testing"
	"time"
)

func TestOnlyARepeatedRequestToStopEndsTheWait(t *testing.T) {
	start := time.Now()
	stops := stopRequests{}
	for _, step := range []struct {
		signal  os.Signal
		after   time.Duration
		repeats bool
	}{
		{os.Interrupt, 0, false},
		{syscall.SIGTERM, time.Second, false},
		{syscall.SIGTERM, time.Second + time.Millisecond, false},
		{syscall.SIGHUP, 2 * time.Second, false},
		{syscall.SIGHUP, 3 * time.Second, false},
		{syscall.SIGTERM, 4 * time.Second, true},
		{os.Interrupt, 5 * time.Second, true},
	} {
		if stops.repeats(step.signal, start.Add(step.after)) != step.repeats {
			t.Errorf("%v after %s: repeats must be %t", step.signal, step.after, step.repeats)
		}
	}
}
