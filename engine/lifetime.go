package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"savescope/engine/api"
)

// lifetime knows a node's goroutines and the calls that are under way, so that closing can wait for them.
type lifetime struct {
	ctx     context.Context // Done once the node is closing, with api.ErrClosed as its cause.
	cancel  context.CancelCauseFunc
	running sync.WaitGroup

	calls   sync.RWMutex // Read-held by each call from outside. It guards the rest.
	stop    func() error
	closers []func() error
}

func newLifetime() *lifetime {
	l := &lifetime{}
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	return l
}

// run starts work that ends when its context does.
func (l *lifetime) run(work func(context.Context)) { l.running.Go(func() { work(l.ctx) }) }

// onStop sets what ends the work that has no context.
func (l *lifetime) onStop(stop func() error) { l.stop = stop }

// onClose adds what is done once every goroutine has ended. What is added last is done first.
func (l *lifetime) onClose(closer func() error) { l.closers = append(l.closers, closer) }

func (l *lifetime) close() (err error) {
	l.cancel(api.ErrClosed)
	l.calls.Lock()
	defer l.calls.Unlock()
	if l.stop != nil {
		err = l.stop()
	}
	l.running.Wait()
	for _, closer := range slices.Backward(l.closers) {
		err = errors.Join(err, closer())
	}
	l.stop, l.closers = nil, nil
	return err
}

// unlessClosing runs work, and has closing wait for it. It reports whether it did.
func (l *lifetime) unlessClosing(work func()) bool {
	// Only close takes the write lock, and it may be waiting for the very goroutine that calls this.
	if !l.calls.TryRLock() {
		return false
	}
	defer l.calls.RUnlock()
	if l.ctx.Err() != nil {
		return false
	}
	work()
	return true
}

// call runs a call from outside, unless the node has stopped.
func call[T any](l *lifetime, work func() (T, error)) (result T, err error) {
	if !l.unlessClosing(func() { result, err = work() }) {
		return result, api.ErrClosed
	}
	return result, err
}

// callWaiting is call for work that may wait. Its context also ends when the node is closed.
func callWaiting[In, Out any](
	ctx context.Context, l *lifetime, work func(context.Context, In) (Out, error), in In,
) (Out, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.ctx, func() { cancel(api.ErrClosed) })()
	return call(l, func() (Out, error) { return work(ctx, in) })
}
