package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"savescope/engine/api"
	"savescope/ui/control"
	"savescope/ui/internal/host"
	"savescope/ui/internal/words"
)

func (a *app) peersCommand() *cobra.Command {
	c := &cobra.Command{
		Use: "peers DIR", Short: "List the nodes that this one trusts, or revoke one", Args: takes(1, 1),
		Long:    "List a node's peers. One that is removed is dropped at once and needs a new invite; its saves and history stay.",
		Example: "  savescope peers ~/saves\n  savescope peers ~/saves --remove deck",
	}
	remove := c.Flags().String("remove", "", "revoke the `PEER` with this name, folder, id or start of an id")
	asJSON := jsonFlag(c)
	c.RunE = func(c *cobra.Command, args []string) error {
		ctx := c.Context()
		h, _, err := a.find(ctx, args[0])
		if err != nil {
			return err
		} else if c.Flag("remove").Changed {
			return a.revoke(ctx, h, *remove, *asJSON)
		}
		status, err := peek(ctx, h, func(node control.Node) (api.Status, error) {
			return control.Status.Call(ctx, node, control.StatusRequest{})
		})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(a.out, struct {
				Peers []api.PeerStatus `json:"peers"`
			}{status.Peers}, true)
		case len(status.Peers) == 0:
			a.out.line(`No peers yet. "%s" makes an invite.`, words.Command("invite", args[0]))
		default:
			a.printPeers(status.Peers)
		}
		return nil
	}
	return c
}

func (a *app) printPeers(peers []api.PeerStatus) {
	rows := [][]string{{"NAME", "STATE", "LAST SEEN", "MODE", "ADDRESS", "FOLDER", "ID"}}
	for _, p := range peers {
		state, seen := "offline", "never"
		if p.Connected {
			state, seen = "connected", "now"
		} else if !p.LastSeen.IsZero() {
			seen = words.Clock(p.LastSeen)
		}
		rows = append(rows, []string{cmp.Or(p.Name, "-"), state, seen, cmp.Or(p.Mode, "-"), cmp.Or(p.Address, "dials in"), cmp.Or(p.Folder, "-"), p.ID})
	}
	a.out.table(rows)
	for _, p := range peers {
		if problem := words.Join("; ", p.Problem, overQuota(p)); problem != "" {
			a.out.line("%s: %s", cmp.Or(p.Name, p.ID), problem)
		}
	}
}

func (a *app) revoke(ctx context.Context, h host.Host, name string, asJSON bool) error {
	peer, err := peek(ctx, h, func(node control.Node) (api.PeerStatus, error) { return h.Revoke(ctx, node, name) })
	if err != nil {
		return err
	}
	if peer.Connected = false; asJSON {
		err = printJSON(a.out, struct {
			Removed api.PeerStatus `json:"removed"`
		}{peer}, true)
	} else {
		a.out.line("removed %s", words.Join(", ", peer.Name, peer.ID))
	}
	if err != nil {
		return err
	}
	open, err := h.OpenInvites()
	if open > 0 {
		a.log.line(`With a new key, whoever holds an open invite can still join; "%s" cancels %s.`, words.Command("invite", h.Folder, "--cancel"), words.Count(open, "invite"))
	}
	return err
}
