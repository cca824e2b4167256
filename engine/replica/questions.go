package replica

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
)

const (
	// comingPace is how often a peer that has asked is told what is still coming, so that it can tell work from
	// silence.
	comingPace = 400 * time.Millisecond
	firstCheck = 2 * time.Millisecond
	lastCheck  = 100 * time.Millisecond
)

// Refresher is a Store that may have changes which it has not noticed yet.
type Refresher interface {
	// Refresh commits them, as far as it can within a few seconds.
	Refresh(context.Context)
}

// Coming is a peer's latest answer to the question of what it still has for this node.
type Coming struct {
	Question uint64 `cbor:"-" json:"-"`
	Answers  int    `cbor:"-" json:"-"`                         // how many there have been on this link
	Done     bool   `cbor:"1,keyasint,omitempty" json:"done"`   // all that it had when it was asked has been answered
	Slots    int    `cbor:"2,keyasint,omitempty" json:"slots"`  // that are still to come
	Failed   int    `cbor:"3,keyasint,omitempty" json:"failed"` // slots that this node could not take for now
}

// questions asks one peer what it still has for this node, and answers the same question from that peer.
type questions struct {
	conn     *conn
	outbox   *outbox
	relaying func() bool // Reports whether a version is arriving from another peer.

	mu        sync.Mutex
	sent      uint64 // Our latest question.
	coming    Coming // The peer's latest answer.
	received  uint64 // The peer's latest question.
	answering bool
}

// ask returns the number of the question.
func (q *questions) ask() uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sent = q.conn.ledger.nextQuestion()
	e := envelope.Envelope{Type: envelope.Custom, Channel: envelope.ChannelControl, Topic: topicAsk, Sequence: q.sent}
	q.conn.spawn(func() { q.conn.post(e) })
	return q.sent
}

// latest returns our latest question, and the peer's latest answer.
func (q *questions) latest() (uint64, Coming) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.sent, q.coming
}

func (q *questions) receiveAnswer(e envelope.Envelope) error {
	coming := Coming{Question: e.Sequence}
	if err := cbor.Unmarshal(e.Payload, &coming); err != nil {
		return fmt.Errorf("read %s: %w", topicComing, err)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if e.Sequence == q.sent {
		coming.Answers = q.coming.Answers + 1
		q.coming = coming
	}
	return nil
}

// receiveQuestion answers one question at a time, and of those that come meanwhile only the last.
func (q *questions) receiveQuestion(question uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.received = question
	if !q.answering {
		q.answering = true
		q.conn.spawn(func() { q.answerFrom(question) })
	}
}

func (q *questions) answerFrom(question uint64) {
	for again := true; again; {
		q.answer(question)
		q.mu.Lock()
		again = q.received != question
		question, q.answering = q.received, again
		q.mu.Unlock()
	}
}

func (q *questions) isLatest(question uint64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.received == question
}

// answer sends what the peer lacks, and tells it how much is left until nothing is. Saves that are made meanwhile
// do not count, or a game that keeps saving here would keep the peer waiting for ever.
func (q *questions) answer(question uint64) {
	c := q.conn
	refreshed := make(chan struct{})
	c.spawn(func() {
		defer close(refreshed)
		if refresher, ok := c.store.(Refresher); ok && c.sends {
			refresher.Refresh(c.ctx)
		}
	})
	var owed map[string]Version // It is nil until the folder has been scanned and the peer's index has come.
	var coming Coming
	told, unrefreshed := time.Now(), refreshed
	for pause := firstCheck; !coming.Done; pause = min(2*pause, lastCheck) {
		select {
		case <-c.ctx.Done():
			return
		case <-unrefreshed:
			unrefreshed, pause = nil, firstCheck
		case <-time.After(pause):
		}
		relaying := owed == nil && c.sends && q.relaying() // What is arriving may have to be passed on.
		if owed == nil && unrefreshed == nil && !relaying {
			owed = q.outbox.hurry()
		}
		coming.Failed += q.outbox.dropAnswered(owed)
		coming.Slots, coming.Done = len(owed), owed != nil && len(owed) == 0
		if relaying {
			coming.Slots = 1
		}
		if !q.isLatest(question) {
			return
		}
		if coming.Done || time.Since(told) >= comingPace {
			c.report(q.sendAnswer(question, coming))
			told = time.Now()
		}
	}
}

func (q *questions) sendAnswer(question uint64, coming Coming) error {
	payload, err := cbor.Marshal(coming)
	if err != nil {
		return err
	}
	e := envelope.Envelope{
		Type: envelope.Custom, Channel: envelope.ChannelControl, Topic: topicComing, Sequence: question,
	}
	e.SetPayload(payload)
	q.conn.post(e)
	return nil
}
