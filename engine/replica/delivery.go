package replica

import (
	"slices"
	"time"

	"savescope/engine/envelope"
)

// maxRounds bounds how often a peer may answer one save by asking for more.
const maxRounds = 6

// delivery is one save of a set on its way to one peer. Nothing else is sent for the set's slots meanwhile.
// Its file list travels as a transfer of one of them, the carrier, and so has that slot's sequence and retries.
type delivery struct {
	carrier string
	slots   []string
	first   transfer // What was due for the carrier.

	// plan stays the same while its contents are staged, or a game that keeps saving would never be caught up with.
	plan    *plan
	whole   bool     // The peer has asked for a list of every file,
	also    []string // and of these.
	rounds  int
	staging int

	problem  string // Why it has to be tried again.
	refusal  string // Why the peer will not store one of its contents.
	staleAck bool   // An Ack would not show that the peer still has it.
}

// carriedBy takes nil for no delivery.
func (d *delivery) carriedBy(slot string) bool { return d != nil && d.carrier == slot }

// next returns what one of the delivery's slots has to send now.
func (d *delivery) next(slot string, p *peerSlot) (transfer, bool) {
	if p.stage != nil {
		t := *p.stage
		if p.noBase || p.base.IsZero() || p.force {
			t.form = formSnapshot
		}
		return t, true
	}
	urgent := d.rounds > 0 || d.first.forced || d.first.direct
	t := transfer{list: &fileList{}, followsUp: urgent, number: d.first.number}
	return t, d.carrier == slot && d.staging == 0
}

// deliveries starts and ends an outbox's deliveries. Its methods need o.mu held.
type deliveries struct{ o *outbox }

// begin returns the delivery of a slot's set, which is a new one unless another of its slots has started it.
func (ds deliveries) begin(slot string, due transfer) *delivery {
	set := ds.o.conn.sets.SetsOf([]string{slot})
	d := &delivery{carrier: slot, first: due}
	for _, m := range set {
		if p := ds.o.slots[m.Slot]; p != nil && p.delivery != nil {
			d = p.delivery
		}
	}
	ds.claim(d, set)
	return d
}

func (ds deliveries) claim(d *delivery, set []SetSlot) {
	for _, m := range set {
		if p := ds.o.slot(m.Slot); p.delivery == nil {
			p.delivery, d.slots = d, append(d.slots, m.Slot)
		}
	}
}

// prepare gives a transfer the delivery's list, as it is about to leave. If the peer turns out to lack nothing, it ends
// the delivery and returns false.
func (ds deliveries) prepare(d *delivery, t *transfer) bool {
	if d.plan == nil {
		set := ds.o.conn.sets.SetsOf(append([]string{d.carrier}, d.also...))
		ds.claim(d, set)
		if ds.clearBacklog(d, set) {
			return false
		}
		d.plan, d.staleAck = planner{ds.o.view, ds.o.slot}.plan(set, d.whole), false
	}
	if d.plan == nil {
		ds.endUnsent(d)
		return false
	}
	t.list, t.direct, t.number = &d.plan.list, d.plan.list.Kind == listDirect, 0
	return true
}

// clearBacklog has the past versions that belong to no save, such as damaged ones, go to a collector ahead of the list.
// It reports whether there are any.
func (ds deliveries) clearBacklog(d *delivery, set []SetSlot) bool {
	if ds.o.conn.peer.Mode != Collect {
		return false
	}
	ds.sharePastApart(set)
	var first []string
	for _, m := range set {
		p := ds.o.slot(m.Slot)
		if t, due := ds.o.view.due(m.Slot, p, true); due && !t.inSet && t.number != 0 && p.delivery == d {
			t.beforeList = true
			p.stage, first = &t, append(first, m.Slot)
		}
	}
	return ds.await(d, first)
}

// sharePastApart gives pastApart to every slot of a set if one has it.
func (ds deliveries) sharePastApart(set []SetSlot) {
	apart := func(m SetSlot) bool {
		p := ds.o.slot(m.Slot)
		ds.o.view.due(m.Slot, p, true) // Looking at the backlog sets it.
		return p.pastApart
	}
	if slices.ContainsFunc(set, apart) {
		for _, m := range set {
			ds.o.slot(m.Slot).pastApart = true
		}
	}
}

// await sends what these slots have in their stage, and reports whether there are any.
func (ds deliveries) await(d *delivery, slots []string) bool {
	d.staging = len(slots)
	for _, slot := range slots {
		ds.o.wake(slot)
	}
	return len(slots) > 0
}

func (ds deliveries) unclaim(d *delivery) {
	for _, slot := range d.slots {
		ds.o.slots[slot].delivery = nil
	}
}

