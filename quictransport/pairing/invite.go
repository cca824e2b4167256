package pairing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"savescope/quictransport"
)

// The modes that pairing tells apart.
const (
	modeBoth    = "both"
	modeSend    = "send"
	modeReceive = "receive"
	modeCollect = "collect"
)

// InviteRequest is what an invite should be. Its zero values mean this machine's addresses, one use and 24 hours.
type InviteRequest struct {
	Addresses []string // HOST:PORT, or HOST for the port that the node listens on
	Uses      int
	Expires   time.Duration
}

// Check says what is wrong with a request.
func (r InviteRequest) Check() error {
	switch {
	case r.Uses < 0 || r.Expires < 0:
		return errors.New("an invite's uses and lifetime cannot be negative")
	case len(r.Addresses) > quictransport.MaxAddresses:
		return fmt.Errorf("an invite holds at most %d addresses", quictransport.MaxAddresses)
	}
	for _, address := range r.Addresses {
		if err := quictransport.CheckAddress(withPort(address, firstPort)); err != nil {
			return err
		} else if isWildcard(hostOf(address)) {
			return fmt.Errorf("%q is an address to listen on; give one that the other machine can dial", address)
		}
	}
	return nil
}

// Invitation is an invite that was made. Its token is kept nowhere else.
type Invitation struct {
	Token     string    `json:"token"`
	Addresses []string  `json:"addresses"`
	Uses      int       `json:"uses"`
	Expires   time.Time `json:"expires"`
}

// Invite makes an invite, and has the node listen on a fixed port if it does not yet.
func (p Pairer) Invite(ctx context.Context, node Node, req InviteRequest) (Invitation, error) {
	if err := req.Check(); err != nil {
		return Invitation{}, err
	}
	status, err := node.Status(ctx)
	if err != nil {
		return Invitation{}, err
	}
	host, port, err := fixListenAddress(ctx, node, status.Listening, req.Addresses)
	if err != nil {
		return Invitation{}, err
	}
	hosts := req.Addresses
	if len(hosts) == 0 {
		if hosts, err = ownHosts(host); err != nil {
			return Invitation{}, fmt.Errorf("find this machine's addresses: %w; give one with --addr", err)
		}
	}
	made := Invitation{Uses: cmp.Or(req.Uses, 1), Expires: time.Now().Add(cmp.Or(req.Expires, 24*time.Hour))}
	for _, host := range hosts {
		if address := withPort(host, port); !slices.Contains(made.Addresses, address) {
			made.Addresses = append(made.Addresses, address)
		}
	}
	token := quictransport.Token{
		ID: p.Identity.ID(), Name: status.Name, Addresses: made.Addresses, Secret: quictransport.NewSecret(),
		Expires: made.Expires, Mode: peerMode(status.Mode), Collects: status.Mode == modeCollect,
	}
	if made.Token, err = token.Encode(); err != nil {
		return Invitation{}, err
	}
	return made, p.changeLedger(func(l *ledger) {
		l.Invites = slices.DeleteFunc(l.Invites, func(i invite) bool { return time.Since(i.Expires) > keepExpired })
		l.Invites = append(l.Invites, invite{Hash: hashOf(token.Secret), Expires: made.Expires, Uses: made.Uses})
	})
}

// peerMode is the mode that suits the peer of a node in this one.
func peerMode(mode string) string {
	switch mode {
	case modeSend:
		return modeReceive
	case modeReceive:
		return modeSend
	}
	return modeBoth
}

// OpenInvites counts the invites that would still admit someone.
func (p Pairer) OpenInvites() (int, error) {
	return withLedger(p, func(l *ledger) (int, error) { return l.dropOpen(), nil })
}

// CancelInvites withdraws the invites that would still admit someone, and counts them. Peers stay.
func (p Pairer) CancelInvites() (cancelled int, err error) {
	err = p.changeLedger(func(l *ledger) { cancelled = l.dropOpen() })
	return cancelled, err
}

func (l *ledger) dropOpen() int {
	before := len(l.Invites)
	l.Invites = slices.DeleteFunc(l.Invites, func(i invite) bool { return i.open(time.Now()) })
	return before - len(l.Invites)
}
