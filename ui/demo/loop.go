package demo

import (
	"context"
	"errors"
	"slices"
	"time"

	"savescope/engine/pipeline"
	"savescope/ui/internal/pane"
)

const (
	frameTime    = time.Second / 60
	framesKept   = 240
	reportFrames = 15
	password     = "demo" // of the second slot
)

// loop runs the game at 60 Hz, on a goroutine of its own, and measures its frames.
type loop struct {
	*game
	plain, encrypted *pipeline.Pipeline
	tasks            chan task
	reports          chan pane.GameReport
	report           pane.GameReport
	longest          *time.Duration // the figure that the frames of the present task count towards
	stopped          chan struct{}
}

// task is called once a frame, on the game's goroutine, until it returns true.
type task func() bool

func newLoop(dir string) (*loop, error) {
	g, err := newGame()
	if err != nil {
		return nil, err
	}
	l := &loop{
		game:    g,
		tasks:   make(chan task),
		reports: make(chan pane.GameReport, 1),
		report:  pane.GameReport{Budget: frameTime},
		stopped: make(chan struct{}),
	}
	if l.plain, err = pipeline.New(g, &g.world, pipeline.Options{Dir: dir}); err != nil {
		return nil, err
	}
	layers := pipeline.Layers{Gzip: true, Password: password}
	if l.encrypted, err = pipeline.New(g, &g.world, pipeline.Options{Dir: dir, Layers: layers}); err != nil {
		return nil, errors.Join(err, l.plain.Close(context.Background()))
	}
	return l, nil
}

// run returns when ctx is done and every save is on disk.
func (l *loop) run(ctx context.Context) error {
	defer close(l.stopped)
	defer close(l.reports)
	ticker := time.NewTicker(frameTime)
	defer ticker.Stop()
	var doing task
	for frame := 0; ctx.Err() == nil; frame++ {
		<-ticker.C
		if doing == nil {
			select {
			case doing = <-l.tasks:
			default:
			}
		}
		if l.frame(doing) {
			doing, l.longest = nil, nil
		}
		if frame%reportFrames == 0 {
			select {
			case l.reports <- l.measured():
			default: // the game never waits for a screen
			}
		}
	}
	return errors.Join(l.plain.Close(ctx), l.encrypted.Close(ctx))
}

func (l *loop) frame(doing task) (done bool) {
	started := time.Now()
	l.simulate(frameTime)
	l.plain.Update()
	l.encrypted.Update()
	done = doing != nil && doing()
	took := time.Since(started)
	l.report.Frames = append(l.report.Frames[max(0, len(l.report.Frames)+1-framesKept):], took)
	if l.longest != nil {
		*l.longest = max(*l.longest, took)
	}
	return done
}

func (l *loop) measured() pane.GameReport {
	r := l.report
	r.Frames, r.Pipelines = slices.Clone(r.Frames), []pipeline.Metrics{l.plain.Metrics(), l.encrypted.Metrics()}
	return r
}

// do has the game call step once a frame until it has called finish, and returns what finish was given.
func (l *loop) do(step func(first bool, finish func(error))) error {
	result, first := make(chan error, 1), true
	var outcome *error
	t := func() bool {
		if outcome == nil {
			step(first, func(err error) { outcome = &err })
		}
		first = false
		if outcome != nil {
			result <- *outcome
		}
		return outcome != nil
	}
	tasks := l.tasks
	for {
		select {
		case tasks <- t:
			tasks = nil // The task is sent only once.
		case err := <-result:
			return err
		case <-l.stopped:
			return context.Canceled
		}
	}
}

// once has the game do something in its next frame.
func (l *loop) once(do func()) error {
	return l.do(func(_ bool, finish func(error)) {
		do()
		finish(nil)
	})
}

func (l *loop) pipelineOf(slot string) *pipeline.Pipeline {
	if slot == encryptedSlot {
		return l.encrypted
	}
	return l.plain
}

func (l *loop) save(slot string) error {
	return l.do(func(first bool, finish func(error)) {
		if first {
			l.changeVariables()
			l.longest = &l.report.Saving
			l.pipelineOf(slot).Save(slot, func(r pipeline.SaveResult) { finish(errors.Join(r.Err, r.Warning)) })
		}
	})
}

// saveBlocking does the same work as save, but stays in the frame until it is done, as a game with no pipeline would.
func (l *loop) saveBlocking(slot string) error {
	return l.do(func(_ bool, finish func(error)) {
		l.changeVariables()
		l.longest = &l.report.Blocking
		p, saved := l.pipelineOf(slot), false
		p.Save(slot, func(r pipeline.SaveResult) {
			saved = true
			finish(errors.Join(r.Err, r.Warning))
		})
		for !saved {
			time.Sleep(100 * time.Microsecond)
			p.Update()
		}
	})
}

func (l *loop) load(slot string) error {
	return l.do(func(first bool, finish func(error)) {
		if first {
			l.longest = &l.report.Loading
			l.pipelineOf(slot).Load(slot, func(r pipeline.LoadResult) { finish(r.Err) })
		}
	})
}

func (l *loop) travel(to pipeline.Scene) error {
	return l.do(func(_ bool, finish func(error)) {
		if ready, err := l.LoadScene(to); ready || err != nil {
			finish(err)
		}
	})
}
