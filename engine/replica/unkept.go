package replica

import (
	"sync"
	"time"

	"savescope/engine/envelope"
)

const (
	unkeptBudget = 128 << 20 // bytes of payload, for all links; one payload alone may be larger
	maxUnkept    = 16 << 10  // versions
	// A payload that there was no room for is asked for again after these waits, which double.
	firstResend = 30 * time.Second
	lastResend  = 10 * time.Minute
)

// unkept holds the payloads of versions that arrived and could not be kept, as on a full disk.
// Their senders offer them again without the payload. The zero value is ready to use.
type unkept struct {
	mu       sync.Mutex
	versions map[arrival]unkeptVersion
	bytes    int
}

type arrival struct {
	link *session
	slot string
}

type unkeptVersion struct {
	envelope envelope.Envelope
	dropped  bool // there was no room for its payload

	failure   error
	wait      time.Duration
	notBefore time.Time // until when a dropped payload is not asked for
}

// add remembers a version that failed, in place of any earlier one of its slot.
func (u *unkept) add(link *session, e envelope.Envelope, failure error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	key := arrival{link, e.Slot}
	old := u.remove(key)
	if len(u.versions) >= maxUnkept {
		return
	}
	v := unkeptVersion{envelope: e, failure: failure}
	if u.bytes > 0 && u.bytes+len(e.Payload) > unkeptBudget {
		v.envelope.Payload, v.dropped = nil, true
		v.wait = min(max(2*old.wait, firstResend), lastResend)
		v.notBefore = time.Now().Add(v.wait)
	}
	if u.versions == nil {
		u.versions = map[arrival]unkeptVersion{}
	}
	u.versions[key] = v
	u.bytes += len(v.envelope.Payload)
}

// find returns what is remembered of the version that an offer names.
func (u *unkept) find(link *session, offer envelope.Envelope) (unkeptVersion, bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	v, ok := u.versions[arrival{link, offer.Slot}]
	return v, ok && v.envelope.ResultHash == offer.ResultHash
}

// settle forgets a slot's version. If there was one, what stopped it may have stopped the others too,
// so they wait no longer.
func (u *unkept) settle(link *session, slot string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.remove(arrival{link, slot}).failure == nil {
		return
	}
	for key, v := range u.versions {
		v.notBefore = time.Time{}
		u.versions[key] = v
	}
}

func (u *unkept) forgetLink(link *session) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for key := range u.versions {
		if key.link == link {
			u.remove(key)
		}
	}
}

// remove needs u.mu held.
func (u *unkept) remove(key arrival) unkeptVersion {
	old := u.versions[key]
	delete(u.versions, key)
	u.bytes -= len(old.envelope.Payload)
	return old
}

// completeOffer gives a version that is offered again the payload that it came with before, or its content
// from the Store. With neither, it returns the Nack to answer with.
func (s *session) completeOffer(offer envelope.Envelope) (envelope.Envelope, *Step) {
	if err := s.m.obstacle(offer.Slot, versionIn(offer)); err != nil {
		s.watchObstacle(offer, err)
		return offer, new(nackFor(offer, err))
	}
	earlier, remembered := s.m.unkept.find(s, offer)
	if remembered && !earlier.dropped {
		e := earlier.envelope
		offer.Type, offer.Topic, offer.Encoding, offer.BaseHash = e.Type, e.Topic, e.Encoding, e.BaseHash
		offer.Payload, offer.PayloadHash = e.Payload, e.PayloadHash
		return offer, nil
	}
	if data, err := s.m.rec.Load(offer.Slot, offer.ResultHash); err == nil {
		offer.Encoding = ""
		return asSnapshot(offer, data, false), nil
	}
	if remembered && time.Now().Before(earlier.notBefore) {
		return offer, new(nackFor(offer, earlier.failure))
	}
	return offer, new(nack(offer, envelope.ReasonResend, "the payload is needed"))
}
