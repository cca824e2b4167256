package quictransport

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/quic-go/quic-go"

	"savescope/engine/replica"
)

func inviting(t *testing.T, admit func(ID, Secret) error) (*node, Token) {
	n := startWith(t, Config{Identity: NewIdentity(), Listen: loopback, Admit: admit})
	return n, Token{
		ID: n.peer().ID, Addresses: []string{n.peer().Address}, Secret: NewSecret(),
		Expires: time.Now().Add(time.Hour), Mode: "both",
	}
}

func silentAddress(t *testing.T) string {
	socket, err := net.ListenPacket("udp", loopback)
	must(t, err)
	t.Cleanup(func() { must(t, socket.Close()) })
	return socket.LocalAddr().String()
}

func TestTheSecretGoesOnlyToThePinnedInviter(t *testing.T) {
	ids, secrets := make(chan ID, 8), make(chan Secret, 8)
	admit := func(id ID, secret Secret) error {
		ids <- id
		secrets <- secret
		return nil
	}
	inviter, token := inviting(t, admit)
	other, _ := inviting(t, admit)
	key := NewIdentity()
	token.Addresses = []string{other.peer().Address}
	_, err := Join(t.Context(), key, token)
	says(t, err, "another node is at "+other.peer().Address)

	token.Addresses = []string{silentAddress(t), other.peer().Address, inviter.peer().Address, inviter.peer().Address}
	address, err := Join(t.Context(), key, token)
	must(t, err)
	if address != inviter.peer().Address || next(t, ids) != key.ID() ||
		next(t, secrets) != token.Secret || len(ids) > 0 {
		t.Errorf("joined at %s, with %d more requests", address, len(ids))
	}
}

func TestARefusedJoinerIsToldWhyAndGetsNothing(t *testing.T) {
	for _, refusal := range []Refusal{ErrUnknownInvite, ErrExpiredInvite, ErrSpentInvite, ErrRevoked} {
		inviter, token := inviting(t, func(ID, Secret) error { return refusal })
		key := NewIdentity()
		if _, err := Join(t.Context(), key, token); !errors.Is(err, refusal) {
			t.Errorf("got %v, want %v", err, refusal)
		}
		says(t, inviter.await(failure("asked to join")).Err, refusal.Error())
		joiner := start(t, key, "", inviter.peer())
		joiner.await(failure("does not trust this one"))
		onlyFailed(t, inviter, joiner)
	}
}

func TestAnUnreachableInviterGetsAdvice(t *testing.T) {
	t.Parallel()
	key := NewIdentity()
	token := Token{ID: ID{1}, Addresses: []string{silentAddress(t)}, Expires: time.Unix(1, 0), Mode: "both"}
	_, err := Join(t.Context(), key, token)
	says(t, err, "no answer from "+token.Addresses[0], "firewall", "NAT", "has also expired")
	token.ID = key.ID()
	_, err = Join(t.Context(), key, token)
	says(t, err, "this node's own")
}

func TestAJoinThatIsCutOffIsTriedAgain(t *testing.T) {
	inviter := NewIdentity()
	certificate, err := inviter.certificate()
	must(t, err)
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{joinALPN}}
	listener, err := quic.ListenAddr("127.0.0.1:0", config, quicConfig)
	must(t, err)
	defer func() { must(t, listener.Close()) }()
	_, token := inviting(t, nil)
	token.ID, token.Addresses = inviter.ID(), []string{listener.Addr().String()}
	joined := make(chan error, 1)
	go func() {
		_, err := Join(t.Context(), NewIdentity(), token)
		joined <- err
	}()
	ctx, cancel := context.WithTimeout(t.Context(), joinWait)
	defer cancel()
	for try := 1; try <= joinTries; try++ {
		conn, err := listener.Accept(ctx)
		must(t, err)
		stream, err := conn.AcceptStream(ctx)
		must(t, err)
		if try < joinTries {
			must(t, conn.CloseWithError(0, "no secret came in time"))
		} else {
			must(t, writeFrame(stream, []byte{0}))
		}
	}
	must(t, next(t, joined))
}

func TestAdmitMayCloseTheTransport(t *testing.T) {
	t.Parallel()
	nodes, closed := make(chan *node, 1), make(chan error, 1)
	inviter, token := inviting(t, func(ID, Secret) error {
		closed <- (<-nodes).Disable()
		return nil
	})
	nodes <- inviter
	if _, err := Join(t.Context(), NewIdentity(), token); !errors.Is(err, ErrUnanswered) {
		t.Errorf("got %v", err)
	}
	must(t, next(t, closed))
}

// dialJoin makes a join connection whose streams the test works by hand.
func dialJoin(t *testing.T, token Token) *link {
	certificate, err := NewIdentity().certificate()
	must(t, err)
	config := pinned(certificate, joinALPN, expect(token.ID))
	conn, err := quic.DialAddr(t.Context(), token.Addresses[0], config, quicConfig)
	must(t, err)
	l := newLink(conn, true, 0)
	t.Cleanup(func() { l.close(errStopped) })
	return l
}

func TestAJoinIsOneSmallFrameInTime(t *testing.T) {
	t.Parallel()
	inviter, token := inviting(t, func(ID, Secret) error {
		t.Error("Admit was called")
		return nil
	})
	dialJoin(t, token)
	for want, head := range map[string][]byte{
		"past the limit of 4096": frameHead(4097, nil),
		"sent no secret":         frameHead(1, []byte{0}),
	} {
		stream, err := dialJoin(t, token).conn.OpenStream()
		must(t, err)
		_, err = stream.Write(head)
		must(t, err)
		inviter.await(failure(want))
	}
	inviter.await(failure("no secret came in time"))
	onlyFailed(t, inviter)
}

func TestJoinsPastTheBoundWaitTheirTurn(t *testing.T) {
	heard, release, joined := make(chan ID, maxJoins+1), make(chan struct{}), make(chan error, maxJoins+1)
	inviter, token := inviting(t, func(id ID, _ Secret) error {
		heard <- id
		<-release
		return nil
	})
	for range maxJoins + 1 {
		go func() {
			_, err := Join(t.Context(), NewIdentity(), token)
			joined <- err
		}()
	}
	for range maxJoins {
		next(t, heard)
	}
	says(t, dialJoin(t, token).cause(), "too many are joining")
	close(release)
	for range maxJoins + 1 {
		must(t, next(t, joined))
	}
	if links := inviter.seen(kind(replica.Connected)); len(links) > 0 {
		t.Errorf("a join became a link: %+v", links)
	}
}
