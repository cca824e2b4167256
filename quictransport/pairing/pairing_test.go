package pairing

import (
	"context"
	"errors"
	"testing"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/quictransport"
)

// settingsNode is a Node that has only its settings.
type settingsNode struct{ config config.Config }

func (n *settingsNode) Status(context.Context) (api.Status, error) {
	return api.Status{Name: "desk", Mode: n.config.Mode}, nil
}

func (n *settingsNode) Config(context.Context) (config.Config, error) { return n.config, nil }

func (n *settingsNode) Configure(_ context.Context, changes []config.Setting) (_ config.Config, err error) {
	n.config, err = n.config.With(changes...)
	return n.config, err
}

func TestAnInviteAdmitsOnlyUntilItIsCancelled(t *testing.T) {
	pairer := Pairer{State: t.TempDir(), Identity: quictransport.NewIdentity()}
	node := &settingsNode{config.Default()}
	node.config.Listen = "127.0.0.1:47474" // A fixed port needs no socket.
	made, err := pairer.Invite(t.Context(), node, InviteRequest{Uses: 2})
	if err != nil {
		t.Fatal(err)
	}
	token, err := quictransport.ParseToken(made.Token)
	if err != nil {
		t.Fatal(err)
	}
	admit := func() error { return pairer.Admit(t.Context(), node, quictransport.NewIdentity().ID(), token.Secret) }
	if err := admit(); err != nil {
		t.Fatal(err)
	}
	if cancelled, err := pairer.CancelInvites(); err != nil || cancelled != 1 {
		t.Fatalf("cancelled %d: %v", cancelled, err)
	}
	if err := admit(); !errors.Is(err, quictransport.ErrUnknownInvite) || len(node.config.Peers) != 1 {
		t.Errorf("got %v, with the peers %v", err, node.config.Peers)
	}
}
