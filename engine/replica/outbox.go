package replica

import (
	"fmt"
	"sync"
	"time"

	"savescope/engine/envelope"
	"savescope/engine/memory"
)

// outbox sends one peer what it lacks. Its lock is that peer's alone, and is never held while a version is loaded,
// encoded or sent.
type outbox struct {
	conn    *conn
	view    peerView
	encoder encoder

	mu       sync.Mutex
	slots    map[string]*peerSlot
	windows  windows
	indexes  int                 // How many of the peer's indexes are awaited. No version leaves meanwhile.
	incoming map[slotContent]int // The peer's own versions that are being applied, and how often.
}

type slotContent struct {
	slot string
	hash envelope.Hash
}

func newOutbox(c *conn, enc encoder) *outbox {
	return &outbox{
		conn: c, view: peerView{c}, encoder: enc,
		slots: map[string]*peerSlot{}, windows: newWindows(), indexes: 1, incoming: map[slotContent]int{},
	}
}

// offer sends the slot's next version if one is due. The step's content is used if it is that version's.
func (o *outbox) offer(step Step) {
	if step.Version.Size > memory.LargeFile {
		step.Data = nil // It may have to wait for its turn, and must not stay in memory meanwhile.
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.wakeAfter(step)
}

// beginIncoming keeps a version that has come from this peer from being sent back while it is applied.
// The slot's state shows that version a moment before endIncoming notes that the peer has it.
func (o *outbox) beginIncoming(content slotContent) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.incoming[content]++
}

// endIncoming takes the step that the peer's version has led to.
func (o *outbox) endIncoming(content slotContent, step Step) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.incoming[content]--
	if o.incoming[content] == 0 {
		delete(o.incoming, content)
	}
	if step.sequence != nil && o.conn.peer.Mode != Collect { // A collector has yet to see its own send in this slot.
		p := o.slot(content.slot)
		p.noteReceived(step, o.retain(step.Data))
		p.staleIndex = p.staleIndex || step.mayHaveLostAncestry && o.indexes > 0
	}
	o.wake(content.slot)
}

// noteNack sets the refusal that a slot shows on this link.
func (o *outbox) noteNack(slot, note string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if p := o.slots[slot]; p != nil {
		p.lastNack = note
	}
}

// answeredBy returns the transfer that an Ack or a Nack is for, or nil. It learns the link's speed from it.
func (o *outbox) answeredBy(answer envelope.Envelope) *transfer {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.slots[answer.Slot]
	if p == nil || p.transfer == nil || p.transfer.sequence != answer.Sequence {
		return nil
	}
	if answer.Took > 0 {
		o.conn.meter.noteSpeed(p.transfer.bytes, time.Since(p.transfer.encoded)-answer.Took)
	}
	return p.transfer
}

// finishAnswered ends a transfer, unless that has timed out meanwhile.
func (o *outbox) finishAnswered(t *transfer, answer envelope.Envelope) {
	o.mu.Lock()
	defer o.mu.Unlock()
	p := o.slots[answer.Slot]
	if p.transfer != t {
		return
	}
	if answer.Type == envelope.Ack {
		p.acked(*t)
	} else {
		p.nacked(*t, answer.Reason, answer.Note, time.Now())
	}
	o.finish(answer.Slot, p)
}

// retryNow is for a peer that has said that it can take a slot's versions.
func (o *outbox) retryNow(slot string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if p := o.slots[slot]; p != nil {
		p.notBefore, p.backoff, p.refused = time.Time{}, 0, nil
		o.wake(slot)
	}
}

// sendInFull sends a slot's head as a snapshot, whatever the peer has.
func (o *outbox) sendInFull(slot string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.force(slot)
}

// sendDiffedInFull does so for every slot that has gone as diffs since its last snapshot.
func (o *outbox) sendDiffedInFull() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for slot, p := range o.slots {
		if p.diffed && (p.transfer == nil || p.transfer.form != formSnapshot) {
			o.force(slot)
		}
	}
}

func (o *outbox) stopTimers() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, p := range o.slots {
		p.stopTimer()
	}
}

