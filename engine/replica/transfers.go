package replica

import (
	"fmt"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/memory"
)

// send encodes and sends one version, on a goroutine of its own.
func (o *outbox) send(p *peerSlot, t *transfer, j job) {
	endTurn := memory.FileTurn(t.version.Size)
	out, err := o.encoder.encode(j)
	endTurn()
	o.mu.Lock()
	p.noteEncoded(t, out.envelope, o.retain(out.data))
	o.mu.Unlock()
	out.data, j.data = nil, nil // A large file must not stay in memory beside its payload while that travels.
	if err == nil {
		err = o.conn.transmitWith(out.envelope, out.why)
	}
	o.mu.Lock()
	err = o.awaitAnswer(j.slot, p, t, err)
	o.mu.Unlock()
	o.conn.report(err)
}

// The methods below need o.mu held.

func (o *outbox) slot(name string) *peerSlot {
	if o.slots[name] == nil {
		o.slots[name] = &peerSlot{}
	}
	return o.slots[name]
}

func (o *outbox) dropIncoming(content slotContent) {
	o.incoming[content]--
	if o.incoming[content] == 0 {
		delete(o.incoming, content)
	}
}

// retain returns data if it must be kept as a base, since there is no Store to load it from later.
func (o *outbox) retain(data []byte) []byte {
	if o.conn.rec.memory == nil {
		return nil
	}
	return data
}

// wake sends the slot's next version if one is due, or arranges to when it may leave.
func (o *outbox) wake(slot string) { o.wakeAfter(Step{Slot: slot}) }

// wakeAfter is wake with the step that has just been carried out.
func (o *outbox) wakeAfter(step Step) {
	c, slot := o.conn, step.Slot
	state := c.rec.State(slot)
	if c.ended() || !c.names.serves(slot) || !state.offers() {
		return
	}
	p := o.slot(slot)
	if containsHash(p.known, state.Head.Hash) {
		c.ledger.confirm(slot, state.Head.Hash, c.rec.slots)
	}
	if o.indexes > 0 || p.transfer != nil || p.queued {
		return
	}
	t, due := o.next(slot, p)
	if !due {
		return
	}
	t.offer = p.offersFirst(t)
	now, w := time.Now(), o.windows.of(t.version)
	switch wait := p.earliest(t, c.settings.DiffInterval).Sub(now); {
	case t.version.Size > c.hello.MaxSize:
		note := fmt.Sprintf("the file is past that node's limit of %d bytes", c.hello.MaxSize)
		deliveries{o}.answered(p, t, nackOf(envelope.ReasonRefused, note))
		o.wake(slot)
	case wait > 0:
		o.after(p, wait, func() { o.wake(slot) })
	case w.free == 0:
		p.queued = true
		w.waiting = append(w.waiting, slot)
	case t.list != nil && !(deliveries{o}).prepare(p.delivery, &t):
	default:
		w.free--
		t.sequence, t.started = c.ledger.nextSequence(c.peer.ID, slot), now
		p.start(&t)
		j := job{slot: slot, transfer: t, base: p.base, baseData: p.baseData, misses: p.misses}
		if step.Version.Hash == t.version.Hash {
			j.data = step.Data
		}
		c.spawn(func() { o.send(p, &t, j) })
	}
}

// next returns what is to be sent for a slot that has nothing on its way.
func (o *outbox) next(slot string, p *peerSlot) (transfer, bool) {
	if p.delivery != nil {
		return p.delivery.next(slot, p)
	}
	t, due := o.view.due(slot, p, true)
	switch {
	case !due:
		o.reportDamage(slot, p)
		return t, false
	case o.incoming[slotContent{slot, t.version.Hash}] > 0:
		return t, false
	case t.inSet:
		return deliveries{o}.begin(slot, t).next(slot, p)
	}
	return t, true
}

func nackOf(reason envelope.Reason, note string) envelope.Envelope {
	return envelope.Envelope{Type: envelope.Nack, Reason: reason, Note: note}
}

// awaitAnswer takes the outcome of sending, and returns the error if it is worth reporting.
func (o *outbox) awaitAnswer(slot string, p *peerSlot, t *transfer, sendErr error) error {
	fail := func(note string) {
		if p.transfer == t {
			t.unanswered = true
			o.finish(slot, p, nackOf(envelope.ReasonFailed, note))
		}
	}
	switch {
	case p.transfer != t: // It has been answered already.
	case sendErr == nil:
		o.after(p, answerTimeout, func() { fail("no answer") })
	case !t.direct && !t.staged && t.list == nil && !o.conn.rec.State(slot).hasContent(t.version.Hash):
		// A later version has replaced it, and its bytes are gone.
		p.force = p.force || t.forced
		p.backlogSent = max(p.backlogSent, t.number)
		o.release(slot, p)
		return nil
	default:
		fail(sendErr.Error())
	}
	return sendErr
}

// finish ends a slot's transfer with its answer.
func (o *outbox) finish(slot string, p *peerSlot, answer envelope.Envelope) {
	deliveries{o}.answered(p, *p.transfer, answer)
	o.release(slot, p)
}

// release gives the place of a slot's transfer in its window to the slots that have waited longest.
func (o *outbox) release(slot string, p *peerSlot) {
	w := o.windows.of(p.transfer.version)
	w.free++
	p.transfer = nil
	p.stopTimer()
	for w.free > 0 && len(w.waiting) > 0 {
		next := w.waiting[0]
		w.waiting = w.waiting[1:]
		o.slots[next].queued = false
		o.wake(next)
	}
	o.wake(slot)
}

// after sets a slot's one timer. It runs then with o.mu held.
func (o *outbox) after(p *peerSlot, wait time.Duration, then func()) {
	p.stopTimer()
	if o.conn.ended() {
		return
	}
	p.timer = time.AfterFunc(wait, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		then()
	})
}

func (o *outbox) force(slot string) {
	head := o.conn.rec.State(slot).Head
	if !o.conn.sends || !head.Exists() || head.Deleted {
		return
	}
	p := o.slot(slot)
	p.force, p.notBefore, p.refused = true, time.Time{}, nil
	p.notKept, p.offerFirst = nil, false
	o.wake(slot)
}

// reportDamage tells a collector, which has all of the slot's versions, whether the slot's file is damaged.
func (o *outbox) reportDamage(slot string, p *peerSlot) {
	cause, due := o.view.damageDue(slot, p)
	if !due {
		return
	}
	p.reportedDamage, p.reportingDamage = &cause, true
	o.conn.spawn(func() {
		o.conn.post(envelope.Envelope{
			Type: envelope.Custom, Channel: envelope.ChannelControl, Topic: topicDamage, Slot: slot, Note: cause,
		})
		o.mu.Lock()
		defer o.mu.Unlock()
		p.reportingDamage = false
		o.wake(slot)
	})
}
