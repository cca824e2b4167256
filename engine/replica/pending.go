package replica

import (
	"sync"
	"time"

	"savescope/engine/envelope"
)

const (
	pendingBudget = 128 << 20 // bytes of payload, for all links; one payload alone may be larger
	maxPending    = 16 << 10  // versions
	// A payload that there was no room for is asked for again after these waits, which double.
	firstResend = 30 * time.Second
	lastResend  = 10 * time.Minute
)

// pendingPayloads holds the payloads of versions that arrived and could not be kept, as on a full disk.
// Their senders offer them again without the payload. The zero value is ready to use.
type pendingPayloads struct {
	mu       sync.Mutex
	versions map[arrival]pendingPayload
	bytes    int
}

type arrival struct {
	link *conn
	slot string
}

type pendingPayload struct {
	envelope envelope.Envelope
	dropped  bool // there was no room for its payload

	failure   error
	wait      time.Duration
	notBefore time.Time // until when a dropped payload is not asked for
}

// add remembers a version that failed, in place of any earlier one of its slot.
func (p *pendingPayloads) add(link *conn, e envelope.Envelope, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := arrival{link, e.Slot}
	old := p.remove(key)
	if len(p.versions) >= maxPending {
		return
	}
	v := pendingPayload{envelope: e, failure: failure}
	if p.bytes > 0 && p.bytes+len(e.Payload) > pendingBudget {
		v.envelope.Payload, v.dropped = nil, true
		v.wait = min(max(2*old.wait, firstResend), lastResend)
		v.notBefore = time.Now().Add(v.wait)
	}
	if p.versions == nil {
		p.versions = map[arrival]pendingPayload{}
	}
	p.versions[key] = v
	p.bytes += len(v.envelope.Payload)
}

// find returns what is remembered of the version that an offer names.
func (p *pendingPayloads) find(link *conn, offer envelope.Envelope) (pendingPayload, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	v, ok := p.versions[arrival{link, offer.Slot}]
	return v, ok && v.envelope.ResultHash == offer.ResultHash
}

// settle forgets a slot's version. If there was one, what stopped it may have stopped the others too,
// so they wait no longer.
func (p *pendingPayloads) settle(link *conn, slot string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.remove(arrival{link, slot}).failure == nil {
		return
	}
	for key, v := range p.versions {
		v.notBefore = time.Time{}
		p.versions[key] = v
	}
}

func (p *pendingPayloads) forgetLink(link *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range p.versions {
		if key.link == link {
			p.remove(key)
		}
	}
}

// remove needs p.mu held.
func (p *pendingPayloads) remove(key arrival) pendingPayload {
	old := p.versions[key]
	delete(p.versions, key)
	p.bytes -= len(old.envelope.Payload)
	return old
}
