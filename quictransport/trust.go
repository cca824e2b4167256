package quictransport

import (
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/quic-go/quic-go"
)

const (
	alpn = "savescope-2"
	// firstALPN is the first release's. Such a peer is let in only to be told to upgrade.
	firstALPN = "savescope"
)

// badCertificate is the TLS alert with which a key is turned down, as a QUIC error code.
const badCertificate = quic.TransportErrorCode(0x100 + 42)

// pinned replaces certificate chains with check, which sees the key that the peer must prove it holds.
// Sessions are never resumed, so that no connection escapes it.
func pinned(certificate tls.Certificate, protocol string, check func(ID) error) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, NextProtos: []string{protocol}, Certificates: []tls.Certificate{certificate},
		ClientAuth: tls.RequireAnyClientCert, InsecureSkipVerify: true, SessionTicketsDisabled: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			id, err := presentedID(state)
			if err != nil {
				return err
			}
			return check(id)
		},
	}
}

// linkTLS is pinned for a link between peers.
func (r *run) linkTLS(check func(ID) error) *tls.Config {
	config := pinned(r.certificate, alpn, check)
	config.NextProtos = append(config.NextProtos, firstALPN)
	return config
}

// listenerTLS lets a key that is no peer's through only to ask to join.
func (r *run) listenerTLS() *tls.Config {
	config := r.linkTLS(r.peers.trusts)
	if r.Admit != nil {
		joining := pinned(r.certificate, joinALPN, func(ID) error { return nil })
		config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			if slices.Contains(hello.SupportedProtos, joinALPN) {
				return joining, nil
			}
			return nil, nil
		}
	}
	return config
}

func presentedID(state tls.ConnectionState) (ID, error) {
	if len(state.PeerCertificates) > 0 {
		if key, ok := state.PeerCertificates[0].PublicKey.(ed25519.PublicKey); ok {
			return idOf(key), nil
		}
	}
	return ID{}, errors.New("the other end has no Ed25519 key")
}

// keyError is a key that this end turned down.
type keyError struct{ id ID }

func (e keyError) Error() string { return "untrusted node " + e.id.String() }

func expect(want ID) func(ID) error {
	return func(id ID) error {
		if id != want {
			return keyError{id}
		}
		return nil
	}
}

// reportHandshake reports an incoming connection that either end turned down. The listener never shows those.
func (r *run) reportHandshake(host string, cause error) {
	if stranger, ok := errors.AsType[keyError](cause); ok {
		r.failed("", fmt.Errorf("refused a node at %s that is not a peer; if it is yours, add --peer %s",
			host, stranger.id))
	} else if keyRefused(cause) {
		r.failed("", fmt.Errorf("a node at %s expected another id here; this node's is %s", host, r.Identity.ID()))
	}
}

// keyRefused reports whether the other end refused our key.
func keyRefused(err error) bool {
	failure, ok := errors.AsType[*quic.TransportError](err)
	return ok && failure.Remote && failure.ErrorCode == badCertificate
}

func refusedAsBusy(err error) bool {
	failure, ok := errors.AsType[*quic.TransportError](err)
	return ok && failure.ErrorCode == quic.ConnectionRefused
}

func timedOut(err error) bool {
	return errors.As(err, new(*quic.IdleTimeoutError)) || errors.As(err, new(*quic.HandshakeTimeoutError))
}

// explainDial says why a dial failed, and what to do.
func (r *run) explainDial(address string, err error) error {
	if other, ok := errors.AsType[keyError](err); ok {
		return fmt.Errorf("the node at %s has another id, %s; check the id and the address", address, other.id)
	}
	switch {
	case keyRefused(err):
		return fmt.Errorf("the node at %s does not trust this one; there, make a new invite or add --peer %s",
			address, r.Identity.ID())
	case refusedAsBusy(err):
		return fmt.Errorf("the node at %s is turning connections away, as too many are being made at once", address)
	case timedOut(err):
		return fmt.Errorf("no answer from %s; check that it runs with --listen, and that UDP gets through", address)
	}
	return fmt.Errorf("dial %s: %w", address, err)
}
