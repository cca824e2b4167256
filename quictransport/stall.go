package quictransport

import (
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// A link can stay connected and carry nothing, as when the path stops passing packets of the size in use: QUIC never
// lowers it, and heartbeats are small. So each end reports how much it has read, and the sender watches that grow.
const (
	reportPace   = 2 * time.Second
	stallReports = 5 // in a row with no progress; more on a link with a long round trip
	// A frame of up to this size may pass where longer ones do not, and so shows nothing about them.
	onePacket = 1000
)

var errStalled = errors.New("nothing got through for 10 s, though the link was up")

// counts are the bytes of frames that have been sent or read on a link's streams, in one direction.
type counts struct {
	Short, Long uint64
	Busy        uint64 // in a report: how often the reader was acting on a frame, which may hold up the next
}

// counter keeps counts for several goroutines.
type counter struct{ short, long atomic.Uint64 }

func (c *counter) of(frameSize int) *atomic.Uint64 {
	if frameSize <= onePacket {
		return &c.short
	}
	return &c.long
}

func (c *counter) load() counts { return counts{Short: c.short.Load(), Long: c.long.Load()} }

type countingReader struct {
	io.Reader
	count *atomic.Uint64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.count.Add(uint64(n))
	return n, err
}

// progress is what one link has carried.
type progress struct {
	sent, read counter
	acting     atomic.Int64 // frames that the session is acting on

	mu       sync.Mutex
	reported counts // by the peer
}

// report tells the peer what has been read, whenever that has changed, until the stream fails or ended is closed.
func (p *progress) report(to io.Writer, ended <-chan struct{}) error {
	var told counts
	for ticks := time.Tick(reportPace); ; {
		select {
		case <-ended:
			return nil
		case <-ticks:
		}
		now := p.read.load()
		now.Busy = told.Busy + uint64(min(p.acting.Load(), 1))
		if now == told {
			continue
		}
		if err := binary.Write(to, binary.BigEndian, now); err != nil {
			return err
		}
		told = now
	}
}

// readReport takes the peer's next report.
func (p *progress) readReport(from io.Reader) error {
	var report counts
	if err := binary.Read(from, binary.BigEndian, &report); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reported = report
	return nil
}

// watch returns errStalled once what was sent has stopped arriving, and nil when ended is closed.
// It counts ticks and not time, so that a machine which has slept does not blame the link.
func (p *progress) watch(roundTrip func() time.Duration, ended <-chan struct{}) error {
	var before counts
	stalled := 0
	for ticks := time.Tick(reportPace); ; {
		select {
		case <-ended:
			return nil
		case <-ticks:
		}
		p.mu.Lock()
		now := p.reported
		p.mu.Unlock()
		stalled++
		if !stuck(p.sent.load(), before, now) {
			stalled = 0
		}
		if stalled > stallReports+int(4*roundTrip()/reportPace) {
			return errStalled
		}
		before = now
	}
}

// stuck reports whether something that was sent is unread, and came no nearer between two reports.
func stuck(sent, before, now counts) bool {
	switch {
	case now.Long != before.Long, now.Busy != before.Busy:
		return false
	case sent.Long > now.Long:
		return true
	}
	return sent.Short > now.Short && now.Short == before.Short
}