// awaitIndex forgets what the peer has of some slots, and stops all sends until one more of its indexes has come.
func (o *outbox) awaitIndex(slots []string, snapshotsAsked bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.indexes++
	for _, slot := range slots {
		p := o.slot(slot)
		p.forget()
		p.snapshotAsked = p.snapshotAsked || snapshotsAsked
	}
}

// noteIndex takes a page of the peer's index. After the last page, it sends what the peer lacks.
func (o *outbox) noteIndex(page indexPage) {
	o.mu.Lock()
	defer o.mu.Unlock()
	rec := o.conn.rec
	for _, entry := range page.Entries {
		// Slots that we lack are left out, since the peer will send them.
		if state := rec.State(entry.Slot); state.Head.Exists() || len(state.Evidence) > 0 {
			o.slot(entry.Slot).noteListed(entry, rec.memory)
		}
	}
	if !page.Last {
		return
	}
	o.indexes = max(0, o.indexes-1)
	for _, slot := range o.view.slotsWithin("") {
		if p := o.slots[slot]; p != nil && o.indexes == 0 {
			p.snapshotAsked = p.snapshotAsked && p.listed
			p.staleIndex = false
		}
		if page.Fetch && Within(page.Scope, slot) {
			o.force(slot)
		}
		o.wake(slot)
	}
}

// hurry ends every wait on the link, and returns the slots that the peer lacks, with their heads.
// It returns nil while the peer's index is awaited.
func (o *outbox) hurry() map[string]Version {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.indexes > 0 {
		return nil
	}
	owed := map[string]Version{}
	for slot, p := range o.slots {
		if _, due := o.view.due(slot, p, true); due || p.transfer != nil {
			owed[slot] = o.conn.rec.State(slot).Head
			p.lastSent, p.notBefore, p.backoff = time.Time{}, time.Time{}, 0
			o.wake(slot)
		}
	}
	return owed
}

// dropAnswered takes the slots that the peer has answered out of those from hurry, and counts the failures.
func (o *outbox) dropAnswered(owed map[string]Version) (failed int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for slot, head := range owed {
		switch p := o.slots[slot]; {
		case p.backoff > 0:
			failed++
		case o.conn.sends && head.Exists() && p.has(head):
		case p.transfer != nil, p.queued:
			continue
		default:
			if _, due := o.view.due(slot, p, o.indexes == 0); due {
				continue
			}
		}
		delete(owed, slot)
	}
	return failed
}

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
	t, due := o.view.due(slot, p, true)
	if !due {
		o.reportDamage(slot, p)
		return
	}
	if o.incoming[slotContent{slot, t.version.Hash}] > 0 {
		return
	}
	t.offer = p.offersFirst(t)
	now, w := time.Now(), o.windows.of(t.version)
	switch wait := p.earliest(t, c.settings.DiffInterval).Sub(now); {
	case t.version.Size > c.hello.MaxSize:
		note := fmt.Sprintf("the file is past that node's limit of %d bytes", c.hello.MaxSize)
		p.nacked(t, envelope.ReasonRefused, note, now)
		o.wake(slot)
	case wait > 0:
		o.after(p, wait, func() { o.wake(slot) })
	case w.free == 0:
		p.queued = true
		w.waiting = append(w.waiting, slot)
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

// awaitAnswer takes the outcome of sending, and returns the error if it is worth reporting.
func (o *outbox) awaitAnswer(slot string, p *peerSlot, t *transfer, sendErr error) error {
	fail := func(note string) {
		if p.transfer == t {
			p.nacked(*t, envelope.ReasonFailed, note, time.Now())
			p.notKept = nil // The payload may never have arrived.
			o.finish(slot, p)
		}
	}
	switch {
	case p.transfer != t: // It has been answered already.
	case sendErr == nil:
		o.after(p, answerTimeout, func() { fail("no answer") })
	case !t.direct && !o.conn.rec.State(slot).hasContent(t.version.Hash):
		// A later version has replaced it, and its bytes are gone.
		p.force = p.force || t.forced
		p.backlogSent = max(p.backlogSent, t.number)
		o.finish(slot, p)
		return nil
	default:
		fail(sendErr.Error())
	}
	return sendErr
}

// finish ends a slot's transfer, and gives its place in the window to the slots that have waited longest.
func (o *outbox) finish(slot string, p *peerSlot) {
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
