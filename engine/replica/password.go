package replica

import (
	"crypto/hmac"
	"fmt"
	"slices"
	"sync"

	"savescope/engine/envelope"
)

// A proof's sequence says whether its sender has already checked the other end's.
const (
	proofOffer = iota
	proofAnswer
)

// passwordProof knows how far the two ends of a link have proved that they have the saves' password.
type passwordProof struct {
	conn *conn

	mu     sync.Mutex
	proved bool // The peer has it.
	mutual bool // The peer also knows that we do, so it will take a diff of what is under a cipher.
}

func (p *passwordProof) isMutual() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.mutual
}

// proof returns what one end of this link, and of no other, must show. It is nil if there is nothing to prove, or no
// way to.
func (p *passwordProof) proof(prover string) ([]byte, error) {
	binder, bound := p.conn.link.(envelope.Binder)
	password, self := p.conn.settings.Layers.Password, p.conn.settings.Self.ID
	if !bound || password == nil || self == p.conn.peer.ID || !p.conn.hello.reads(encodingLayered) {
		return nil, nil
	}
	binding, err := binder.Binding()
	if err != nil {
		return nil, fmt.Errorf("prove the password: %w", err)
	}
	return password.Prove(min(self, p.conn.peer.ID)+"\x00"+max(self, p.conn.peer.ID),
		slices.Concat(binding, []byte(prover)))
}

// offer goes first only where saves do: guesses can be tried against a proof, as against an encrypted save.
func (p *passwordProof) offer() {
	if p.conn.sends {
		p.conn.report(p.send(proofOffer))
	}
}

func (p *passwordProof) send(kind uint64) error {
	proof, err := p.proof(p.conn.settings.Self.ID)
	if proof == nil {
		return err
	}
	// On a stream of its own, since checking it is slow and must delay no Ack.
	e := envelope.Envelope{Type: envelope.Custom, Channel: envelope.ChannelDiff, Topic: topicProof, Sequence: kind}
	e.SetPayload(proof)
	return p.conn.transmit(e)
}

// receive checks the peer's proof, answers the first that is right, and says how it went.
func (p *passwordProof) receive(e envelope.Envelope) (outcome string, err error) {
	want, err := p.proof(p.conn.peer.ID)
	if want == nil {
		return "this node has no password, so encrypted saves travel whole", err
	} else if !hmac.Equal(want, e.Payload) {
		return "the passwords differ, so encrypted saves travel whole", nil
	}
	p.mu.Lock()
	first := !p.proved
	p.proved = true
	p.mutual = p.mutual || e.Sequence == proofAnswer
	p.mu.Unlock()
	if first {
		p.conn.report(p.send(proofAnswer))
	}
	return "both hold the password", nil
}

func (p *passwordProof) sender() Sender {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Sender{ID: p.conn.peer.ID, Mode: p.conn.peer.Mode, HasPassword: p.proved}
}
