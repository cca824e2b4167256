package replica

import (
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
	o.dropIncoming(content)
	// A collector has yet to see its own send in this slot. A staged content says nothing of the peer's save.
	if step.sequence != nil && o.conn.peer.Mode != Collect && step.Action != Stage {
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
	o.finish(answer.Slot, p, answer)
}

// retryNow is for a peer that has said that it can take a slot's versions.
func (o *outbox) retryNow(slot string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if p := o.slots[slot]; p != nil {
		p.notBefore, p.backoff, p.refused, p.refusedSend = time.Time{}, 0, nil, 0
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
	if o.indexes == 0 {
		for _, p := range o.slots { // Some may have no state any more.
			p.snapshotAsked, p.staleIndex = p.snapshotAsked && p.listed, false
		}
	}
	for _, slot := range o.view.slotsWithin("") {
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
		if _, due := o.view.due(slot, p, true); due || p.transfer != nil || p.delivery.carriedBy(slot) {
			owed[slot] = o.conn.rec.State(slot).Head
			if p.delivery != nil {
				p.delivery.problem = ""
			}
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
		p := o.slots[slot]
		switch _, failing := p.failing(); {
		case failing:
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
