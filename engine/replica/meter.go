package replica

import (
	"slices"
	"sync"
	"time"

	"savescope/engine/envelope"
)

const (
	heartbeatInterval = 3 * time.Second
	// A restarted QUIC peer answers with a reset only to a packet of more than 42 bytes.
	heartbeatPadding = 32

	minSample   = 32 << 10 // A shorter frame says nothing of a link's speed.
	firstWindow = 32 << 10 // A link carries about this much in its first round trip.
)

// meter measures one link. The zero value is ready to use.
type meter struct {
	mu       sync.Mutex
	ping     uint64
	pingSent time.Time
	rates    [3]float64 // The latest, in bytes a second.
	current  measurements
}

type measurements struct {
	rtt     time.Duration
	out, in envelope.Transfer
	arrived uint64 // Goes up whenever a version, or a part of a large one, arrives.
}

func (m *meter) read() measurements {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.current
}

func (m *meter) nextPing() envelope.Envelope {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.ping++
	m.pingSent = time.Now()
	e := envelope.Envelope{Type: envelope.Ping, Channel: envelope.ChannelUnreliable, Sequence: m.ping}
	e.SetPayload(make([]byte, heartbeatPadding))
	return e
}

// notePong returns the round-trip time, or 0 for the answer to an earlier Ping.
func (m *meter) notePong(sequence uint64) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if sequence != m.ping {
		return 0
	}
	m.current.rtt = time.Since(m.pingSent)
	return m.current.rtt
}

func (m *meter) noteArrival() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.current.arrived++
}

func (m *meter) noteTransfers(out, in envelope.Transfer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if in != m.current.in {
		m.current.arrived++
	}
	m.current.out, m.current.in = out, in
}

// noteSpeed takes the time that a payload spent on the link.
func (m *meter) noteSpeed(bytes int, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if bytes >= minSample && took > 0 {
		m.rates = [3]float64{float64(bytes) / took.Seconds(), m.rates[0], m.rates[1]}
	}
}

// rate returns the best of the latest, since a busy machine can only make a link look slower.
// It is 0 while nothing is known.
func (m *meter) rate() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if best := slices.Max(m.rates[:]); best > 0 || m.current.rtt == 0 {
		return best
	}
	return firstWindow / m.current.rtt.Seconds()
}
