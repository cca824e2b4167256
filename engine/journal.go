package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"savescope/engine/api"
)

const (
	eventsKept     = 2000
	heartbeatsKept = 200
	logSize        = 1 << 20 // at which the log becomes the old log
	logDelay       = 200 * time.Millisecond
)

// journal keeps a node's recent events for any number of readers, and on disk for the next run.
type journal struct {
	path    string
	stop    chan struct{}
	stopped chan struct{}

	mu         sync.Mutex
	events     []api.Event
	heartbeats []api.Event // apart, so that they push nothing else out; never logged
	last       uint64
	revision   uint64
	revised    chan struct{} // closed at the next revision
	beat       chan struct{} // and at the next heartbeat
	closed     bool
	logErr     error

	torn bool // the log may end in half a line; only the goroutine that writes it uses this
}

func openJournal(dir string) (*journal, error) {
	j := &journal{path: filepath.Join(dir, "events.jsonl"), stop: make(chan struct{}), stopped: make(chan struct{}), revision: 1}
	var lines [][]byte
	for _, path := range []string{j.path + ".old", j.path} {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		lines = slices.AppendSeq(lines, bytes.Lines(data))
		j.torn = len(data) > 0 && data[len(data)-1] != '\n'
	}
	for _, line := range lines[max(0, len(lines)-eventsKept):] {
		var e api.Event
		if json.Unmarshal(line, &e) == nil && e.ID > j.last { // a crash can leave half a line
			j.events, j.last = append(j.events, e), e.ID
		}
	}
	go j.log(j.last)
	return j, nil
}

func (j *journal) add(e api.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last++
	if e.ID = j.last; e.Heartbeat() {
		j.heartbeats = append(j.heartbeats[max(0, len(j.heartbeats)+1-heartbeatsKept):], e)
		signal(&j.beat)
		return
	}
	j.events = append(j.events[max(0, len(j.events)+1-eventsKept):], e)
	j.revision++
	signal(&j.revised)
}

// touch says that the node's Status may have changed.
func (j *journal) touch() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.revision++
	signal(&j.revised)
}

// changed returns a channel that is closed at the next event or touch.
func (j *journal) changed() <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	return listen(&j.revised)
}

func listen(c *chan struct{}) <-chan struct{} {
	if *c == nil {
		*c = make(chan struct{})
	}
	return *c
}

func signal(c *chan struct{}) {
	if *c != nil {
		close(*c)
		*c = nil
	}
}

func (j *journal) read(q api.EventQuery) (api.Batch, error) {
	timeout := time.NewTimer(q.Wait)
	defer timeout.Stop()
	for {
		j.mu.Lock()
		batch, closed := api.Batch{Events: since(j.events, q.After), Last: j.last, Revision: j.revision}, j.closed
		revised := listen(&j.revised)
		var beat <-chan struct{}
		if q.Heartbeats {
			batch.Events, beat = append(batch.Events, since(j.heartbeats, q.After)...), listen(&j.beat)
			slices.SortFunc(batch.Events, func(a, b api.Event) int { return cmp.Compare(a.ID, b.ID) })
		}
		j.mu.Unlock()
		switch {
		case len(batch.Events) == 0 && closed:
			return batch, api.ErrClosed
		case len(batch.Events) > 0, batch.Revision != q.Revision:
			return batch, nil
		}
		select {
		case <-revised:
		case <-beat:
		case <-timeout.C:
			return batch, nil
		}
	}
}

func since(events []api.Event, after uint64) []api.Event {
	i, _ := slices.BinarySearchFunc(events, after+1, func(e api.Event, id uint64) int { return cmp.Compare(e.ID, id) })
	return slices.Clone(events[i:])
}

// log writes events in batches, off the sync path.
func (j *journal) log(after uint64) {
	defer close(j.stopped)
	for stopping := false; ; {
		j.mu.Lock()
		events, revised := since(j.events, after), listen(&j.revised)
		j.mu.Unlock()
		if len(events) > 0 {
			after = events[len(events)-1].ID
			err := j.append(events)
			j.mu.Lock()
			j.logErr = err
			j.mu.Unlock()
		}
		if stopping {
			return
		}
		select {
		case <-revised:
			select {
			case <-time.After(logDelay):
			case <-j.stop:
			}
		case <-j.stop:
			stopping = true
		}
	}
}

func (j *journal) append(events []api.Event) error {
	var lines bytes.Buffer
	if j.torn {
		lines.WriteByte('\n')
	}
	for _, e := range events {
		if err := json.NewEncoder(&lines).Encode(e); err != nil {
			return err
		}
	}
	if info, err := os.Stat(j.path); err == nil && info.Size() > logSize {
		if err := os.Rename(j.path, j.path+".old"); err != nil {
			return err
		}
	}
	f, err := os.OpenFile(j.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(lines.Bytes())
	j.torn = err != nil
	return errors.Join(err, f.Close())
}

// problem returns the error from the latest write to the log.
func (j *journal) problem() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.logErr
}

func (j *journal) close() error {
	j.mu.Lock()
	if !j.closed {
		j.closed = true
		close(j.stop)
		signal(&j.revised)
	}
	j.mu.Unlock()
	<-j.stopped
	return j.problem()
}
