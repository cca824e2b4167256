package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"savescope/engine/api"
	"savescope/engine/config"
	"savescope/engine/slot"
	"savescope/quictransport"
	"savescope/ui/control"
	"savescope/ui/internal/words"
)

// JoinPlan is what joining by an invite would do.
type JoinPlan struct {
	Name      string // the inviter's, as it gave it: not safe for a terminal
	ID        string
	Addresses []string
	Mode      string           // that this node would take
	Collects  bool             // the inviter is a collector, and would receive the slots' history too
	Sends     bool             // saves would travel from here to the inviter
	Files     []api.SlotStatus // that would be sent
	Joined    bool             // this invite has paired the two already, and Join does nothing

	Settings []config.Setting // more changes, which Join makes with its own or not at all

	token      quictransport.Token
	slots      []api.SlotStatus
	pairedMode string // empty for a node with no peer
}

// PlanJoin reads an invite, and contacts no one.
func (h Host) PlanJoin(ctx context.Context, node control.Node, token string) (JoinPlan, error) {
	t, err := quictransport.ParseToken(token)
	if err != nil {
		return JoinPlan{}, err
	} else if t.ID == h.identity.ID() {
		return JoinPlan{}, quictransport.ErrOwnInvite
	}
	cfg, err := control.Config.Call(ctx, node, control.None{})
	if err != nil {
		return JoinPlan{}, err
	}
	status, err := control.Status.Call(ctx, node, control.StatusRequest{})
	if err != nil {
		return JoinPlan{}, err
	}
	plan := JoinPlan{Name: t.Name, ID: t.ID.String(), Addresses: t.Addresses, Collects: t.Collects, token: t, slots: status.Slots}
	if plan.Joined, err = h.HasJoined(cfg, t); err != nil {
		return JoinPlan{}, err
	}
	if len(cfg.Peers) > 0 {
		plan.pairedMode = cfg.Mode
	}
	// A node that was told to let no peer write keeps to that, wherever saves would still travel.
	if plan.Joined || cfg.Mode == modeSend && t.Mode == modeBoth {
		return plan.InMode(cfg.Mode), nil
	}
	return plan.InMode(t.Mode), nil
}

// HasJoined reports whether this node joined by a token, and still has the inviter as a peer.
func (h Host) HasJoined(cfg config.Config, t quictransport.Token) (bool, error) {
	if len(entriesOf(cfg, t.ID)) == 0 {
		return false, nil
	}
	return withLedger(h, func(l *ledger) (bool, error) { return slices.Contains(l.Accepted, hashOf(t.Secret)), nil })
}

// InMode returns the plan for joining in another mode than the invite's.
func (p JoinPlan) InMode(mode string) JoinPlan {
	p.Mode, p.Files = mode, nil
	// A receiver passes versions on only to other receivers.
	p.Sends = (mode == modeBoth || mode == modeSend) && p.token.Mode != modeReceive || mode == modeReceive && p.token.Mode == modeSend
	if p.Sends {
		p.Files = slices.DeleteFunc(slices.Clone(p.slots), func(s api.SlotStatus) bool { return s.State == api.Missing })
	}
	return p
}

// ChangesMode returns the mode that a node which already has peers would give up, if there is one.
func (p JoinPlan) ChangesMode() (from string, changes bool) {
	return p.pairedMode, p.pairedMode != "" && p.pairedMode != p.Mode
}

// Terms words a plan, as the sentences that stand before and after the list of its Files.
func (p JoinPlan) Terms(folder string) (before, after []string) {
	var size int64
	for _, file := range p.Files {
		size += file.Size
	}
	sent := fmt.Sprintf("Nothing in %s will be sent.", folder)
	if len(p.Files) > 0 {
		sent = fmt.Sprintf("%s (%s) in %s will go to %s, and so will later saves:", words.Count(len(p.Files), "file"), words.Size(size), folder, p.Name)
	} else if p.Sends {
		sent = fmt.Sprintf("There are no saves in %s yet; later ones will go to %s.", folder, p.Name)
	}
	before = []string{fmt.Sprintf("This invite is from %s (%s), at %s.", p.Name, p.ID, strings.Join(p.Addresses, " or ")), sent}
	if p.Collects && p.Sends {
		after = append(after, "It is a collector, so their earlier versions will go too.")
	}
	if p.Mode == modeSend {
		return before, append(after, "In mode send, it can change nothing here.")
	}
	return before, append(after, fmt.Sprintf("In mode %s, its saves can replace those here; history keeps what they replace.", p.Mode))
}

// Join has the inviter trust this node, and only then makes it a peer here. The caller has asked the user.
func (h Host) Join(ctx context.Context, node control.Node, plan JoinPlan) error {
	if plan.Joined {
		return nil
	}
	address, err := quictransport.Join(ctx, h.identity, plan.token)
	if err != nil {
		return fmt.Errorf("join %s: %w", plan.Name, err)
	}
	ctx = context.WithoutCancel(ctx) // the invite is spent, so an interrupt must not keep its peer from being saved
	cfg, err := control.Config.Call(ctx, node, control.None{})
	if err == nil {
		cfg, err = cfg.With(plan.Settings...)
	}
	if err == nil {
		changes := slices.Concat(plan.Settings, removal(cfg, plan.token.ID), []config.Setting{
			{Key: "mode", Value: plan.Mode},
			config.ListEdit("peers", quictransport.Peer{ID: plan.token.ID, Address: address}.String(), true),
		})
		_, err = control.Configure.Call(ctx, node, control.ConfigureRequest{Changes: changes})
	}
	if err != nil {
		return fmt.Errorf("%s let this node in, but: %w; the same invite will work again", plan.Name, err)
	}
	return h.changeLedger(func(l *ledger) {
		if hash := hashOf(plan.token.Secret); !slices.Contains(l.Accepted, hash) {
			l.Accepted = append(l.Accepted, hash)
		}
	})
}

// CheckFree returns the OwnedError that Start would, so that no invite is spent on a node that cannot run.
func (h Host) CheckFree(cfg config.Config) error {
	folder, err := slot.Open(h.Folder)
	if err != nil {
		return err
	}
	claim, err := folder.Claim(slot.Filter{Ignore: cfg.Ignore, Include: cfg.Include})
	if err != nil {
		return err
	}
	return claim.Close()
}
