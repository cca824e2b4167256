package pairing

import (
	"context"
	"fmt"
	"strings"

	"savescope/engine/api"
	"savescope/quictransport"
)

// shortestID keeps a mistyped name from being taken for the start of an id.
const shortestID = 4

// Revoke stops trusting a peer, named by its id or the start of it, its name or its folder. Its link
// ends at once, no invite made until now admits its key again, and its saves and history stay.
func (p Pairer) Revoke(ctx context.Context, node Node, peer string) (api.PeerStatus, error) {
	return withLedger(p, func(l *ledger) (found api.PeerStatus, err error) {
		status, err := node.Status(ctx)
		if err != nil {
			return found, err
		}
		if found, err = findPeer(status.Peers, peer); err != nil {
			return found, err
		}
		id, err := quictransport.ParseID(found.ID)
		if err != nil {
			return found, err
		}
		cfg, err := node.Config(ctx)
		if err != nil {
			return found, err
		}
		for i := range l.Invites {
			l.Invites[i].bar(found.ID)
		}
		if err := p.saveLedger(l); err != nil {
			return found, err
		}
		_, err = node.Configure(ctx, removePeer(cfg, id))
		return found, err
	})
}

// findPeer tries a whole id first, since a peer chooses its own name and could take another's id for it.
func findPeer(peers []api.PeerStatus, text string) (api.PeerStatus, error) {
	bare := func(id string) string { return strings.ToUpper(strings.ReplaceAll(id, "-", "")) }
	text = strings.TrimSpace(text)
	var found []api.PeerStatus
	for _, p := range peers {
		if bare(p.ID) == bare(text) {
			return p, nil
		}
		byName := text != "" && strings.EqualFold(p.Name, text)
		byFolder := p.Folder != "" && strings.EqualFold(p.Folder, strings.TrimSuffix(text, "/"))
		byPrefix := len(bare(text)) >= shortestID && strings.HasPrefix(bare(p.ID), bare(text))
		if byName || byFolder || byPrefix {
			found = append(found, p)
		}
	}
	switch len(found) {
	case 0:
		return api.PeerStatus{}, fmt.Errorf(`there is no peer %q; "savescope peers DIR" lists them`, text)
	case 1:
		return found[0], nil
	}
	var choices []string
	for _, p := range found {
		choices = append(choices, fmt.Sprintf("%s (%s)", p.ID, p.Name))
	}
	return api.PeerStatus{}, fmt.Errorf("%q could be %s; give the id", text, strings.Join(choices, " or "))
}
