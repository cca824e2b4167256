package replica

import (
	"errors"
	"time"

	"savescope/engine/delta"
	"savescope/engine/envelope"
)

// How many of a link's versions are unpacked at once: a frame of a few bytes can stand for the largest file.
const (
	smallAtOnce = 8
	largeAtOnce = 1
)

// inbox passes what one peer says about slots to the Store, and answers the peer. It holds no lock meanwhile.
type inbox struct {
	conn     *conn
	outbox   *outbox
	password *passwordProof
	refusals *refusals

	// Each of these holds one token for every version that is being unpacked and applied.
	smallTurns, largeTurns chan struct{}
}

func newInbox(c *conn, out *outbox, password *passwordProof) *inbox {
	return &inbox{
		conn: c, outbox: out, password: password, refusals: &refusals{conn: c},
		smallTurns: make(chan struct{}, smallAtOnce), largeTurns: make(chan struct{}, largeAtOnce),
	}
}

// busy reports whether a version is on its way in.
func (in *inbox) busy() bool {
	return in.conn.meter.read().in.Total > 0 || len(in.smallTurns)+len(in.largeTurns) > 0
}

// turnFor returns where a version waits to be unpacked. It is small if it cannot turn out large.
func (in *inbox) turnFor(e envelope.Envelope) chan struct{} {
	size := max(e.Size, int64(len(e.Payload)))
	if e.Encoding == encodingLayered {
		head, _ := delta.ReadLayered(e.Payload) // with an error, nothing is unpacked
		size = max(size, head.PayloadSize)
	}
	if unstated := e.Size == 0 && (e.Encoding != "" || e.Type == envelope.Diff); unstated || size > largeSize {
		return in.largeTurns
	}
	return in.smallTurns
}

// receiveVersion answers with an Ack only once the Store has made the version durable.
func (in *inbox) receiveVersion(event Event, started time.Time) {
	e := event.Envelope
	in.conn.meter.noteArrival()
	turn := in.turnFor(e)
	turn <- struct{}{}
	defer func() { <-turn }() // Subscribers look into the version too.
	var step Step
	if hasTopic(e, topicAgain) {
		step = in.applyOffer(e)
	} else {
		step = in.apply(e)
	}
	in.answer(event, step, started)
}

// answer tells subscribers and the peer what became of an envelope.
func (in *inbox) answer(event Event, step Step, started time.Time) {
	if reason := step.Reply.Reason; reason != "" && reason != envelope.ReasonResend && reason != envelope.ReasonSet {
		in.outbox.noteNack(event.Envelope.Slot, "sent: "+step.Reply.Note)
	}
	event.Outcome, event.Elapsed = step.Outcome, time.Since(started)
	if step.Action == Write {
		event.Applied, event.Data = true, step.Data
	}
	in.conn.emit(event)
	if step.Answer {
		step.Reply.Took = event.Elapsed
		in.conn.post(step.Reply)
	}
}

// apply takes a version that has all that is needed to rebuild it.
func (in *inbox) apply(e envelope.Envelope) Step {
	content := slotContent{e.Slot, versionIn(e).Hash}
	in.outbox.beginIncoming(content)
	step, err := in.conn.store.Apply(Input{e.Slot, received{in.password.sender(), e}})
	if err != nil {
		step = nackFor(e, err)
	}
	in.outbox.endIncoming(content, step)
	in.refusals.note(e, err)
	if err != nil && !errors.Is(err, ErrRefused) && !errors.Is(err, ErrInSet) {
		in.conn.pending.add(in.conn, e, err)
	} else {
		in.conn.pending.settle(in.conn, e.Slot)
	}
	return step
}

// applyOffer takes a version that is offered again without its payload. It uses the payload that came before, or the
// content from the Store. With neither, it returns a Nack.
func (in *inbox) applyOffer(offer envelope.Envelope) Step {
	if err := obstacle(in.conn.store, offer.Slot, versionIn(offer)); err != nil {
		in.refusals.note(offer, err)
		return nackFor(offer, err)
	}
	earlier, remembered := in.conn.pending.find(in.conn, offer)
	if remembered && !earlier.dropped {
		e := earlier.envelope
		offer.Type, offer.Topic, offer.Encoding, offer.BaseHash = e.Type, e.Topic, e.Encoding, e.BaseHash
		offer.Payload, offer.PayloadHash = e.Payload, e.PayloadHash
		return in.apply(offer)
	}
	if data, err := in.conn.rec.Load(offer.Slot, offer.ResultHash); err == nil {
		offer.Encoding = ""
		return in.apply(asSnapshot(offer, data, false))
	}
	if remembered && time.Now().Before(earlier.notBefore) {
		return nackFor(offer, earlier.failure)
	}
	return nack(offer, envelope.ReasonResend, "the payload is needed")
}

// receiveAnswer ends the transfer that an Ack or a Nack is for. Subscribers hear of the answer before what it sets off.
func (in *inbox) receiveAnswer(event Event) {
	e := event.Envelope
	t := in.outbox.answeredBy(e)
	if t != nil {
		event.Elapsed = time.Since(t.started)
	}
	in.conn.emit(event)
	if t != nil && t.direct && (e.Type == envelope.Ack || e.Reason == envelope.ReasonRefused) {
		e = in.endDirectSend(e, t)
	}
	if t != nil {
		in.outbox.finishAnswered(t, e)
	}
	in.conn.emit(Event{Kind: Changed})
}

// endDirectSend has the Store forget a save that its tester has answered. If that fails, it returns a Nack in place of
// the answer, so that the save is sent again. The tester knows it then.
func (in *inbox) endDirectSend(answer envelope.Envelope, t *transfer) envelope.Envelope {
	refusal := ""
	if answer.Type == envelope.Nack {
		refusal = answer.Note
	}
	in.outbox.noteNack(answer.Slot, refusal)
	overtaken := answer.Type == envelope.Ack && answer.Note != ""
	var err error
	if t.list == nil {
		_, err = in.conn.store.Apply(Input{answer.Slot, directSendAnswered{t.version, overtaken}})
	} else {
		answered := &directSendAnswered{t.list.Members[0].Version, overtaken}
		_, err = in.conn.sets.ApplySet(SetInput{Slot: answer.Slot, Members: t.list.Members, answered: answered})
	}
	if err != nil {
		answer.Type, answer.Reason, answer.Note = envelope.Nack, envelope.ReasonFailed, err.Error()
	}
	return answer
}

// receiveDamage notes what a tester says of the file in one of its slots.
func (in *inbox) receiveDamage(slot, cause string) error {
	state := in.conn.rec.State(slot)
	if in.conn.names.dir == "" || !state.offers() || state.TesterDamage == cause {
		return nil
	}
	return applyIfSlot(in.conn.store, Input{slot, damageReported{cause}})
}

// applyIfSlot passes over a name that is no longer a slot here.
func applyIfSlot(store Store, input Input) error {
	if _, err := store.Apply(input); !errors.Is(err, ErrRefused) {
		return err
	}
	return nil
}