// end lets the set's slots send whatever is due next.
func (ds deliveries) end(d *delivery) {
	ds.unclaim(d)
	for _, slot := range d.slots {
		ds.o.wake(slot)
	}
}

// endUnsent ends a delivery that had no save to take. What goes by itself, such as a damaged version, has waited
// for it.
func (ds deliveries) endUnsent(d *delivery) {
	ds.unclaim(d)
	for _, slot := range d.slots {
		if t, due := ds.o.view.due(slot, ds.o.slots[slot], true); !due || !t.inSet {
			ds.o.wake(slot)
		}
	}
}

// answered takes the answer to any of a slot's transfers.
func (ds deliveries) answered(p *peerSlot, t transfer, answer envelope.Envelope) {
	switch d := p.delivery; {
	case t.list == nil:
		p.answered(t, answer, time.Now())
		if t.beforeList {
			ds.staged(d, p, answer)
		}
	case answer.Type == envelope.Ack:
		ds.delivered(d)
	case answer.Reason == envelope.ReasonRefused:
		ds.refused(d, answer.Note)
	case answer.Reason != envelope.ReasonSet || d.rounds >= maxRounds || !ds.supply(d, answer):
		d.plan, d.rounds, d.problem = nil, 0, answer.Note
		p.nacked(t, envelope.ReasonFailed, answer.Note, time.Now())
	}
}

// supply arranges for what the peer has asked for, and reports whether that can be done.
func (ds deliveries) supply(d *delivery, answer envelope.Envelope) bool {
	asked, err := unpack[wanted](answer)
	if err != nil {
		return false
	}
	asked = asked.renamed(ds.o.conn.names.local)
	d.rounds++
	if asked.WholeList {
		d.plan, d.whole, d.also = nil, true, append(d.also, asked.Also...)
		return true
	}
	slices.Sort(asked.Contents)
	var staged []string
	for _, m := range d.plan.list.Members {
		if _, lacks := slices.BinarySearch(asked.Contents, m.Slot); !lacks || m.Version.absent() {
			continue
		}
		p := ds.o.slot(m.Slot)
		if p.delivery != d { // The peer has joined this set to one that is on its way too.
			continue
		}
		p.stage = &transfer{version: m.Version, form: formDiff, staged: true, beforeList: true, forced: p.force}
		if d.plan.list.Kind == listDirect {
			p.stage.form = formSnapshot
		}
		staged = append(staged, m.Slot)
	}
	return ds.await(d, staged)
}

// staged takes the answer for one content. Once all have one, the list goes again.
func (ds deliveries) staged(d *delivery, p *peerSlot, answer envelope.Envelope) {
	switch {
	case answer.Type == envelope.Ack, answer.Reason == envelope.ReasonRefused && !p.stage.staged:
	case answer.Reason == envelope.ReasonRefused:
		d.refusal = answer.Note
	case p.backoff == 0, answer.Reason == envelope.ReasonResend: // It goes again at once, in another form.
		return
	default:
		d.problem, d.rounds = answer.Note, 0
	}
	p.stage = nil
	d.staging--
	switch {
	case d.staging > 0:
	case d.refusal != "":
		ds.refused(d, d.refusal)
	default:
		if d.rounds == 0 {
			d.plan = nil
		}
		ds.o.wake(d.carrier)
	}
}

func (ds deliveries) delivered(d *delivery) {
	for _, slot := range d.slots {
		p := ds.o.slots[slot]
		p.backoff, p.inPeersSet = 0, p.inPeersSet && d.plan.list.Kind == listPast
		p.skipBacklog = p.skipBacklog && d.plan.list.Kind != listHeads
		p.pastApart = p.pastApart && d.plan.list.Kind != listHeads
	}
	for _, m := range d.plan.list.Members {
		p := ds.o.slot(m.Slot)
		p.backlogSent = max(p.backlogSent, d.plan.numbers[m.Slot])
		if m.Version.Exists() && d.plan.list.Kind != listDirect && !d.staleAck {
			p.noteShared(m.Version, nil)
		}
	}
	ds.end(d)
}

// refused gives a save up, until it changes or the peer says that the obstacle has gone.
func (ds deliveries) refused(d *delivery, note string) {
	kind := d.plan.list.Kind
	for _, slot := range d.slots {
		p := ds.o.slots[slot]
		p.skipBacklog = p.skipBacklog || kind == listPast
	}
	for _, m := range d.plan.list.Members {
		switch p := ds.o.slot(m.Slot); {
		case kind == listDirect:
			p.refusedSend, p.lastNack = m.Version.Saved, note
		case m.Version.Exists() && !p.has(m.Version):
			p.refused, p.lastNack = last(append(p.refused, m.Version.Hash), versionsRemembered), note
			p.force = false
		}
	}
	ds.end(d)
}
