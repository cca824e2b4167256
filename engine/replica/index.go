package replica

import (
	"fmt"
	"slices"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"savescope/engine/envelope"
)

const (
	indexPageSize = 64 << 10 // roughly how many bytes of index go in one envelope
	maxIndexPage  = 1 << 20
	maxOwed       = 64 // resyncs that a peer has asked for, and whose answers it has not read
)

// indexPage is part of the list of slots that peers swap on connecting and on a resync.
type indexPage struct {
	Scope   string       `cbor:"1,keyasint,omitempty"`
	Entries []indexEntry `cbor:"2,keyasint,omitempty"`
	Last    bool         `cbor:"3,keyasint,omitempty"`
	Fetch   bool         `cbor:"4,keyasint,omitempty"` // a resync: answer with your index, and snapshots
}

// indexEntry is one version that the sender has. Evidence has no vector.
type indexEntry struct {
	Slot   string          `cbor:"1,keyasint"`
	Hash   envelope.Hash   `cbor:"2,keyasint,omitzero"`
	Vector envelope.Vector `cbor:"3,keyasint,omitempty"`
	Rival  bool            `cbor:"4,keyasint,omitempty"` // it is a good version, and not the head
}

// indexExchange swaps indexes with one peer.
type indexExchange struct {
	conn   *conn
	outbox *outbox

	mu       sync.Mutex // Taken before the outbox's.
	fetching bool       // The peer's resync index is arriving.
	owed     int        // How many of the peer's resyncs our index has yet to answer.
}

// resync drops the bases of the slots within a scope, and asks the peer for its index and for snapshots.
func (x *indexExchange) resync(scope string) {
	c := x.conn
	slots, receives := peerView{c}.slotsWithin(scope), flows(c.peer.Mode, c.settings.Mode)
	x.outbox.awaitIndex(slots, receives)
	if receives {
		for _, slot := range slots {
			c.rec.dropBase(slot, true)
		}
	}
	c.spawn(func() { x.send(scope, true) })
}

func (x *indexExchange) send(scope string, fetch bool) {
	page, size := indexPage{Scope: x.conn.names.remote(scope), Fetch: fetch}, 0
	view := peerView{x.conn}
	for _, slot := range view.slotsWithin(scope) {
		state := view.state(slot)
		for _, v := range slices.Concat(state.good(), state.Evidence) {
			if v.inSide() { // The peer lists that save again, with whatever it has learnt about the set since.
				continue
			}
			if size > indexPageSize {
				if err := x.sendPage(scope, page); err != nil {
					x.conn.report(err)
					return
				}
				page.Entries, size = nil, 0
			}
			rival := v.Exists() && !v.Vector.Equal(state.Head.Vector)
			page.Entries = append(page.Entries, indexEntry{x.conn.names.remote(slot), v.Hash, v.Vector, rival})
			size += len(slot) + len(v.Hash) + 20*len(v.Vector)
		}
	}
	page.Last = true
	x.conn.report(x.sendPage(scope, page))
}

func (x *indexExchange) sendPage(scope string, page indexPage) error {
	payload, err := cbor.Marshal(page)
	if err != nil {
		return err
	}
	e := envelope.Envelope{Type: envelope.Custom, Channel: envelope.ChannelReliable, Topic: topicIndex, Slot: scope}
	e.SetPayload(payload)
	return x.conn.transmit(e)
}

func (x *indexExchange) receive(payload []byte) error {
	page, err := x.readPage(payload)
	if err != nil {
		return err
	}
	if err := x.notePage(page); err != nil {
		return err
	}
	x.conn.emit(Event{Kind: Changed})
	return nil
}

// readPage gives the page our names for its slots, and checks each version in it against the slot's ancestry.
func (x *indexExchange) readPage(payload []byte) (page indexPage, err error) {
	c := x.conn
	if len(payload) > maxIndexPage {
		return page, fmt.Errorf("read index: a page of %d bytes is past the limit of %d", len(payload), maxIndexPage)
	}
	if err := cbor.Unmarshal(payload, &page); err != nil {
		return page, fmt.Errorf("read index: %w", err)
	}
	page.Scope = c.names.localScope(page.Scope)
	for i, entry := range page.Entries {
		if err := entry.Vector.Validate(); err != nil {
			return page, fmt.Errorf("read index: %w", err)
		}
		slot, theirs := c.names.local(entry.Slot), listed{Version{Hash: entry.Hash, Vector: entry.Vector}}
		page.Entries[i].Slot = slot
		if !theirs.contradicts(c.rec.State(slot), c.settings.Mode) {
			continue
		}
		if err := applyIfSlot(c.store, Input{slot, theirs}); err != nil {
			return page, err
		}
	}
	return page, nil
}

func (x *indexExchange) notePage(page indexPage) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	if page.Fetch && x.owed >= maxOwed {
		return fmt.Errorf("the answers to %d resyncs are waiting to be read", maxOwed)
	}
	if page.Fetch && !x.fetching {
		x.fetching = true
		x.outbox.awaitIndex(peerView{x.conn}.slotsWithin(page.Scope), false)
	}
	if page.Fetch && page.Last { // The pages of two indexes may interleave, so no other page ends the fetch.
		x.fetching = false
		x.owed++
		x.conn.spawn(func() { x.answerResync(page.Scope) })
	}
	x.outbox.noteIndex(page)
	return nil
}

func (x *indexExchange) answerResync(scope string) {
	x.send(scope, false)
	x.mu.Lock()
	defer x.mu.Unlock()
	x.owed--
}
