package host

import (
	"context"
	"fmt"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/replica"
	"savescope/quictransport/pairing"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// Pairer returns what pairs this node with others.
func (h Host) Pairer() pairing.Pairer { return pairing.Pairer{State: h.State, Identity: h.identity} }

// Invite makes an invite, and has the node listen on a fixed port if it does not yet.
func (h Host) Invite(ctx context.Context, node control.Node, req pairing.InviteRequest) (pairing.Invitation, error) {
	return h.Pairer().Invite(ctx, pairingNode{node}, req)
}

// PlanJoin reads an invite, and contacts no one.
func (h Host) PlanJoin(ctx context.Context, node control.Node, token string) (JoinPlan, error) {
	plan, err := h.Pairer().PlanJoin(ctx, pairingNode{node}, token)
	return JoinPlan{plan}, err
}

// Join carries out a plan that the user has agreed to.
func (h Host) Join(ctx context.Context, node control.Node, plan JoinPlan) error {
	return h.Pairer().Join(ctx, pairingNode{node}, plan.JoinPlan)
}

// Revoke stops trusting a peer, named by its id or the start of it, its name or its folder.
func (h Host) Revoke(ctx context.Context, node control.Node, peer string) (api.PeerStatus, error) {
	return h.Pairer().Revoke(ctx, pairingNode{node}, peer)
}

// OpenInvites counts the invites that would still admit someone.
func (h Host) OpenInvites() (int, error) { return h.Pairer().OpenInvites() }

// CancelInvites withdraws the invites that would still admit someone, and counts them.
func (h Host) CancelInvites() (int, error) { return h.Pairer().CancelInvites() }

// pairingNode implements pairing.Node.
type pairingNode struct{ node control.Node }

func (n pairingNode) Status(ctx context.Context) (api.Status, error) {
	return control.Status.Call(ctx, n.node, control.StatusRequest{})
}

func (n pairingNode) Config(ctx context.Context) (config.Config, error) {
	return control.Config.Call(ctx, n.node, control.None{})
}

func (n pairingNode) Configure(ctx context.Context, changes []config.Setting) (config.Config, error) {
	return control.Configure.Call(ctx, n.node, control.ConfigureRequest{Changes: changes})
}

// JoinPlan is a plan that can be shown to a person, in the same words on the screen and on the command line.
type JoinPlan struct{ pairing.JoinPlan }

// InMode returns the plan for joining in another mode than the invite's.
func (p JoinPlan) InMode(mode string) JoinPlan { return JoinPlan{p.JoinPlan.InMode(mode)} }

// Terms returns the sentences that describe a plan, which come before and after the list of its Files.
func (p JoinPlan) Terms(folder string) (before, after []string) {
	var size int64
	for _, file := range p.Files {
		size += file.Size
	}
	sent := fmt.Sprintf("Nothing in %s will be sent.", folder)
	if len(p.Files) > 0 {
		sent = fmt.Sprintf("%s (%s) in %s will go to %s, and so will later saves:",
			words.Count(len(p.Files), "file"), words.Size(size), folder, p.Name)
	} else if p.Sends {
		sent = fmt.Sprintf("There are no saves in %s yet; later ones will go to %s.", folder, p.Name)
	}
	from := fmt.Sprintf("This invite is from %s (%s), at %s.", p.Name, p.ID, strings.Join(p.Addresses, " or "))
	before = []string{from, sent}
	if p.Collects && p.Sends {
		after = append(after, "It is a collector, so their earlier versions will go too.")
	}
	if p.Mode == string(replica.Send) {
		return before, append(after, "In mode send, it can change nothing here.")
	}
	effect := fmt.Sprintf("In mode %s, its saves can replace those here; history keeps what they replace.", p.Mode)
	return before, append(after, effect)
}
