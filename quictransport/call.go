package quictransport

import (
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

// A node that only listens cannot dial, since its peers accept no connection. It knocks instead: one signed packet,
// to the address from which a peer last dialled, on which that peer dials again at once.
const (
	knockMark = 0 // the first byte; no QUIC packet starts with it
	knockSize = 1 + ed25519.PublicKeySize + ed25519.SignatureSize
	// A link younger than this is not given up for a call, which may have been made before it.
	youngLink = 2 * time.Second
)

var errCalled = errors.New("it did not answer, so a new link is made")

func knockText(to ID) []byte { return append([]byte("savescope knock\x00"), to[:]...) }

func knock(from Identity, to ID) []byte {
	key := []byte(from.key.Public().(ed25519.PublicKey))
	return slices.Concat([]byte{knockMark}, key, ed25519.Sign(from.key, knockText(to)))
}

// knocker returns the peer that a packet is a knock from.
func (r *run) knocker(packet []byte) (ID, bool) {
	if len(packet) != knockSize || packet[0] != knockMark {
		return ID{}, false
	}
	key, signature := packet[1:][:ed25519.PublicKeySize], packet[1+ed25519.PublicKeySize:]
	id := idOf(key)
	return id, r.peers.trusts(id) == nil && ed25519.Verify(key, knockText(r.Identity.ID()), signature)
}

// Call implements envelope.Caller.
func (t *Transport) Call(peer, metAt string) error {
	t.mu.Lock()
	r := t.run
	t.mu.Unlock()
	id, err := ParseID(peer)
	if r == nil || err != nil {
		return err
	}
	r.peers.redial(id)
	if metAt == "" || r.Listen == "" {
		return nil
	}
	address, err := netip.ParseAddrPort(metAt)
	if err == nil {
		_, err = r.quic.WriteTo(knock(r.Identity, id), net.UDPAddrFromAddrPort(address))
	}
	if err != nil {
		return fmt.Errorf("call the peer at %s: %w", metAt, err)
	}
	return nil
}

// readKnocks answers nothing, so a stranger learns nothing from it.
func (r *run) readKnocks() {
	packet := make([]byte, knockSize+1)
	for {
		size, _, err := r.quic.ReadNonQUICPacket(r.ctx, packet)
		if err != nil {
			return // the transport has closed
		}
		if id, ok := r.knocker(packet[:size]); ok {
			r.peers.redial(id)
			time.Sleep(firstRedial) // which bounds what a replayed knock can cost
		}
	}
}

// usualPort is the port from which a node that does not listen dials. It is the same after a restart, so that a
// knock still finds the node.
func usualPort(id ID) int {
	const first, count = 49152, 16384 // the ports that are set aside for such use
	return first + int(binary.BigEndian.Uint16(id[:]))%count
}

// Address implements envelope.Addresser.
func (l *link) Address() string {
	if l.dialled {
		return ""
	}
	return l.conn.RemoteAddr().String()
}
