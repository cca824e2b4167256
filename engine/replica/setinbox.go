package replica

import (
	"errors"
	"fmt"
	"time"

	"savescope/engine/envelope"
)

// receiveList answers with an Ack only once the Store has made the whole save durable.
func (in *inbox) receiveList(event Event, started time.Time) {
	in.conn.meter.noteArrival()
	in.smallTurns <- struct{}{}
	defer func() { <-in.smallTurns }()
	in.answer(event, listReceiver{in.conn, in.outbox, in.password.sender()}.receive(event.Envelope), started)
}

// listReceiver passes one peer's file lists to the Store.
type listReceiver struct {
	conn   *conn
	outbox *outbox
	from   Sender
}

// receive returns a step that has only the answer and the outcome.
func (r listReceiver) receive(e envelope.Envelope) Step {
	list, err := r.read(e)
	if err != nil {
		return nack(e, envelope.ReasonRefused, err.Error())
	}
	for _, m := range list.Members {
		r.outbox.beginIncoming(slotContent{m.Slot, m.Version.Hash})
	}
	input := SetInput{Slot: e.Slot, Members: list.Members, list: list, from: r.from, dir: r.conn.names.dir}
	result, err := r.conn.sets.ApplySet(input)
	asks := len(result.Lacking) > 0 || result.WholeList
	r.end(list, result, err == nil && !asks && list.Kind != listDirect)
	switch {
	case errors.Is(err, ErrObstacle): // No one would say when it has gone, so the peer has to try again.
		return nack(e, envelope.ReasonFailed, err.Error())
	case err != nil:
		return nackFor(e, err)
	case asks:
		return r.ask(e, wanted{result.Lacking, result.WholeList, result.Also})
	}
	step := Step{Slot: e.Slot, Outcome: result.Outcome, Reply: answer(e, envelope.Ack), Answer: true}
	if result.Overtaken {
		step.Reply.Note = overtakenNote
	}
	return step
}

func (r listReceiver) read(e envelope.Envelope) (fileList, error) {
	if r.conn.sets == nil {
		return fileList{}, errors.New("this node has no sets")
	}
	list, err := unpack[fileList](e)
	if err == nil {
		list = list.renamed(r.conn.names.local)
		err = list.check()
	}
	if err != nil {
		return list, fmt.Errorf("read a list of files: %w", err)
	}
	mode := r.conn.settings.Mode
	if list.Kind == listDirect && r.from.Mode != Collect || list.Kind == listPast && mode != Collect {
		return list, errors.New("that kind of list is only for a collector and its testers")
	}
	return list, checkFlow(r.from.Mode, mode, list.Kind == listDirect)
}

func (r listReceiver) ask(e envelope.Envelope, w wanted) Step {
	note := fmt.Sprintf("files needed first: %d", len(w.Contents))
	if w.WholeList {
		note = "the whole list is needed"
	}
	step := nack(e, envelope.ReasonSet, note)
	if err := pack(&step.Reply, w.renamed(r.conn.names.remote)); err != nil {
		return nackFor(e, err)
	}
	return step
}

// end notes what the peer has, if its list was decided on, and sends what it lacks.
func (r listReceiver) end(list fileList, result SetAnswer, decided bool) {
	o := r.outbox
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, slot := range result.Reoffer {
		p := o.slot(slot)
		p.forgetVersions()
		p.staleIndex = p.staleIndex || o.indexes > 0
	}
	for _, m := range list.Members {
		o.dropIncoming(slotContent{m.Slot, m.Version.Hash})
		if decided && m.Version.Exists() && !o.conn.rec.State(m.Slot).empty() {
			p := o.slot(m.Slot)
			p.noteShared(m.Version, nil)
			p.snapshotAsked = p.snapshotAsked && !m.Version.Deleted // The peer has no snapshot to give now.
		}
	}
	for _, m := range list.Members {
		o.wake(m.Slot)
	}
	for _, slot := range result.Reoffer {
		o.wake(slot)
	}
}
