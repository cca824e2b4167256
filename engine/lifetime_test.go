package engine

import "testing"

func TestClosingDoesNotWaitForAGoroutineThatWaitsForIt(t *testing.T) {
	l := newLifetime()
	stopping, ran := make(chan struct{}), true
	l.onStop(func() error {
		close(stopping)
		return nil
	})
	l.running.Go(func() {
		<-stopping
		ran = l.unlessClosing(func() {})
	})
	equal(t, "the error", l.close(), nil)
	equal(t, "the work's having run", ran, false)
}
