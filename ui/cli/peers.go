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

// peersCommand is "savescope peers".
type peersCommand struct {
	console
	nodes *nodeFinder

	remove string
	asJSON bool
}

func (cmd *peersCommand) define() *cobra.Command {
	c := &cobra.Command{
		Use:   "peers DIR",
		Short: "List the nodes that this one trusts, or revoke one",
		Args:  argCount(1, 1),
		Long: "List a node's peers. " +
			"One that is removed is dropped at once and needs a new invite; its saves and history stay.",
		Example: "  savescope peers ~/saves\n  savescope peers ~/saves --remove deck",
	}
	c.Flags().StringVar(&cmd.remove, "remove", "", "revoke the `PEER` with this name, folder, id or start of an id")
	jsonFlag(c, &cmd.asJSON)
	c.RunE = cmd.run
	return c
}

func (cmd *peersCommand) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	h, _, err := cmd.nodes.findFolder(ctx, args[0])
	if err != nil {
		return err
	} else if c.Flag("remove").Changed {
		return cmd.revoke(ctx, h, cmd.remove)
	}
	status, err := withUnscannedNode(ctx, h, func(node control.Node) (api.Status, error) {
		return control.Status.Call(ctx, node, control.StatusRequest{})
	})
	switch {
	case err != nil:
		return err
	case cmd.asJSON:
		return printJSON(cmd.out, struct {
			Peers []api.PeerStatus `json:"peers"`
		}{status.Peers}, true)
	case len(status.Peers) == 0:
		cmd.out.line(`No peers yet. "%s" makes an invite.`, words.Command("invite", args[0]))
	default:
		cmd.printPeers(status.Peers)
	}
	return nil
}

func (cmd *peersCommand) printPeers(peers []api.PeerStatus) {
	rows := [][]string{{"NAME", "STATE", "LAST SEEN", "MODE", "ADDRESS", "FOLDER", "ID"}}
	for _, p := range peers {
		state, seen := "offline", "never"
		if p.Connected {
			state, seen = "connected", "now"
		} else if !p.LastSeen.IsZero() {
			seen = words.Clock(p.LastSeen)
		}
		rows = append(rows, []string{
			cmp.Or(p.Name, "-"), state, seen, cmp.Or(p.Mode, "-"),
			cmp.Or(p.Address, "dials in"), cmp.Or(p.Folder, "-"), p.ID,
		})
	}
	cmd.out.table(rows)
	for _, p := range peers {
		if problem := words.Join("; ", p.Problem, overQuota(p)); problem != "" {
			cmd.out.line("%s: %s", cmp.Or(p.Name, p.ID), problem)
		}
	}
}

func (cmd *peersCommand) revoke(ctx context.Context, h host.Host, name string) error {
	peer, err := withUnscannedNode(ctx, h, func(node control.Node) (api.PeerStatus, error) {
		return h.Revoke(ctx, node, name)
	})
	if err != nil {
		return err
	}
	peer.Connected = false
	if cmd.asJSON {
		err = printJSON(cmd.out, struct {
			Removed api.PeerStatus `json:"removed"`
		}{peer}, true)
	} else {
		cmd.out.line("removed %s", words.Join(", ", peer.Name, peer.ID))
	}
	if err != nil {
		return err
	}
	open, err := h.OpenInvites()
	if open > 0 {
		cmd.log.line(`With a new key, whoever holds an open invite can still join; "%s" cancels %s.`,
			words.Command("invite", h.Folder, "--cancel"), words.Count(open, "invite"))
	}
	return err
}
