package pairing

import (
	"context"
	"slices"
	"time"

	"savescope/engine/config"
	"savescope/quictransport"
)

// Admit makes a joiner a peer if its secret is that of an open invite. The use is spent before the peer is added, so
// a crash between the two lets in no one extra, and the same joiner can try again.
func (p Pairer) Admit(ctx context.Context, node Node, joiner quictransport.ID, secret quictransport.Secret) error {
	_, err := withLedger(p, func(l *ledger) (cfg config.Config, err error) {
		if cfg, err = node.Config(ctx); err != nil || len(entriesOf(cfg, joiner)) > 0 {
			return cfg, err
		}
		at := slices.IndexFunc(l.Invites, func(i invite) bool { return i.Hash == hashOf(secret) })
		if at < 0 {
			return cfg, quictransport.ErrUnknownInvite
		}
		id, used := joiner.String(), &l.Invites[at]
		if err := used.spend(id); err != nil {
			return cfg, err
		}
		if err := p.saveLedger(l); err != nil {
			return cfg, err
		}
		cfg, err = node.Configure(ctx, []config.Setting{config.ListEdit("peers", id, true)})
		if err != nil {
			return cfg, err
		}
		used.bar(id)
		return cfg, p.saveLedger(l)
	})
	return err
}

func (i *invite) spend(id string) error {
	switch {
	case slices.Contains(i.Barred, id):
		return quictransport.ErrRevoked
	case !time.Now().Before(i.Expires):
		return quictransport.ErrExpiredInvite
	case slices.Contains(i.Pending, id):
		return nil
	case i.Uses < 1:
		return quictransport.ErrSpentInvite
	}
	i.Uses--
	i.Pending = append(i.Pending, id)
	return nil
}
